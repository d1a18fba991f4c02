#include "network/chain_rule.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace reprise::network {
namespace {

using expr::Orders;

/// Every b with 0 <= b <= a, and the product of the binomial coefficients (a over b).
std::map<Orders, double> below(const Orders& a) {
  std::map<Orders, double> all{{Orders{}, 1.0}};
  for (int axis = 0; axis < expr::max_variables; ++axis) {
    for (auto [b, binomial] : std::map(all)) {
      for (Orders raised = b; raised[axis] < a[axis];) {
        binomial *= a[axis] - raised[axis];
        binomial /= ++raised[axis];
        all[raised] = binomial;
      }
    }
  }
  return all;
}

Orders minus(Orders a, const Orders& b) {
  for (int axis = 0; axis < expr::max_variables; ++axis) a[axis] -= b[axis];
  return a;
}

int array_of(JetKind kind, int component) { return jet_kinds * component + kind; }

class RuleBuilder {
 public:
  explicit RuleBuilder(std::span<const Component> components) : components_(components) {
    for (int c = 0; c < std::ssize(components); ++c) {
      const Operator& terms = components[c].terms;
      if (terms == Operator{{terms[0].orders}}) singles_.emplace(terms[0].orders, c);
    }
  }

  ChainRule build(Activation activation) && {
    std::set<Orders> lower;
    for (const Component& component : components_) {
      for (const Partial& term : component.terms) lower.merge(lower_derivatives(term.orders));
    }
    const bool of_value = activation != Activation::sin;
    for (int c = 1; c < std::ssize(components_); ++c) {
      const Sum value = leibniz(value_jet, c, argument_jet, array_of(slope_jet, 0), slope_jet, 1);
      const Sum slope = leibniz(slope_jet, c, of_value ? value_jet : argument_jet,
                                array_of(argument_jet, 0), value_jet, of_value ? -2 : -1);
      rule_.values.push_back(value);
      if (lower.contains(components_[c].terms[0].orders)) rule_.values.push_back(slope);
      rule_.values_and_slopes.insert(rule_.values_and_slopes.end(), {value, slope});
    }
    add_adjoints();
    return std::move(rule_);
  }

 private:
  /// The factor of each product of two arrays and a coefficient.
  using Factors = std::map<std::tuple<int, int, int>, double>;

  static void add(Factors& factors, int left, int right, int coefficient, double factor) {
    factors[{std::min(left, right), std::max(left, right), coefficient}] += factor;
  }

  Sum sum_of(int result, Product first, const Factors& others) {
    Sum sum{result, {first}};
    for (const auto& [key, factor] : others) {
      const Scale scale{factor, std::get<2>(key)};
      int index = -1;
      if (scale != Scale{1, -1}) {
        index = int(std::ranges::find(rule_.scales, scale) - rule_.scales.begin());
        if (index == std::ssize(rule_.scales)) rule_.scales.push_back(scale);
      }
      sum.products.push_back({std::get<0>(key), std::get<1>(key), index});
    }
    return sum;
  }

  /// Component c of y, where y' = x' h. The value of h is in an array of its own, and its
  /// derivatives are `gain` times those in the jet `h`.
  Sum leibniz(JetKind y, int c, JetKind x, int h_value, JetKind h, double gain) {
    Factors factors;
    for (const Partial& term : components_[c].terms) {
      Orders rest = term.orders;
      --*std::ranges::find_if(rest, [](int order) { return order > 0; });
      for (const auto& [on_h, binomial] : below(rest)) {
        if (on_h == Orders{}) continue;
        add(factors, array_of(x, singles_.at(minus(term.orders, on_h))),
            array_of(h, singles_.at(on_h)), term.coefficient, gain * term.factor * binomial);
      }
    }
    return sum_of(array_of(y, c), {array_of(x, c), h_value, -1}, factors);
  }

  /// Each reads the adjoints of its own and later components only, so they can change in place.
  void add_adjoints() {
    std::vector<Factors> factors(components_.size());
    for (int c = 1; c < std::ssize(components_); ++c) {
      add(factors[0], array_of(argument_jet, c), array_of(slope_jet, c), -1, 1);
      for (const Partial& term : components_[c].terms) {
        for (const auto& [on_z, binomial] : below(term.orders)) {
          if (on_z == Orders{} || on_z == term.orders) continue;
          add(factors[singles_.at(on_z)], array_of(argument_jet, c),
              array_of(slope_jet, singles_.at(minus(term.orders, on_z))), term.coefficient,
              term.factor * binomial);
        }
      }
    }
    for (int c = 0; c < std::ssize(components_); ++c) {
      const int own = array_of(argument_jet, c);
      rule_.adjoints.push_back(sum_of(own, {own, array_of(slope_jet, 0), -1}, factors[c]));
    }
  }

  std::span<const Component> components_;
  std::map<Orders, int> singles_;  // the components that are one plain derivative
  ChainRule rule_;
};

}  // namespace

std::set<Orders> lower_derivatives(const Orders& orders) {
  std::set<Orders> lower;
  for (const auto& entry : below(orders)) lower.insert(entry.first);
  lower.erase(orders);
  return lower;
}

ChainRule make_chain_rule(std::span<const Component> components, Activation activation) {
  return RuleBuilder(components).build(activation);
}

}  // namespace reprise::network
