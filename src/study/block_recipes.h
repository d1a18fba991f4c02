#pragma once

#include <vector>

#include "study/keys.h"

namespace reprise::study {

/// A [[transfer]] block's changes to one setting's training.
struct TrainingChanges {
  train::Recipe recipe;
  int epochs = 0;  // the study's
};

/// The keys of [[transfer]] that change how its targets are trained. A sweep may change them.
const std::vector<Key<TrainingChanges>>& training_keys();

/// Whether a path such as transfer.lora or transfer.0.optimizer.name leads to one of those.
bool is_training_key(const Path& path);

/// The blocks as a setting has them, with only those keys.
std::vector<Value> training_tables(const Value& document, const Setting& setting);

/// Fills in Setting::block_recipes. Throws InputError for changes that the network cannot take.
void read_block_recipes(const Value& document, int epochs, Setting& setting);

}  // namespace reprise::study
