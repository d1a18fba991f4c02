#pragma once

// How a jet passes through a = f(z), by Taylor's recurrences. With s = f'(z), and for each input,
//   a' = s z'      s' = g w'
// where g is linear in a, and w is a itself for tanh and the sigmoid, and z for sin. Leibniz's rule
// then gives every derivative of a and s from lower ones, and the adjoint of z needs only those
// of s: the derivative of a_c by z_b is (c over b) s_(c-b).

#include <cstddef>
#include <span>
#include <vector>

#include "reprise/network/deep.h"

namespace reprise::network {

/// A layer has three jets. The first holds z with g in place of its value, or else the adjoint of
/// a, which turns into that of z. Array 3 c + k is component c of jet k.
enum JetKind { argument_jet, value_jet, slope_jet, jet_kinds };

/// A number times one of the batch's coefficients, or times 1 if that is -1.
struct Scale {
  double factor;
  int coefficient;

  bool operator==(const Scale&) const = default;
};

/// Of two arrays, element by element, and of a scale unless that is -1.
struct Product {
  int left, right, scale;
};

/// The first product has no scale.
struct Sum {
  int result;
  std::vector<Product> products;
};

/// Sums to be taken in order, once the values of a, s and g are there.
struct ChainRule {
  std::vector<Sum> values;             // the jet of a
  std::vector<Sum> values_and_slopes;  // that of s too, for backpropagation
  std::vector<Sum> adjoints;
  std::vector<Scale> scales;
};

ChainRule make_chain_rule(std::span<const Component> components, Activation activation);

}  // namespace reprise::network
