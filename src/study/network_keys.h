#pragma once

#include <vector>

#include "reprise/train/recipe.h"
#include "study/keys.h"

namespace reprise::study {

/// The keys within network.fourier and network.grow.
std::vector<const KeyInfo*> nested_network_keys();

/// These read the inline tables network.grow and network.fourier. An empty one turns its feature
/// off.
void read_growth(train::Recipe& recipe, const Value& table);
void read_fourier(train::Recipe& recipe, const Value& table);

/// Throws InputError, at the place, if the recipe's kind of network cannot be trained as it says.
void check_network(const train::Recipe& recipe, const Place& place);

}  // namespace reprise::study
