#include "reprise/problem/places.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <numbers>

#include "reprise/problem/checks.h"
#include "reprise/problem/time_axis.h"
#include "reprise/problem/well_posed.h"
#include "support/refusals.h"
#include "support/shapes.h"

namespace reprise::problem {
namespace {

using std::numbers::pi;
using support::expect_parts;
using support::in_square;
using support::refusal_of;
using support::ShortProblem;
using support::square_ranges;

const std::string holed = "x^2 + y^2 >= 0.25";
const std::string bar = "0 <= x <= 1; 0 <= t <= 1";

void expect_lengths(const Problem& problem, const std::vector<double>& lengths) {
  ASSERT_EQ(problem.conditions.size(), lengths.size());
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    EXPECT_NEAR(measure(problem.conditions[i].part.pieces), lengths[i], 0.02 * lengths[i])
        << problem.conditions[i].text;
  }
}

std::string warnings_of(const Problem& problem) {
  return fmt::format("{}", fmt::join(check(problem), "\n"));
}

TEST(Places, OnWholeFacesMakeTheSameProblemAsArguments) {
  EXPECT_EQ(fingerprint(in_square("", "u = y on x = -1; u_n + u = 2 on y = -1; u = x*y on rest")),
            fingerprint(in_square("",
                                  "u(-1, y) = y; -u_y(x, -1) + u(x, -1) = 2;"
                                  "u(1, y) = y; u(x, 1) = x")));
  const auto heat = [](const char* conditions) {
    return fingerprint(ShortProblem{bar, "u_t = u_xx", conditions}.problem());
  };
  EXPECT_EQ(heat("u = 0 on boundary; u = x on t = 0"),
            heat("u(0, t) = 0; u(1, t) = 0; u(x, 0) = x"));
  EXPECT_EQ(heat("u_n(0, t) = 1"), heat("-u_x(0, t) = 1"));
}

TEST(Places, AreEdgesOfRegionsAndEquations) {
  expect_lengths(support::problem_from(R"toml(
      unknowns = ["u"]
      domain = ["-1 <= x <= 1", "-1 <= y <= 1", "not hole", "x + y <= 1"]
      regions = { hole = "x^2 + y^2 < 0.25", left = "x < -1" }
      equations = ["u_xx + u_yy = 0"]
      conditions = ["u = 0 on hole", "u = 1 on left or 2*x + 2*y = 2", "u_n = 0 on rest"])toml"),
                 {pi, 2 + std::sqrt(2), 4});
  expect_lengths(
      in_square(holed, "u = 0 on sqrt(x^2 + y^2) = 0.5; u = 1 on x^2 = 1; u_n = 0 on abs(y) = 1"),
      {pi, 4, 4});
  expect_lengths(in_square("x*y >= 0", "u = 0 on x = 0; u = 1 on rest"), {2, 6});
}

TEST(Places, AreNarrowedByWhere) {
  expect_lengths(in_square(holed, "u = 0 on boundary where x <= 0; u_n = 0 on rest"),
                 {4 + pi / 2, 4 + pi / 2});
  expect_lengths(in_square("",
                           "u = 1 on y = 1 where abs(x) < 0.0001; u(-1, y) = 0 where y > 0;"
                           "u_n = 0 on rest"),
                 {0.0002, 1, 7});
  // A face that lies on the edge of the test passes it, and is then no part of the rest.
  expect_lengths(in_square("x <= 0", "u = 0 on boundary where x >= 0; u_n = 0 on rest"), {2, 4});
}

TEST(Places, GoToTheFirstConditionOnAQuantity) {
  expect_lengths(in_square(holed, "u = 1 on x = 1 where y > 0; 2*u = 0 on boundary"), {1, 7 + pi});
  expect_lengths(in_square(holed, "3*u_x = 1 on x = 1; u_n = 0 on boundary"), {2, 6 + pi});
  expect_lengths(in_square(holed, "u = 0 on boundary; u_n = 0 on boundary"), {8 + pi, 8 + pi});
  const Problem overruled = in_square(holed, "u = 0 on boundary; u = 1 on x = 1");
  expect_lengths(overruled, {8 + pi});
  expect_parts(warnings_of(overruled), {"u = 1 on x = 1` has no effect"});
}

TEST(Places, LeaveAsTheRestWhatNoUnknownHas) {
  expect_lengths(ShortProblem{square_ranges + ";" + holed, "u_xx + u_yy = v; v_xx + v_yy = 0",
                              "u = 0 on rest; v = 0 on rest; v = 1 on x = 1", "", "u;v"}
                     .problem(),
                 {6 + pi, 6 + pi, 2});
  expect_lengths(in_square(holed, "u(-1, y) = u(1, y); u(0, 1) = 0; u_n = 0 on rest"),
                 {2, 0, 4 + pi});
  expect_lengths(in_square("x <= 0 or y <= 0", "u(1, y) = 0; u(0, y) = 1; u_n = 0 on rest"),
                 {1, 0, 6});
}

TEST(Places, LeaveOutTheEndsOfTimeAndOfAParameter) {
  const Problem problem =
      ShortProblem{square_ranges + "; 0 <= t <= 2; 0.5 <= a <= 1; x^2 + y^2 <= a^2",
                   "u_t = u_xx + u_yy", "u = 0 on boundary; u = 1 on t = 0"}
          .problem();
  ASSERT_EQ(problem.conditions[0].part.pieces.size(), 1);
  EXPECT_TRUE(problem.conditions[0].part.pieces[0].normal()[3].is(0));
  EXPECT_EQ(time_axis(problem).value().axis, 2);
  EXPECT_FALSE(time_axis(in_square(holed, "u(x, 1) = 0; u = 1 on rest")));
}

TEST(Places, RefuseTheEndOfATimeByAnotherName) {
  const auto refusal = [](const char* equation, const char* conditions) {
    return refusal_of([&] {
      ShortProblem{"0 <= x <= 1; 0 <= s <= 1", equation, conditions}.problem();
    });
  };
  expect_parts(refusal("u_s = u_xx", "u(x, 0) = 1; u = 0 on rest"), {"s acts as time"});
  expect_parts(refusal("u_s = u_xx", "u = 0 on boundary"), {"s acts as time"});
  expect_parts(refusal("u_ss = u_xx", "u(x, 0) = 1; u_s(x, 0) = 0; u = 0 on rest"),
               {"s acts as time"});
  EXPECT_EQ(refusal("u_s = u_xx", "u(x, 0) = 1; u = 0 on x = 0 or x = 1"), "accepted");
  EXPECT_EQ(refusal("u_ss + u_xx = 0", "u(x, 0) = 1; u = 0 on rest"), "accepted");
  EXPECT_EQ(refusal("u_s + u_x = 0", "u = 1 on boundary where x*s <= 0"), "accepted");
}

TEST(Places, ThatAreWrongAreExplained) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"u = 0 on x = 0.5", "touches no part of the boundary"},
      {"u = 0 on x = 1 or y = 2", "touches no part of the boundary"},
      {"u = 0 on boundary where x > 2", "Correct the test"},
      {"u = 0 on boundary; u_n = 0 on rest", "leave no rest"},
      {"u(0, 0) = 0", "outside the domain"},
      {"u = 0 on Boundary", "Did you mean 'boundary'"},
      {"u = 0 on x > 0", "on boundary where x > 0"},
      {"u = 0 on x = 1 and y = 1", "not joined by 'and'"},
      {"u = 0 at x = 1", "u = 0 on x = 1"},
      {"u = 0 where x > 0", "on boundary"},
      {"u(1, y) = 0 on x = 1", "Keep one"},
      {"u_n(0.7, y) = 0", "names no one face"},
      {"diff(u_n, x) = 0 on boundary", "no derivative"}};
  for (const auto& [conditions, part] : cases)
    expect_parts(refusal_of([&, &text = conditions] { in_square(holed, text); }), {part});
  expect_parts(refusal_of([] { in_square("x^2 + y^2 <= 1", "u(1, y) = 0"); }), {"no such face"});
}

TEST(ChecksOnShapes, NameAPartWithoutACondition) {
  const Problem bare = in_square(holed, "u = 0 on x^2 + y^2 = 0.25 or x = 1 or y = -1 or y = 1");
  expect_parts(warnings_of(bare), {"has no condition, for example at x = -1, y = "});
  EXPECT_TRUE(find_ill_posedness(bare).value().lacks_conditions);
  expect_parts(warnings_of(in_square("", "u = 0 on boundary where x < 0.999 or abs(y) > 0.001")),
               {"has no condition, for example at x = 1"});
  expect_parts(warnings_of(in_square("", "u = 0 on x = 1 or y = -1 or y = 1")), {"none at x = -1"});
  expect_parts(warnings_of(in_square(holed, "u = 1 on x = 1; u_n = 0 on boundary")), {"too many"});
}

TEST(ChecksOnShapes, PassWhatIsRight) {
  const std::string ring = square_ranges + "; 0.25 <= x^2 + y^2 <= 1";
  const std::vector<ShortProblem> problems{
      {ring, "u_xx + u_yy = 0", "u = 0 on x^2 + y^2 = 1; u_n + u = -4 + log(0.25) on rest",
       "log(x^2 + y^2)"},
      {ring, "u_xx + u_yy = sqrt(x^2 + y^2 - 0.25)", "u = sqrt(1.001 - x^2 - y^2) on boundary"},
      {ring, "diff(abs(x^2 + y^2 - 0.1)*u_x, x, 2) + u_yyy = 1", "u = 0 on boundary"},
      {ring, "u_xx + u_yy = if(x > 0, u*log(x), 1)", "u = 0 on boundary"},
      {ring, "u_xxxx + 2*u_xxyy + u_yyyy = 1", "u = 0 on boundary; u_n = 0 on boundary"},
      {"0 <= r <= 1; -1 <= z <= 1; r^2 + z^2 <= 1", "u_rr + u_r/r + u_zz = 6",
       "u = 1 on r^2 + z^2 = 1", "r^2 + z^2"},
      {square_ranges + "; 0 <= s <= 1; x^2 + y^2 <= 1", "u_s = u_xx + u_yy",
       "u(x, y, 0) = 1; u_n = x on x^2 + y^2 = 1"},
      {square_ranges + ";" + holed, "u_xx + u_yy = 1",
       "u(-1, y) = u(1, y); u_x(-1, y) = u_x(1, y); u = 0 on rest"},
      {"0 <= x <= 3; x <= 1 or x >= 2", "u'' = 2", "u = x^2 on boundary", "x^2"}};
  for (const ShortProblem& each : problems)
    EXPECT_EQ(warnings_of(each.problem()), "") << each.equations;
}

TEST(ChecksOnShapes, RefuseWhatIsWrong) {
  const std::string disc = square_ranges + "; x^2 + y^2 <= 1";
  const auto refusal = [](const ShortProblem& each) {
    return refusal_of([&] { check(each.problem()); });
  };
  expect_parts(refusal({disc, "u_xx + u_yy = 4", "u_n + u = 1 on boundary", "x^2 + y^2"}),
               {"does not satisfy the condition", "is 2 at"});
  expect_parts(refusal({disc, "u_xx + u_yy = 0", "u = sqrt(n_x) on boundary"}), {"not finite"});
  expect_parts(refusal({square_ranges + "; 0 <= t <= 1; x^2 + y^2 <= 1", "u_t + u_xx + u_yy = 0",
                        "u = 0 on boundary; u = 1 on t = 0"}),
               {"diffusion runs backward"});
}

}  // namespace
}  // namespace reprise::problem
