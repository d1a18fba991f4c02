#include "reprise/problem/samples.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "reprise/expr/calculus.h"

namespace reprise::problem {
namespace {

/// The digits of `index`, mirrored about the point.
double radical_inverse(int index, int base) {
  double result = 0;
  for (double unit = 1.0 / base; index > 0; index /= base, unit /= base) {
    result += unit * (index % base);
  }
  return result;
}

}  // namespace

expr::Point halton(int index, int dimension) {
  constexpr std::array bases{2, 3, 5, 7};
  expr::Point point{};
  for (int axis = 0; axis < dimension; ++axis) {
    const double shifted = radical_inverse(index, bases[axis]) + (axis + 1) * std::numbers::phi;
    point[axis] = shifted - std::floor(shifted);
  }
  return point;
}

Points scattered(const Problem& problem, int count, int first) {
  std::vector<expr::Point> points(count);
  for (int i = 0; i < count; ++i) {
    points[i] = halton(first + i, problem.dimension());
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      const Axis& range = problem.domain[axis];
      points[i][axis] = range.low + (range.high - range.low) * points[i][axis];
    }
  }
  return Points(std::move(points));
}

double finite_peak(std::span<const double> values) {
  double peak = 0;
  for (const double value : values) {
    if (std::isfinite(value)) peak = std::max(peak, std::abs(value));
  }
  return peak;
}

double finite_rms(std::span<const double> values) {
  const double peak = finite_peak(values);  // so that no square overflows
  if (peak == 0) return 0;
  double sum = 0;
  int count = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    sum += (value / peak) * (value / peak);
    ++count;
  }
  return peak * std::sqrt(sum / count);
}

std::vector<FieldTerm> terms_of(const expr::Expr& formula) {
  std::vector<FieldTerm> terms;
  for (const expr::Field& field : expr::fields(formula)) {
    terms.push_back({field, expr::partial(formula, field)});
  }
  return terms;
}

}  // namespace reprise::problem
