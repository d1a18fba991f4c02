#include "reference/estimate.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace reprise::reference {

/// An unknown this far below the largest may be rounding noise of a coupled solve. Empirical.
constexpr double coupling_noise = 1e-7;

std::vector<double> floored(std::vector<double> sizes) {
  const double floor = std::max(coupling_noise * std::ranges::max(sizes), least_size);
  for (double& size : sizes) size = std::max(size, floor);
  return sizes;
}

std::vector<double> scales(const Solution& solution) {
  std::vector<double> sizes(solution.size());
  std::ranges::transform(solution, sizes.begin(), &Piecewise::rms);
  return floored(std::move(sizes));
}

double Estimate::relative_error() const {
  const std::vector<double> sizes = scales(solution);
  double worst = 0;
  for (std::size_t k = 0; k < errors.size(); ++k) {
    if (!std::isfinite(errors[k] + sizes[k])) return std::numeric_limits<double>::infinity();
    worst = std::max(worst, errors[k] / sizes[k]);
  }
  return worst;
}

Estimate compare(Solution fine, const Solution& coarse, const Axes& grid) {
  constexpr double rounding = 32 * std::numeric_limits<double>::epsilon();
  std::vector<double> errors;
  for (std::size_t k = 0; k < fine.size(); ++k) {
    const std::vector<double> a = fine[k].on_grid(grid).data;
    const std::vector<double> b = coarse[k].on_grid(grid).data;
    double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
    errors.push_back(std::sqrt(sum / static_cast<double>(a.size())) + rounding * fine[k].rms());
  }
  return {std::move(fine), std::move(errors)};
}

}  // namespace reprise::reference
