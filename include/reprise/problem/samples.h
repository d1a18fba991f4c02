#pragma once

#include <span>
#include <vector>

#include "reprise/problem/points.h"
#include "reprise/problem/problem.h"

namespace reprise::problem {

/// The root mean square and the largest size of the finite values; 0 if there are none.
double finite_rms(std::span<const double> values);
double finite_peak(std::span<const double> values);

/// The largest of the finite values less the smallest; 0 if there are none.
double finite_range(std::span<const double> values);

/// The median of the absolute values, with 0 for those that are not finite. There must be some.
double median_size(std::vector<double> values);

/// A field of a formula, and the formula's derivative by it.
struct FieldTerm {
  expr::Field field;
  expr::Expr coefficient;
};

std::vector<FieldTerm> terms_of(const expr::Expr& formula);

/// The order of the highest derivative in a formula.
int total_order(const expr::Expr& formula);

/// The largest parts of a formula that hold no unknown, with divisors turned over.
std::vector<expr::Expr> coefficients_of(const expr::Expr& formula);

}  // namespace reprise::problem
