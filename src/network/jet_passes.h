#pragma once

#include <cstddef>
#include <span>
#include <tuple>

#include "network/chain_rule.h"

namespace reprise::network {

/// A layer's panels for one group of points. Those of a jet's components are `stride` apart.
template <typename T>
struct LayerJets {
  std::size_t units, stride;
  T* values;        // a; going forward, z in all but the first
  T* slopes;        // s, unless that follows from a; going forward, only the first
  T* adjoints;      // going backward: of a, which become those of z
  const T* scales;  // a row for each of the rule's
};

/// A jet's chain rule for some activation, and the code that applies it in the instruction set in
/// use.
class JetPasses {
 public:
  JetPasses(std::span<const Operator> jet, Activation kind);

  template <typename T>
  using Pass = void (*)(const JetPasses&, const LayerJets<T>&);
  template <typename T>
  struct Pair {
    Pass<T> forward, backward;
  };

  template <typename T>
  const Pair<T>& in() const {
    return std::get<Pair<T>>(passes);
  }

  Activation activation;
  std::size_t components;
  ChainRule rule;
  std::tuple<Pair<double>, Pair<float>> passes{};
};

}  // namespace reprise::network
