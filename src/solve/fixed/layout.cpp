#include "solve/fixed/layout.h"

#include <algorithm>
#include <cmath>

#include "solve/fixed/shape_layout.h"

namespace reprise::solve {

using expr::Point;

/// The first resolution in one to eight variables, for networks that take milliseconds. Empirical.
constexpr std::array first_sine_degrees{19, 10, 7, 5, 4, 3, 3, 2},
    first_tanh_counts{40, 13, 7, 5, 3, 3, 2, 2};

Layout::Layout(network::Activation kind, int variables) : activation(kind), dimension(variables) {
  std::fill_n(resolution.begin(), dimension,
              (is_sine() ? first_sine_degrees : first_tanh_counts).at(dimension - 1));
}

double Layout::degrees_of_freedom(const expr::Site& site) const {
  const auto free =
      static_cast<double>(std::count(site.begin(), site.begin() + dimension, std::nullopt));
  double count = is_sine() ? 1 / std::tgamma(free + 1) : 1;
  for (int axis = 0; axis < dimension; ++axis) {
    if (!site[axis]) count *= resolution[axis] + (is_sine() ? (free + 1) / 2 : 0);
  }
  return count;
}

std::optional<Layout> Layout::line(int axis) const {
  if (is_sine() || grading == nullptr || !grading->line(axis)) return std::nullopt;
  Layout along(activation, 1);
  along.meshes[0] = grading->line(axis)->mesh;
  along.resolution[0] = line_growth * grading->line(axis)->units;
  return along;
}

int Layout::units() const {
  if (on_shape) return on_shape->units();
  int count = units_off_lines();
  for (int axis = 0; axis < dimension; ++axis) {
    if (const auto along = line(axis))
      count += along->units_off_lines() - 1;  // but for its constant
  }
  return count;
}

int Layout::units_off_lines() const {
  const int beyond = dimension == 1 && !is_sine() ? 2 * ghost_units : 0;
  return 2 * static_cast<int>(std::ceil(degrees_of_freedom({}) / 2)) + beyond;
}

Layout Layout::grown(double factor, const Point& anisotropy) const {
  Layout result = *this;
  result.line_growth *= std::pow(factor, 1.0 / dimension);
  const double offset = is_sine() ? (dimension + 1) / 2.0 : 0;
  for (int axis = 0; axis < dimension; ++axis) {
    result.resolution[axis] =
        (resolution[axis] + offset) * std::pow(factor, anisotropy[axis]) - offset;
  }
  return result;
}

Network Layout::network(train::Model model) const {
  if (on_shape) return on_shape->network(std::move(model));
  return network_of(hidden_units_of(*this), activation, std::move(model));
}

}  // namespace reprise::solve
