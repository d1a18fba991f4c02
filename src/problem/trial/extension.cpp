#include "problem/trial/extension.h"

#include <fmt/format.h>

#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "problem/complaints.h"
#include "problem/stand_ins.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/enclosure.h"
#include "reprise/expr/program.h"
#include "reprise/expr/subformulas.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/scales.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Op;
using expr::Point;

/// Where a formula has a jump or a kink on paper, its derivatives are compared on both sides.
constexpr double side_step = 1e-9;
constexpr double least_visible_jump = 1e-4;  // of a derivative's size

/// A step or a pulse whose argument is typically this large falls between the training points, as
/// does a kink or a pole that is rounded off by so small a part, as in sqrt(x^2 + 1e-8).
constexpr double steep_step = 100, steep_exponent = 300, least_padding = 1e-4;

/// Under this part of its peak, a function that vanishes on a boundary counts as 0.
constexpr double on_own_boundary = 1e-5;

/// Fading over less than this part of the way to the middle would be too steep for a network.
constexpr double least_clearance = 0.02;
constexpr double used_clearance = 0.95;  // since the nearest point is found only roughly
constexpr std::size_t descending_points = 16;
constexpr int descent_steps = 16;

/// Bounds the work of a fit to some hundredths of a second.
constexpr std::size_t most_monomials = 200;
constexpr int highest_fitted_degree = 18;
constexpr int fit_samples = 512;  // of each piece
constexpr double fit_rounding = 2e-11;
constexpr double widest_swing = 4;  // in ranges of the values

/// With these, a plate with four holes trained to a tenth of the error of plain weights.
constexpr int levelling_degree = 4;
constexpr double levelling_ridge = 0.3, least_levelled = 0.3;

/// Those zeros of a level at which a formula or a low derivative differs between the two sides.
std::vector<Point> true_jumps(const LevelSets& sets, const Expr& formula, const Expr& level,
                              const std::vector<Point>& points) {
  if (points.empty()) return {};
  const int dimension = sets.domain().dimension();
  const Point direction = halton(1, dimension);  // along no plane that users write
  std::vector<Point> below = points, above = points;
  std::vector<Expr> derivatives;
  for (int axis = 0; axis < dimension; ++axis) {
    const double step = side_step * sets.unit(axis) * (0.5 + direction[axis]);
    for (Point& point : below) point[axis] -= step;
    for (Point& point : above) point[axis] += step;
    for (int order = 0; level.depends_on(axis) && order <= sets.continuity(axis); ++order)
      derivatives.push_back(order == 0 ? formula : expr::derivative(derivatives.back(), axis));
  }
  const std::vector<std::vector<double>> a = expr::evaluate(derivatives, below),
                                         b = expr::evaluate(derivatives, above),
                                         usual = expr::evaluate(derivatives, sets.samples());
  std::vector<bool> jumps(points.size());
  for (std::size_t j = 0; j < derivatives.size(); ++j) {
    const double size = median_size(usual[j]);
    for (std::size_t i = 0; i < points.size(); ++i) {
      const double least = least_visible_jump * std::max(size, std::abs(a[j][i] + b[j][i]));
      jumps[i] = jumps[i] || !(std::abs(a[j][i] - b[j][i]) <= least);
    }
  }
  const std::vector<bool> has_below = sets.domain().contains(below),
                          has_above = sets.domain().contains(above);
  return selected(points, [&](std::size_t i) { return jumps[i] && has_below[i] && has_above[i]; });
}

/// A formula at whose zeros another may not be smooth.
struct SingularSet {
  Expr level;
  bool is_jump;  // or else a pole or a branch point
};

std::vector<SingularSet> singular_sets_of(const LevelSets& sets, const Expr& formula) {
  const auto size = [&](const Expr& part) {
    return median_size(expr::evaluate(part, sets.samples()));
  };
  std::vector<SingularSet> found;
  const auto add = [&](const Expr& level, bool is_jump) {
    const auto same = [&](const SingularSet& set) {
      return set.level == level && set.is_jump == is_jump;
    };
    if (!level.is_constant() && std::ranges::none_of(found, same))
      found.push_back({level, is_jump});
  };
  for (const Expr& part : expr::subformulas({&formula, 1})) {
    if (part.op() == Op::atan2) {
      add(part.left(), true);
      add(pow(part.left(), 2) + pow(part.right(), 2), false);
    } else if (part.op() == Op::tanh || part.op() == Op::erf || part.op() == Op::atan) {
      if (size(part.left()) > steep_step) add(part.left(), false);
    } else if (part.op() == Op::exp) {
      if (size(part.left()) > steep_exponent) add(part.left() + 1, false);
    } else if (const std::optional<Expr> level = expr::singular_set(part)) {
      add(*level, part.op() == Op::abs || part.op() == Op::sign);
      if (level->op() != Op::add) continue;
      for (const auto& [padding, rest] :
           {std::pair(level->left(), level->right()), std::pair(level->right(), level->left())}) {
        if (padding.is_constant() && std::abs(padding.value()) < least_padding * size(rest))
          add(rest, false);
      }
    }
  }
  return found;
}

struct Singularity {
  Point point;
  double height;  // the value of `vanishing` there
};

/// Points at which a formula is not smooth, with those at which `vanishing` is least first.
std::vector<Singularity> singularities(const LevelSets& sets, const Expr& given,
                                       const Expr& vanishing) {
  const Expr formula = with_some_normal(given);  // the true one is smooth where it is put in later
  const auto sort = [](std::vector<Singularity>& list) {
    std::ranges::stable_sort(list, {}, [](const Singularity& s) { return std::abs(s.height); });
  };
  std::vector<Singularity> all;
  for (const SingularSet& set : singular_sets_of(sets, formula)) {
    std::vector<Singularity> own;
    std::vector<Point> starts(sets.samples().begin(), sets.samples().end());
    for (int step = 0; step < descent_steps; ++step) {
      std::vector<Point> points = sets.zeros({&set.level, 1}, starts);
      if (set.is_jump) points = true_jumps(sets, formula, set.level, points);
      const std::vector<double> heights = expr::evaluate(vanishing, points);
      const std::vector<bool> interior = sets.are_interior(points);
      for (std::size_t i = 0; i < points.size(); ++i) {
        if (interior[i] || std::abs(heights[i]) > on_own_boundary)
          own.push_back({points[i], std::isnan(heights[i]) ? 0 : heights[i]});
      }
      sort(own);
      if (step == 0) all.insert(all.end(), own.begin(), own.end());
      if (own.empty()) break;
      own.resize(std::min(own.size(), descending_points));
      starts.resize(own.size());
      std::ranges::transform(own, starts.begin(), &Singularity::point);
      starts = sets.towards_zero(vanishing, starts, 0.5);
    }
    all.insert(all.end(), own.begin(), own.end());
  }
  sort(all);
  return all;
}

/// Up to which value of `vanishing` the formula is smooth.
double clearance(std::span<const Singularity> found) {
  const double height = std::abs(found.front().height);
  const auto is_across = [&](const Singularity& s) { return s.height * found.front().height < 0; };
  if (height < least_clearance || std::ranges::any_of(found, is_across))
    throw NotSmooth{found.front().point};
  return used_clearance * std::min(height, 1.0);
}

/// sqrt(a) - c as a - c^2, so that a circle's level has no cone at its centre.
Expr without_root(const Expr& level) {
  if (level.op() == Op::negate) return -without_root(level.left());
  if (level.op() != Op::subtract) return level;
  const auto square = [](const Expr& side) -> std::optional<Expr> {
    if (side.is_constant() && side.value() > 0) return side * side;
    if (side.op() == Op::sqrt || (side.op() == Op::power && side.right().is(0.5)))
      return side.left();
    return std::nullopt;
  };
  const std::optional<Expr> left = square(level.left()), right = square(level.right());
  return left && right ? *left - *right : level;
}

Expr with_unit_slope(const LevelSets& sets, const Expr& level, std::span<const Point> on_level) {
  return 1 / median_size(sets.slopes(level, on_level)) * level;
}

/// The products of powers of those variables, scaled to [-1, 1], up to a degree.
std::vector<Expr> scaled_monomials(const Domain& domain, unsigned axes, int degree, int axis = 0) {
  if (axis == domain.dimension()) return {1.0};
  const Axis& range = domain[axis];
  const Expr x = 2 / range.width() * (Expr::variable(axis) - (range.low + range.high) / 2);
  std::vector<Expr> products;
  for (int power = 0; power <= ((axes >> axis & 1U) != 0 ? degree : 0); ++power) {
    for (const Expr& rest : scaled_monomials(domain, axes, degree - power, axis + 1))
      products.push_back(pow(x, power) * rest);
  }
  return products;
}

double fit_allowance(std::span<const double> values) {
  return fit_rounding * finite_range(values) + offset_rounding * finite_peak(values);
}

/// The least coefficients for which the terms' sum fits the values best, with a ridge on them.
Eigen::VectorXd fitted_coefficients(std::span<const Expr> terms, std::span<const Point> points,
                                    std::span<const double> values, double ridge) {
  const Eigen::Index rows = std::ssize(points), count = std::ssize(terms);
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Zero(rows + count, count);
  Eigen::VectorXd wanted = Eigen::VectorXd::Zero(rows + count);
  std::ranges::copy(values, wanted.data());
  for (Eigen::Index j = 0; const std::vector<double>& column : expr::evaluate(terms, points)) {
    std::ranges::copy(column, matrix.col(j).data());
    matrix(rows + j, j) = ridge;
    ++j;
  }
  return matrix.completeOrthogonalDecomposition().solve(wanted);
}

Expr weighted_sum(std::span<const Expr> terms, const double* coefficients, double negligible) {
  Expr sum;
  for (std::size_t j = 0; j < terms.size(); ++j) {
    if (std::abs(coefficients[j]) > negligible) sum = sum + coefficients[j] * terms[j];
  }
  return sum;
}

}  // namespace

unsigned axes_of(const Expr& formula) {
  unsigned axes = 0;
  for (int axis = 0; axis < expr::max_variables; ++axis)
    axes |= unsigned(formula.depends_on(axis)) << axis;
  return axes;
}

InputError NotSmooth::error(const Problem& problem, const Statement& condition,
                            const char* what) const {
  return no_trial_solution(problem, condition.place,
                           fmt::format("the {} of `{}` has a kink, a jump or a pole near {}, which "
                                       "no smooth network can remove from a trial solution",
                                       what, condition.text, describe_roughly(problem, near)));
}

std::optional<Point> rough_point(const LevelSets& sets, const Expr& formula,
                                 const Expr& vanishing) {
  if (formula.is_constant()) return std::nullopt;
  const std::vector<Singularity> found = singularities(sets, formula, vanishing);
  return found.empty() ? std::nullopt : std::optional(found.front().point);
}

Expr smooth_level(const LevelSets& sets, const Expr& given, std::span<const Point> on_level) {
  Expr level = with_unit_slope(sets, given, on_level);
  const double peak = std::min(sets.peak(level), 1.0);
  const std::vector<Singularity> found = singularities(sets, level, level / peak);
  if (found.empty()) return level;
  if (const Expr plain = without_root(given); plain != given)
    return smooth_level(sets, plain, on_level);
  // The integral of (1 - s^2)^4 reaches its plateau with four derivatives of 0.
  const double reach = clearance(found) * peak;
  const auto rise = [](const Expr& s) {
    const Expr q = s * s;
    return s * (1 + q * (-4.0 / 3 + q * (6.0 / 5 + q * (-4.0 / 7 + q / 9))));
  };
  const Expr s = 1 / reach * level;
  using expr::Region;
  return reach * choose(Region::not_above_zero(s + 1), rise(-1.0),
                        choose(Region::not_above_zero(s - 1), rise(s), rise(1.0)));
}

void BoundaryValues::add(std::span<const Piece> pieces, const Expr& formula, int dimension) {
  for (const Piece& piece : pieces) {
    const Points more = piece.sample(fit_samples, random_sequence(std::max(1, dimension - 1), 0));
    std::ranges::copy(more.list(), std::back_inserter(points));
    std::ranges::copy(expr::evaluate(formula, more.list(), more.normals()),
                      std::back_inserter(values));
    axes |= axes_of(formula) | axes_of(piece.level());
  }
}

bool BoundaryValues::agree_with(const Expr& formula) const {
  const double allowed = fit_allowance(values);
  return std::ranges::equal(expr::evaluate(formula, points), values,
                            [&](double a, double b) { return std::abs(a - b) <= allowed; });
}

std::optional<Expr> polynomial_through(const LevelSets& sets, const BoundaryValues& given) {
  const double allowed = fit_allowance(given.values);
  const auto is_even = [](std::size_t i) { return i % 2 == 0; };
  const std::vector<Point> points = selected(given.points, is_even);
  const std::vector<double> values = selected(given.values, is_even);
  for (int degree = 0; degree <= highest_fitted_degree; degree += 1 + degree / 4) {
    const std::vector<Expr> terms = scaled_monomials(sets.domain(), given.axes, degree);
    if (terms.size() > most_monomials) break;
    const Expr sum = weighted_sum(terms, fitted_coefficients(terms, points, values, 0).data(),
                                  allowed / most_monomials);
    if (!given.agree_with(sum)) continue;
    const double swing = finite_range(expr::evaluate(sum, sets.samples()));
    if (swing > widest_swing * finite_range(given.values) + allowed) break;
    return sum;
  }
  return std::nullopt;
}

std::vector<Expr> summing_to_one(const LevelSets& sets, const std::vector<Expr>& terms) {
  unsigned axes = 0;
  for (const Expr& term : terms) axes |= axes_of(term);
  std::vector<Expr> monomials, products;
  int degree = levelling_degree;
  do {
    monomials = scaled_monomials(sets.domain(), axes, degree);
  } while (monomials.size() * terms.size() > most_monomials && degree-- > 0);
  for (const Expr& term : terms) {
    for (const Expr& monomial : monomials) products.push_back(monomial * term);
  }
  const Eigen::VectorXd coefficients = fitted_coefficients(
      products, sets.samples(), std::vector(sets.samples().size(), 1.0), levelling_ridge);
  std::vector<Expr> levelled;
  Expr sum;
  for (const double* own = coefficients.data(); const Expr& term : terms) {
    sum = sum + levelled.emplace_back(weighted_sum(monomials, own, 0) * term);
    own += monomials.size();
  }
  const bool is_positive = std::ranges::min(expr::evaluate(sum, sets.samples())) > least_levelled &&
                           sets.zeros({&sum, 1}, sets.samples()).empty();
  return is_positive ? levelled : terms;
}

Expr smooth_extension(const LevelSets& sets, const Expr& formula, std::span<const Piece> pieces,
                      const Expr& vanishing) {
  const std::vector<Singularity> found = singularities(sets, formula, vanishing);
  if (found.empty()) return formula;
  BoundaryValues given;
  given.add(pieces, formula, sets.domain().dimension());
  if (const std::optional<Expr> polynomial = polynomial_through(sets, given)) return *polynomial;
  const double mean =
      std::accumulate(given.values.begin(), given.values.end(), 0.0) / given.values.size();
  const Expr s = 1 / clearance(found) * vanishing;
  return mean +
         choose(expr::Region::not_above_zero(s - 1), pow(1 - s * s, 5) * (formula - mean), 0.0);
}

}  // namespace reprise::problem
