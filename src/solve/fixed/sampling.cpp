// The points of a Layout, and their weights.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "reprise/problem/samples.h"
#include "solve/fixed/shape_layout.h"

namespace reprise::solve {
namespace {

using expr::Point;
using std::numbers::pi;

// These constants are empirical.

/// Scattered points for each degree of freedom, on faces and inside, and how many are added.
constexpr double face_density = 1.6, sine_density = 2, tanh_density = 3;
constexpr int added_scattered_points = 16;

/// Coordinates of a grid for each unit of resolution, and how many are added.
constexpr double sine_line_density = 2, sine_plane_density = 1.05;
constexpr double tanh_line_density = 3, tanh_edge_density = 6;
constexpr int added_coordinates = 4;

/// Near a singular corner the residual stays large however fine the mesh. Weighing its square by
/// this power of the volume, rather than by the volume, keeps it from spoiling the fit elsewhere.
constexpr double corner_volume_power = 1.8;

/// From evenly spaced points at 0 to Chebyshev's at 1. Tanh units have a mesh to crowd them.
double chebyshev_blend(const Layout& layout) { return layout.is_sine() ? 1 : 0.4; }

problem::Points even_sample(const Layout& layout, const problem::Problem& problem,
                            const expr::Site& site) {
  const auto free = std::count(site.begin(), site.begin() + layout.dimension, std::nullopt);
  // A grid has too many points for sines in space, and too few distinct coordinates for tanh units.
  if (free > 1 && (layout.dimension > 2 || !layout.is_sine())) {
    const double density = free < layout.dimension ? face_density
                           : layout.is_sine()      ? sine_density
                                                   : tanh_density;
    std::vector<Point> angles(static_cast<std::size_t>(density * layout.degrees_of_freedom(site)) +
                              added_scattered_points);
    for (int i = 0; i < std::ssize(angles); ++i) angles[i] = problem::halton(i, layout.dimension);
    return layout.sample_at(problem, site, angles);
  }
  const double density = layout.is_sine()
                             ? (free > 1 ? sine_plane_density : sine_line_density)
                             : (layout.dimension > 1 ? tanh_edge_density : tanh_line_density);
  std::vector<std::vector<double>> axes(layout.dimension);
  for (int axis = 0; axis < layout.dimension; ++axis) {
    const int count =
        site[axis] ? 1 : static_cast<int>(density * layout.resolution[axis]) + added_coordinates;
    for (int i = 0; i < count; ++i) axes[axis].push_back((i + 0.5) / count);
  }
  const problem::Points grid = problem::Points::grid(std::move(axes));
  return layout.sample_at(problem, site, {grid.list().begin(), grid.list().end()});
}

/// Points that resolve the line of units along an axis.
void add_line_sample(const Layout& line, const problem::Domain& domain, int axis,
                     const expr::Site& site, std::vector<Point>& points,
                     std::vector<double>& weights) {
  const int count = static_cast<int>(
      (domain.dimension() == 1 ? tanh_line_density : tanh_edge_density) * line.resolution[0]);
  const problem::Points others = domain.scattered(count);
  for (int i = 0; i < count; ++i) {
    const double place = line.place_of((i + 0.5) / count);
    Point point = others[i];
    point[axis] = std::lerp(domain[axis].low, domain[axis].high, line.meshes[0].at(place));
    points.push_back(problem::held(point, site));
    weights.push_back(std::sqrt(line.meshes[0].slope(place) / count));
  }
}

}  // namespace

problem::Points Layout::training_sample(const problem::Problem& problem,
                                        const problem::BoundaryPart& part) const {
  if (on_shape) return on_shape->sample(part);
  const expr::Site& site = part.site;
  problem::Points even = even_sample(*this, problem, site);
  if (grading == nullptr) return even;
  std::vector<Point> points(even.list().begin(), even.list().end());
  std::vector<double> weights(even.weights().begin(), even.weights().end());
  for (int axis = 0; axis < dimension; ++axis) {
    const std::optional<Layout> along = line(axis);
    if (along && !site[axis]) add_line_sample(*along, problem.domain, axis, site, points, weights);
  }
  return problem::Points(std::move(points)).with_weights(std::move(weights));
}

std::vector<std::vector<double>> Layout::unit_coordinates(const problem::Domain& domain) const {
  std::vector<std::vector<double>> axes(dimension);
  for (int axis = 0; axis < dimension; ++axis) {
    const auto add = [&](const Mesh& mesh, double count) {
      for (const double angle :
           coordinates({"", 0, 1}, static_cast<int>(count) + 1, problem::GridKind::uniform)) {
        axes[axis].push_back(
            std::lerp(domain[axis].low, domain[axis].high, mesh.at(place_of(angle))));
      }
    };
    add(meshes[axis], resolution[axis]);
    if (const auto along = line(axis)) add(along->meshes[0], along->resolution[0]);
    std::ranges::sort(axes[axis]);
  }
  return axes;
}

double Layout::place_of(double angle) const {
  return std::lerp(angle, (1 - std::cos(pi * angle)) / 2, chebyshev_blend(*this));
}

problem::Points Layout::sample_at(const problem::Problem& problem, const expr::Site& site,
                                  const std::vector<Point>& angles) const {
  std::vector<Point> points(angles.size());
  std::vector<double> volumes(angles.size(), 1);
  for (std::size_t i = 0; i < angles.size(); ++i) {
    for (int axis = 0; axis < dimension; ++axis) {
      if (site[axis]) continue;
      const double angle = angles[i][axis], place = place_of(angle);
      const problem::Axis& range = problem.domain[axis];
      points[i][axis] = std::lerp(range.low, range.high, meshes[axis].at(place));
      volumes[i] *= meshes[axis].slope(place) *
                    std::lerp(1.0, pi / 2 * std::sin(pi * angle), chebyshev_blend(*this));
    }
    points[i] = problem::held(points[i], site);
  }
  if (dimension > 1 && !is_sine()) {
    for (double& volume : volumes) volume = std::pow(volume, corner_volume_power);
  }
  const double total = std::reduce(volumes.begin(), volumes.end());
  for (double& volume : volumes) volume = std::sqrt(volume / total);
  return problem::Points(std::move(points)).with_weights(std::move(volumes));
}

}  // namespace reprise::solve
