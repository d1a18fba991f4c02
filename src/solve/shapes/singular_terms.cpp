#include "solve/shapes/singular_terms.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"

namespace reprise::solve {
namespace {

using expr::Expr;
using expr::Op;

/// A corner's terms are singular this far outside it, relative to its coordinates, so that they are
/// finite all over the domain.
constexpr double corner_clearance = 1e-12;

struct Complex {
  Expr re, im;

  Complex operator*(const Complex& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  Complex conjugate() const { return {re, -im}; }
  Expr norm() const { return re * re + im * im; }
  Complex inverse() const { return {re / norm(), -im / norm()}; }
  Expr angle() const { return Expr::apply(Op::atan2, im, re); }
  Complex power(double exponent) const {
    const Expr size = pow(norm(), exponent / 2), turn = exponent * angle();
    return {size * Expr::apply(Op::cos, turn), size * Expr::apply(Op::sin, turn)};
  }
};

/// Of an unknown's derivatives in space, or of any unknown's if that is -1.
int highest_order(const Outline& outline, int unknown) {
  int highest = 0;
  for (const problem::Statement& equation : outline.problem.equations) {
    for (const expr::Field& field : expr::fields(equation.formula)) {
      int order = 0;
      for (const int axis : outline.space) order += field.orders[axis];
      if (unknown < 0 || field.unknown == unknown) highest = std::max(highest, order);
    }
  }
  return highest;
}

/// The rows of a map under which a single equation's second derivatives are a Laplacian.
std::array<std::array<double, 2>, 2> isotropic_map(const Outline& outline,
                                                   const Singularity& corner) {
  const problem::Problem& problem = outline.problem;
  const auto factor = [&](int first, int second) -> double {
    expr::Field field;
    ++field.orders[outline.space[first]];
    ++field.orders[outline.space[second]];
    Expr formula = expr::partial(problem.equations[0].formula, field);
    if (!problem.interfaces.sides.empty())
      formula = problem.interfaces.on_side(formula, problem.interfaces.sides[corner.side].signs);
    return formula.has_fields() || problem.equations.size() > 1
               ? NAN
               : expr::evaluate(formula, corner.at);
  };
  const double shear = factor(0, 1) / 2 / factor(0, 0);
  const double stretch = std::sqrt(factor(1, 1) / factor(0, 0) - shear * shear);
  if (!std::isnormal(stretch)) return {{{1, 0}, {0, 1}}};
  return {{{1, 0}, {-shear / stretch, 1 / stretch}}};
}

std::vector<Expr> corner_terms(const Outline& outline, const Singularity& corner, int richness,
                               int unknown) {
  // The cut of z lies along its negative real axis, and that of w ends at the cut's length.
  const auto map = isotropic_map(outline, corner);
  const auto mapped = [&](const Expr& x, const Expr& y) {
    return Complex{map[0][0] * x + map[0][1] * y, map[1][0] * x + map[1][1] * y};
  };
  const auto offset = [&](int i) {
    const int axis = outline.space[i];
    const double clearance = corner_clearance * (outline.length + std::abs(corner.at[axis]));
    return Expr::variable(axis) - (corner.at[axis] + clearance * corner.cut.at(i));
  };
  const Complex z =
      mapped(offset(0), offset(1)) *
      mapped(-outline.length * corner.cut[0], -outline.length * corner.cut[1]).inverse();
  const double nearness = outline.length / corner.cut_length;
  const Complex w = z * Complex{1 + nearness * z.re, nearness * z.im}.inverse();

  // Less than the lowest power has no finite energy. A pressure's is that of a slope.
  const int order = highest_order(outline, unknown), highest = highest_order(outline, -1);
  const int lowest = std::max(highest - 1, 0) / 2 + std::max(order - highest, -1);
  const bool is_scalar = outline.problem.unknowns.size() == 1 && order <= 2;
  const int per_power = 4 + 2 * (richness / 2), last = per_power * (4 + richness) / 2;
  const Complex root = w.power(1.0 / per_power), turn = z.conjugate() * w.inverse();
  // Where only fluxes are given, no power below a half occurs. Lower ones could together pass for
  // the logarithm of a point source, which would leave no residual.
  const bool is_held = order < highest ? std::ranges::count(corner.is_held, true) > 0
                                       : static_cast<bool>(corner.is_held[unknown]);
  const int least_step = is_held ? 0 : per_power / 2;
  std::vector<Expr> terms;
  for (int family = 0; family <= std::min(richness, 2); ++family) {
    const int first = is_scalar ? family : std::max(family - 1, 0);
    Complex term{1.0, 0.0};
    for (int i = 0; i < family; ++i) term = term * turn;
    for (int i = 0; i < std::abs(lowest + first); ++i)
      term = term * (lowest + first > 0 ? w : w.inverse());
    for (int step = first * per_power; step <= last; ++step, term = term * root) {
      if (step < least_step) continue;
      if (term.re.is_constant()) {
        terms.push_back(w.angle());  // for values that jump
      } else {
        terms.insert(terms.end(), {term.re, term.im});
      }
    }
  }
  return terms;
}

/// The harmonic polynomials in two or three variables, by degree.
std::vector<std::vector<Expr>> harmonics(std::span<const Expr> x, const Expr& square, int degree) {
  std::vector<std::vector<Expr>> all(degree + 1);
  Complex around{1.0, 0.0};
  for (int m = 0; m <= degree; ++m, around = around * Complex{x[0], x[1]}) {
    Expr before = 0.0, along = 1.0;  // by the recurrence of Schmidt's Legendre functions
    for (int l = m; l <= (x.size() == 2 ? m : degree); ++l) {
      all[l].push_back(along * around.re);
      if (m > 0) all[l].push_back(along * around.im);
      if (x.size() == 2) break;
      before = std::exchange(
          along, ((2 * l + 1) * x[2] * along - std::sqrt(l * l - m * m) * square * before) /
                     std::sqrt((l + 1) * (l + 1) - m * m));
    }
  }
  return all;
}

std::vector<Expr> pole_terms(const Outline& outline, const Singularity& pole, int richness) {
  std::vector<Expr> x;
  Expr square;
  for (const int axis : outline.space)
    square = square + pow(x.emplace_back((Expr::variable(axis) - pole.at[axis]) / pole.radius), 2);
  const Expr inverse = 1 / square;
  for (Expr& coordinate : x) coordinate = coordinate * inverse;  // Kelvin's transform
  const int degree = multipole_degree(outline, richness);
  const bool is_plane = x.size() == 2;
  const std::vector<std::vector<Expr>> by_degree = harmonics(x, inverse, degree);
  std::vector<Expr> terms;
  for (int family = 0; family <= std::min(richness, 2); ++family) {
    const Expr radial = is_plane ? pow(square, family) : pow(square, family - 0.5);
    for (int l = 0; l <= (family < 2 ? degree : degree / 2); ++l) {
      // In the plane, what would be a polynomial has a logarithm instead.
      const Expr factor = is_plane && l <= family ? radial * Expr::apply(Op::log, square) : radial;
      for (const Expr& harmonic : by_degree[l]) terms.push_back(factor * harmonic);
    }
  }
  return terms;
}

}  // namespace

int multipole_degree(const Outline& outline, int richness) {
  return outline.space.size() == 2 ? 2 + 3 * richness : 2 * richness;
}

std::vector<Expr> singular_terms(const Outline& outline, const Singularity& singularity,
                                 int richness, int unknown) {
  if (richness == 0) return {};
  std::vector<Expr> terms = singularity.is_corner()
                                ? corner_terms(outline, singularity, richness, unknown)
                                : pole_terms(outline, singularity, richness);
  const problem::Domain& domain = outline.problem.domain;
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    if (std::ranges::binary_search(outline.space, axis)) continue;
    const Expr time = 2 / domain[axis].width() * (Expr::variable(axis) - domain[axis].low) - 1;
    const std::size_t count = terms.size();
    Expr before = 1.0, chebyshev = time;
    for (int degree = 1; degree <= time_degree(richness); ++degree) {
      for (std::size_t i = 0; i < count; ++i) terms.push_back(terms[i] * chebyshev);
      before = std::exchange(chebyshev, 2 * time * chebyshev - before);
    }
  }
  return terms;
}

}  // namespace reprise::solve
