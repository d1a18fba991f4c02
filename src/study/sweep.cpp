#include "study/sweep.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "reprise/base/spelling.h"
#include "reprise/study/limits.h"
#include "study/block_recipes.h"
#include "study/keys.h"
#include "study/layout.h"
#include "study/network_keys.h"
#include "study/optimizer_keys.h"
#include "study/types.h"
#include "study/vary.h"

namespace reprise::study {
namespace {

struct SweptKey {
  Path path;
  const Value* list;

  /// The key itself, or the inline table that holds it, as network.fourier does its `scale`. Null
  /// for a key of a problem or a transfer.
  const Key<train::Recipe>* recipe_key = nullptr;

  bool is_of_problem() const { return path[0] == "problem"; }
};

template <typename Target>
const Key<Target>* find_key(const std::vector<Key<Target>>& keys, const std::string& full_name) {
  const auto found = std::ranges::find(keys, full_name, &KeyInfo::full_name);
  return found == keys.end() ? nullptr : &*found;
}

bool is_nested_network_key(const std::string& full_name) {
  return std::ranges::count(nested_network_keys(), full_name, &KeyInfo::full_name) > 0;
}

SweptKey read_swept_key(const Value& list) {
  SweptKey swept{parse_path(list.key, list.key_place), &list};
  const Path& path = swept.path;
  const bool is_nested = is_nested_network_key(list.key);
  swept.recipe_key = find_key(recipe_keys(), is_nested ? path[0] + "." + path[1] : list.key);
  const auto refuse = [&](const char* remedy) {
    throw InputError(list.key_place, fmt::format("{} cannot be swept", list.key), remedy);
  };
  if (find_key(study_keys(), list.key) != nullptr) {
    refuse("It is the same throughout a study. Run one study for each value, with --set.");
  }
  if (path[0] == "transfer") {
    if (!is_training_key(path)) refuse("Write a [[transfer]] block for each value.");
  } else if (path[0] == "problem" && path.size() > 2) {
    if (path[2] == "vary")
      refuse("All settings have the same problems. Sweep a parameter instead.");
  } else if (swept.recipe_key == nullptr) {
    std::vector<std::string> known;
    for (const KeyInfo& key : recipe_keys()) known.push_back(key.full_name());
    for (const KeyInfo* key : nested_network_keys()) known.push_back(key->full_name());
    known.emplace_back("problem.NAME.KEY");
    throw InputError(list.key_place, fmt::format("unknown key '{}' in the sweep", list.key),
                     suggestion(list.key, known, "keys that can be swept"));
  }
  if (!list.is(Value::Kind::list) || list.items.empty()) {
    throw InputError(list.place, fmt::format("the sweep of {} has no list of values", list.key),
                     R"(Write it as in "network.hidden" = [[5], [10]].)");
  }
  require_distinct(list);
  return swept;
}

/// Warns of a value that the user may expect to count, but that another replaces.
void warn_if_overruled(const SweptKey& swept, const Value& document, Study& study) {
  const Value* given = &document;
  for (const std::string& part : swept.path) {
    if (given != nullptr) given = given->find(part);
  }
  if (given != nullptr && given->place.file.starts_with("--set ")) {
    study.warnings.push_back(
        located(given->place,
                fmt::format("this has no effect, since {0} is swept. Set sweep.{0} to a list.",
                            swept.list->key)));
  }
  if (swept.path.size() == 3 && swept.is_of_problem() && swept.path[2] == "skip") {
    study.warnings.push_back(located(
        swept.list->key_place, "all settings share `skip`, so only its first value has an effect"));
  }
  if (swept.path.size() != 4 || swept.path[2] != "parameters") return;
  const Value* table = document.find("problem")->find(swept.path[1]);
  const Value* vary = table == nullptr ? nullptr : table->find("vary");
  if (vary != nullptr && vary->find(swept.path[3]) != nullptr) {
    study.warnings.push_back(
        located(swept.list->key_place,
                fmt::format("`vary` replaces every swept value of {}", swept.path[3])));
  }
}

std::vector<SweptKey> read_sweep(const Value& document, Study& study) {
  std::vector<SweptKey> keys;
  const Value* sweep = document.find("sweep");
  if (sweep == nullptr) return keys;
  double count = 1;
  for (const Value& list : sweep->items) {
    keys.push_back(read_swept_key(list));
    warn_if_overruled(keys.back(), document, study);
    count *= static_cast<double>(list.items.size());
  }
  for (const SweptKey& swept : keys) {
    if (!swept.is_of_problem() || swept.path[2] != "sample") continue;
    for (const char* name : grid_keys) {
      if (const Value* other = sweep->find(to_toml(Path{"problem", swept.path[1], name}))) {
        throw InputError(other->key_place, fmt::format("both `{}` and `sample` are swept", name),
                         "Sweep one: `sample` takes the place of a grid.");
      }
    }
  }
  require_at_most(count, limits::settings, "setting", sweep->place,
                  "Sweep fewer values: each combination is a setting.");
  return keys;
}

/// The problems under one combination of the swept values.
Catalogue swept_problems(const Value& document, const std::vector<SweptKey>& keys,
                         const std::vector<std::size_t>& indices, Files& files) {
  Value changed;
  changed.assign({"problem"}, *document.find("problem"));
  for (std::size_t k = 0; k < keys.size(); ++k) {
    if (keys[k].is_of_problem())
      override_key(changed, keys[k].path, keys[k].list->items[indices[k]]);
  }
  check_layout(changed);
  return read_problems(*changed.find("problem"), files);
}

void check_problem_count(const std::vector<SweptKey>& keys, double count) {
  for (const SweptKey& key : keys) {
    if (!key.is_of_problem()) continue;
    if ((count *= static_cast<double>(key.list->items.size())) <= limits::problems) continue;
    throw InputError(key.list->key_place,
                     fmt::format("this sweep makes {}, past the limit of {}",
                                 counted(count, "problem"), grouped(limits::problems)),
                     "Sweep or vary fewer values.");
  }
}

void add_value(const SweptKey& key, const Value& value, Setting& setting) {
  SweptValue& swept = setting.swept[key.list->key];
  swept.text = to_toml(value);
  if (value.is(Value::Kind::number)) swept.number = value.number;
  setting.name += fmt::format("{}{}={}", setting.name.empty() ? "" : ",", key.list->key,
                              value.is(Value::Kind::text) ? value.text : swept.text);
}

/// Reads one combination of the swept values. A swept key of an inline table joins its other keys.
void read_swept_recipe(const Value& document, const std::vector<SweptKey>& keys,
                       const std::vector<std::size_t>& indices, train::Recipe& recipe) {
  Value network = *document.find("network");
  for (std::size_t k = 0; k < keys.size(); ++k) {
    const auto& [path, list, key] = keys[k];
    if (key == nullptr) continue;
    const Value* value = &list->items[indices[k]];
    if (key->section == "network") {
      network.assign({path.begin() + 1, path.end()}, *value);
      value = network.find(key->name);
    }
    key->read(*value, recipe);
  }
}

}  // namespace

Place place_of_key(const Value& document, const std::string& section, const std::string& name) {
  const Value* sweep = document.find("sweep");
  const Value* swept = sweep == nullptr ? nullptr : sweep->find(section + "." + name);
  return (swept == nullptr ? document.find(section)->find(name) : swept)->place;
}

const Value& swept_value(const Value& document, const Setting& setting, const std::string& key) {
  return *std::ranges::find(document.find("sweep")->find(key)->items, setting.swept.at(key).text,
                            [](const Value& each) { return to_toml(each); });
}

void settle_stages(const Value& document, int epochs, Setting& setting) {
  const Key<train::Recipe>& stages = *find_key(recipe_keys(), "optimizer.stages");
  const Value* given = setting.swept.contains(stages.full_name())
                           ? &swept_value(document, setting, stages.full_name())
                           : document.find(stages.section)->find(stages.name);
  stages.read(*given, setting.recipe);
  share_epochs(setting.recipe.optimizer, epochs, given->place);
}

Catalogue read_settings(const Value& document, Study& study) {
  const std::vector<SweptKey> keys = read_sweep(document, study);
  train::Recipe unswept;
  read_sections(recipe_keys(), document, unswept);

  std::vector<std::size_t> sizes, indices(keys.size());
  sizes.reserve(keys.size());
  for (const SweptKey& key : keys) sizes.push_back(key.list->items.size());
  Files files(study.source);
  Catalogue first = swept_problems(document, keys, indices, files);
  check_problem_count(keys, static_cast<double>(first.problems.size()));
  // Settings, and problems that extend one another, often have the very same warnings.
  std::set<std::string> warned;
  const auto add_warnings = [&](const Catalogue& catalogue) {
    for (const std::string& warning : catalogue.warnings) {
      if (warned.insert(warning).second) study.warnings.push_back(warning);
    }
  };
  add_warnings(first);
  study.choices = first.choices;

  std::map<std::vector<std::size_t>, Problems> shared{{indices, first.problems}};
  do {
    Setting& setting = study.settings.emplace_back();
    setting.recipe = unswept;
    std::vector<std::size_t> of_problems = indices;
    for (std::size_t k = 0; k < keys.size(); ++k) {
      add_value(keys[k], keys[k].list->items[indices[k]], setting);
      if (!keys[k].is_of_problem()) of_problems[k] = 0;
    }
    read_swept_recipe(document, keys, indices, setting.recipe);
    settle_stages(document, study.schedule.epochs, setting);
    const auto [entry, fresh] = shared.try_emplace(of_problems);
    if (fresh) {
      Catalogue own = swept_problems(document, keys, indices, files);
      entry->second = own.problems;
      if (study.choices.empty()) study.choices = std::move(own.choices);
      add_warnings(own);
    }
    setting.problems = entry->second;
  } while (next_combination(indices, sizes));
  return first;
}

}  // namespace reprise::study
