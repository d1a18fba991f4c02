#pragma once

#include <vector>

#include "solve/fixed/layout.h"

namespace reprise::solve {

/// A unit's argument is slopes . x + bias, for x in [-1, 1] along each axis.
struct Unit {
  expr::Point slopes{};
  double bias = 0;
};

/// Tanh units beyond each end of a line, whose tails the units near the end need. Empirical.
inline constexpr int ghost_units = 8;

/// The hidden units of a layout.
std::vector<Unit> hidden_units_of(const Layout& layout);

/// A network with that hidden layer and an output of 0.
Network network_of(const std::vector<Unit>& hidden, network::Activation activation,
                   train::Model model);

}  // namespace reprise::solve
