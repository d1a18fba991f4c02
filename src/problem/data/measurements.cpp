#include "reprise/problem/measurements.h"

#include <algorithm>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"

namespace reprise::problem {

expr::Expr FittedConstant::of_weight(const expr::Expr& weight) const {
  const auto exp = [](const expr::Expr& power) { return expr::Expr::apply(expr::Op::exp, power); };
  if (!is_bounded()) return guess + (guess == 0 ? 1 : std::abs(guess)) * weight;
  if (!std::isfinite(high)) return low + (guess - low) * exp(weight);
  if (!std::isfinite(low)) return high - (high - guess) * exp(-weight);
  return low + (high - low) / (1 + (high - guess) / (guess - low) * exp(-weight));
}

double FittedConstant::value(double weight) const { return of_weight(weight).value(); }

double FittedConstant::slope(double weight) const {
  return expr::evaluate(derivative(of_weight(expr::Expr::variable(0)), 0), expr::Point{weight});
}

Readings Measurements::readings() const {
  Readings found;
  if (!table) return found;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < table->points.size(); ++row) {
    const double value = table->columns[column].values[row];
    if (std::isnan(value)) continue;
    rows.push_back(row);
    found.values.push_back(value);
    if (sigma_column) found.sigmas.push_back(table->columns[*sigma_column].values[row]);
  }
  if (sigma) found.sigmas.assign(rows.size(), *sigma);
  found.points = table->points.subset(rows);
  return found;
}

std::size_t Measurements::count() const {
  if (made_up) return made_up->count;
  return std::ranges::count_if(table->columns[column].values,
                               [](double value) { return !std::isnan(value); });
}

std::optional<int> Measurements::unknown() const {
  if (formula.op() != expr::Op::field || expr::total(formula.field().orders) > 0)
    return std::nullopt;
  return formula.field().unknown;
}

}  // namespace reprise::problem
