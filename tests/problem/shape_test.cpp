#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "reprise/base/random.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/places.h"
#include "reprise/problem/vertices.h"
#include "support/refusals.h"
#include "support/shapes.h"

namespace reprise::problem {
namespace {

using std::numbers::pi;
using support::in_cube;
using support::in_square;

Points on_boundary(const Problem& problem, int count) {
  return problem.domain.sample(problem.conditions[0].part, count,
                               sobol_sequence(problem.dimension() - 1, 1));
}

struct KnownShape {
  std::string tests;
  double volume, surface;
  bool is_solid = false;
};

const std::vector<KnownShape> known_shapes{
    {"x^2 + y^2 <= 1", pi, 2 * pi},
    {"0.25 <= x^2 + y^2 <= 1", 0.75 * pi, 3 * pi},
    {"abs(sqrt(x^2 + y^2) - 0.5) <= 0.0005", 0.001 * pi, 2 * pi},
    {"(x^2 + y^2 - 0.25)*(x^2 + y^2 - 0.81) <= 0", 0.56 * pi, 2.8 * pi},
    {"x <= 0 or y <= 0", 3, 8},
    {"x*y >= 0", 2, 8},
    {"0 <= y <= x", 0.5, 2 + std::sqrt(2)},
    {"x^2 <= 0.25", 2, 6},
    {"(x + y)^3 <= 0", 2, 4 + std::sqrt(8)},
    {"(x <= 0 or x >= 0) and y <= 0.5", 3, 7},
    {"max(abs(x), abs(y)) <= 0.5", 1, 4},
    {"abs(x) + abs(y) >= 0.5", 3.5, 8 + std::sqrt(8)},
    {"(abs(x) - 0.5)^2 + (abs(y) - 0.5)^2 > 0.04", 4 - 0.16 * pi, 8 + 1.6 * pi},
    {"min((x - 0.5)^2 + y^2, (x + 0.5)^2 + y^2) <= 0.25", pi / 2, 2 * pi},
    {"x^2 + y^2 <= 1; (x - 0.5)^2 + y^2 >= 0.25", 0.75 * pi, 3 * pi},
    {"x^2 + y^2 <= 1 or (x - 0.5)^2 + y^2 <= 0.25", pi, 2 * pi},
    {"x^2 + y^2 <= 0.25 or sqrt(x^2 + y^2) <= 0.5", pi / 4, pi},
    {"not (x > 0 and abs(y) < 0.00001)", 4, 10},
    {"x^2 + y^2 <= 1; atan2(y, x) >= 0", pi / 2, pi + 2},
    {"x^2 + y^2 <= 1; abs(atan2(y, x)) <= 3*pi/4", 0.75 * pi, 1.5 * pi + 2},
    {"-0.5 <= y <= sqrt(0.25 - x^2)", 0.5 + pi / 8, 2 + pi / 2},
    {"x >= 0; y^2 <= x^4", 2.0 / 3, 2 + 2 * 1.478943},
    {"abs(x)^(2/3) + abs(y)^(2/3) <= 1", 3 * pi / 8, 6},
    {"y <= if(x < 0, 0, 0.5)", 2.5, 7},
    {"polygon(x, y, (-1, -1), (1, -1), (1, 1), (0.5, 1), (0.5, 0), (-0.5, 0), (-0.5, 1), (-1, 1))",
     3, 10},
    {"polygon(x, y, (0, 0), (0.8, 0), (0, 0.6)) or polygon(x, y, (0.8, 0.6), (0.8, 0), (0, 0.6))",
     0.48, 2.8},
    {"not polygon(x, y, (0, 0), (2, 0), (2, 2), (0, 2), (0, 0))", 3, 8},
    {"(x - 0.3)^2 + (y - 0.7)^2 <= 0.0001^2", 1e-8 * pi, 2e-4 * pi},
    {"x^2 + y^2 + z^2 <= 1", 4 * pi / 3, 4 * pi, true},
    {"(x^2 + y^2 + z^2 - 0.64)^2 >= 1e-10", 8, 24 + 5.12 * pi, true},
    {"z <= -0.9 or (sqrt(x^2 + y^2 + z^2) - 0.8)^2 <= 1e-10", 0.4, 8.8 + 5.12 * pi, true},
    {"x^2 + y^2 <= 0.25", pi / 2, 2.5 * pi, true},
    {"(sqrt(x^2 + y^2) - 0.6)^2 + z^2 <= 0.09", 0.108 * pi* pi, 0.72 * pi* pi, true},
    {"abs(x) + abs(y) + abs(z) <= 1", 4.0 / 3, 4 * std::sqrt(3), true},
    {"x^2 + y^2 <= z^2; z >= 0", pi / 3, pi*(1 + std::sqrt(2)), true}};

// The divergence theorem ties the volume to the points' density and normals on the boundary.
TEST(Shape, HasItsVolumeAreaAndNormals) {
  for (const auto& [tests, volume, surface, is_solid] : known_shapes) {
    SCOPED_TRACE(tests);
    const Problem problem = is_solid ? in_cube(tests) : in_square(tests);
    const Domain& domain = problem.domain;
    const int dimension = problem.dimension();
    EXPECT_NEAR(domain.filled() * std::pow(2, dimension), volume, 0.1 * volume);
    EXPECT_NEAR(measure(domain.boundary()), surface, 0.02 * surface);
    double flux = 0;
    for (const Piece& piece : domain.boundary()) {
      const Points points = piece.sample(512, sobol_sequence(dimension - 1, 7));
      std::vector<expr::Point> inner(points.list().begin(), points.list().end()), outer = inner;
      for (std::size_t i = 0; i < points.size(); ++i) {
        for (int axis = 0; axis < dimension; ++axis) {
          const double normal = points.normals()[i][axis];
          flux += points[i][axis] * normal * piece.measure() / double(points.size());
          inner[i][axis] -= 1e-10 * normal;
          outer[i][axis] += 1e-10 * normal;
        }
      }
      // A point next to a cusp has less room than a step.
      EXPECT_EQ(std::ranges::count(domain.contains(points.list()), false), 0);
      EXPECT_LE(std::ranges::count(domain.contains(inner), false), 1);
      EXPECT_LE(std::ranges::count(domain.contains(outer), true), 1);
    }
    EXPECT_NEAR(flux / dimension, volume, 0.01 * surface);
    EXPECT_EQ(domain.inside(training_grid(problem)).size(), 500 * dimension);
  }
}

/// Discs, rectangles, diamonds, triangles and half planes, joined at random. They lie on a lattice,
/// so that many touch or share an edge.
std::string random_test(Random& random, int depth) {
  if (depth > 0) {
    const std::string a = random_test(random, depth - 1),
                      b = random_test(random, int(random.below(depth)));
    return fmt::format("({}) {} ({})", a,
                       std::array{"or", "and not", "or", "or not"}[random.below(4)], b);
  }
  const double x = 0.25 * random.below(7) - 0.75, y = 0.25 * random.below(7) - 0.75;
  const double size = 0.25 * (1 + random.below(3));
  constexpr std::array forms{"(X - {0})^2 + (Y - {1})^2 < {2}^2",
                             "sqrt((X - {0})^2 + 4*(Y - {1})^2) < {2}",
                             "{0} - {2} < X < {0} + {2} and abs(Y - {1}) < 0.25",
                             "max(abs(X - {0}), abs(Y - {1})) < {2}",
                             "abs(X - {0}) + abs(Y - {1}) < {2}",
                             "polygon(X, Y, ({0}, {1}), ({0} + {2}, {1}), ({0}, {1} + {2}))",
                             "X + Y < {0} - 1"};
  return fmt::format(fmt::runtime(forms[random.below(forms.size())]), x, y, size);
}

// A piece that is missing, counted twice, hidden or turned round spoils one of the sums.
TEST(Shape, IsClosedByItsBoundaryInAnyUnits) {
  Random random(4);
  for (int trial = 0; trial < 28; ++trial) {
    const std::string test = random_test(random, 1 + trial % 3);
    const double unit = std::array{1.0, 1e-6, 3e4, 0.1}[trial % 4],
                 offset = trial % 5 == 0 ? 1e4 * unit : 0;
    const double stretch = trial % 7 == 0 ? 100 : 1;
    SCOPED_TRACE(fmt::format("{}: {}", trial, test));
    Problem problem;
    const std::string refusal = support::refusal_of([&] {
      problem = support::problem_from(fmt::format(R"toml(
          unknowns = ["u"]
          domain = ["{0} - {1} <= x <= {0} + {1}", "-{2} <= y <= {2}", "{3}"]
          parameters = {{ X = "(x - {0})/{1}", Y = "y/{2}" }}
          equations = ["u_xx + u_yy = 0"]
          conditions = ["u = 0 on boundary"])toml",
                                                  offset, unit, stretch * unit, test));
    });
    if (refusal != "accepted") {
      support::expect_parts(refusal, {"the domain is empty"});
      continue;
    }
    const Domain& domain = problem.domain;
    const Points box = Domain({domain.begin(), domain.end()}).scattered(4000);
    const double filled = double(domain.inside(box).size()) / double(box.size());
    std::array<double, 2> closure{}, flux{};
    double length = 0;
    for (const Piece& piece : domain.boundary()) {
      const Points points = piece.sample(64, sobol_sequence(1, 7));
      EXPECT_EQ(domain.inside(points).size(), points.size());
      for (std::size_t i = 0; i < points.size(); ++i) {
        for (const int axis : {0, 1}) {
          const double part =
              points.normals()[i][axis] * piece.measure() / 64 / domain[1 - axis].width();
          closure[axis] += part;
          flux[axis] += part * (points[i][axis] - domain[axis].low) / domain[axis].width();
          length += std::abs(part);
        }
      }
    }
    if (stretch > 1) continue;  // where 64 points are too few for the ends of a curve
    for (const int axis : {0, 1}) {
      EXPECT_NEAR(closure[axis], 0, 0.01 * length);
      EXPECT_NEAR(flux[axis], filled, 0.003 + 0.01 * length);
    }
    EXPECT_TRUE(uncovered(problem).empty());
  }
}

/// The largest gap between the share of the values below a level and that level.
double unevenness(std::vector<double> values) {
  std::ranges::sort(values);
  double worst = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    worst = std::max(worst, std::abs(values[i] - (double(i) + 0.5) / double(values.size())));
  return worst;
}

template <typename Function>
double unevenness(const Points& points, const Function& of) {
  std::vector<double> values(points.size());
  std::ranges::transform(points.list(), values.begin(), of);
  return unevenness(values);
}

// Random points would be uneven by about 0.03.
TEST(Shape, SpreadsPointsMoreEvenlyThanChance) {
  const auto turn = [](const expr::Point& p) { return std::atan2(p[1], p[0]) / (2 * pi) + 0.5; };
  const Problem disc = in_square("x^2 + y^2 <= 1"), ball = in_cube("x^2 + y^2 + z^2 <= 1");
  EXPECT_LT(unevenness(training_grid(disc), turn), 0.012);
  EXPECT_LT(unevenness(training_grid(disc), [](auto& p) { return p[0] * p[0] + p[1] * p[1]; }),
            0.012);
  EXPECT_LT(unevenness(on_boundary(disc, 1000), turn), 0.005);
  EXPECT_LT(unevenness(on_boundary(ball, 1000), turn), 0.012);
  EXPECT_LT(unevenness(on_boundary(ball, 1000), [](auto& p) { return (p[2] + 1) / 2; }), 0.012);

  // Along a parabola, by its length.
  const auto length = [](double x) { return x * std::hypot(1, 2 * x) / 2 + std::asinh(2 * x) / 4; };
  EXPECT_LT(unevenness(on_boundary(in_square("y >= x^2", "u = 0 on y = x^2"), 1000),
                       [&](auto& p) { return (length(p[0]) / length(1) + 1) / 2; }),
            0.005);
}

TEST(Shape, FindsAHoleAHundredthOfTheDomainWide) {
  const auto on_hole = [](const Problem& problem) {
    const Points points = condition_points(problem, training_grid(problem))[0];
    return std::ranges::count_if(points.list(), [](const expr::Point& p) {
      return std::abs(std::hypot(p[0] - 0.37, p[1] + 0.21, p[2]) - 0.01) < 1e-14;
    });
  };
  EXPECT_GE(on_hole(in_square("(x - 0.37)^2 + (y + 0.21)^2 > 0.01^2")), 30);
  EXPECT_GE(on_hole(in_cube("(x - 0.37)^2 + (y + 0.21)^2 + z^2 > 0.01^2")), 30);
}

TEST(Shape, KeepsAThinCurvedBandOfItsBoundary) {
  const auto area = [](const std::string& tests, const std::string& place) {
    return measure(in_cube(tests, "u = 1 on " + place).conditions[0].part.pieces);
  };
  const double rim = 2 * pi * 0.8 * 1e-4, belt = 2 * pi * 2e-5 / std::sqrt(3);
  EXPECT_NEAR(area("0.8^2 <= x^2 + y^2 <= 0.8001^2", "z = 1"), rim, 0.15 * rim);
  EXPECT_NEAR(area("x^2 + y^2 + z^2 <= 1", "boundary where abs(x + y + z - 0.3) < 1e-5"), belt,
              0.15 * belt);
}

TEST(Shape, HasAPieceForEachTermOfAMinimum) {
  std::string nearest = "1";
  for (int i = 0; i < 10; ++i)
    nearest = fmt::format("min((x + {})^2 + y^2, {})", 0.18 * i - 0.8, nearest);
  for (const std::string& test : {nearest + " >= 0.0025", "not 0.0025 >= " + nearest}) {
    const std::vector<Piece> pieces = in_square(test).domain.boundary();
    EXPECT_EQ(pieces.size(), 14);
    EXPECT_NEAR(measure(pieces), 8 + pi, 0.05);
  }
}

TEST(Shape, HasNormalsInSpaceAloneWhenItMoves) {
  const Problem problem =
      support::ShortProblem{
          support::square_ranges + "; 0 <= t <= 1000; (x - t/2000)^2 + y^2 <= (0.2 + t/5000)^2",
          "u_t = u_xx + u_yy", "u_n = 0 on boundary; u = 1 on t = 0"}
          .problem();
  const Points points = on_boundary(problem, 1000);
  for (std::size_t i = 0; i < points.size(); ++i) {
    const expr::Point &p = points[i], &normal = points.normals()[i];
    ASSERT_NEAR(normal[0], (p[0] - p[2] / 2000) / (0.2 + p[2] / 5000), 1e-12);
    ASSERT_EQ(normal[2], 0);
  }
  // The circle doubles in length.
  EXPECT_LT(unevenness(points, [](auto& p) { return (std::pow(1 + p[2] / 1000, 2) - 1) / 3; }),
            0.012);
  const Points start = condition_points(problem, training_grid(problem))[1];
  EXPECT_EQ(start.size(), problem.sample.value().initial);
  for (const expr::Point& p : start.list()) ASSERT_TRUE(p[2] == 0 && std::hypot(p[0], p[1]) <= 0.2);
}

TEST(Shape, MayHaveEightVariables) {
  std::string domain, laplacian = "0", square = "0";
  for (const std::string name : {"a", "b", "c", "d", "f", "g", "h", "k"}) {
    domain += "-1 <= " + name + " <= 1;";
    laplacian.append(" + u_").append(name).append(name);
    square += " + " + name + "^2";
  }
  const Problem ball =
      support::ShortProblem{domain + square + " <= 1", laplacian + " = 1", "u = 0 on boundary"}
          .problem();
  EXPECT_NEAR(ball.domain.filled(), std::pow(pi, 4) / 24 / 256, 0.003);
  EXPECT_NEAR(measure(ball.domain.boundary()), std::pow(pi, 4) / 3, 4);
  const Points points = on_boundary(ball, 100);
  for (std::size_t i = 0; i < points.size(); ++i)
    ASSERT_NEAR(points[i][7], points.normals()[i][7], 1e-14);
}

TEST(Shape, KeepsItsErrorPointsInsideAndUnseen) {
  const Problem problem = in_square("0.25 <= x^2 + y^2 <= 1");
  const Points trained = training_grid(problem);
  for (const Points& points :
       {cell_centres(problem), unseen_points(problem), dense_grid(problem)}) {
    EXPECT_GT(points.size(), 900);
    EXPECT_EQ(problem.domain.inside(points).size(), points.size());
    EXPECT_EQ(std::ranges::count(points.list(), trained[0]), 0);
  }
}

TEST(Shape, IsABoxIfItsTestsTakeNothingOut) {
  EXPECT_TRUE(is_box(in_square("x^2 + y^2 <= 2.5; x <= 1")));
  EXPECT_TRUE(is_box(in_square("polygon(x, y, (-1, -1), (1, -1), (1, 1), (-1, 1))")));
}

TEST(Shape, IsRefusedIfEmpty) {
  for (const char* tests :
       {"x^2 + y^2 <= -1", "x > 0; x < -0.5", "x + y > 0; x + y < 0", "1 > 2", "abs(x - y) < 1e-8"})
    support::expect_parts(support::refusal_of([&] { in_square(tests); }), {"the domain is empty"});
  support::expect_parts(support::refusal_of([] { in_square("x > 0; x < -0.5; y > 0"); }),
                        {"x < -0.5"});
}

TEST(Shape, EntersTheIdentityOfAProblem) {
  const auto identity = [](const char* tests, const char* conditions) {
    return fingerprint(in_square(tests, conditions));
  };
  EXPECT_NE(identity("x^2 + y^2 >= 0.2", "u = 0 on x = 1"),
            identity("x^2 + y^2 >= 0.3", "u = 0 on x = 1"));
  EXPECT_NE(identity("x^2 + y^2 >= 0.2", "u = 0 on x = 1"),
            identity("x^2 + y^2 >= 0.2", "u = 0 on y = 1"));
  EXPECT_NE(identity("", "u = 0 on x = 1 where y > 0"), identity("", "u = 0 on x = 1 where y < 0"));
}

TEST(Vertices, LieWherePiecesOrConditionsMeet) {
  const auto angles = [](const Problem& problem) {
    std::vector<long> degrees;
    for (const Vertex& vertex : vertices(problem))
      degrees.push_back(std::lround(vertex.angle * 180 / pi));
    std::ranges::sort(degrees);
    return degrees;
  };
  using ::testing::ElementsAre;
  EXPECT_THAT(angles(in_square("x <= 0 or y <= 0")), ElementsAre(90, 90, 90, 90, 90, 270));
  EXPECT_THAT(angles(in_square("polygon(x, y, (0, 0), (0.5, 0), (0, 0.5))")),
              ElementsAre(45, 45, 90));
  EXPECT_THAT(angles(in_square("x^2 + y^2 <= 1")), ElementsAre());
  const Problem mixed =
      in_square("x^2 + y^2 <= 1", "u = 0 on boundary where x > 0.6; u_n = 0 on rest");
  EXPECT_THAT(angles(mixed), ElementsAre(180, 180));
  EXPECT_NEAR(std::abs(vertices(mixed).at(0).point[1]), 0.8, 1e-14);
}

}  // namespace
}  // namespace reprise::problem
