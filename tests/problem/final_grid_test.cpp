#include "reprise/problem/final_grid.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "reprise/expr/program.h"
#include "reprise/problem/grids.h"
#include "support/studies.h"

namespace reprise::problem {
namespace {

std::vector<std::vector<double>> final_axes(const std::string& points, const std::string& exact) {
  const Problem problem = support::problem_from(fmt::format(R"toml(unknowns = ["u"]
    domain = ["-1 <= x <= 1", "0 <= t <= 1"]
    equations = ["u_t = u_xx"]
    points = {}
    exact = "{}")toml",
                                                            points, exact));
  const auto values = [&](const Points& at) {
    return expr::evaluate(std::span(&problem.exact[0].formula, 1), at.list());
  };
  std::vector<std::vector<double>> axes = final_grid(problem, values).axes();
  for (int axis = 0; axis < 2; ++axis) {
    const std::vector<double> training = training_grid(problem).axes()[axis];
    const auto seen = std::ranges::count_if(axes[axis], [&](double x) {
      return std::ranges::any_of(training, [&](double y) { return std::abs(x - y) < 1e-9; });
    });
    EXPECT_LE(10 * seen, axes[axis].size()) << points;
  }
  return axes;
}

TEST(FinalGrid, StaysTheDenseOneWhereThatIsUnseenAndFineEnough) {
  const std::vector<std::vector<double>> axes = final_axes("10", "exp(-t)*sin(pi*x)");
  EXPECT_EQ(axes[0], coordinates({"x", -1, 1}, 101, GridKind::uniform));
  EXPECT_EQ(axes[1], coordinates({"t", 0, 1}, 101, GridKind::uniform));
}

TEST(FinalGrid, LiesBetweenTheTrainingPoints) {
  for (const char* points : {"11", "[101, 25]", "[26, 201]", "1000", "50\ngrid = 'midpoints'"}) {
    final_axes(points, "x*t");
  }
  EXPECT_GE(final_axes("[101, 25]", "x*t")[0].size(), 200);
}

TEST(FinalGrid, IsRefinedAlongTheAxisOfAFront) {
  for (const char* exact : {"300 + tanh(x/0.002)", "sin(100*pi*x)"}) {
    const std::vector<std::vector<double>> axes = final_axes("10", exact);
    EXPECT_GE(axes[0].size(), 400) << exact;
    EXPECT_EQ(axes[1].size(), 101) << exact;
  }
}

}  // namespace
}  // namespace reprise::problem
