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

/// Fills in Setting::block_recipes. Throws InputError for changes that the network cannot take.
void read_block_recipes(const Value& document, int epochs, Setting& setting);

/// Warnings of keys in a block's `optimizer` that count in no setting, as a rate under RPROP.
std::vector<std::string> idle_block_constants(const Value& document, const Study& study);

}  // namespace reprise::study
