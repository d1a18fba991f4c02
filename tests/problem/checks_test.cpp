#include "reprise/problem/checks.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/refusals.h"
#include "support/short_problem.h"

namespace reprise::problem {
namespace {

using support::expect_parts;
using support::refusal_of;
using support::ShortProblem;

TEST(Checks, RefuseAMinimumThatRoundingSpoils) {
  const auto refusal = [](const std::string& source) {
    return refusal_of([&] {
      check(ShortProblem{"0 <= x <= 1", "u' = " + source, "u(0) = 0"}.problem());
    });
  };
  expect_parts(refusal("min(exp(50*x), 1)"), {"rounding spoils a min", "if(a < b, a, b)"});
  expect_parts(refusal("max(x, -1e30)"), {"rounding spoils a max"});
  expect_parts(refusal("1 - min(u, 1e30)"), {"rounding spoils a min", "Leave out a bound"});
  expect_parts(refusal("min(exp(50*(u + 1)), 1)"), {"rounding spoils a min"});
  for (const char* source : {"min(exp(10*x), 2)", "1 - min(u, 1e4)", "1 - max(u, 1e-30)",
                             "max(x - 0.5, 1e-30)", "min(1/(x + 1e-9), 10)"})
    EXPECT_EQ(refusal(source), "accepted") << source;
}

TEST(Checks, ForgiveAnExactSolutionTheTailsThatItsDomainCutsOff) {
  const auto soliton = [](int end) {
    return ShortProblem{
        fmt::format("0 <= t <= 1; -{0} <= x <= {0}", end), "u_t + 6*u*u_x + u_xxx = 0",
        fmt::format("u(0, x) = sech(x/2)^2/2; u(t, -{0}) = 0; u(t, {0}) = 0; u_x(t, {0}) = 0", end),
        "sech((x - t)/2)^2/2"}
        .problem();
  };
  EXPECT_THAT(check_exact(soliton(22)), ::testing::IsEmpty());
  expect_parts(check_exact(soliton(12)).at(0), {"cuts off its tails"});
  expect_parts(refusal_of([&] { check_exact(soliton(5)); }), {"does not satisfy the condition"});
  const ShortProblem grown{"0 <= t <= 1", "u' = 20*u", "u(0) = 0", "exp(20*t)"};
  expect_parts(refusal_of([&] { check_exact(grown.problem()); }), {"u(0) = 0"});
}

}  // namespace
}  // namespace reprise::problem
