#include <gtest/gtest.h>

#include "reprise/problem/checks.h"
#include "support/refusals.h"
#include "support/short_problem.h"

namespace reprise::problem {
namespace {

Problem decay(const std::string& equation, const std::string& condition) {
  return support::ShortProblem{"0 <= t <= 1", equation, condition}.problem();
}

TEST(Range, RefusesSizesWhoseSquaresFloat64CannotHold) {
  const auto refusal = [](const std::string& equation, const std::string& condition) {
    return support::refusal_of([&] { check_formulas(decay(equation, condition)); });
  };
  support::expect_parts(refusal("u' + u = 0", "u(0) = 1e-300"), {"u has", "1e-300", "other units"});
  support::expect_parts(refusal("u' + u = 1e200", "u(0) = 0"), {"u has", "other units"});
  support::expect_parts(refusal("1e-200*(u' + u) = 0", "u(0) = 1"), {"the terms of `1e-200*"});
  EXPECT_NO_THROW(check_formulas(decay("u' + u = 0", "u(0) = 1e-150")));
  EXPECT_NO_THROW(check_formulas(decay("u' + u = 1e-300", "u(0) = 1")));
}

}  // namespace
}  // namespace reprise::problem
