#include "problem/trial/patch_fluxes.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "problem/complaints.h"
#include "problem/trial/extension.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/scales.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using ExprMatrix = std::vector<std::vector<Expr>>;

/// Determinants are written out in full.
constexpr std::size_t most_coupled_unknowns = 6;

/// A derivative across the patch that falls under this part of its peak cannot be solved for.
constexpr double least_crossing = 1e-3;

/// A formula that is constant on its patch stands for that constant, unless it grows so much.
constexpr double tame_growth = 2;

/// Relative to its size on the patch.
constexpr double least_divisor = 0.1;

ExprMatrix minor_of(ExprMatrix matrix, std::size_t row, std::size_t column) {
  matrix.erase(matrix.begin() + std::ptrdiff_t(row));
  for (std::vector<Expr>& each : matrix) each.erase(each.begin() + std::ptrdiff_t(column));
  return matrix;
}

Expr determinant(const ExprMatrix& matrix) {
  Expr sum = matrix.empty() ? 1.0 : 0.0;
  for (std::size_t j = 0; j < matrix.size(); ++j) {
    if (!matrix[0][j].is(0))
      sum = sum + (j % 2 == 0 ? 1 : -1) * matrix[0][j] * determinant(minor_of(matrix, 0, j));
  }
  return sum;
}

/// A formula's value on the patch, if that is the same everywhere and can serve in the domain.
std::optional<double> constant_on(const LevelSets& sets, const Patch& patch, const Expr& formula) {
  const std::vector<double> values = expr::evaluate(formula, patch.points.list());
  const double size = finite_peak(values);
  if (patch.is_small || finite_range(values) > offset_rounding * size ||
      sets.peak(formula) > tame_growth * size) {
    return std::nullopt;
  }
  return values.front();
}

bool is_outer(const Patch& patch) { return patch.is_one_sided && !patch.is_small; }

/// Is 0 on the patch, and of order 1 where the level has no slope, so that adding it keeps a
/// divisor from vanishing. The first power of the level gives the milder quotients.
Expr off_patch(const LevelSets& sets, const Patch& patch) {
  const double depth = sets.peak(patch.level);
  return is_outer(patch) ? -1 / depth * patch.level
                         : pow(1 / std::min(patch.diameter, depth) * patch.level, 2);
}

std::vector<Expr> extended_normal(const LevelSets& sets, const Patch& patch) {
  std::vector<Expr> normal = sets.gradient(patch.level);
  for (std::size_t axis = 0; axis < normal.size(); ++axis) {
    if (!sets.domain().frame().is_space[axis]) normal[axis] = 0.0;
  }
  const Expr square = dot(normal, normal);
  const std::optional<double> constant = constant_on(sets, patch, square);
  const Expr length =
      Expr::apply(expr::Op::sqrt, constant ? *constant : square + off_patch(sets, patch));
  for (Expr& component : normal) component = component / length;
  return normal;
}

/// 1 over a formula on the patch, and finite elsewhere.
Expr extended_reciprocal(const LevelSets& sets, const Patch& patch, const Expr& formula) {
  if (const std::optional<double> constant = constant_on(sets, patch, formula))
    return 1 / *constant;
  const std::vector<double> own = expr::evaluate(formula, patch.points.list());
  const double size = std::copysign(median_size(own), own.front());
  const Expr padded = formula + size * off_patch(sets, patch);
  if (is_outer(patch) &&
      std::ranges::min(expr::evaluate(padded / size, sets.samples())) > least_divisor)
    return 1 / padded;
  return formula / (formula * formula + size * size * off_patch(sets, patch));
}

std::set<int> differentiated_in(const Expr& formula) {
  std::set<int> unknowns;
  for (const expr::Field& field : expr::fields(formula)) {
    if (expr::total(field.orders) > 0) unknowns.insert(field.unknown);
  }
  return unknowns;
}

/// What the derivatives in a condition make of one unknown that equals the level.
Expr crossing(const Expr& left, int unknown, const Expr& level) {
  return expr::replace_fields(left, [&](const expr::Field& field) {
    return field.unknown == unknown && expr::total(field.orders) > 0
               ? expr::derivative(level, field.orders)
               : Expr(0.0);
  });
}

/// The part of a weight that is 1 where `own` is 0, and vanishes to an order where `other` is.
Expr share(const Expr& other, const Expr& own, int order) {
  return pow(other, order) / (pow(other, order) + pow(own, order) + std::pow(tiny_distance, 2));
}

bool lies_within(const PatchCondition& a, const PatchCondition& b) {
  return std::ranges::count(lie_on(b.patch, a.patch.points.list()), false) == 0;
}

}  // namespace

bool share_patch(const PatchCondition& a, const PatchCondition& b) {
  return lies_within(a, b) && lies_within(b, a);
}

std::vector<PatchConditions> coupled(std::span<const PatchCondition* const> conditions) {
  return linked_groups(conditions, [](const PatchCondition& a, const PatchCondition& b) {
    const std::set<int> own = differentiated_in(b.formula);
    return std::ranges::any_of(differentiated_in(a.formula),
                               [&](int unknown) { return own.contains(unknown); }) &&
           share_patch(a, b);
  });
}

PatchFluxes::PatchFluxes(const Problem& problem, const LevelSets& sets,
                         std::vector<const PatchCondition*> conditions,
                         std::span<const PatchCondition> others)
    : conditions_(std::move(conditions)) {
  const Patch& patch = conditions_.front()->patch;
  const std::vector<Expr> normal = extended_normal(sets, patch);
  std::set<int> offered;
  for (const PatchCondition* condition : conditions_) {
    const auto extended = [&](const Expr& formula) {
      try {
        return expr::with_normal(smooth_extension(sets, formula, condition->pieces, patch.factor),
                                 normal);
      } catch (const NotSmooth& fault) {
        throw fault.error(problem, *condition->source, "formula");
      }
    };
    Expr& left = lefts_.emplace_back();
    for (const auto& [field, coefficient] : terms_of(condition->formula))
      left = left + extended(coefficient) * Expr::field(field);
    data_.push_back(extended(-expr::without_fields(condition->formula)));
    offered.merge(differentiated_in(left));
  }

  // Of the ways to choose as many unknowns as conditions, the one that is furthest from singular.
  const std::vector<int> unknowns(offered.begin(), offered.end());
  double best = 0;
  for (unsigned choice = 1;
       unknowns.size() <= most_coupled_unknowns && choice >> unknowns.size() == 0; ++choice) {
    if (std::popcount(choice) != std::ssize(lefts_)) continue;
    const std::vector<int> chosen =
        selected(unknowns, [&](std::size_t i) { return (choice >> i & 1U) != 0; });
    ExprMatrix matrix;
    for (const Expr& left : lefts_) {
      std::vector<Expr>& row = matrix.emplace_back();
      for (const int unknown : chosen) row.push_back(crossing(left, unknown, patch.level));
    }
    const Expr whole = determinant(matrix);
    const auto [low, high] = std::ranges::minmax(expr::evaluate(whole, patch.points.list()));
    const double least = std::max(low, -high);
    if (!(least > std::max(best, least_crossing * std::max(-low, high)))) continue;
    best = least;
    const Expr gain = patch.level * extended_reciprocal(sets, patch, whole);
    mended_.clear();
    for (std::size_t k = 0; k < chosen.size(); ++k) {
      Mended& mended = mended_.emplace_back(Mended{chosen[k], {}});
      for (std::size_t i = 0; i < lefts_.size(); ++i)
        mended.gains.push_back(((i + k) % 2 == 0 ? gain : -gain) *
                               determinant(minor_of(matrix, i, k)));
    }
  }
  if (mended_.empty()) {
    const Condition& source = *conditions_.back()->source;
    throw no_trial_solution(problem, source.place,
                            fmt::format("`{}` cannot be solved for a derivative across the "
                                        "boundary, as a trial solution needs",
                                        source.text));
  }
  for (Mended& mended : mended_) {
    for (const PatchCondition& other : others) weigh(mended, other);
    // The condition must not hold on the rest of its surface.
    if (mended.weight.is(1) && !patch.ends.empty()) mended.weight = 1 / (1 + pow(patch.factor, 2));
  }
}

void PatchFluxes::weigh(Mended& mended, const PatchCondition& other) const {
  const PatchCondition& own = *conditions_.front();
  const std::vector<expr::Field> fields = expr::fields(other.formula);
  if (std::ranges::count(fields, mended.unknown, &expr::Field::unknown) == 0 ||
      std::ranges::count(lie_on(other.patch, own.patch.points.list()), true) > 1) {
    return;
  }
  const bool is_flux = differentiated_in(other.formula).contains(mended.unknown);
  const bool are_whole = own.patch.ends.empty() && other.patch.ends.empty();
  const Expr part = share(other.patch.distance, own.patch.distance, are_whole && !is_flux ? 1 : 2);
  mended.weight = mended.weight * part;
  if (!is_flux && on_one_surface(own.pieces.front(), other.pieces.front()))
    mended.restored = mended.restored + (1 - part);
}

Form PatchFluxes::correction(const Form& form, const Form& singular, bool with_data,
                             std::span<const KeptPlace> kept) const {
  std::vector<Expr> lacks(lefts_.size());
  for (std::size_t i = 0; i < lefts_.size(); ++i)
    lacks[i] = (with_data ? data_[i] : 0.0) - expr::substitute(lefts_[i], form);
  Form change(form.size());
  const Patch& patch = conditions_.front()->patch;
  for (const Mended& mended : mended_) {
    Expr weight = mended.weight;
    for (const KeptPlace& place : kept) {
      if (place.unknown == mended.unknown)
        weight = weight * share(place.distance, patch.distance,
                                std::max(place.order, patch.ends.empty() ? 1 : 2));
    }
    change[mended.unknown] =
        weight * (dot(mended.gains, lacks) + mended.restored * singular[mended.unknown]);
  }
  return change;
}

}  // namespace reprise::problem
