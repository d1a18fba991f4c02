#include "solve/layout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "reprise/base/random.h"
#include "reprise/problem/samples.h"

namespace reprise::solve {
namespace {

using expr::Point;
using std::numbers::pi;

/// A unit's argument is slopes . x + bias, for x in [-1, 1] along each axis.
struct Unit {
  Point slopes{};
  double bias = 0;
};

/// Steps beyond each end of a line, whose tails the units near the end need.
constexpr int overhang = 8;

/// Per spacing of the steps. Each spans several, so that sums of them are smooth to rounding.
constexpr double steepness = 0.28;

/// Evenly spread points of the unit ball.
std::vector<Point> ball(int count, int dimension) {
  std::vector<Point> points;
  for (int index = 0; std::ssize(points) < count; ++index) {
    Point point = problem::halton(index, dimension);
    for (int axis = 0; axis < dimension; ++axis) point[axis] = 2 * point[axis] - 1;
    if (std::inner_product(point.begin(), point.end(), point.begin(), 0.0) < 1)
      points.push_back(point);
  }
  return points;
}

/// The highest frequency. Lower ones would be too alike to tell apart in double precision, and
/// higher ones would leave gaps between them.
double bandwidth(double degree) { return degree * (0.16 + 1.1 * degree / (degree + 90)); }

/// With a phase of pi/4, the waves of opposite frequencies span the sine and the cosine.
std::vector<Unit> waves(const Layout& layout) {
  const int pairs = layout.units() / 2;
  std::vector<Point> frequencies = ball(pairs, layout.dimension);
  std::vector<Unit> units;
  for (int i = 0; i < pairs; ++i) {
    if (layout.dimension == 1) frequencies[i][0] = (i + 0.5) / pairs;
    for (const double sign : {1.0, -1.0}) {
      Unit& unit = units.emplace_back(Unit{{}, pi / 4});
      for (int axis = 0; axis < layout.dimension; ++axis) {
        unit.slopes[axis] = sign * frequencies[i][axis] * bandwidth(layout.resolution[axis]);
      }
    }
  }
  return units;
}

/// The step through a place, which may lie beyond the meshes, with given slopes by the places.
Unit step_through(const Layout& layout, const Point& place, const Point& slopes) {
  Unit unit;
  for (int axis = 0; axis < layout.dimension; ++axis) {
    const Mesh& mesh = layout.meshes[axis];
    const double inside = std::clamp(place[axis], 0.0, 1.0);
    unit.slopes[axis] = slopes[axis] / mesh.slope(inside) / 2;
    unit.bias -=
        unit.slopes[axis] * (2 * mesh.at(inside) - 1) + slopes[axis] * (place[axis] - inside);
  }
  return unit;
}

/// A step in several variables, before the meshes and the resolution are applied.
struct Seed {
  Point place{}, direction{};
};

std::vector<Seed> seeds_of(int units, int dimension) {
  Random random(units);
  std::vector<Seed> seeds;
  for (const Point& direction : ball(units - 1, dimension)) {
    Seed& seed = seeds.emplace_back(Seed{{}, direction});
    for (int axis = 0; axis < dimension; ++axis) seed.place[axis] = random.uniform(-0.3, 1.3);
  }
  return seeds;
}

std::vector<Unit> steps(const Layout& layout) {
  const int count = layout.units();
  std::vector<Unit> units{{{}, 1}};  // the network has no output bias
  if (layout.dimension == 1) {
    const double spacings = count - 2 - 2 * overhang;
    for (int i = 0; i + 1 < count; ++i) {
      units.push_back(step_through(layout, {(i - overhang) / spacings}, {steepness * spacings}));
    }
    return units;
  }
  for (auto [place, slopes] : seeds_of(count, layout.dimension)) {
    for (int axis = 0; axis < layout.dimension; ++axis) {
      slopes[axis] *= 1 + steepness * layout.resolution[axis];
    }
    units.push_back(step_through(layout, place, slopes));
  }
  return units;
}

// These three undo waves() and steps().

void recover_waves(Layout& layout, std::span<const Unit> units) {
  const Point first = layout.dimension == 1 ? Point{1.0 / static_cast<double>(units.size())}
                                            : ball(1, layout.dimension)[0];
  for (int axis = 0; axis < layout.dimension; ++axis) {
    const double wanted = std::abs(units[0].slopes[axis] / first[axis]);
    double& degree = layout.resolution[axis];
    for (int step = 0; step < 60; ++step) degree *= std::sqrt(wanted / bandwidth(degree));
  }
}

void recover_line_of_steps(Layout& layout, std::span<const Unit> units) {
  std::vector<double> centres;
  for (const Unit& unit :
       units.subspan(1 + overhang, units.size() - 1 - 2 * std::size_t{overhang})) {
    centres.push_back((1 - unit.bias / unit.slopes[0]) / 2);
  }
  layout.resolution[0] = static_cast<double>(centres.size());
  layout.meshes[0] = Mesh::through(centres);
}

void recover_steps(Layout& layout, std::span<const Unit> units) {
  const std::vector<Seed> seeds = seeds_of(static_cast<int>(units.size()), layout.dimension);
  for (int axis = 0; axis < layout.dimension; ++axis) {
    std::map<double, double> slopes;  // of the mesh by place, up to a factor
    for (std::size_t i = 0; i < seeds.size(); ++i) {
      slopes[std::clamp(seeds[i].place[axis], 0.0, 1.0)] =
          seeds[i].direction[axis] / units[i + 1].slopes[axis] / 2;
    }
    constexpr int cells = 256;
    std::vector<double> nodes{0};
    for (int cell = 0; cell < cells; ++cell) {
      const double place = (cell + 0.5) / cells;
      const auto after = slopes.upper_bound(place);
      const auto [left, low] = *std::prev(after);
      nodes.push_back(nodes.back() +
                      std::lerp(low, after->second, (place - left) / (after->first - left)));
    }
    const double total = nodes.back();
    for (double& node : nodes) node /= total;
    layout.resolution[axis] = (cells / total - 1) / steepness;
    layout.meshes[axis] = Mesh::through(nodes);
  }
}

/// How many independent functions the units give when the site's variables are held.
double freedom(const Layout& layout, const expr::Site& site) {
  const auto free =
      static_cast<double>(std::count(site.begin(), site.begin() + layout.dimension, std::nullopt));
  double count = layout.has_waves() ? 1 / std::tgamma(free + 1) : 1;
  for (int axis = 0; axis < layout.dimension; ++axis) {
    if (!site[axis]) count *= layout.resolution[axis] + (layout.has_waves() ? (free + 1) / 2 : 0);
  }
  return count;
}

/// The share of Chebyshev's crowding. Steps have a mesh to do that.
double crowding(const Layout& layout) { return layout.has_waves() ? 1 : 0.4; }

}  // namespace

Layout::Layout(network::Activation kind, int variables) : activation(kind), dimension(variables) {
  constexpr std::array degrees{19, 10, 7, 5}, counts{40, 13, 7, 5};
  std::fill_n(resolution.begin(), dimension, (has_waves() ? degrees : counts).at(dimension - 1));
}

std::optional<Layout> Layout::behind(const Network& network) {
  const network::Shape& shape = network.model.shape;
  Layout layout(shape.activation, shape.inputs);
  const int count = shape.hidden[0];
  if (shape.hidden.size() > 1 || count < layout.units()) return std::nullopt;
  std::vector<Unit> units(count);
  for (std::size_t i = 0; i < units.size(); ++i) {
    std::copy_n(&network.weights[i * shape.inputs], shape.inputs, units[i].slopes.begin());
    units[i].bias = network.weights[units.size() * shape.inputs + i];
  }
  // No training leaves the first bias at just this value.
  if (units[0].bias != (layout.has_waves() ? pi / 4 : 1)) return std::nullopt;
  (layout.has_waves()  ? recover_waves
   : shape.inputs == 1 ? recover_line_of_steps
                       : recover_steps)(layout, units);
  return layout;
}

int Layout::units() const {
  const int beyond = dimension == 1 && !has_waves() ? 2 * overhang : 0;
  return 2 * static_cast<int>(std::ceil(freedom(*this, {}) / 2)) + beyond;
}

Layout Layout::grown(double factor, const Point& shares) const {
  Layout result = *this;
  const double offset = has_waves() ? (dimension + 1) / 2.0 : 0;
  for (int axis = 0; axis < dimension; ++axis) {
    result.resolution[axis] = (resolution[axis] + offset) * std::pow(factor, shares[axis]) - offset;
  }
  return result;
}

Network Layout::network(train::Model model) const {
  const std::vector<Unit> hidden = has_waves() ? waves(*this) : steps(*this);
  model.recipe.hidden = {units()};
  model.recipe.activation = activation;
  model.shape = train::shape_of(model.problem, model.recipe);
  network::Weights weights;
  for (const Unit& unit : hidden) {
    weights.insert(weights.end(), unit.slopes.begin(), unit.slopes.begin() + dimension);
  }
  for (const Unit& unit : hidden) weights.push_back(unit.bias);
  weights.resize(model.shape.weight_count());
  return {std::move(model), std::move(weights)};
}

problem::Points Layout::training_sample(const problem::Problem& problem,
                                        const expr::Site& site) const {
  const auto free = std::count(site.begin(), site.begin() + dimension, std::nullopt);
  // A grid has too many points for waves in space, and too few distinct coordinates for steps.
  if (free > 1 && (dimension > 2 || !has_waves())) {
    const double density = free < dimension ? 1.6 : has_waves() ? 2 : 3;
    std::vector<Point> angles(static_cast<std::size_t>(density * freedom(*this, site)) + 16);
    for (int i = 0; i < std::ssize(angles); ++i) angles[i] = problem::halton(i, dimension);
    return sample_at(problem, site, angles);
  }
  const double density = has_waves() ? (free > 1 ? 1.05 : 2) : (dimension > 1 ? 6 : 3);
  std::vector<std::vector<double>> axes(dimension);
  for (int axis = 0; axis < dimension; ++axis) {
    const int count = site[axis] ? 1 : static_cast<int>(density * resolution[axis]) + 4;
    for (int i = 0; i < count; ++i) axes[axis].push_back((i + 0.5) / count);
  }
  const problem::Points grid = problem::Points::grid(std::move(axes));
  return sample_at(problem, site, {grid.list().begin(), grid.list().end()});
}

double Layout::place_of(double angle) const {
  return std::lerp(angle, (1 - std::cos(pi * angle)) / 2, crowding(*this));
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
                    std::lerp(1.0, pi / 2 * std::sin(pi * angle), crowding(*this));
    }
    points[i] = problem::held(points[i], site);
  }
  // Near a singular corner the residual stays large however fine the mesh. Weighing it nearly by
  // volume, rather than by the root of that, keeps it from spoiling the fit elsewhere.
  if (dimension > 1 && !has_waves()) {
    for (double& volume : volumes) volume = std::pow(volume, 1.8);
  }
  const double total = std::reduce(volumes.begin(), volumes.end());
  for (double& volume : volumes) volume = std::sqrt(volume / total);
  return problem::Points(std::move(points)).with_weights(std::move(volumes));
}

}  // namespace reprise::solve
