#include "solve/windows/space_layout.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace reprise::solve {
namespace {

// These constants are empirical.

/// Coordinates for each unit of resolution: along a line, and along each axis of a plane or more.
constexpr double line_harmonic_density = 2, line_unit_density = 3.2;
constexpr double plane_harmonic_density = 1.5, plane_unit_density = 1.15;
constexpr int spare_coordinates = 4;

/// Coordinates between two breaks of a narrow feature of the data, so that it cannot hide.
constexpr int coordinates_per_break = 6;

/// The units of a first layout, for each that the data's own line has.
constexpr double units_per_line_unit = 1.5;

/// The intervals of the monitor function.
constexpr int units_per_monitor_bin = 6, least_monitor_bins = 8, most_monitor_bins = 80;

/// The mesh moves less for each digit by which the remainder is small.
constexpr double damping_per_digit = 0.6;

/// The power of an axis's roughness favours the roughest, but some growth is spread evenly.
constexpr double space_roughness_power = 2.5, even_growth = 0.15;

/// Whole numbers of waves within an ellipsoid. With a phase of pi/4, the sines of opposite
/// frequencies span the sine and the cosine.
std::vector<Unit> harmonics_of(const Layout& layout) {
  struct Partial {
    Unit unit;
    double radius_squared;
  };
  std::vector<Partial> partials{{{{}, std::numbers::pi / 4}, 0}};
  for (int axis = 0; axis < layout.dimension; ++axis) {
    const double most = layout.resolution[axis] / 2;
    std::vector<Partial> longer;
    for (const Partial& partial : partials) {
      for (int waves = -static_cast<int>(most); waves <= most; ++waves) {
        Partial next{partial.unit, partial.radius_squared + std::pow(waves / most, 2)};
        next.unit.slopes[axis] = std::numbers::pi * waves;
        if (next.radius_squared <= 1) longer.push_back(next);
      }
    }
    partials = std::move(longer);
  }
  std::vector<Unit> units(partials.size());
  std::ranges::transform(partials, units.begin(), &Partial::unit);
  return units;
}

/// Adds coordinates wherever two close breaks have too few between them.
void sample_between(std::span<const double> breaks, const problem::Axis& range,
                    std::vector<double>& coordinates) {
  for (std::size_t i = 1; i < breaks.size(); ++i) {
    const problem::Axis cell{"", breaks[i - 1], breaks[i]};
    const auto first = std::ranges::lower_bound(coordinates, cell.low);
    const auto end = std::ranges::lower_bound(coordinates, cell.high);
    if (cell.width() >= problem::narrow_cell * range.width() ||
        end - first >= coordinates_per_break) {
      continue;
    }
    const std::vector<double> finer =
        problem::coordinates(cell, coordinates_per_break, problem::GridKind::midpoints);
    coordinates.insert(coordinates.erase(first, end), finer.begin(), finer.end());
  }
}

/// The part of the range that is nearest to each coordinate.
std::vector<double> shares_of(std::span<const double> coordinates, const problem::Axis& range) {
  std::vector<double> shares;
  double low = range.low;
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    const double high =
        i + 1 < coordinates.size() ? (coordinates[i] + coordinates[i + 1]) / 2 : range.high;
    shares.push_back((high - std::exchange(low, high)) / range.width());
  }
  return shares;
}

}  // namespace

SpaceLayout::SpaceLayout(Kind kind, const Task& task, const Evolution& evolution)
    : kind_(kind),
      task_(&task),
      evolution_(&evolution),
      layout_(kind >= Kind::moving_tanh ? network::Activation::tanh : network::Activation::sin,
              static_cast<int>(evolution.space.size())) {
  // The mesh finds wider features by itself, with far fewer units.
  const std::optional<Grading::Line>& line = task.grading.line(evolution.space[0]);
  if (line && !layout_.is_sine() && task.grading.is_beyond_sines()) {
    layout_.meshes[0] = line->mesh;
    layout_.resolution[0] = std::max(layout_.resolution[0], units_per_line_unit * line->units);
  }
  lay_grid();
}

std::vector<Unit> SpaceLayout::hidden_units() const {
  return kind_ == Kind::harmonics ? harmonics_of(layout_) : hidden_units_of(layout_);
}

int SpaceLayout::units() const { return static_cast<int>(hidden_units().size()); }

OrthonormalUnits SpaceLayout::orthonormal_units() const {
  std::vector<Unit> units = hidden_units();
  for (Unit& unit : units) {
    const expr::Point slopes = std::exchange(unit.slopes, {});
    for (int i = 0; i < layout_.dimension; ++i) unit.slopes[evolution_->space[i]] = slopes[i];
  }
  train::Model model = task_->penalty;
  if (kind_ == Kind::trial_sines) model.form = evolution_->boundary_form.value();
  return {units, layout_.activation, model, problem::Points::grid(coordinates_)};
}

std::span<const problem::Condition> SpaceLayout::conditions() const {
  if (kind_ == Kind::harmonics || kind_ == Kind::trial_sines) return {};
  return evolution_->boundary;
}

void SpaceLayout::lay_grid() {
  const problem::Domain& domain = task_->problem.domain;
  const bool is_even = kind_ == Kind::harmonics;
  const double density = layout_.dimension == 1
                             ? (is_even ? line_harmonic_density : line_unit_density)
                             : (is_even ? plane_harmonic_density : plane_unit_density);
  coordinates_.assign(domain.size(), {evolution_->start});
  shares_.assign(domain.size(), {1});
  for (int i = 0; i < layout_.dimension; ++i) {
    const int axis = evolution_->space[i];
    const int count = static_cast<int>(density * layout_.resolution[i]) + spare_coordinates;
    std::vector<double>& along = coordinates_[axis];
    along = problem::coordinates({"", 0, 1}, count, problem::GridKind::midpoints);
    // Combinations of units can be as narrow near the ends as polynomials, so points crowd there.
    for (double& x : along) {
      x = std::lerp(domain[axis].low, domain[axis].high,
                    is_even ? x : layout_.meshes[i].at((1 - std::cos(std::numbers::pi * x)) / 2));
    }
    sample_between(task_->features.breaks[axis], domain[axis], along);
    shares_[axis] = shares_of(along, domain[axis]);
  }
}

problem::Points SpaceLayout::points(const expr::Site& site) const {
  std::vector<std::vector<double>> axes = coordinates_, shares = shares_;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    if (!site[axis]) continue;
    axes[axis] = {site[axis].value_or(0)};
    shares[axis] = {1};
  }
  std::vector<double> weights;
  const problem::Points factors = problem::Points::grid(std::move(shares));
  for (const expr::Point& point : factors.list()) {
    weights.push_back(
        std::sqrt(std::reduce(point.begin(), point.begin() + axes.size(), 1.0, std::multiplies())));
  }
  return problem::Points::grid(std::move(axes)).with_weights(std::move(weights));
}

void SpaceLayout::add_remainder(std::span<const double> values, double weight,
                                Remainder& sum) const {
  sum.squares.resize(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) sum.squares[i] += weight * values[i] * values[i];
  std::size_t stride = 1;
  for (int i = layout_.dimension; i-- > 0;) {
    const std::size_t count = coordinates_[evolution_->space[i]].size();
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (row / stride % count + 1 < count)
        sum.roughness[i] += weight * std::pow(values[row + stride] - values[row], 2);
    }
    stride *= count;
  }
}

void SpaceLayout::refine(double factor, const Remainder& remainder) {
  expr::Point anisotropy{};
  for (int i = 0; i < layout_.dimension; ++i)
    anisotropy[i] = std::pow(remainder.roughness[i], space_roughness_power);
  const double total = std::reduce(anisotropy.begin(), anisotropy.end());
  for (int i = 0; i < layout_.dimension; ++i) {
    const double even = 1.0 / layout_.dimension;
    anisotropy[i] =
        std::isnormal(total) ? std::lerp(anisotropy[i] / total, even, even_growth) : even;
  }
  if (kind_ == Kind::moving_tanh && !remainder.squares.empty()) {
    const int axis = evolution_->space[0];
    const problem::Axis& range = task_->problem.domain[axis];
    std::vector<double> monitor(
        std::clamp(units() / units_per_monitor_bin, least_monitor_bins, most_monitor_bins));
    const auto last = static_cast<double>(monitor.size()) - 1e-9;
    for (std::size_t i = 0; i < remainder.squares.size(); ++i) {
      const double place =
          layout_.meshes[0].place_of((coordinates_[axis][i] - range.low) / range.width());
      monitor[static_cast<std::size_t>(place * last)] += remainder.squares[i];
    }
    // The nearer the units are to resolving the solution, the more a few more of them gain.
    const double digits =
        std::max(0.0, -std::log10(std::reduce(monitor.begin(), monitor.end())) / 2);
    for (double& entry : monitor) entry = std::pow(entry, 0.5 / (1 + damping_per_digit * digits));
    layout_.meshes[0] = layout_.meshes[0].refined(monitor);
  }
  layout_ = layout_.grown(factor, anisotropy);
  lay_grid();
}

}  // namespace reprise::solve
