#include "solve/fixed/units.h"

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

// These constants are empirical. Stored networks are recognised by them, so they must not change.

/// The highest frequency is the degree times a ratio that rises from `least_ratio` by up to
/// `added_ratio`, half of it by `half_degree`.
constexpr double least_ratio = 0.16, added_ratio = 1.1, half_degree = 90;

/// In several variables, tanh units are centred this far beyond the unit cube too.
constexpr double lowest_centre = -0.3, highest_centre = 1.3;

/// Per spacing of the tanh units. Each spans several, so that sums of them are smooth to rounding.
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
double bandwidth(double degree) {
  return degree * (least_ratio + added_ratio * degree / (degree + half_degree));
}

/// With a phase of pi/4, the sines of opposite frequencies span the sine and the cosine.
std::vector<Unit> sine_features(const Layout& layout) {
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

/// The tanh unit through a place, which may lie beyond the meshes, with given slopes by the places.
Unit tanh_through(const Layout& layout, const Point& place, const Point& slopes) {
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

/// A tanh unit in several variables, before the meshes and the resolution are applied.
struct FeatureDraw {
  Point place{}, direction{};
};

std::vector<FeatureDraw> feature_draws(int units, int dimension) {
  Random random(units);
  std::vector<FeatureDraw> draws;
  for (const Point& direction : ball(units - 1, dimension)) {
    FeatureDraw& draw = draws.emplace_back(FeatureDraw{{}, direction});
    for (int axis = 0; axis < dimension; ++axis)
      draw.place[axis] = random.uniform(lowest_centre, highest_centre);
  }
  return draws;
}

std::vector<Unit> tanh_features(const Layout& layout) {
  const int count = layout.units_off_lines();
  std::vector<Unit> units{{{}, 1}};  // the network has no output bias
  if (layout.dimension == 1) {
    const double spacings = count - 2 - 2 * ghost_units;
    for (int i = 0; i + 1 < count; ++i) {
      units.push_back(tanh_through(layout, {(i - ghost_units) / spacings}, {steepness * spacings}));
    }
    return units;
  }
  for (auto [place, slopes] : feature_draws(count, layout.dimension)) {
    for (int axis = 0; axis < layout.dimension; ++axis) {
      slopes[axis] *= 1 + steepness * layout.resolution[axis];
    }
    units.push_back(tanh_through(layout, place, slopes));
  }
  return units;
}

// These three undo sine_features() and tanh_features().

void recover_sine_features(Layout& layout, std::span<const Unit> units) {
  const Point first = layout.dimension == 1 ? Point{1.0 / static_cast<double>(units.size())}
                                            : ball(1, layout.dimension)[0];
  for (int axis = 0; axis < layout.dimension; ++axis) {
    const double wanted = std::abs(units[0].slopes[axis] / first[axis]);
    double& degree = layout.resolution[axis];
    for (int step = 0; step < 60; ++step) degree *= std::sqrt(wanted / bandwidth(degree));
  }
}

void recover_tanh_line(Layout& layout, std::span<const Unit> units) {
  std::vector<double> centres;
  for (const Unit& unit :
       units.subspan(1 + ghost_units, units.size() - 1 - 2 * std::size_t{ghost_units})) {
    centres.push_back((1 - unit.bias / unit.slopes[0]) / 2);
  }
  layout.resolution[0] = static_cast<double>(centres.size());
  layout.meshes[0] = Mesh::through(centres);
}

void recover_tanh_features(Layout& layout, std::span<const Unit> units) {
  const std::vector<FeatureDraw> draws =
      feature_draws(static_cast<int>(units.size()), layout.dimension);
  for (int axis = 0; axis < layout.dimension; ++axis) {
    std::map<double, double> slopes;  // of the mesh by place, up to a factor
    for (std::size_t i = 0; i < draws.size(); ++i) {
      slopes[std::clamp(draws[i].place[axis], 0.0, 1.0)] =
          draws[i].direction[axis] / units[i + 1].slopes[axis] / 2;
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

}  // namespace

std::vector<Unit> hidden_units_of(const Layout& layout) {
  if (layout.is_sine()) return sine_features(layout);
  std::vector<Unit> units = tanh_features(layout);
  for (int axis = 0; axis < layout.dimension; ++axis) {
    const std::optional<Layout> line = layout.line(axis);
    if (!line) continue;
    units[0].bias = 2;  // so that `recovered_from` does not take it for a layout without lines
    const std::vector<Unit> along = tanh_features(*line);
    for (const Unit& unit : std::span(along).subspan(1)) {
      units.emplace_back(Unit{{}, unit.bias}).slopes[axis] = unit.slopes[0];
    }
  }
  return units;
}

Network network_of(const std::vector<Unit>& hidden, network::Activation activation,
                   train::Model model) {
  model.recipe.hidden = {static_cast<int>(hidden.size())};
  model.recipe.activation = activation;
  model.shape = train::shape_of(model.problem, model.recipe);
  network::Weights weights;
  for (const Unit& unit : hidden)
    weights.insert(weights.end(), unit.slopes.begin(), unit.slopes.begin() + model.shape.inputs);
  for (const Unit& unit : hidden) weights.push_back(unit.bias);
  weights.resize(model.shape.weight_count());
  return {std::move(model), std::move(weights)};
}

std::optional<Layout> Layout::recovered_from(const Network& network) {
  const network::Shape& shape = network.model.shape;
  Layout layout(shape.activation, shape.inputs);
  const int count = shape.hidden[0];
  if (network.model.windows || shape.hidden.size() > 1 || count < layout.units())
    return std::nullopt;
  std::vector<Unit> units(count);
  for (std::size_t i = 0; i < units.size(); ++i) {
    std::copy_n(&network.weights[i * shape.inputs], shape.inputs, units[i].slopes.begin());
    units[i].bias = network.weights[units.size() * shape.inputs + i];
  }
  // No training leaves the first bias at just this value.
  if (units[0].bias != (layout.is_sine() ? pi / 4 : 1)) return std::nullopt;
  (layout.is_sine()    ? recover_sine_features
   : shape.inputs == 1 ? recover_tanh_line
                       : recover_tanh_features)(layout, units);
  return layout;
}

}  // namespace reprise::solve
