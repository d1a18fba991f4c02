#include "problem/shapes/sides.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "reprise/base/fingerprint.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/expr/subformulas.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Point;
using expr::Region;
using Signs = std::vector<int>;

/// The points on each level at which both sides are looked at.
constexpr int points_on_level = 1024;

/// The operands of abs within the levels count too, so that the two outsides of a layer
/// abs(x) < w are two sides, and each piece is smooth.
std::vector<Expr> levels_of(std::span<const Expr> formulas) {
  std::vector<Expr> levels;
  const auto add = [&](const Expr& level) {
    if (!level.has_fields() && std::ranges::find(levels, level) == levels.end())
      levels.push_back(level);
  };
  for (const Expr& formula : formulas) std::ranges::for_each(expr::jump_levels(formula), add);
  for (const Expr& part : expr::subformulas(levels)) {
    if (part.op() == expr::Op::abs) add(part.left());
  }
  // A level that holds another is known only until that one has been replaced.
  std::ranges::stable_sort(levels, std::greater(), &Expr::depth);
  return levels;
}

std::vector<Signs> signs_at(std::span<const Expr> levels, std::span<const Point> points) {
  std::vector<Signs> signs(points.size());
  for (const std::vector<double>& values : expr::evaluate(levels, points)) {
    for (std::size_t i = 0; i < points.size(); ++i) signs[i].push_back(values[i] <= 0 ? -1 : 1);
  }
  return signs;
}

/// Where the levels have the signs on which two lists agree.
Region region_of(std::span<const Expr> levels, const Signs& signs, const Signs& others) {
  Region region;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    if (signs[i] == others[i])
      region = std::move(region) & Region::not_above_zero(signs[i] < 0 ? levels[i] : -levels[i]);
  }
  return region;
}

struct Crossing {
  std::size_t level;
  std::vector<Point> points;
};

/// By the signs before and after. Of levels with the same zeros, the first stands for all.
std::map<std::array<Signs, 2>, Crossing> find_crossings(const Domain& domain,
                                                        std::span<const Expr> levels) {
  std::map<std::array<Signs, 2>, Crossing> crossings;
  for (std::size_t index = 0; index < levels.size(); ++index) {
    const Piece zeros(domain.frame(), levels[index], domain.test());
    if (zeros.measure() == 0) continue;
    const Points points = zeros.sample(points_on_level, 0);
    const std::vector<Point> before = zeros.stepped_off(points.list(), -1),
                             after = zeros.stepped_off(points.list(), 1);
    const std::vector<bool> has_before = domain.contains(before),
                            has_after = domain.contains(after);
    const std::vector<Signs> first = signs_at(levels, before), second = signs_at(levels, after);
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (!has_before[i] || !has_after[i] || first[i][index] == second[i][index]) continue;
      const auto [low, high] = std::minmax(first[i], second[i]);
      Crossing& crossing = crossings.try_emplace({low, high}, Crossing{index, {}}).first->second;
      if (crossing.level == index) crossing.points.push_back(points[i]);
    }
  }
  return crossings;
}

}  // namespace

std::vector<Contact> find_sides(const Problem& problem, std::span<const Expr> formulas,
                                Interfaces& interfaces) {
  const std::vector<Expr>& levels = interfaces.levels = levels_of(formulas);
  const auto crossings = find_crossings(problem.domain, levels);

  struct Pattern {
    std::size_t index;
    std::uint64_t formulas;
    int side = 0;
  };
  std::map<Signs, Pattern> patterns;
  for (const auto& [pair, crossing] : crossings) {
    for (const Signs& signs : pair) {
      if (patterns.contains(signs)) continue;
      Fingerprint digest;
      for (const Expr& formula : formulas)
        digest.add(interfaces.on_side(formula, signs).fingerprint());
      patterns.emplace(signs, Pattern{patterns.size(), digest.value()});
    }
  }
  boost::disjoint_sets_with_storage<> joined(patterns.size());
  for (const auto& [pair, crossing] : crossings) {
    const Pattern &first = patterns.at(pair[0]), &second = patterns.at(pair[1]);
    if (first.formulas == second.formulas) joined.union_set(first.index, second.index);
  }
  std::map<std::size_t, std::vector<Signs>> by_root;
  for (const auto& [signs, pattern] : patterns)
    by_root[joined.find_set(pattern.index)].push_back(signs);
  std::vector<std::vector<Signs>> groups;
  groups.reserve(by_root.size());
  for (auto& entry : by_root) groups.push_back(std::move(entry.second));
  if (groups.size() < 2) return {};

  // The side of the most patterns, such as a polygon's outside, is whatever the others leave.
  std::ranges::stable_sort(groups, std::greater(), &std::vector<Signs>::size);
  interfaces.sides.resize(groups.size());
  for (int index = 0; const std::vector<Signs>& group : groups) {
    Side& side = interfaces.sides[index];
    side.signs = group.front();
    for (const Signs& signs : group) patterns.at(signs).side = index;
    if (index++ == 0) continue;
    side.region = Region::nowhere();
    for (const Signs& signs : group)
      side.region = std::move(side.region) | region_of(levels, signs, signs);
    interfaces.sides[0].region = std::move(interfaces.sides[0].region) & ~side.region;
  }

  std::vector<Contact> contacts;
  for (const auto& [pair, crossing] : crossings) {
    const std::array sides{patterns.at(pair[0]).side, patterns.at(pair[1]).side};
    if (sides[0] == sides[1]) continue;
    Expr level = levels[crossing.level];
    for (std::size_t other = 0; other < levels.size(); ++other) {
      if (pair[0][other] == pair[1][other])
        level = expr::on_side(level, levels[other], pair[0][other]);
    }
    const Region where = problem.domain.test() & region_of(levels, pair[0], pair[1]);
    const Piece piece(problem.domain.frame(), level, where);
    if (piece.measure() > 0)
      contacts.push_back({piece, level, Points(crossing.points), sides, pair});
  }
  return contacts;
}

Expr Interfaces::on_side(Expr formula, std::span<const int> signs) const {
  for (std::size_t i = 0; i < levels.size(); ++i) {
    formula = expr::on_side(expr::on_side(formula, levels[i], signs[i]), -levels[i], -signs[i]);
  }
  return formula;
}

Expr Interfaces::piecewise(std::span<const Expr> by_side) const {
  Expr formula = by_side[0];
  for (std::size_t side = 1; side < sides.size(); ++side)
    formula = expr::choose(sides[side].region, by_side[side], formula);
  return formula;
}

std::vector<int> Interfaces::sides_of(std::span<const Point> points) const {
  std::vector<int> found(points.size());
  for (int side = 1; side < std::ssize(sides); ++side) {
    const std::vector<bool> inside = expr::contains(sides[side].region, points);
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (inside[i]) found[i] = side;
    }
  }
  return found;
}

Points Interfaces::without_points_on_them(const Points& points) const {
  if (sides.empty()) return points;
  const std::vector<std::vector<double>> values = expr::evaluate(levels, points.list());
  Points kept = points.kept_if([&](std::size_t i) {
    return std::ranges::none_of(values, [&](const auto& level) { return level[i] == 0; });
  });
  if (kept.size() == 0) return points;
  return kept;
}

Expr Interfaces::jump(const InterfaceCondition& condition, std::span<const Expr> solution) const {
  const auto value_on = [&](const InterfaceCondition::Half& half) {
    std::vector<Expr> there(solution.begin(), solution.end());
    for (Expr& unknown : there) unknown = on_side(unknown, half.signs);
    return expr::substitute(half.quantity, there);
  };
  return value_on(condition.halves[0]) - value_on(condition.halves[1]);
}

std::vector<Expr> split_outputs(const Interfaces& interfaces, std::vector<Expr> form) {
  if (interfaces.sides.empty()) return form;
  const int unknowns = static_cast<int>(form.size());
  std::vector<Expr> outputs(unknowns), by_side(interfaces.sides.size());
  for (int k = 0; k < unknowns; ++k) {
    for (int side = 0; side < std::ssize(by_side); ++side)
      by_side[side] = Expr::field({side * unknowns + k});
    outputs[k] = interfaces.piecewise(by_side);
  }
  for (Expr& unknown : form) unknown = expr::substitute(unknown, outputs);
  return form;
}

}  // namespace reprise::problem
