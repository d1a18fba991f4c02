#pragma once

// How a jet passes through a = f(z), by Taylor's recurrences. With s = f'(z), and for each input,
//   a' = s z'      s' = g w'
// where g is linear in a, and w is a itself for tanh, the sigmoid and exp, and z for sin. Leibniz's
// rule then gives every derivative of a and s from lower ones; for a root it does so from
// a s = 1/2. The adjoint of z needs only those of s: the derivative of a_c by z_b is
// (c over b) s_(c-b).
//
// All of it is constexpr, so that the rules of common jets can be compiled.

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "reprise/network/operator.h"
#include "reprise/network/shape.h"

namespace reprise::network {

/// Whether s is a function of a alone. Its jet then need not be kept for backpropagation.
constexpr bool has_slopes_from_values(Activation activation) {
  return activation != Activation::sin;
}

/// For tanh, the sigmoid and the Gaussian's exp: s = constant + linear a - square a^2.
struct SlopePolynomial {
  double constant, linear, square;
};

constexpr SlopePolynomial slope_polynomial(Activation activation) {
  if (activation == Activation::tanh) return {1, 0, 1};
  return {0, 1, activation == Activation::sigmoid ? 1.0 : 0.0};
}

/// The jet of z, which in backpropagation holds the adjoints of a and then of z; and those of a and
/// s.
enum JetKind { argument_jet, value_jet, slope_jet, jet_kinds };

/// A rule reads and writes numbered slots.
inline constexpr int g_slot = 0;
constexpr int slot_of(JetKind kind, std::size_t component) {
  return 1 + jet_kinds * static_cast<int>(component) + kind;
}

/// A number times one of the batch's coefficients, or times 1 if that is -1.
struct Scale {
  double factor;
  int coefficient;
};

/// One term of a sum: two slots, times a scale unless that is -1. The first term has no scale.
struct Product {
  int left = 0, right = 0, scale = -1;
  bool first = false;
  int result = -1;  // for the last term: the slot that takes the sum

  bool operator==(const Product&) const = default;
};

/// Products to be taken in order, once the values of a, s and g are there.
struct ChainRule {
  std::vector<Product> forward, backward;
  std::vector<Scale> scales;
};

class ChainRuleBuilder {
 public:
  /// The operators are those of JetBatch::components.
  constexpr ChainRuleBuilder(std::span<const Operator> jet, Activation activation) : jet_(jet) {
    const bool slopes_from_values = has_slopes_from_values(activation);
    for (std::size_t c = 1; c < jet.size(); ++c) {
      append(rule.forward, slot_of(value_jet, c),
             leibniz(c, argument_jet, slot_of(slope_jet, 0), slope_jet, 1));
      if (!slopes_from_values || has_higher(c)) append_slope(rule.forward, c, activation);
      if (slopes_from_values) append_slope(rule.backward, c, activation);
    }
    // Each reads the adjoints of its own and later components only, so they can change in place.
    for (std::size_t b = 0; b < jet.size(); ++b)
      append(rule.backward, slot_of(argument_jet, b), adjoint(b));
  }

  ChainRule rule;

 private:
  struct Term {
    int left, right;
    Scale scale{1, -1};
    bool scaled = false;
  };
  using Terms = std::vector<Term>;

  /// The product of the binomial coefficients (a over b), which is 0 unless b <= a.
  static constexpr double binomial(const expr::Orders& a, const expr::Orders& b) {
    double product = 1;
    for (int axis = 0; axis < expr::max_variables; ++axis) {
      for (int k = 0; k < b[axis]; ++k) product = product * (a[axis] - k) / (k + 1);
    }
    return product;
  }

  constexpr bool is_single(std::size_t c) const {
    return jet_[c].size() == 1 && jet_[c][0] == Partial{jet_[c][0].orders};
  }

  /// The component that is the plain derivative of orders a - b.
  constexpr std::size_t difference(expr::Orders a, const expr::Orders& b) const {
    for (int axis = 0; axis < expr::max_variables; ++axis) a[axis] -= b[axis];
    std::size_t c = 0;
    while (jet_[c][0].orders != a || !is_single(c)) ++c;
    return c;
  }

  /// Whether a term lies strictly above a component that is not the value.
  constexpr bool is_above(const Partial& term, std::size_t b) const {
    const expr::Orders& orders = jet_[b][0].orders;
    return is_single(b) && term.orders != orders && binomial(term.orders, orders) != 0;
  }

  constexpr bool has_higher(std::size_t b) const {
    return std::ranges::any_of(jet_, [&](const Operator& terms) {
      return std::ranges::any_of(terms, [&](const Partial& term) { return is_above(term, b); });
    });
  }

  static constexpr void add(Terms& terms, int left, int right, Scale scale) {
    const Term term{std::min(left, right), std::max(left, right), scale, true};
    for (Term& other : terms) {
      if (other.scaled && other.left == term.left && other.right == term.right &&
          other.scale.coefficient == scale.coefficient) {
        other.scale.factor += scale.factor;
        return;
      }
    }
    terms.push_back(term);
  }

  /// Component c of y, where y' = x' h. The value of h is in a slot of its own, and its derivatives
  /// are `gain` times those in the jet `h`.
  constexpr Terms leibniz(std::size_t c, JetKind x, int h_value, JetKind h, double gain) const {
    Terms terms{{slot_of(x, c), h_value}};
    for (std::size_t b = 1; b < c; ++b) {
      for (const Partial& term : jet_[c]) {
        if (!is_above(term, b)) continue;
        expr::Orders rest = term.orders;
        --*std::ranges::find_if(rest, [](int order) { return order > 0; });
        const expr::Orders& on_h = jet_[b][0].orders;
        if (binomial(rest, on_h) == 0) continue;
        add(terms, slot_of(x, difference(term.orders, on_h)), slot_of(h, b),
            {gain * term.factor * binomial(rest, on_h), term.coefficient});
      }
    }
    return terms;
  }

  constexpr void append_slope(std::vector<Product>& products, std::size_t c,
                              Activation activation) {
    const int slot = slot_of(slope_jet, c);
    if (activation == Activation::sin)
      return append(products, slot, leibniz(c, argument_jet, g_slot, value_jet, -1));
    if (activation != Activation::multiquadric) {
      const double gain = -2 * slope_polynomial(activation).square;
      return append(products, slot, leibniz(c, value_jet, g_slot, value_jet, gain));
    }
    // With g = -1/a, s_c is g times all other terms of (a s)_c.
    Terms others{{slot_of(value_jet, c), slot_of(slope_jet, 0)}};
    for (std::size_t b = 1; b < c; ++b) {
      for (const Partial& term : jet_[c]) {
        if (!is_above(term, b)) continue;
        const expr::Orders& on_s = jet_[b][0].orders;
        add(others, slot_of(value_jet, difference(term.orders, on_s)), slot_of(slope_jet, b),
            {term.factor * binomial(term.orders, on_s), term.coefficient});
      }
    }
    append(products, slot, others);
    append(products, slot, Terms{{slot, g_slot}});
  }

  constexpr Terms adjoint(std::size_t b) const {
    Terms terms{{slot_of(argument_jet, b), slot_of(slope_jet, 0)}};
    for (std::size_t c = b + 1; c < jet_.size(); ++c) {
      if (b == 0) terms.push_back({slot_of(argument_jet, c), slot_of(slope_jet, c)});
      for (const Partial& term : jet_[c]) {
        if (b == 0 || !is_above(term, b)) continue;
        const expr::Orders& on_z = jet_[b][0].orders;
        add(terms, slot_of(argument_jet, c), slot_of(slope_jet, difference(term.orders, on_z)),
            {term.factor * binomial(term.orders, on_z), term.coefficient});
      }
    }
    return terms;
  }

  constexpr void append(std::vector<Product>& products, int result, const Terms& terms) {
    for (const Term& term : terms) {
      const int scale = term.scaled ? static_cast<int>(rule.scales.size()) : -1;
      if (term.scaled) rule.scales.push_back(term.scale);
      products.push_back({term.left, term.right, scale, &term == terms.data()});
    }
    products.back().result = result;
  }

  std::span<const Operator> jet_;
};

}  // namespace reprise::network
