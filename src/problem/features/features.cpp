#include "reprise/problem/features.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "problem/complaints.h"
#include "problem/features/subdivision.h"
#include "problem/stand_ins.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/region_bounds.h"
#include "reprise/expr/subformulas.h"
#include "reprise/problem/kinks.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using expr::Expr;

/// Points in a cell, for each variable; and in all cells, as far as each can still have one.
constexpr std::size_t points_per_variable = 12, most_feature_points = 20'000;

/// A piece must reach this part of a cell's width into it, and not merely touch it.
constexpr double least_reach = 1e-6;

/// Each round may take a quarter off each end of a cell, so these are enough to reach rounding.
constexpr int most_trimming_rounds = 128;

/// The axis along which a cell is narrowest, and its part of that axis.
std::pair<double, int> narrowest_side(const Domain& domain, const expr::Box& cell) {
  std::pair<double, int> narrowest{HUGE_VAL, 0};
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    narrowest = std::min(narrowest, {cell[axis].width() / domain[axis].width(), axis});
  }
  return narrowest;
}

/// A thin layer in which the highest derivative's coefficient nearly vanishes matters as much as a
/// pulse in its reciprocal.
void add_leading_reciprocals(const Expr& equation, std::vector<Expr>& functions) {
  const int highest = total_order(equation);
  for (const auto& [field, coefficient] : terms_of(equation)) {
    if (expr::total(field.orders) == highest && !coefficient.has_fields())
      functions.push_back(1 / coefficient);
  }
}

/// Throughout the domain, or only on a piece within it.
Features features_of(const Domain& domain, std::span<const Expr> functions, const Piece* piece) {
  Features features;
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    std::vector<double>& breaks = features.breaks.emplace_back(
        features.kinks.emplace_back(singular_points(functions, axis, domain[axis])));
    breaks.insert(breaks.begin(), domain[axis].low);
    breaks.push_back(domain[axis].high);
  }
  const std::vector<std::vector<double>> first_breaks = features.breaks;
  std::map<std::vector<double>, expr::Box> narrow;  // by their corners, since functions share cells
  for (const Expr& function : functions) {
    if (function.is_constant()) continue;
    const Subdivision found = subdivide(domain, function, first_breaks, piece);
    if (found.unresolved > features.unresolved) {
      features.unresolved = found.unresolved;
      features.unresolved_at = found.unresolved_at;
    }
    for (const expr::Box& cell : found.cells) {
      std::vector<double> corners;
      for (int axis = 0; axis < domain.dimension(); ++axis) {
        for (auto* list : {&features.breaks[axis], &corners})
          list->insert(list->end(), {cell[axis].low, cell[axis].high});
      }
      if (narrowest_side(domain, cell).first < narrow_cell) narrow.emplace(corners, cell);
    }
  }
  for (const auto& entry : narrow) features.cells.push_back(entry.second);
  for (std::vector<double>& breaks : features.breaks) {
    std::ranges::sort(breaks);
    breaks.erase(std::unique(breaks.begin(), breaks.end()), breaks.end());
  }
  return features;
}

/// The part of a narrow cell that a piece passes through, if any. It is no narrower than the cell.
std::optional<expr::Box> trimmed_to(const Piece& piece, const Domain& domain, expr::Box cell,
                                    expr::RegionBounds& bounds) {
  expr::Box rest = cell;
  for (expr::Interval& side : rest)
    side = {side.low + least_reach * side.width(), side.high - least_reach * side.width()};
  const auto take_quarter_off = [&](int axis, bool at_low_end) {
    expr::Box quarter = rest;
    const double cut = std::lerp(rest[axis].low, rest[axis].high, at_low_end ? 0.25 : 0.75);
    (at_low_end ? quarter[axis].high : quarter[axis].low) = cut;
    if (may_meet(piece, quarter, bounds)) return false;
    (at_low_end ? rest[axis].low : rest[axis].high) = cut;
    return true;
  };
  bool has_shrunk = true;
  for (int round = 0; round < most_trimming_rounds && has_shrunk; ++round) {
    if (!may_meet(piece, rest, bounds)) return std::nullopt;
    has_shrunk = false;
    for (int axis = 0; axis < domain.dimension(); ++axis) {
      for (const bool at_low_end : {true, false}) has_shrunk |= take_quarter_off(axis, at_low_end);
    }
  }
  const double narrowest = narrowest_side(domain, cell).first;
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    const double margin = narrowest * domain[axis].width();
    cell[axis] = {std::max(cell[axis].low, rest[axis].low - margin),
                  std::min(cell[axis].high, rest[axis].high + margin)};
  }
  return cell;
}

/// Whether the normal enters other than by sums and products, as it does in max(0, n_x).
bool has_function_of_normal(const Expr& formula) {
  return std::ranges::any_of(expr::subformulas({&formula, 1}), [](const Expr& part) {
    const bool is_function = part.op() == expr::Op::power || part.op() > expr::Op::negate;
    return is_function && operand_count(part.op()) > 0 && part.has_normal();
  });
}

/// A condition's coefficients and data on a piece. The normal itself turns sharply wherever the
/// piece does, which is no feature of the data, so as a mere factor it is taken as constant.
std::vector<Expr> data_on(const Piece& piece, const Expr& condition) {
  std::vector<Expr> data;
  for (const Expr& given : coefficients_of(condition)) {
    const Expr formula = has_function_of_normal(given) ? expr::with_normal(given, piece.normal())
                                                       : with_some_normal(given);
    if (!formula.is_constant() && std::ranges::count(data, formula) == 0) data.push_back(formula);
  }
  return data;
}

/// Of a piece that is no face. It has points of its own however small it is, so a cell counts only
/// if it is narrow beside the piece.
void add_features_on(const Piece& piece, const Domain& domain, const Expr& condition,
                     Features& features) {
  const std::vector<Expr> data = data_on(piece, condition);
  if (data.empty()) return;
  std::vector<Axis> axes(domain.begin(), domain.end());
  const expr::Box bounds = piece.bounds();
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    axes[axis].low = std::max(axes[axis].low, bounds[axis].low);
    axes[axis].high = std::min(axes[axis].high, bounds[axis].high);
  }
  const Domain around(std::move(axes));
  const Features own = features_of(around, data, &piece);
  if (own.unresolved > features.unresolved) {
    features.unresolved = own.unresolved;
    features.unresolved_at = own.unresolved_at;
  }
  expr::RegionBounds ranges;
  for (const expr::Box& cell : own.cells) {
    if (const std::optional<expr::Box> part = trimmed_to(piece, around, cell, ranges))
      features.cells.push_back(*part);
  }
}

}  // namespace

double volume_fraction(const Domain& domain, const expr::Box& cell) {
  double fraction = 1;
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    fraction *= cell[axis].width() / domain[axis].width();
  }
  return fraction;
}

Features find_features(const Domain& domain, std::span<const Expr> functions) {
  return features_of(domain, functions, nullptr);
}

Features find_features(const Problem& problem) {
  std::vector<Expr> functions;
  const auto add = [&](const Expr& formula) {
    std::ranges::copy(coefficients_of(formula), std::back_inserter(functions));
  };
  for (const Statement& equation : problem.equations) {
    std::vector<Expr> branches;
    for (const Side& side : problem.interfaces.sides)
      branches.push_back(problem.interfaces.on_side(equation.formula, side.signs));
    if (branches.empty()) branches.push_back(equation.formula);
    for (const Expr& branch : branches) {
      add(branch);
      add_leading_reciprocals(branch, functions);
    }
  }
  for (const Statement& guess : problem.guess) add(guess.formula);
  for (const Condition& condition : problem.conditions) {
    if (condition.part.site != expr::Site{}) {
      add(expr::hold(condition.formula, condition.part.site));
      continue;
    }
    for (const Piece& piece : condition.part.pieces) {
      if (!piece.face()) continue;
      // Constant data have no features, however intricate the piece.
      for (const Expr& coefficient : coefficients_of(piece.specialised(condition.formula)))
        add(expr::choose(piece.where(), coefficient, 0));
    }
  }
  std::ranges::sort(functions, {}, &Expr::fingerprint);
  functions.erase(std::unique(functions.begin(), functions.end()), functions.end());
  Features features = find_features(problem.domain, functions);
  for (const Condition& condition : problem.conditions) {
    for (const Piece& piece : condition.part.pieces) {
      if (!piece.face()) add_features_on(piece, problem.domain, condition.formula, features);
    }
  }
  return features;
}

Points points_in_features(const Domain& domain, const Features& features, std::size_t count) {
  const std::size_t cells = features.cells.size();
  if (cells == 0) return {};
  const std::size_t each = std::max<std::size_t>(1, count / cells);
  const std::size_t stride = std::max<std::size_t>(1, cells / count);
  std::vector<expr::Point> points;
  std::vector<double> weights;
  for (std::size_t c = 0; c < cells; c += stride) {
    const expr::Box& cell = features.cells[c];
    for (std::size_t i = 0; i < each; ++i) {
      expr::Point point = halton(static_cast<int>(points.size()), domain.dimension());
      // Evenly spaced across the cell, where the feature is.
      point[narrowest_side(domain, cell).second] = (double(i) + 0.5) / double(each);
      for (int axis = 0; axis < domain.dimension(); ++axis) {
        point[axis] = std::lerp(cell[axis].low, cell[axis].high, point[axis]);
      }
      points.push_back(point);
      weights.push_back(std::sqrt(volume_fraction(domain, cell) * double(stride) / double(each)));
    }
  }
  return domain.inside(Points(std::move(points)).with_weights(std::move(weights)));
}

Points points_in_features(const Domain& domain, const Features& features) {
  const std::size_t cells = features.cells.size();
  return points_in_features(
      domain, features,
      std::max(cells, std::min(most_feature_points, points_per_variable * domain.size() * cells)));
}

std::string describe_narrowest(const Domain& domain, const Features& features) {
  const expr::Box& cell = *std::ranges::min_element(
      features.cells, {}, [&](const expr::Box& each) { return narrowest_side(domain, each); });
  const int axis = narrowest_side(domain, cell).second;
  const double width = cell[axis].width();
  const double unit = std::pow(10, std::ceil(std::log10(width)));
  return fmt::format("near {} = {:.12g}, within about {:.1g}", domain[axis].name,
                     std::round(cell[axis].middle() / unit) * unit + 0.0, width);
}

std::string describe_unresolved(const Problem& problem, const Features& features) {
  return fmt::format("its data have a layer or pulses too fine to sample, for example near {}",
                     describe(problem, features.unresolved_at));
}

}  // namespace reprise::problem
