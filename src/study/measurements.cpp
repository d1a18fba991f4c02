#include "study/measurements.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>

#include "reprise/base/spelling.h"
#include "reprise/expr/calculus.h"
#include "reprise/problem/inverse.h"
#include "reprise/study/limits.h"
#include "study/files.h"
#include "study/layout.h"
#include "study/point_tables.h"

namespace reprise::study {
namespace {

using problem::Measurements;
using problem::PointTable;

/// A number, the name of a column, or a table that gives each quantity one of those.
Type<Value> sigmas() {
  const auto check = [](const Value& value) {
    if (!value.is(Value::Kind::text)) positive().read(value);
  };
  return {"a number above 0, the name of a column, or a table of such by quantity",
          [=](const Value& value) {
            if (value.is(Value::Kind::table)) {
              std::ranges::for_each(value.items, check);
            } else {
              check(value);
            }
            return value;
          }};
}

DataTable read_data_table(const Value& source) {
  DataTable table;
  if (source.is(Value::Kind::text)) {
    table.file = source;
    return table;
  }
  check_keys(source, "data", names_of(data_keys()));
  read_table(data_keys(), source, table);
  if (table.file ? table.count || table.noise : !table.count) {
    throw InputError(source.place,
                     table.file ? "`count` and `noise` are for made-up data, but this has a `file`"
                                : "`data` has neither a `file` nor a `count`",
                     R"(Write { file = "probes.csv", sigma = 0.01 }, or to make data up, )"
                     "{ count = 100, noise = 0.01 }.");
  }
  return table;
}

/// The index of the column of that name, which the file must have.
std::size_t required_column(const PointTable& table, const std::string& name, const Place& place) {
  if (const std::optional<std::size_t> column = find_column(table, name)) return *column;
  throw InputError(place, fmt::format("{} has no column '{}'", table.header.file, name),
                   suggestion(name, column_names(table), "columns"));
}

void require_inside(const PointTable& table, const problem::Domain& domain) {
  const std::vector<bool> inside = nearly_inside(domain, table.points.list());
  const std::size_t row = std::find(inside.begin(), inside.end(), false) - inside.begin();
  if (row == inside.size()) return;
  throw InputError(table.place(row), domain.why_outside(table.points[row]),
                   "Remove the row, or widen the domain. Units are not converted.");
}

Measurements quantity_of(const expr::Text& given, expr::Scope& scope,
                         const problem::Domain& domain) {
  const expr::Expr formula = expr::parse(given, scope);
  if (formula.has_normal()) {
    throw InputError(given.place, fmt::format("'{}' uses the normal, which data lack", given.text),
                     "Write the derivative along an axis.");
  }
  if (!formula.has_fields()) {
    throw InputError(given.place, fmt::format("'{}' says nothing of an unknown", given.text),
                     fmt::format("Use {} in it.", fmt::join(scope.unknowns, " or ")));
  }
  for (const expr::Field& field : expr::fields(formula)) {
    for (int axis = 0; axis < domain.dimension(); ++axis) {
      if (!field.site[axis] || domain.snapped(axis, *field.site[axis])) continue;
      throw InputError(given.place, fmt::format("'{}' lies outside the domain", given.text),
                       fmt::format("The arguments are ({}).", fmt::join(scope.variables, ", ")));
    }
  }
  return {formula, given.text, given.place};
}

/// The columns that `of` names, or else all that are formulas in the unknowns.
std::vector<Measurements> file_quantities(const DataTable& data, const PointTable& table,
                                          expr::Scope& scope, const problem::Domain& domain) {
  std::vector<Measurements> found;
  for (const Value& name : data.of)
    found.push_back(quantity_of({name.text, name.place}, scope, domain));
  for (const std::string& name :
       data.of.empty() ? column_names(table) : std::vector<std::string>()) {
    try {
      found.push_back(quantity_of({name, table.header}, scope, domain));
    } catch (const InputError&) {
      // `data_warnings` names it.
    }
  }
  if (!found.empty()) return found;
  throw InputError(table.header,
                   table.columns.empty()
                       ? "the file has only the variables, and no measurements"
                       : fmt::format("no column is a formula in the unknowns; there are '{}'",
                                     fmt::join(column_names(table), "', '")),
                   fmt::format("Name each column by what it measures, such as {0} or {0}_{1}.",
                               scope.unknowns[0], scope.variables[0]));
}

void set_sigma(const Value& given, Measurements& quantity) {
  if (given.is(Value::Kind::number)) {
    quantity.sigma = given.number;
    return;
  }
  if (!quantity.table) {
    throw InputError(given.place, "made-up data have no column from which to take `sigma`",
                     "Give a number, or leave it out.");
  }
  const PointTable& table = *quantity.table;
  const std::size_t column = required_column(table, given.text, given.place);
  for (std::size_t row = 0; row < table.points.size(); ++row) {
    if (std::isnan(table.columns[quantity.column].values[row]) ||
        table.columns[column].values[row] > 0)
      continue;
    throw InputError(table.place(row), fmt::format("{} is not a number above 0", given.text),
                     "Give the standard deviation of the row's measurement.");
  }
  quantity.sigma_column = column;
}

void set_sigmas(const Value& given, std::vector<Measurements>& quantities) {
  if (!given.is(Value::Kind::table)) {
    for (Measurements& quantity : quantities) set_sigma(given, quantity);
    return;
  }
  std::vector<std::string> names(quantities.size());
  std::ranges::transform(quantities, names.begin(), &Measurements::text);
  for (const Value& own : given.items) {
    const auto found = std::ranges::find(quantities, own.key, &Measurements::text);
    if (found == quantities.end()) {
      throw InputError(own.key_place, fmt::format("'{}' is not measured", own.key),
                       suggestion(own.key, names, "quantities"));
    }
    set_sigma(own, *found);
  }
}

std::vector<Measurements> made_up_quantities(const DataTable& data, const Place& place,
                                             expr::Scope& scope, const problem::Problem& problem) {
  std::vector<Measurements> found;
  for (const Value& name : data.of)
    found.push_back(quantity_of({name.text, name.place}, scope, problem.domain));
  const std::vector<int> fields = problem::unknown_fields(problem);
  for (int k = 0; data.of.empty() && k < std::ssize(problem.unknowns); ++k) {
    if (std::ranges::count(fields, k) == 0)
      found.push_back({expr::Expr::field({k}), problem.unknowns[k], place});
  }
  return found;
}

}  // namespace

const std::vector<Key<DataTable>>& data_keys() {
  const auto own = [](const char* name, const auto& type, auto member, const char* help) {
    return key<DataTable>("problem.NAME.data", name, type, "", help, member);
  };
  static const std::vector keys{
      own("file", text("a path"), &DataTable::file,
          "A [point file](commands.md#point-files) whose other columns are named by what they "
          "measure, such as `u` or `u_x`."),
      own("sigma", sigmas(), &DataTable::sigma,
          "The standard deviation of the noise. Without it, the noise is estimated from the "
          "misfit."),
      own("count", count(1, limits::points), &DataTable::count,
          "In place of `file`, the number of random points at which data are made up for each "
          "seed."),
      own("noise", real('[', 0, HUGE_VAL, ')'), &DataTable::noise,
          "The noise of made-up data, as a fraction of the quantity's standard deviation. The "
          "default is 0."),
      own("of", list_of(text("a formula"), Items::distinct), &DataTable::of,
          "The quantities to make up, or the columns of the file to use."),
      own("weight", positive(), &DataTable::weight,
          "The weight of these data in the loss. The default is 1."),
  };
  return keys;
}

Type<Value> data_source() {
  return {R"(a path, or a table such as { file = "probes.csv", sigma = 0.01 })",
          [](const Value& value) {
            if (!value.is(Value::Kind::text) && !value.is(Value::Kind::table))
              throw Mismatch{&value};
            read_data_table(value);
            return value;
          }};
}

void add_data(const ProblemTable& table, expr::Scope& scope, problem::Problem& problem) {
  for (int index = 0; const Value& source : table.data) {
    const DataTable data = read_data_table(source);
    std::shared_ptr<const PointTable> file;
    if (data.file) {
      file = table.files->table(*data.file, scope.variables);
      require_inside(*file, problem.domain);
    }
    std::vector<Measurements> quantities =
        file ? file_quantities(data, *file, scope, problem.domain)
             : made_up_quantities(data, source.place, scope, problem);
    for (Measurements& quantity : quantities) {
      quantity.weight = data.weight;
      quantity.table = file;
      if (file) quantity.column = required_column(*file, quantity.text, quantity.place);
      if (!file) quantity.made_up = {data.count.value(), data.noise.value_or(0), index};
    }
    if (data.sigma) set_sigmas(*data.sigma, quantities);
    std::erase_if(quantities, [](const Measurements& each) { return each.count() == 0; });
    if (quantities.empty()) {
      throw InputError(file->header, "every measurement in the file is empty",
                       "Fill in what was measured.");
    }
    std::ranges::move(quantities, std::back_inserter(problem.data));
    ++index;
  }
}

std::vector<std::string> data_warnings(const problem::Problem& problem) {
  std::vector<std::string> warnings;
  std::map<const PointTable*, std::set<std::size_t>> used;
  for (const Measurements& each : problem.data) {
    if (!each.table || used[each.table.get()].insert(each.column).second) continue;
    warnings.push_back(located(
        each.table->header,
        fmt::format("`data` names the column '{}' twice, so each of its measurements counts as "
                    "two, and standard errors come out too small. Name it once.",
                    each.text)));
  }
  for (const Measurements& each : problem.data) {
    if (each.sigma_column) used[each.table.get()].insert(*each.sigma_column);
  }
  for (const auto& [table, columns] : used) {
    for (std::size_t column = 0; column < table->columns.size(); ++column) {
      if (columns.contains(column)) continue;
      const std::string& name = table->columns[column].name;
      const std::optional<std::string> near = nearest(name, problem.unknowns);
      warnings.push_back(located(
          table->header,
          name.empty() ? "a column without a name is not used"
                       : fmt::format("the column '{}' is not used{}", name,
                                     near && *near != name
                                         ? fmt::format(". If it measures {0}, name it {0}.", *near)
                                         : "")));
    }
  }
  std::ranges::sort(warnings);
  return warnings;
}

}  // namespace reprise::study
