#include "solve/grading.h"

#include <algorithm>
#include <cmath>

namespace reprise::solve {
namespace {

// These constants are empirical, from the problems of tests/benchmarks/solve_traps.py. Lengths are
// relative to the axis.

/// The spacing of the units: far from features, and its growth with the distance from one.
constexpr double far_spacing = 1.0 / 16, spacing_growth = 0.2;

/// A narrow cell gets so many units, if it is at most `like_width` times as wide as the
/// narrowest nearby. Wider ones only lead up to that.
constexpr double units_per_cell = 8, like_width = 2.5;

/// The spacing at a kink, relative to the tolerance, within what rounding allows.
constexpr double kink_per_tolerance = 0.1, least_kink_spacing = 1e-10;

/// Six thousand sines put only a few waves across a cell this narrow.
constexpr double finest_for_sines = 1e-3;

/// More would leave no room for the search to widen the network.
constexpr std::size_t most_line_units = 3000;

struct Spacing {
  double low, high, wanted;
};

std::vector<Spacing> cell_spacings(const std::vector<double>& breaks, const problem::Axis& range) {
  std::vector<Spacing> cells;
  for (std::size_t i = 1; i < breaks.size(); ++i) {
    const double low = (breaks[i - 1] - range.low) / range.width();
    const double high = (breaks[i] - range.low) / range.width();
    cells.push_back({low, high, (high - low) / units_per_cell});
  }
  // The narrowest cell that each leads down to.
  std::vector<double> least(cells.size());
  std::ranges::transform(cells, least.begin(), &Spacing::wanted);
  const auto pass_on = [&](std::size_t from, std::size_t to) {
    if (cells[from].wanted < 1.01 * cells[to].wanted) least[to] = std::min(least[to], least[from]);
  };
  for (std::size_t i = 1; i < cells.size(); ++i) {
    pass_on(i - 1, i);
    pass_on(cells.size() - i, cells.size() - i - 1);
  }
  std::vector<Spacing> spacings;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (cells[i].high - cells[i].low < problem::narrow_cell &&
        cells[i].wanted < like_width * least[i]) {
      spacings.push_back(cells[i]);
    }
  }
  return spacings;
}

/// From 0 to 1, at the spacing that is wanted at each place. Empty if there are too many.
std::vector<double> places_at(const std::vector<Spacing>& spacings) {
  std::vector<double> places{0};
  const auto spacing_at = [&](double x) {
    double spacing = far_spacing;
    for (const auto& [low, high, wanted] : spacings) {
      spacing = std::min(spacing, wanted + spacing_growth * std::max({low - x, x - high, 0.0}));
    }
    return spacing;
  };
  while (places.size() <= most_line_units) {
    const double x = places.back(), step = spacing_at(x + spacing_at(x) / 2);
    if (x + 1.5 * step > 1) {
      places.push_back(1);
      return places;
    }
    places.push_back(x + step);
  }
  return {};
}

}  // namespace

Grading::Grading(const problem::Domain& domain, const problem::Features& features, double tolerance)
    : domain_(domain), test_points_(points_in_features(domain, features)) {
  // Units along the axes are of no use where even the cells could not follow the data.
  is_beyond_sines_ = features.unresolved > 1;
  for (int axis = 0; axis < domain.dimension() && !(features.unresolved > 1); ++axis) {
    std::vector<Spacing> spacings = cell_spacings(features.breaks[axis], domain[axis]);
    for (const Spacing& cell : spacings)
      is_beyond_sines_ |= cell.high - cell.low < finest_for_sines;
    std::vector<double> places = spacings.empty() ? std::vector<double>() : places_at(spacings);
    if (domain.dimension() == 1 && !features.kinks[axis].empty()) {
      for (const double kink : features.kinks[axis]) {
        const double place = (kink - domain[axis].low) / domain[axis].width();
        spacings.push_back(
            {place, place, std::max(least_kink_spacing, kink_per_tolerance * tolerance)});
      }
      if (std::vector<double> more = places_at(spacings); !more.empty()) places = std::move(more);
    }
    if (!places.empty())
      lines_[axis] = Line{Mesh::through(places), static_cast<double>(places.size())};
  }
}

bool Grading::is_needed() const {
  return test_points_.size() > 0 || std::ranges::any_of(lines_, &std::optional<Line>::has_value);
}

double Grading::fineness(const expr::Point& point) const {
  double least = 1;
  for (int axis = 0; axis < domain_.dimension(); ++axis) {
    if (!lines_[axis]) continue;
    const auto& [mesh, units] = *lines_[axis];
    const double place = mesh.place_of((point[axis] - domain_[axis].low) / domain_[axis].width());
    least = std::min(least, mesh.slope(place) / units / far_spacing);
  }
  return least;
}

}  // namespace reprise::solve
