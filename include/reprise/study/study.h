#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reprise/base/error.h"
#include "reprise/problem/problem.h"
#include "reprise/reuse/reuse.h"
#include "reprise/train/recipe.h"
#include "reprise/train/run.h"

namespace reprise::study {

/// A study as the user gave it. Result files keep it, and every rank loads it for itself.
struct Source {
  std::string file;  // for messages
  std::string text;
  std::vector<std::string> overrides;  // KEY=VALUE, from --set
};

struct SweptValue {
  std::string text;  // as TOML
  std::optional<double> number;
};

/// One combination of the swept values.
struct Setting {
  std::string name;  // empty without a sweep
  std::map<std::string, SweptValue> swept;
  train::Recipe recipe;

  /// Every setting has the same problems by name, in the same order; a sweep may change the rest.
  std::vector<problem::Problem> problems;
};

/// A [[transfer]] block. Problems are indices of Setting::problems.
struct Transfer {
  Place place;
  std::vector<int> sources, targets;
  std::vector<int> chain;  // in place of the two above
  std::vector<reuse::Reuse> reuse{reuse::Reuse::copy};
  std::optional<int> source_epochs;
  std::optional<problem::Method> source_method;
};

struct Study {
  Source source;
  std::string resolved;  // as TOML, with overrides applied and defaults filled in

  std::vector<problem::Method> methods;
  std::vector<std::int64_t> seeds;  // distinct, not negative
  train::Schedule schedule;
  std::vector<Setting> settings;  // at least one
  std::vector<Transfer> transfers;
};

/// Throws InputError if the file cannot be read.
Source read_source(const std::filesystem::path& file, std::vector<std::string> overrides);

/// Parses and resolves a study, and checks its keys, expressions and limits. Throws InputError.
Study load(const Source& source);

/// Checks the mathematics of every problem under every method in use: the costlier half of the
/// checks, which one rank makes for all. Throws InputError, and returns any warnings.
std::vector<std::string> validate(const Study& study);

}  // namespace reprise::study
