#pragma once

#include <string_view>
#include <vector>

#include "reprise/network/shape.h"

namespace reprise::tune {

enum class Spacing { even, chebyshev, scattered, adaptive };

/// Settings that are worth a pilot, whatever the study. An empty or zero field leaves the default.
struct Design {
  std::string_view optimizer{};
  std::vector<int> hidden{};
  std::string_view activation{};
  int points = 0;  // in one variable; each further one adds four times as many
  Spacing spacing = Spacing::even;
  double penalty = 0;
  network::FourierFeatures fourier{};
  double damping = 0;  // of Levenberg-Marquardt
};

/// For ordinary or for partial differential equations, roughly from the cheapest. The first changes
/// nothing.
std::vector<Design> designs(bool are_ordinary);

}  // namespace reprise::tune
