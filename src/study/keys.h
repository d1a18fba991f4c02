#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "reprise/study/study.h"
#include "study/files.h"
#include "study/sample.h"
#include "study/types.h"
#include "study/value.h"

namespace reprise::study {

/// What the user may be told of a key.
struct KeyInfo {
  std::string section;  // "problem" and "transfer" have many tables
  std::string name;
  std::string type;
  std::optional<Value> fallback;
  std::string help;

  /// As the reference lists it: problem.NAME.points.
  std::string full_name() const;
};

/// A key, and how its value is checked and stored.
template <typename Target>
struct Key : KeyInfo {
  std::function<void(const Value&, Target&)> read;
};

/// Declares a key. `fallback` is TOML, or empty for none; `store` is a member or a function.
template <typename Target, typename T, typename Store>
Key<Target> key(const std::string& section, const std::string& name, const Type<T>& type,
                const std::string& fallback, const std::string& help, Store store) {
  Key<Target> declared{{section, name, type.description, std::nullopt, help}, {}};
  if (!fallback.empty()) declared.fallback = parse_value(fallback, {});
  declared.read = [type, store, name = declared.full_name()](const Value& value, Target& target) {
    try {
      if constexpr (std::is_member_object_pointer_v<Store>) {
        target.*store = type.read(value);
      } else {
        store(target, type.read(value));
      }
    } catch (const Mismatch& mismatch) {
      throw refusal(name, type.description, value, mismatch);
    }
  };
  return declared;
}

template <typename Target>
std::vector<std::string> names_of(const std::vector<Key<Target>>& keys) {
  std::vector<std::string> all(keys.size());
  std::ranges::transform(keys, all.begin(), &KeyInfo::name);
  return all;
}

/// A [problem.NAME] table, with its formulas still as text.
struct ProblemTable {
  std::string name;
  Place place;
  Files* files = nullptr;
  std::optional<Value> extends, reference;
  std::optional<problem::Method> skip;
  std::vector<Value> unknowns, domain, equations, conditions, exact, guess;
  std::map<std::string, Value> parameters, regions;
  std::map<std::string, std::vector<Value>> vary;
  std::map<std::string, problem::FittedConstant> fit;
  std::vector<Value> data;
  std::vector<int> points;  // empty for "auto"
  Place points_place;
  std::optional<problem::GridKind> grid;  // empty for "auto"
  std::optional<SampleTable> sample;
};

/// A [[transfer]] block, with its problems still as names.
struct TransferTable {
  std::vector<Value> sources, targets, chain;
  Transfer transfer;
};

/// Each key is declared only once.
const std::vector<Key<Study>>& study_keys();
const std::vector<Key<train::Recipe>>& recipe_keys();  // the ones that a sweep may change
const std::vector<Key<ProblemTable>>& problem_keys();
const std::vector<Key<TransferTable>>& transfer_keys();

/// Those lists and `training_keys`, section by section.
const std::vector<const KeyInfo*>& all_keys();

/// Reads the keys that one table of a section has.
template <typename Target>
void read_table(const std::vector<Key<Target>>& keys, const Value& table, Target& target) {
  for (const Key<Target>& key : keys) {
    if (const Value* value = table.find(key.name)) key.read(*value, target);
  }
}

/// Reads keys from the sections of a document that has its defaults filled in.
template <typename Target>
void read_sections(const std::vector<Key<Target>>& keys, const Value& document, Target& target) {
  for (const Key<Target>& key : keys) {
    if (const Value* value = document.find(key.section)->find(key.name)) key.read(*value, target);
  }
}

}  // namespace reprise::study
