#include <fmt/format.h>

#include <algorithm>

#include "reprise/base/spelling.h"
#include "reprise/expr/parser.h"
#include "reprise/problem/form.h"
#include "reprise/study/limits.h"
#include "reprise/study/plan.h"
#include "reprise/study/study.h"
#include "study/block_recipes.h"
#include "study/fitted_constants.h"
#include "study/keys.h"
#include "study/measurements.h"
#include "study/network_keys.h"

namespace reprise::study {
namespace {

constexpr auto introduction = R"(# Study keys

<!-- Generated from src/study/keys.cpp: build/reprise check --keys > docs/keys.md -->

A study is a TOML file. It needs one `[problem.NAME]` table; an unknown key is an error.
[problems.md](problems.md) shows how to write one. Where a key takes a list, a single item stands
for a list of one.

The keys are applied in this order:

1. `--set KEY=VALUE` replaces what the file says. VALUE is written as in the file, but text needs no quotes.
   `transfer.KEY` sets a key of every `[[transfer]]` block, and `transfer.0.KEY` one of the first.
2. `[sweep]` gives lists of values for other keys, as in `"network.hidden" = [[5], [10]]` or
   `"problem.heat.parameters.k" = [1, 2]`. Each combination is a *setting*. The keys marked * can
   be swept.
3. `extends` copies one problem's keys to another.
4. `vary` makes a family of problems from one.

Problems are ordered by name, and the members of a family by their values. No problem may be
called `scratch`, `auto` or `evolve`.
)";

/// Those within the inline tables of other keys.
std::vector<const KeyInfo*> nested_keys() {
  std::vector<const KeyInfo*> keys = nested_network_keys();
  for (const KeyInfo& key : fit_keys()) keys.push_back(&key);
  for (const KeyInfo& key : data_keys()) keys.push_back(&key);
  for (const KeyInfo& key : sample_keys()) keys.push_back(&key);
  return keys;
}

bool can_be_swept(const KeyInfo& key) {
  if (key.section == "problem") return key.name != "vary" && key.name != "skip";
  if (key.section == "transfer") return is_training_key({key.section, key.name});
  return std::ranges::count(recipe_keys(), key.full_name(), &KeyInfo::full_name) > 0;
}

std::string key_row(const KeyInfo& key, bool is_sweepable) {
  return fmt::format("| `{}`{} | {} | {} | {} |\n", key.full_name(), is_sweepable ? " *" : "",
                     key.fallback ? fmt::format("`{}`", to_toml(*key.fallback)) : "", key.type,
                     key.help);
}

std::string limits_table() {
  std::string text =
      "\n## Limits\n\nInput past a limit is refused before any training.\n\n| Of | Limit "
      "|\n|---|---|\n";
  const auto row = [&](std::string_view what, double limit) {
    text += fmt::format("| {} | {} |\n", what, grouped(limit));
  };
  row("Bytes in a study file", limits::file_bytes);
  row("Bytes in a file of `data` or `reference`", limits::point_file_bytes);
  row("Rows in such a file", limits::points);
  row("Runs, and pairs of source and target", max_runs);
  row("Kinds of run (runs that differ in more than their seed)", max_kinds);
  row("Settings", limits::settings);
  row("Problems, counting each swept value of their keys", limits::problems);
  row("Variables of a problem", expr::max_variables);
  row("Unknowns of a problem", limits::unknowns);
  row("Fitted constants of a problem", limits::constants);
  row("Points of a training grid, of each count of a `sample`, or of `error.points`",
      limits::points);
  row("Interior points of an adaptive `sample`", limits::adaptive_points);
  row("Hidden layers", limits::layers);
  row("Weights of a network", limits::weights);
  for (const optim::AlgorithmEntry& entry : optim::algorithms) {
    if (entry.most_weights < limits::weights)
      row(fmt::format("Weights of a network under `{}`", entry.name), entry.most_weights);
  }
  row("Stages of an optimiser", limits::stages);
  row("Inequalities and sides of polygons in a test", expr::max_inequalities);
  row("Order of a derivative", expr::max_order);
  row("Values and derivatives of the network that a trial solution reads", problem::max_readings);
  row("Brackets, signs, powers and parameters inside one another", expr::max_nesting);
  row("The longest chain of operations in a formula, such as the terms of one sum",
      expr::max_depth);
  row("Bytes of a formula, and its operations with parameters written out", expr::max_size);
  return text;
}

}  // namespace

std::string key_reference() {
  std::string text = introduction;
  std::string section;
  for (const KeyInfo* key : all_keys()) {
    if (key->section != section) {
      section = key->section;
      text += fmt::format("\n## {}\n\n| Key | Default | Takes | Meaning |\n|---|---|---|---|\n",
                          section);
    }
    text += key_row(*key, can_be_swept(*key));
    for (const KeyInfo* nested : nested_keys()) {
      if (nested->section.starts_with(key->full_name()))
        text += key_row(*nested, can_be_swept(*key));
    }
  }
  return text + limits_table();
}

}  // namespace reprise::study
