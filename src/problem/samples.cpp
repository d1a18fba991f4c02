#include "reprise/problem/samples.h"

#include <algorithm>
#include <cmath>

#include "reprise/expr/calculus.h"

namespace reprise::problem {

double finite_peak(std::span<const double> values) {
  double peak = 0;
  for (const double value : values) {
    if (std::isfinite(value)) peak = std::max(peak, std::abs(value));
  }
  return peak;
}

double finite_range(std::span<const double> values) {
  double low = HUGE_VAL, high = -HUGE_VAL;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return std::max(0.0, high - low);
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
