#pragma once

// The jets whose chain rules are compiled. Those of all others are interpreted, to the same bits.

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "network/chain_rule.h"

namespace reprise::network {

/// Only the pattern of a rule counts, so each of these stands for any axes and coefficients.
inline constexpr int common_jet_count = 11;
constexpr std::vector<Operator> common_jet(int index) {
  constexpr Partial u{}, x{{1}}, y{{0, 1}}, z{{0, 0, 1}}, xx{{2}}, yy{{0, 2}}, zz{{0, 0, 2}};
  switch (index) {
    case 0: return {{u}};
    case 1: return {{u}, {x}};
    case 2: return {{u}, {y}, {x}};
    case 3: return {{u}, {x}, {xx}};
    case 4: return {{u}, {y}, {x}, {xx}};
    case 5: return {{u}, {y}, {x}, {xx, yy}};
    case 6: return {{u}, {y}, {x}, {yy}, {xx}};
    case 7: return {{u}, {z}, {y}, {x}, {xx, yy, zz}};
    case 8: return {{u}, {x}, {xx}, {Partial{{3}}}};
    case 9: return {{u}, {x}, {xx}, {Partial{{3}}}, {Partial{{4}}}};
    default: break;
  }
  // A plate.
  std::vector<Operator> jet;
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; i + j < 4; ++j) jet.push_back({Partial{{i, j}}});
  }
  jet.push_back({Partial{{0, 4}}, Partial{{2, 2}}, Partial{{4, 0}}});
  return jet;
}

/// One direction of a common jet's rule.
template <int Index, bool SlopesFromValues, bool Backward>
struct CompiledRule {
  static constexpr std::vector<Product> build() {
    const std::vector<Operator> jet = common_jet(Index);
    const ChainRuleBuilder builder(jet, SlopesFromValues ? Activation::tanh : Activation::sin);
    if (Backward) return builder.rule.backward;
    return builder.rule.forward;
  }

  static constexpr std::size_t components = common_jet(Index).size();
  static constexpr std::size_t count = [] { return build().size(); }();
  static constexpr auto products = [] {
    std::array<Product, count> fixed{};
    std::ranges::copy(build(), fixed.begin());
    return fixed;
  }();
};

}  // namespace reprise::network
