#include "study/problems.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

#include "reprise/base/spelling.h"
#include "reprise/study/limits.h"
#include "study/keys.h"
#include "study/measurements.h"
#include "study/parse_problem.h"
#include "study/points.h"
#include "study/reference_file.h"
#include "study/vary.h"

namespace reprise::study {
namespace {

using Tables = std::map<std::string, ProblemTable>;
using Usage = std::map<std::string, std::set<std::string>>;  // parameters in use, by table

void check_name(const Value& table) {
  const std::string& name = table.key;
  const auto names_source = [&](const reuse::ReuseTraits& way) {
    // Release 0.1.0 let a problem be named "basis". A run's `reuse` tells the two apart.
    return way.takes_many && way.name == name && name != traits(reuse::Reuse::basis).name;
  };
  if (name == traits(reuse::Reuse::scratch).name ||
      std::ranges::any_of(reuse::ways, names_source)) {
    throw InputError(table.key_place,
                     fmt::format("'{}' is reserved, and cannot name a problem", name),
                     "Result files use it for a run's source. Choose another name.");
  }
  if (name.empty() || std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
    throw InputError(table.key_place, "a problem's name is empty or has a control character",
                     "Name it as in [problem.heat].");
  }
}

/// The table that one extends, if any.
const Value* parent_of(const Value& table, const Value& section) {
  const Value* extends = table.find("extends");
  if (extends == nullptr || !extends->is(Value::Kind::text)) return nullptr;
  if (const Value* parent = section.find(extends->text)) return parent;
  std::vector<std::string> known;
  for (const Value& other : section.items) {
    if (&other != &table) known.push_back(other.key);
  }
  throw InputError(extends->place, fmt::format("unknown problem '{}'", extends->text),
                   suggestion(extends->text, known, "other problems"));
}

/// Reads a table, after any of its ancestors that are not yet read.
void read_lineage(const Value& start, const Value& section, Tables& tables) {
  std::vector<const Value*> lineage;
  std::set<const Value*> seen;
  const Value* at = &start;
  for (; at != nullptr && !tables.contains(at->key); at = parent_of(*at, section)) {
    if (!seen.insert(at).second) {
      std::string cycle;
      for (auto each = std::ranges::find(lineage, at); each != lineage.end(); ++each) {
        cycle += (*each)->key + " -> ";
      }
      throw InputError(at->find("extends")->place, "`extends` forms a cycle: " + cycle + at->key,
                       "Write one of these problems out in full.");
    }
    lineage.push_back(at);
  }
  for (; !lineage.empty(); at = lineage.back(), lineage.pop_back()) {
    const Value& own = *lineage.back();
    check_name(own);
    ProblemTable table = at == nullptr ? ProblemTable{} : tables.at(at->key);
    table.name = own.key;
    table.place = own.key_place;
    table.exact.clear();
    table.reference.reset();
    table.skip.reset();
    table.vary.clear();
    read_table(problem_keys(), own, table);
    tables.emplace(own.key, std::move(table));
  }
}

/// By name, with p2 before p10. The order of a file's tables means nothing in TOML.
std::vector<const ProblemTable*> in_order(const Tables& tables) {
  std::vector<const ProblemTable*> ordered;
  double count = 0;
  for (const auto& [name, table] : tables) {
    ordered.push_back(&table);
    double members = 1;
    for (const auto& varied : table.vary) members *= static_cast<double>(varied.second.size());
    require_at_most(count += members, limits::problems, "problem", table.place,
                    "Vary fewer values: each combination is a problem.");
  }
  std::ranges::sort(ordered, {}, [](const ProblemTable* table) {
    const std::string_view name = table->name;
    return std::tuple(name.substr(0, name.find_last_not_of("0123456789") + 1), name.size(), name);
  });
  return ordered;
}

void add_members(const ProblemTable& table, Problems::List& problems, std::set<std::string>& used) {
  ProblemTable member = table;
  std::vector<std::size_t> sizes, indices(table.vary.size());
  for (const auto& varied : table.vary) sizes.push_back(varied.second.size());
  do {
    std::vector<std::string> labels;
    for (const auto& [name, values] : table.vary) {
      const Value& value = member.parameters[name] = values[indices[labels.size()]];
      labels.push_back(name + "=" + label(value));
    }
    if (!labels.empty()) member.name = fmt::format("{}[{}]", table.name, fmt::join(labels, ","));
    try {
      problems.push_back(parse_problem(member, used));
    } catch (const InputError& error) {
      throw InputError(error.place, fmt::format("problem {}: {}", member.name, error.cause),
                       error.remedy);
    }
  } while (next_combination(indices, sizes));
}

/// A parameter counts as used where a problem that inherits it uses it.
void credit_ancestors(const Tables& tables, Usage& usage) {
  for (const auto& [name, table] : tables) {
    for (const std::string& parameter : usage[name]) {
      const ProblemTable* at = &table;
      while (at->extends && usage[at->extends->text].insert(parameter).second) {
        at = &tables.at(at->extends->text);
      }
    }
  }
}

/// A misspelt parameter would leave the right one at its old value, with no other sign.
void check_unused(const Value& own, const Tables& tables, const std::set<std::string>& used,
                  std::vector<std::string>& warnings) {
  const ProblemTable& table = tables.at(own.key);
  std::vector<std::string> inherited;  // in use, and not set here
  const Value* own_parameters = own.find("parameters");
  const auto is_own = [&](const std::string& name) {
    return table.vary.contains(name) ||
           (own_parameters != nullptr && own_parameters->find(name) != nullptr);
  };
  for (const std::string& name : used) {
    if (table.parameters.contains(name) && !is_own(name)) inherited.push_back(name);
  }
  const auto require_use = [&](const std::string& name, const Place& place, bool meant_to_change) {
    if (used.contains(name)) return;
    const std::string cause =
        fmt::format("problem {}: no formula uses the parameter '{}'", table.name, name);
    const bool overrides =
        table.extends && tables.at(table.extends->text).parameters.contains(name);
    if (meant_to_change && !overrides) {
      throw InputError(place, cause,
                       suggestion(name, {used.begin(), used.end()}, "parameters in use"));
    }
    if (!overrides && nearest(name, inherited))
      throw InputError(place, cause, suggestion(name, inherited, ""));
    warnings.push_back(located(place, cause));
  };
  for (const auto& [name, value] : table.parameters) {
    if (is_own(name) && !table.vary.contains(name)) require_use(name, value.key_place, value.added);
  }
  for (const auto& [name, values] : table.vary) {
    require_use(name, values[0].key_place, !table.parameters.contains(name));
  }
}

}  // namespace

Catalogue read_problems(const Value& section, Files& files) {
  Tables tables;
  for (const Value& table : section.items) read_lineage(table, section, tables);
  for (auto& [name, table] : tables) table.files = &files;

  Catalogue catalogue;
  Problems::List problems;
  Usage usage;
  for (const ProblemTable* table : in_order(tables)) {
    const std::size_t first = problems.size();
    add_members(*table, problems, usage[table->name]);
    problems[first].reference = read_reference(*table, problems[first], catalogue.warnings);
    catalogue.skipped.resize(problems.size(), table->skip);
    warn_of_points(*table, problems[first], catalogue.warnings);
    std::ranges::move(data_warnings(problems[first]), std::back_inserter(catalogue.warnings));
    if (!table->grid && !table->sample)
      avoid_singular_edge(std::span(problems).subspan(first), catalogue.choices);
    for (int index = static_cast<int>(first); index < std::ssize(problems); ++index) {
      catalogue.indices[table->name].push_back(index);
      if (table->vary.empty()) continue;
      const std::string& name = problems[index].name;
      if (tables.contains(name) || !catalogue.indices.emplace(name, std::vector{index}).second) {
        throw InputError(table->place, fmt::format("two problems are named {}", name),
                         "Rename one.");
      }
    }
  }
  credit_ancestors(tables, usage);
  for (const Value& own : section.items)
    check_unused(own, tables, usage[own.key], catalogue.warnings);
  catalogue.problems = std::move(problems);
  return catalogue;
}

}  // namespace reprise::study
