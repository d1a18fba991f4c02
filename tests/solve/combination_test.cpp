#include "reprise/solve/combination.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "errors.h"
#include "reprise/solve/library.h"
#include "reprise/train/basis.h"
#include "support/short_problem.h"

namespace reprise::solve {
namespace {

/// A problem in which `{0}` stands for a parameter.
problem::Problem with_value(support::ShortProblem family, double value) {
  for (std::string* text : {&family.domain, &family.equations, &family.conditions, &family.exact})
    *text = fmt::format(fmt::runtime(*text), fmt::format("({})", value));
  return family.problem();
}

train::Basis library_of(const support::ShortProblem& family, std::initializer_list<double> values,
                        double tolerance = 1e-5) {
  train::Basis library;
  for (const double value : values) {
    const Solution known =
        solve(with_value(family, value), {.tolerance = tolerance, .seconds = 100});
    library.push_back(train::member_of(known.best.network, "", known.best.error));
  }
  return library;
}

/// Returns the estimate.
double expect_honest(const problem::Problem& problem, const train::Basis& library,
                     const Options& options) {
  const Attempt best = combine(problem, library, options).value().solution.best;
  const double error =
      measure_combination(best.network, reference::find_reference(problem)).errors.relative_rms;
  EXPECT_GE(best.error, std::min(0.9 * error, 0.1));
  return best.error;
}

const Options unjudged{.tolerance = 1e-3, .use_reference = false};

TEST(Combination, FollowsANonlinearFamilyOnDomainsOfAnyLength) {
  const support::ShortProblem rod{"0 <= x <= {0}; 0 <= t <= 1", "u_t = u_xx/5 - u^3",
                                  "u(0, t) = 0; u({0}, t) = 0; u(x, 0) = sin(pi*x/{0})"};
  const train::Basis library = library_of(rod, {1, 1.2, 1.5, 2, 3});
  EXPECT_LT(expect_honest(with_value(rod, 1.7), library, unjudged), 1e-3);
  EXPECT_GT(expect_honest(with_value(rod, 0.3), library, unjudged), 1e-3);
}

TEST(Combination, TakesAFamilysValuesFromTheMembersTables) {
  const support::ShortProblem rod{"0 <= x <= 1; 0 <= t <= 1", "u_t = u_xx/5 - {0}*u^3",
                                  "u(0, t) = 0; u(1, t) = 0; u(x, 0) = sin(pi*x)"};
  const train::Basis library = library_of(rod, {0.5, 1, 1.5, 2});
  train::Basis tables_alone;
  for (double value = 0; const auto& member : library) {
    Network lost = member->network;
    std::ranges::fill(lost.weights, NAN);
    tables_alone.push_back(std::make_shared<const train::BasisMember>(
        lost, member->frame, "lost", member->error,
        tabulated(with_value(rod, value += 0.5), member)->table));
  }
  const Attempt plain = combine(with_value(rod, 1.2), library, unjudged).value().solution.best;
  const Attempt fast = combine(with_value(rod, 1.2), tables_alone, unjudged).value().solution.best;
  EXPECT_LT(plain.error, 1e-3);
  EXPECT_EQ(fast.error, plain.error);
  EXPECT_EQ(fast.network.weights, plain.network.weights);
}

TEST(Combination, StaysHonestTowardAResonance) {
  const support::ShortProblem plate{"0 <= x <= 1; 0 <= y <= 1",
                                    "u_xx + u_yy + {0}*u = x*(1 - x)*y*(1 - y)",
                                    "u(0, y) = 0; u(1, y) = 0; u(x, 0) = 0; u(x, 1) = 0"};
  const train::Basis library = library_of(plate, {0, 5, 10}, 1e-4);
  for (const double square : {7.0, 15.0, 19.5, 19.73, 60.0})
    expect_honest(with_value(plate, square), library, unjudged);
}

TEST(Combination, LeavesToTheReferenceWhatItsPointsMayMiss) {
  const support::ShortProblem layer{"0 <= x <= 1", "{0}*u_xx + u_x = 1", "u(0) = 1; u(1) = 1"};
  const train::Basis library = library_of(layer, {2e-3, 4e-3}, 1e-4);
  EXPECT_GT(expect_honest(with_value(layer, 3e-4), library, unjudged), 1e-3);
  EXPECT_GT(expect_honest(with_value(layer, 3e-4), library, {.tolerance = 1e-3}), 1e-3);
  EXPECT_LT(expect_honest(with_value(layer, 4e-3), library, {.tolerance = 1e-3}), 1e-3);
}

TEST(Combination, DoesNotOverruleAGuessThatPicksAnotherSolution) {
  support::ShortProblem flame{"0 <= x <= 1; 0 <= y <= 1", "u_xx + u_yy + {0}*exp(u) = 0",
                              "u(0, y) = 0; u(1, y) = 0; u(x, 0) = 0; u(x, 1) = 0"};
  const train::Basis cool = library_of(flame, {5.5, 6, 6.2}, 1e-3);
  flame.guess = "36*x*(1 - x)*y*(1 - y)";
  const Solution hot =
      solve_with_library(with_value(flame, 6), cool, {.tolerance = 1e-2}, [](const auto&) {});
  EXPECT_NEAR(value_at(hot.best.network, {0.5, 0.5}), 2.24, 0.03);  // not 0.80
}

TEST(Combination, LeavesOutAMemberThatIsNotFinite) {
  const support::ShortProblem decay{"0 <= t <= 1", "u' = -u", "u(0) = {0}"};
  train::Basis library = library_of(decay, {1});
  Network lost = library[0]->network;
  std::ranges::fill(lost.weights, NAN);
  library.push_back(train::member_of(lost, "", 1));
  EXPECT_LT(expect_honest(with_value(decay, 3), library, {.tolerance = 1e-4}), 1e-4);
  EXPECT_FALSE(combine(with_value(decay, 3), {library[1]}, {}));
}

}  // namespace
}  // namespace reprise::solve
