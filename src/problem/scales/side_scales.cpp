#include "reprise/problem/side_scales.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/expr/region_bounds.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/time_axis.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Field;

/// A side that varies by more than this part of the scale is treated as any other.
constexpr double most_variation = 0.25;

/// Whether the equation is div(k grad u) = f. With a reaction, advection or a time, a good
/// conductor may vary as much as any side.
bool is_steady_conduction(const Problem& problem) {
  const auto is_divergence = [](const Field& field) {
    return expr::total(field.orders) == (field.unknown < 0 ? 1 : 2);
  };
  const auto is_conducted = [](const Expr& flux) {
    return total_order(flux) == 1 && std::ranges::all_of(fields(flux), [&](const Field& field) {
             return field.unknown >= 0 &&
                    (expr::total(field.orders) == 1 || !enters_linearly(flux, field));
           });
  };
  return problem.unknowns.size() == 1 && problem.balances.equations.size() == 1 &&
         !time_axis(problem) &&
         std::ranges::all_of(fields(problem.balances.equations[0]), is_divergence) &&
         std::ranges::all_of(problem.balances.fluxes, is_conducted);
}

/// For each side, the values that its conditions give or draw the unknown towards.
using SideLevels = std::vector<std::vector<double>>;
SideLevels given_levels(const Problem& problem) {
  SideLevels levels(problem.interfaces.sides.size());
  for (const Condition& condition : problem.conditions) {
    const std::vector<Field> all = fields(condition.formula);
    const auto is_value = [](const Field& field) { return expr::total(field.orders) == 0; };
    if (std::ranges::count_if(all, is_value) != 1) continue;  // a flux, or a periodic condition
    const Expr slope = partial(condition.formula, *std::ranges::find_if(all, is_value));
    const Points points = problem.domain.landmarks(condition.part);
    const std::vector<double> values =
        expr::evaluate(-without_fields(condition.formula) / without_fields(slope), points.list(),
                       points.normals());
    for (std::size_t i = 0; const int side : problem.interfaces.sides_of(points.list()))
      levels[side].push_back(values[i++]);
  }
  return levels;
}

/// Of all the ways from one side to another that holds a value, the contrast of the poorest
/// conductor on the best way. It limits the flux through the first. 0 if there is no way.
double bottleneck(const Interfaces& interfaces, const SideLevels& levels, int from) {
  std::vector<double> best(levels.size());
  best[from] = interfaces.sides[from].contrast;
  for (std::size_t round = 1; round < levels.size(); ++round) {
    for (const InterfaceCondition& condition : interfaces.conditions) {
      const int a = condition.halves[0].side, b = condition.halves[1].side;
      best[a] = std::max(best[a], std::min(best[b], interfaces.sides[a].contrast));
      best[b] = std::max(best[b], std::min(best[a], interfaces.sides[b].contrast));
    }
  }
  double widest = 0;
  for (int side = 0; side < std::ssize(levels); ++side) {
    if (side != from && !levels[side].empty()) widest = std::max(widest, best[side]);
  }
  return widest;
}

/// The scales of the problem in which each derivative is as small as its side's variation.
SideScales with_scales(Problem problem, std::vector<double> variations) {
  const Expr factor =
      problem.interfaces.piecewise(std::vector<Expr>(variations.begin(), variations.end()));
  const auto shrink = [&](Statement& statement) {
    statement.formula = replace_fields(statement.formula, [&](const Field& field) {
      return (expr::total(field.orders) > 0 ? hold(factor, field.site) : 1) * Expr::field(field);
    });
  };
  std::ranges::for_each(problem.equations, shrink);
  std::ranges::for_each(problem.conditions, shrink);
  return {automatic_scales(problem), std::move(variations)};
}

/// On a box. Never false for a condition that holds on some of the side or its edge.
bool may_touch(const Problem& problem, const Condition& condition, const Side& side) {
  constexpr double margin = 1e-9;  // in widths
  expr::Box cell = problem.domain.frame().box;
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    const double step = margin * problem.domain[axis].width();
    if (const auto held = condition.part.site[axis]) cell[axis] = {*held - step, *held + step};
  }
  return !expr::RegionBounds().within(side.region, cell).is_nowhere();
}

/// Whether a periodic condition may tie one side to another.
bool may_join_sides(const Problem& problem) {
  for (const Condition& condition : problem.conditions) {
    for (const Field& field : fields(condition.formula)) {
      for (int axis = 0; axis < problem.dimension(); ++axis) {
        const auto varies = [&](const Expr& level) { return level.depends_on(axis); };
        if (field.site[axis] != condition.part.site[axis] &&
            std::ranges::any_of(problem.interfaces.levels, varies)) {
          return true;
        }
      }
    }
  }
  return false;
}

}  // namespace

std::optional<SideScales> scales_by_side(const Problem& problem) {
  const Interfaces& interfaces = problem.interfaces;
  if (interfaces.sides.empty() || !is_steady_conduction(problem)) return std::nullopt;
  const SideLevels levels = given_levels(problem);
  std::vector<double> variations(levels.size(), 1), only_floating = variations;
  for (int side = 0; side < std::ssize(levels); ++side) {
    const double part = bottleneck(interfaces, levels, side) / interfaces.sides[side].contrast;
    const bool is_level = finite_range(levels[side]) <= offset_rounding * finite_peak(levels[side]);
    // A power of two hides the last bits, in which maths libraries differ.
    if (part > 0 && part <= most_variation && is_level)
      variations[side] = std::ldexp(1, std::ilogb(std::numbers::sqrt2 * part));
    if (levels[side].empty()) only_floating[side] = variations[side];
  }
  SideScales found = with_scales(problem, std::move(variations));
  // A source or a flux on a side that holds a value leaves through that side. If such a one sets
  // the scale, then that side varies by all of it.
  if (SideScales fewer = with_scales(problem, std::move(only_floating));
      found.scales.unknown[0] > 2 * fewer.scales.unknown[0]) {
    found = std::move(fewer);
  }
  return found;
}

std::optional<Form> form_by_side(const Problem& problem, Method method, const SideScales& scales) {
  if (std::ranges::min(scales.variations) == 1) return std::nullopt;
  const bool is_trial = method == Method::trial;
  if (is_trial && (!is_box(problem) || may_join_sides(problem))) return std::nullopt;
  expr::Site centre;
  std::ranges::copy(scales.scales.centre, centre.begin());
  std::vector<Expr> by_side;
  for (int side = 0; const double variation : scales.variations) {
    Problem own = problem;
    std::erase_if(own.conditions, [&](const Condition& condition) {
      return !is_trial || !may_touch(problem, condition, problem.interfaces.sides[side]);
    });
    // The output would be too small to undo the slope of a guess.
    if (variation < 1 && !own.guess.empty())
      own.guess[0].formula = hold(own.guess[0].formula, centre);
    // A trial solution that holds a value has its level already.
    const bool has_level = std::ranges::any_of(own.conditions, [](const Condition& condition) {
      return !has_derivative(condition) && fields(condition.formula).size() == 1;
    });
    const Expr output = Expr::field({side}), level = Expr::field({side, {}, centre});
    const Expr scaled = variation * output + (has_level ? 0 : 1 - variation) * level;
    by_side.push_back(substitute(solution_form(own, method, scales.scales)[0], {&scaled, 1}));
    ++side;
  }
  return Form{problem.interfaces.piecewise(by_side)};
}

}  // namespace reprise::problem
