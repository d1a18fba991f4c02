#pragma once

#include "reprise/train/recipe.h"
#include "study/value.h"

namespace reprise::study {

/// These read the inline tables network.grow and network.fourier. An empty one turns its feature
/// off.
void read_growth(train::Recipe& recipe, const Value& table);
void read_fourier(train::Recipe& recipe, const Value& table);

/// Throws InputError, at the place, if the recipe's kind of network cannot be trained as it says.
void check_network(const train::Recipe& recipe, const Place& place);

}  // namespace reprise::study
