#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "reprise/network/kernel.h"

namespace reprise::network {

/// A sum of products of arrays, taken element by element. Arrays are named by number.
struct Sum {
  struct Product {
    double factor;
    int left, right;
  };
  int result;
  std::vector<Product> products;
};

/// How the derivatives by the inputs pass through a layer's activation a = f(z).
struct ChainRule {
  std::size_t live;  // the components of z that can be other than 0

  /// From z and f's derivatives: a, and f'(z) with its derivatives by the inputs.
  std::vector<Sum> values, slopes;

  /// From those slopes and the adjoint of a: the adjoint of z.
  std::vector<Sum> adjoints;
};

/// The derivatives by the inputs that a layer carries for some channels, and their chain rules.
struct Jet {
  /// The value, then by rising order every derivative that a channel needs on the way.
  std::vector<Operator> components;

  /// For each channel: the components of the outputs that add up to it.
  struct Part {
    std::size_t component;
    int output;
    double factor;
  };
  std::vector<std::vector<Part>> parts;

  int order = 0;  // the highest of any component

  /// The first hidden layer's argument is linear in the inputs, which saves most products.
  ChainRule first_layer, later_layers;

  std::size_t size() const { return components.size(); }

  // The numbers of the arrays. Level k holds the components of f^(k)(z), for k up to order + 1.
  int argument(std::size_t component) const { return static_cast<int>(component); }
  int adjoint(std::size_t component) const { return static_cast<int>(size() + component); }
  int level(int k, std::size_t component) const {
    return static_cast<int>((2 + k) * size() + component);
  }
  std::size_t array_count() const { return level(order + 2, 0); }
};

Jet make_jet(std::span<const Channel> channels);

}  // namespace reprise::network
