#include "problem/scales/centres.h"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>
#include <optional>

#include "problem/scales/size_estimate.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/variation.h"

// Every candidate moves with an offset of the unknown, and so does the choice among them. Taking 0
// wherever it is good enough would not: degrees Celsius would then train differently from kelvin.
namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Field;
using Levels = std::vector<double>;

/// A later candidate wins only if the unknown's size about it is this many times smaller. The size
/// about an initial value is often too small, since it cannot foresee growth.
constexpr double clear_gain = 10;

/// Newton's method ends when a step is this part of the levels, and the next would be rounding.
constexpr double last_step = 1e-9;
constexpr int most_newton_steps = 40, most_halvings = 10;

/// A source whose mean over so many points is under this part of its deviation may have none.
constexpr int mean_samples = 4096;
constexpr double least_mean = 0.02;

/// A centre that such a mean moves by this many of the unknown's sizes rests on sampling error.
constexpr double spurious_shift = 30;

std::optional<double> median_level(Levels levels) {
  std::erase_if(levels, [](double level) { return !std::isfinite(level); });
  if (levels.empty()) return std::nullopt;
  std::ranges::sort(levels);
  return std::midpoint(levels[(levels.size() - 1) / 2], levels[levels.size() / 2]) + 0.0;
}

/// The formula where every unknown is a constant, which its plain field stands for.
Expr at_rest(const Expr& formula) {
  return expr::replace_fields(formula, [](const Field& field) {
    return expr::total(field.orders) > 0 ? Expr(0.0) : Expr::field({field.unknown});
  });
}

/// A sum less those of its terms that are sources with no mean to speak of.
Expr without_balanced_sources(const Expr& sum, const Domain& domain) {
  const expr::Op op = sum.op();
  if (sum.is_constant()) return sum;
  if (!sum.has_fields()) {
    const std::vector<double> values = expr::evaluate(sum, domain.scattered(mean_samples).list());
    const double mean = std::reduce(values.begin(), values.end()) / double(values.size());
    if (std::abs(mean) < least_mean * standard_deviation(values)) return 0.0;
  }
  if (op == expr::Op::negate) return -without_balanced_sources(sum.left(), domain);
  if (op != expr::Op::add && op != expr::Op::subtract) return sum;
  return Expr::apply(op, without_balanced_sources(sum.left(), domain),
                     without_balanced_sources(sum.right(), domain));
}

class CentreCandidates {
 public:
  explicit CentreCandidates(const Problem& problem)
      : problem_(problem),
        points_(problem.domain.scattered(size_samples)),
        equations_(problem.unknowns.size()) {
    const std::vector<int> owners = equation_owners(problem);
    for (std::size_t e = owners.size(); e-- > 0;) {
      equations_[owners[e]] = at_rest(problem.equations[e].formula);
    }
  }

  /// Takes those sources out of the equations that must set a level. False if there are none.
  bool drop_balanced_sources() {
    const std::vector<Expr> before = equations_;
    for (int k = 0; k < std::ssize(equations_); ++k) {
      if (equations_[k].has_fields() && !given_level(k))
        equations_[k] = without_balanced_sources(equations_[k], problem_.domain);
    }
    return equations_ != before;
  }

  /// The levels that the conditions give, and for other unknowns those that balance their
  /// equations.
  Levels first_choices() const {
    Levels centres(problem_.unknowns.size());
    std::vector<int> open;
    std::vector<Expr> formulas;
    for (int k = 0; k < std::ssize(centres); ++k) {
      const std::optional<double> given = given_level(k);
      centres[k] = given.value_or(0);
      if (given || expr::partial(equations_[k], {k}).is(0)) continue;
      open.push_back(k);
      formulas.push_back(equations_[k]);
    }
    Levels start = centres;
    for (const int k : open) start[k] = newton_start(k);
    return balanced(formulas, open, std::move(start), points_).value_or(centres);
  }

  /// In order of preference.
  Levels of(int unknown, const Levels& centres) const {
    Levels candidates;
    const auto add = [&](std::optional<double> level) {
      if (level && std::ranges::count(candidates, *level) == 0) candidates.push_back(*level);
    };
    // Other levels may rest on the guess of a constant.
    const Levels measured = measured_values(problem_, unknown);
    if (finite_range(measured) > 0) return {median_level(measured).value_or(0)};
    const std::optional<Levels> rest = equilibrium(unknown, centres);
    // Without a source that varies, the level solves the equation everywhere.
    if (rest && finite_range(values(equations_[unknown], *rest, points_)) == 0)
      add((*rest)[unknown]);
    add(from_values(unknown));
    add(from_fluxes(unknown));
    if (rest) add((*rest)[unknown]);
    return candidates;
  }

 private:
  /// A condition at rest, and points at which it holds.
  struct RestingCondition {
    Expr formula;
    Points points;
  };

  static std::vector<double> values(const Expr& formula, const Levels& levels, const Points& at) {
    const Expr plain =
        expr::replace_fields(formula, [&](const Field& field) { return levels[field.unknown]; });
    return plain.is_constant() ? std::vector{plain.value()}
                               : expr::evaluate(plain, at.list(), at.normals());
  }

  static double mean(const Expr& formula, const Levels& levels, const Points& at) {
    const std::vector<double> each = values(formula, levels, at);
    return std::accumulate(each.begin(), each.end(), 0.0) / double(each.size());
  }

  /// The levels with some changed so that the formulas' means are 0, by damped Newton steps.
  static std::optional<Levels> balanced(std::span<const Expr> formulas, std::span<const int> free,
                                        Levels levels, const Points& points) {
    const auto count = std::ssize(free);
    const auto misses = [&](const Levels& at) {
      Eigen::VectorXd result(count);
      for (int row = 0; row < count; ++row) result[row] = mean(formulas[row], at, points);
      return result;
    };
    for (int step = 0; step < most_newton_steps && count > 0; ++step) {
      Eigen::MatrixXd slopes(count, count);
      for (int row = 0; row < count; ++row) {
        for (int column = 0; column < count; ++column) {
          slopes(row, column) = mean(expr::partial(formulas[row], {free[column]}), levels, points);
        }
      }
      const Eigen::PartialPivLU<Eigen::MatrixXd> solver(slopes);
      const Eigen::VectorXd change = solver.solve(misses(levels));
      if (!change.allFinite()) break;
      const Levels before = levels;
      for (int halving = 0; halving <= most_halvings; ++halving) {
        for (int i = 0; i < count; ++i) {
          levels[free[i]] = before[free[i]] - std::ldexp(change[i], -halving);
        }
        if (change.norm() <= last_step * finite_peak(levels)) return levels;
        if (solver.solve(misses(levels)).norm() < change.norm()) break;
      }
    }
    return std::nullopt;
  }

  /// By the conditions or the measurements.
  std::optional<double> given_level(int unknown) const {
    std::optional<double> level = from_values(unknown);
    if (!level) level = median_level(measured_values(problem_, unknown));
    return level ? level : from_fluxes(unknown);
  }

  double newton_start(int unknown) const {
    if (problem_.guess.empty()) return 1;  // not 0, where powers have no slope
    return median_level(values(problem_.guess[unknown].formula, {}, points_)).value_or(1);
  }

  /// With the level at which the unknown's own equation balances.
  std::optional<Levels> equilibrium(int unknown, Levels centres) const {
    const Expr alone = expr::replace_fields(equations_[unknown], [&](const Field& field) {
      return field.unknown == unknown ? Expr::field(field) : centres[field.unknown];
    });
    if (expr::partial(alone, {unknown}).is(0)) return std::nullopt;
    // Of several equilibria, as a pendulum has, the one at 0 is nearly always the one meant.
    if (!expr::without_fields(alone).is(0))
      return balanced({&alone, 1}, {&unknown, 1}, centres, points_);
    centres[unknown] = 0;
    return centres;
  }

  /// The conditions on this unknown alone, at rest.
  std::vector<RestingCondition> conditions_on(int unknown, bool with_derivative) const {
    std::vector<RestingCondition> found;
    for (const Condition& condition : problem_.conditions) {
      const Expr formula = at_rest(condition.formula);
      if (has_derivative(condition) == with_derivative &&
          expr::fields(formula) == std::vector<Field>{{unknown}}) {
        found.push_back({formula, size_points(problem_, condition)});
      }
    }
    return found;
  }

  /// The median of the values that conditions give.
  std::optional<double> from_values(int unknown) const {
    Levels levels;
    for (const auto& [formula, points] : conditions_on(unknown, false)) {
      if (!expr::is_linear(formula)) continue;
      const Expr value = -expr::without_fields(formula) / expr::partial(formula, {unknown});
      std::ranges::copy(expr::evaluate(value, points.list(), points.normals()),
                        std::back_inserter(levels));
    }
    return median_level(std::move(levels));
  }

  /// The median of the levels at which fluxes vanish, as cooling does at the ambient temperature.
  std::optional<double> from_fluxes(int unknown) const {
    Levels levels;
    const Levels start(problem_.unknowns.size(), newton_start(unknown));
    for (const auto& [formula, points] : conditions_on(unknown, true)) {
      if (const auto root = balanced({&formula, 1}, {&unknown, 1}, start, points)) {
        levels.push_back((*root)[unknown]);
      }
    }
    return median_level(std::move(levels));
  }

  const Problem& problem_;
  Points points_;
  std::vector<Expr> equations_;  // at rest, by the unknown that each governs
};

Levels best_of(const CentreCandidates& candidates, const Problem& problem) {
  Levels centres = candidates.first_choices();
  for (int k = 0; k < std::ssize(centres); ++k) {
    const std::vector<double> levels = candidates.of(k, centres);
    if (levels.empty()) continue;
    std::vector<double> sizes(levels.size());
    for (std::size_t i = 0; levels.size() > 1 && i < levels.size(); ++i) {
      centres[k] = levels[i];
      sizes[i] = estimate_sizes(problem, centres)[k];
    }
    const double enough = clear_gain * std::ranges::min(sizes);
    const auto good = [&](double size) { return !(size > enough); };
    centres[k] = levels[std::ranges::find_if(sizes, good) - sizes.begin()];
  }
  return centres;
}

}  // namespace

std::vector<double> unknown_centres(const Problem& problem) {
  CentreCandidates candidates(problem);
  Levels centres = best_of(candidates, problem);
  // Where only a weak term sets the level, it magnifies the error in a source's sampled mean.
  if (!candidates.drop_balanced_sources()) return centres;
  const Levels plain = best_of(candidates, problem), sizes = estimate_sizes(problem, plain);
  for (std::size_t k = 0; k < centres.size(); ++k) {
    if (std::abs(centres[k] - plain[k]) > spurious_shift * sizes[k]) centres[k] = plain[k];
  }
  return centres;
}

}  // namespace reprise::problem
