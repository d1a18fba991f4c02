#include "study/layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "reprise/base/spelling.h"
#include "study/keys.h"
#include "study/syntax_hints.h"

namespace reprise::study {
namespace {

std::vector<std::string> key_names(const std::string& section) {
  std::vector<std::string> names;
  for (const KeyInfo* key : all_keys()) {
    if (key->section == section) names.push_back(key->name);
  }
  return names;
}

/// Suggests a near name, or else the section where that very name belongs.
[[noreturn]] void refuse_key(const Value& item, const std::string& prefix,
                             const std::vector<std::string>& known) {
  const std::optional<std::string> meant = likely_meant(item.key, known);
  std::string remedy =
      suggestion(meant.value_or(item.key), known, prefix.empty() ? "sections" : "keys here");
  const auto elsewhere = std::ranges::find(all_keys(), item.key, &KeyInfo::name);
  if (elsewhere != all_keys().end() && !meant) {
    remedy = fmt::format("Did you mean {}? A key belongs to the [header] above it. {}",
                         (*elsewhere)->full_name(), remedy);
  }
  throw InputError(item.key_place, fmt::format("unknown key '{}{}'", prefix, item.key), remedy);
}

void require_table(const Value& value, const std::string& header) {
  if (value.is(Value::Kind::table)) return;
  throw InputError(value.place, fmt::format("{} must be a table", header),
                   fmt::format("Write [{}] on a line of its own, with its keys below.", header));
}

void check_table(const Value& table, const std::string& section, const std::string& header) {
  require_table(table, header);
  check_keys(table, header, key_names(section));
}

void check_one_kind_of_points(const Value& table) {
  if (table.find("sample") == nullptr) return;
  for (const char* name : grid_keys) {
    if (const Value* other = table.find(name)) {
      throw InputError(other->key_place,
                       fmt::format("problem {} has both `{}` and `sample`", table.key, name),
                       "Remove one: `sample` takes the place of a grid.");
    }
  }
}

void check_problems(const Value& section) {
  require_table(section, "problem.NAME");
  std::vector<std::string> in_file;
  for (const Value& table : section.items) {
    if (!table.added) in_file.push_back(table.key);
  }
  for (const Value& table : section.items) {
    if (!table.is(Value::Kind::table)) {
      throw InputError(table.key_place,
                       fmt::format("the key '{}' belongs to no named problem", table.key),
                       "Write [problem.NAME] above its keys, as in [problem.heat].");
    }
    if (table.added && table.find("extends") == nullptr && table.find("equations") == nullptr) {
      throw InputError(table.key_place, fmt::format("unknown problem '{}'", table.key),
                       suggestion(table.key, in_file, "problems"));
    }
    check_table(table, "problem", "problem." + table.key);
    check_one_kind_of_points(table);
  }
}

void fill_table(Value& table, const KeyInfo& key, const Place& file) {
  if (!key.fallback || table.find(key.name) != nullptr) return;
  if (table.find("sample") != nullptr && std::ranges::count(grid_keys, key.name) > 0) return;
  Value fallback = *key.fallback;
  fallback.place = table.added ? file : table.place;
  table.assign({key.name}, fallback);
}

}  // namespace

void check_keys(const Value& table, const std::string& header,
                const std::vector<std::string>& known) {
  for (const Value& item : table.items) {
    if (std::ranges::count(known, item.key) == 0) refuse_key(item, header + ".", known);
  }
}

void check_layout(const Value& document) {
  std::vector<std::string> sections{"sweep"};
  for (const KeyInfo* key : all_keys()) {
    if (key->section != sections.back()) sections.push_back(key->section);
  }
  for (const Value& section : document.items) {
    if (std::ranges::count(sections, section.key) == 0) {
      refuse_key(section, "", sections);
    } else if (section.key == "sweep") {
      require_table(section, "sweep");
    } else if (section.key == "problem") {
      check_problems(section);
    } else if (section.key == "transfer" && section.is(Value::Kind::list)) {
      for (const Value& block : section.items) check_table(block, "transfer", "transfer");
    } else {
      check_table(section, section.key, section.key);
    }
  }
}

void fill_defaults(Value& document) {
  if (const Value* lone = document.find("transfer");
      lone == nullptr || !lone->is(Value::Kind::list)) {
    Value list{Value::Kind::list, document.place};
    if (lone != nullptr) list.items.push_back(*lone);
    document.assign({"transfer"}, list);
  }
  for (const KeyInfo* key : all_keys()) {
    Value& section = document.item(key->section, document.place);
    if (key->section != "problem" && key->section != "transfer") {
      fill_table(section, *key, document.place);
      continue;
    }
    for (Value& table : section.items) {
      if (table.find("extends") == nullptr) fill_table(table, *key, document.place);
    }
  }
}

}  // namespace reprise::study
