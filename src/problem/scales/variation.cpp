#include "reprise/problem/variation.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

/// A solver leaves ripples of up to this part of an unknown's size on one that is constant.
constexpr double solver_rounding = 1e-11;

/// An estimate of the uncertainty may be this many times too small.
constexpr double uncertainty_safety = 10;

/// A variation above this part of the size is real, however uncertain: a poor solution must not
/// earn a lenient measure.
constexpr double surely_varying = 1e-6;

double finite_mean(std::span<const double> values) {
  double mean = 0, count = 0;
  for (const double value : values) {
    if (std::isfinite(value)) mean += (value - mean) / ++count;
  }
  return mean;
}

}  // namespace

double standard_deviation(std::span<const double> values) {
  const double mean = finite_mean(values);
  std::vector<double> deviations(values.begin(), values.end());
  for (double& value : deviations) value -= mean;
  return finite_rms(deviations);
}

double variation(std::span<const double> values, const Scales& automatic, int unknown,
                 double uncertainty) {
  const double mean = finite_mean(values);
  // A centre that was guessed far off must not make a real variation look like noise.
  const double level = std::min(std::abs(mean - automatic.unknown_centre[unknown]), std::abs(mean));
  const double size = std::max(level, automatic.unknown[unknown]);
  const double noise =
      std::max({offset_rounding * std::abs(mean), solver_rounding * size,
                std::min(uncertainty_safety * uncertainty, surely_varying * size)});
  const double deviation = standard_deviation(values);
  return deviation > noise ? deviation : size;
}

}  // namespace reprise::problem
