#include "reprise/problem/kinks.h"

#include <gmock/gmock.h>

#include "support/refusals.h"
#include "support/short_problem.h"

namespace reprise::problem {
namespace {

using ::testing::HasSubstr;

TEST(Kinks, AKinkInAnUnknownIsNotDifferentiatedTwice) {
  const auto refusal = [](const std::string& term) {
    const Problem problem =
        support::ShortProblem{"0 <= x <= 1", term + " = 1", "u(0) = -1; u(1) = 2"}.problem();
    return support::refusal_of([&] { check_differentiated(problem); });
  };
  const std::vector<std::pair<std::string, std::string>> kinked{
      {"diff(2*u + abs(u), x, 2)", "u = 0"},
      {"diff(max(u, 3*u - 546.3), x, 2)", "u = 273.15"},
      {"diff(u + sqrt((u - 2e-8)^2), x, 2)", "u = 2e-08"},
      {"diff(u + 1e-3*abs(u - 1e8), x, 2)", "u = 1e+08"},
      {"diff((2 + atan(1/(u - 0.5)))*u', x)", "u = 0.5"},
      {"diff(u' + u'/abs(u'), x)", "= 0"},
      {"diff(2*u + abs(u - x), x, 2)", "u = 0."},
      {"diff(u*abs(u), x, 3)", "u = 0"}};
  for (const auto& [term, where] : kinked) {
    EXPECT_THAT(refusal(term), testing::AllOf(HasSubstr("impulse"), HasSubstr(where))) << term;
  }
  for (const std::string term :
       {"diff(u*abs(u), x, 2)", "diff(abs(u')*u', x)", "diff((1 + abs(u - 300))*u', x)",
        "diff(max(u - 1, 0)^2, x, 2)", "u'' + diff(abs(u), x)", "diff(u'/sqrt(1 + u'^2), x)",
        "diff(log(u), x, 2)", "diff(u^1.5, x, 2)", "diff(u'/(1 + u), x)", "diff(tan(u), x, 2)",
        "diff(exp(-1/u)*u', x)", "diff(abs(sin(u))*u', x)"}) {
    EXPECT_EQ(refusal(term), "accepted") << term;
  }
}

TEST(Kinks, ADerivativeThatWouldLoseAnImpulseIsRefused) {
  const auto beam = [](const std::string& stiffness) {
    const Problem problem =
        support::ShortProblem{"0 <= x <= 1", "diff((" + stiffness + ")*u'', x, 2) = 1",
                              "u(0) = 0; u'(0) = 0; u''(1) = 0; u'''(1) = 0"}
            .problem();
    return support::refusal_of([&] { check_differentiated(problem); });
  };
  for (const std::string stiffness :
       {"1 + 5*abs(x - 0.4)", "max(1, 2.5*x)", "1 + sqrt((x - 0.4)^2)",
        "2 + (x - 0.4)/abs(x - 0.4)", "2 + atan(1/(x - 0.4))", "1e6 + abs(x - 0.4)"}) {
    EXPECT_THAT(beam(stiffness), HasSubstr("kink or jump at x = 0.4")) << stiffness;
  }
  for (const std::string stiffness :
       {"1 + abs(x - 0.4)^3", "1 + max(0, x - 0.4)^2", "abs(x + 1)",
        "1 + sqrt((x - 0.4)^2 + 1e-16)", "1 + sin(x - 0.4)/(x - 0.4)"}) {
    EXPECT_EQ(beam(stiffness), "accepted") << stiffness;
  }
}

}  // namespace
}  // namespace reprise::problem
