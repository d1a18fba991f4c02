#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "reprise/problem/samples.h"
#include "solve/layout.h"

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

}  // namespace

problem::Points Layout::training_sample(const problem::Problem& problem,
                                        const expr::Site& site) const {
  const auto free = std::count(site.begin(), site.begin() + dimension, std::nullopt);
  // A grid has too many points for sines in space, and too few distinct coordinates for tanh units.
  if (free > 1 && (dimension > 2 || !is_sine())) {
    const double density = free < dimension ? face_density
                           : is_sine()      ? sine_density
                                            : tanh_density;
    std::vector<Point> angles(static_cast<std::size_t>(density * degrees_of_freedom(site)) +
                              added_scattered_points);
    for (int i = 0; i < std::ssize(angles); ++i) angles[i] = problem::halton(i, dimension);
    return sample_at(problem, site, angles);
  }
  const double density = is_sine() ? (free > 1 ? sine_plane_density : sine_line_density)
                                   : (dimension > 1 ? tanh_edge_density : tanh_line_density);
  std::vector<std::vector<double>> axes(dimension);
  for (int axis = 0; axis < dimension; ++axis) {
    const int count =
        site[axis] ? 1 : static_cast<int>(density * resolution[axis]) + added_coordinates;
    for (int i = 0; i < count; ++i) axes[axis].push_back((i + 0.5) / count);
  }
  const problem::Points grid = problem::Points::grid(std::move(axes));
  return sample_at(problem, site, {grid.list().begin(), grid.list().end()});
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
