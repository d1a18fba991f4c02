#include "solve/mesh.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace reprise::solve {
namespace {

// These constants are empirical.
constexpr int cells = 2048;

/// A mesh through breaks has so many nodes for each, and is smoothed over about one of them.
constexpr int nodes_per_break = 8, smoothing_passes = 128;

/// The density changes by the monitor over its mean, within these bounds and to this power.
constexpr double least_monitor = 0.5, most_monitor = 12, relaxation = 0.7;

/// The most by which the logarithm of that change falls from one interval to the next.
constexpr double grading = 0.4;

/// No region gets under a quarter of the even density, and none is refined down to rounding.
constexpr double most_coarsening = 4, least_slope = 1e-8;

/// Of values at even places from 0 to 1.
double interpolate(std::span<const double> values, double place) {
  const auto last = static_cast<double>(values.size() - 1);
  const double index = std::clamp(std::floor(place * last), 0.0, last - 1);
  const auto left = static_cast<std::size_t>(index);
  return std::lerp(values[left], values[left + 1], place * last - index);
}

/// Each pass averages neighbours; the ends stay.
void smooth(std::vector<double>& values, int passes) {
  for (int pass = 0; pass < passes; ++pass) {
    double before = values.front();
    for (std::size_t i = 1; i + 1 < values.size(); ++i) {
      const double mean = (before + 2 * values[i] + values[i + 1]) / 4;
      before = values[i];
      values[i] = mean;
    }
  }
}

}  // namespace

Mesh::Mesh() : nodes_{0, 1} {}

Mesh Mesh::through(std::span<const double> breaks) {
  Mesh mesh;
  mesh.nodes_.resize(nodes_per_break * (breaks.size() - 1) + 1);
  for (std::size_t i = 0; i < mesh.nodes_.size(); ++i) {
    const double place = static_cast<double>(i) / static_cast<double>(mesh.nodes_.size() - 1);
    mesh.nodes_[i] = interpolate(breaks, place);
  }
  smooth(mesh.nodes_, smoothing_passes);
  return mesh;
}

double Mesh::at(double place) const { return interpolate(nodes_, place); }

double Mesh::slope(double place) const {
  constexpr double step = 0.5 / cells;
  place = std::clamp(place, step, 1 - step);
  return (at(place + step) - at(place - step)) / (2 * step);
}

double Mesh::place_of(double value) const {
  const auto after = std::upper_bound(nodes_.begin() + 1, nodes_.end() - 1, value);
  const double within = (value - after[-1]) / (*after - after[-1]);
  return (static_cast<double>(after - nodes_.begin() - 1) + within) /
         static_cast<double>(nodes_.size() - 1);
}

Mesh Mesh::refined(std::span<const double> monitor) const {
  const double mean =
      std::reduce(monitor.begin(), monitor.end()) / static_cast<double>(monitor.size());
  if (!std::isnormal(mean)) return *this;
  std::vector<double> gains;  // logarithms of the factors on the density
  for (const double density : monitor)
    gains.push_back(std::log(std::clamp(density / mean, least_monitor, most_monitor)) * relaxation);
  for (std::size_t i = 1; i < gains.size(); ++i) {  // a peak keeps its height, and gets flanks
    const std::size_t mirror = gains.size() - 1 - i;
    gains[i] = std::max(gains[i], gains[i - 1] - grading);
    gains[mirror] = std::max(gains[mirror], gains[mirror + 1] - grading);
  }
  smooth(gains, 1);

  std::vector<double> mass(cells + 1);
  for (int cell = 0; cell < cells; ++cell) {
    const double place = (cell + 0.5) / cells;
    const double factor = slope(place) < least_slope ? 1 : std::exp(interpolate(gains, place));
    mass[cell + 1] = mass[cell] + std::max(factor, slope(place) / most_coarsening);
  }
  Mesh mesh;
  mesh.nodes_.assign(cells + 1, 1);
  for (int node = 0, cell = 0; node < cells; ++node) {
    const double wanted = mass.back() * node / cells;
    while (mass[cell + 1] < wanted) ++cell;
    mesh.nodes_[node] = at((cell + (wanted - mass[cell]) / (mass[cell + 1] - mass[cell])) / cells);
  }
  return mesh;
}

}  // namespace reprise::solve
