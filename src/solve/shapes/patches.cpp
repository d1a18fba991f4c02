#include "solve/shapes/patches.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/features.h"

namespace reprise::solve {
namespace {

using expr::Point;
using std::size_t;

/// Newton's steps toward a piece, which begin within a spacing of it, and the distance in spacings
/// at which a point has arrived.
constexpr int projection_steps = 7;
constexpr double arrived = 1e-7;

/// A point on its way to a piece.
struct Seed {
  const Patch* patch;
  double distance = 0;  // in spacings, before the last step
  int normal_axis = 0;
};

double spacing_of(const Patch& patch, int axis) {
  return patch.box[axis].width() / patch.along[axis];
}

bool overlap(const expr::Box& a, const expr::Box& b, int dimension) {
  for (int axis = 0; axis < dimension; ++axis) {
    if (a[axis].high < b[axis].low || b[axis].high < a[axis].low) return false;
  }
  return true;
}

void add_grid(const Patch& patch, int dimension, const Point& shift, std::vector<Point>& points) {
  int count = 1;
  for (int axis = 0; axis < dimension; ++axis) count *= patch.along[axis];
  for (int index = 0; index < count; ++index) {
    Point& point = points.emplace_back();
    for (int axis = 0, rest = index; axis < dimension; rest /= patch.along[axis++]) {
      point[axis] =
          patch.box[axis].low + (rest % patch.along[axis] + shift[axis]) * spacing_of(patch, axis);
    }
  }
}

/// One Newton step for each point. Those that are more than a spacing away are dropped.
void step_toward(std::span<const expr::Expr> level_and_slopes, std::vector<Point>& points,
                 std::vector<Seed>& seeds) {
  const std::vector<std::vector<double>> values = expr::evaluate(level_and_slopes, points);
  const int dimension = static_cast<int>(values.size()) - 1;
  size_t kept = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    Seed seed = seeds[i];
    Point slopes{};
    double square = 0;
    for (int axis = 0; axis < dimension; ++axis) {
      slopes[axis] = values[1 + axis][i] * spacing_of(*seed.patch, axis);
      square += slopes[axis] * slopes[axis];
      if (std::abs(slopes[axis]) > std::abs(slopes[seed.normal_axis])) seed.normal_axis = axis;
    }
    seed.distance = std::abs(values[0][i]) / std::sqrt(square);
    if (!(seed.distance <= 1)) continue;
    points[kept] = points[i];
    for (int axis = 0; axis < dimension; ++axis)
      points[kept][axis] -= values[0][i] * slopes[axis] / square * spacing_of(*seed.patch, axis);
    seeds[kept++] = seed;
  }
  points.resize(kept);
  seeds.resize(kept);
}

}  // namespace

Point middle_of(const expr::Box& box) {
  Point middle{};
  std::ranges::transform(box, middle.begin(), &expr::Interval::middle);
  return middle;
}

std::optional<expr::Box> clipped(const problem::Domain& domain, expr::Box box) {
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    const double width = box[axis].width();
    box[axis] = {std::max(box[axis].low, domain[axis].low),
                 std::min(box[axis].high, domain[axis].high)};
    if (!(box[axis].width() > 1e-6 * width)) return std::nullopt;
  }
  return box;
}

problem::Points points_inside(const problem::Domain& domain, std::span<const Patch> patches,
                              double power, std::uint64_t key) {
  const problem::UnitSequence next = problem::sobol_sequence(domain.dimension(), key);
  std::vector<Point> points;
  std::vector<double> weights;
  for (const Patch& patch : patches) {
    const double weight = std::sqrt(volume_fraction(domain, patch.box) / patch.inner) *
                          std::pow(patch.fineness, power);
    for (int i = 0; i < patch.inner; ++i) {
      Point& point = points.emplace_back(next());
      for (int axis = 0; axis < domain.dimension(); ++axis)
        point[axis] = std::lerp(patch.box[axis].low, patch.box[axis].high, point[axis]);
      weights.push_back(weight);
    }
  }
  return domain.inside(problem::Points(std::move(points)).with_weights(std::move(weights)));
}

problem::Points points_on(const problem::Domain& domain, const problem::Piece& piece,
                          std::span<const Patch> patches, double power, std::uint64_t key) {
  const int dimension = domain.dimension();
  const Point shift = problem::random_sequence(dimension, key)();
  std::vector<Point> points;
  std::vector<Seed> seeds;
  const expr::Box bounds = piece.bounds();
  for (const Patch& patch : patches) {
    if (overlap(patch.box, bounds, dimension)) add_grid(patch, dimension, shift, points);
    seeds.resize(points.size(), {&patch});
  }
  std::vector<expr::Expr> level_and_slopes{piece.level()};
  for (int axis = 0; axis < dimension; ++axis)
    level_and_slopes.push_back(expr::derivative(piece.level(), axis));
  for (int step = 0; step < projection_steps; ++step) step_toward(level_and_slopes, points, seeds);
  if (const auto& face = piece.face()) {
    for (Point& point : points) point[face->axis] = face->value;
  }

  // Each cell of a patch's grid keeps one of the points that have landed in it.
  const std::vector<bool> belongs = expr::contains(piece.where(), points);
  std::set<std::pair<const Patch*, int>> taken;
  std::vector<Point> kept;
  std::vector<double> weights;
  for (size_t i = 0; i < points.size(); ++i) {
    const Patch& patch = *seeds[i].patch;
    bool is_wanted = belongs[i] && seeds[i].distance < arrived;
    int cell = 0;
    double area = 1;
    for (int axis = 0; axis < dimension && is_wanted; ++axis) {
      const double place = (points[i][axis] - patch.box[axis].low) / spacing_of(patch, axis);
      is_wanted = place > -arrived && place < patch.along[axis] + arrived &&
                  domain[axis].low <= points[i][axis] && points[i][axis] <= domain[axis].high;
      cell = cell * patch.along[axis] +
             std::min(static_cast<int>(place + arrived), patch.along[axis] - 1);
      if (axis != seeds[i].normal_axis) area *= spacing_of(patch, axis) / domain[axis].width();
    }
    if (!is_wanted || !taken.emplace(&patch, cell).second) continue;
    kept.push_back(points[i]);
    weights.push_back(std::sqrt(area) * std::pow(patch.fineness, power));
  }
  std::vector<Point> normals(kept.size());
  for (int axis = 0; const std::vector<double>& component : expr::evaluate(piece.normal(), kept)) {
    for (size_t i = 0; i < kept.size(); ++i) normals[i][axis] = component[i];
    ++axis;
  }
  return problem::Points(std::move(kept))
      .with_weights(std::move(weights))
      .with_normals(std::move(normals));
}

}  // namespace reprise::solve
