#include "tune/designs.h"

namespace reprise::tune {

// These are empirical. Chebyshev points follow stiff starts and layers at the boundary, adaptive
// points follow fronts and peaks, and sines and Fourier features follow many waves. A light penalty
// leaves the loss better conditioned, while a heavy one keeps a long solution from giving up its
// start and fading to 0.
std::vector<Design> designs(bool are_ordinary) {
  using enum Spacing;
  std::vector<Design> all{
      {},
      {"", {}, "tanh", 40, even, 1},
      {"", {20}, "tanh", 60, even, 0.3},
      {"", {20}, "tanh", 100, chebyshev, 1},
      {"", {10, 10}, "tanh", 60, even, 1},
      {"", {10, 10, 10}, "tanh", 100, even, 0.3},
      {"lm", {}, "tanh", 50},
      {"lm", {20}, "tanh", 100, chebyshev},
      {"ssbroyden", {10, 10}, "tanh", 100},
      {"ssbroyden", {12, 12}, "tanh", 300, chebyshev},
      {"ssbroyden", {12, 12}, "sin", 300, scattered},
  };
  const std::vector<Design> ordinary{
      // Sigmoids and a strong damping start gently, so that fewer seeds reach a false solution.
      {"lm", {}, "sigmoid", 60, even, 1000, {}, 10},
      {"ssbroyden", {12, 12}, "sigmoid", 300, chebyshev},
      {"ssbroyden", {12, 12}, "sin", 400, even, 100'000, {.count = 8, .scale = 5}},
      {"ssbroyden", {12, 12}, "tanh", 400, chebyshev, 0, {.count = 8, .scale = 10}},
      {"ssbroyden", {12, 12}, "tanh", 600, adaptive, 100},
      {"ssbroyden", {12, 12}, "tanh", 1500, chebyshev, 10'000},
      {"ssbroyden", {16, 16, 16}, "sin", 600, chebyshev, 1000},
      {"ssbroyden", {16, 16}, "sin", 1000, even, 100'000, {.count = 16, .scale = 20}},
      {"ssbroyden", {16, 16, 16}, "tanh", 3000, chebyshev, 1000},
  };
  const std::vector<Design> partial{
      {"ssbroyden", {12, 12}, "tanh", 300, adaptive, 3},
      {"ssbroyden", {12, 12}, "sin", 300, scattered, 100, {.count = 8, .scale = 2}},
      {"ssbroyden", {10, 10, 10, 10}, "tanh", 300, adaptive},
      {"ssbroyden", {12, 12, 12}, "tanh", 600, chebyshev, 100},
      {"ssbroyden", {16, 16, 16}, "tanh", 600, adaptive, 3},
      {"ssbroyden", {16, 16, 16}, "sin", 600, adaptive, 100},
      {"ssbroyden", {24, 24, 24}, "tanh", 1500, adaptive, 1000},
  };
  for (const Design& design : are_ordinary ? ordinary : partial) all.push_back(design);
  return all;
}

}  // namespace reprise::tune
