#include "network/jet.h"

#include <algorithm>
#include <map>
#include <set>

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

Operator single(const Orders& orders) { return {Partial{orders, 1}}; }

std::size_t index_of(const Jet& jet, const Operator& component) {
  return std::ranges::find(jet.components, component) - jet.components.begin();
}

/// The components that add up to an operator. One can carry all of a Laplacian, unless a term of it
/// is a step towards a higher derivative.
std::vector<std::pair<Operator, double>> split(const Operator& terms,
                                               const std::set<Orders>& steps) {
  const auto is_step = [&](const Partial& term) { return steps.contains(term.orders); };
  if (terms.size() > 1 && order_of(terms) > 1 && std::ranges::none_of(terms, is_step)) {
    return {{terms, 1}};
  }
  std::vector<std::pair<Operator, double>> pieces;
  for (const Partial& term : terms) pieces.emplace_back(single(term.orders), term.factor);
  return pieces;
}

/// Level k of a component, by Leibniz's rule on (f^(k)(z))_i = z_i f^(k+1)(z).
Sum raise(const Jet& jet, int k, std::size_t component, std::size_t live) {
  Sum sum{jet.level(k, component), {}};
  if (component < live) sum.products.push_back({1, jet.argument(component), jet.level(k + 1, 0)});
  for (const Partial& term : jet.components[component]) {
    Orders rest = term.orders;
    --*std::ranges::find_if(rest, [](int order) { return order > 0; });
    for (const auto& [on_f, binomial] : below(rest)) {
      const std::size_t on_z = index_of(jet, single(minus(term.orders, on_f)));
      if (on_f == Orders{} || on_z >= live) continue;
      sum.products.push_back({term.factor * binomial, jet.argument(on_z),
                              jet.level(k + 1, index_of(jet, single(on_f)))});
    }
  }
  return sum;
}

/// The derivative of a_c by z_b is (c over b) times component c - b of f'(z).
std::vector<Sum> adjoint_sums(const Jet& jet, std::size_t live) {
  std::vector<Sum> sums;
  for (std::size_t b = 0; b < live; ++b) {
    sums.push_back({jet.argument(b), {{1, jet.adjoint(b), jet.level(1, 0)}}});
  }
  for (std::size_t c = 1; c < jet.size(); ++c) {
    sums[0].products.push_back({1, jet.adjoint(c), jet.level(1, c)});
    for (const Partial& term : jet.components[c]) {
      for (const auto& [on_z, binomial] : below(term.orders)) {
        const std::size_t b = index_of(jet, single(on_z));
        if (on_z == Orders{} || on_z == term.orders || b >= live) continue;
        const std::size_t rest = index_of(jet, single(minus(term.orders, on_z)));
        sums[b].products.push_back({term.factor * binomial, jet.adjoint(c), jet.level(1, rest)});
      }
    }
  }
  return sums;
}

ChainRule make_rule(const Jet& jet, std::size_t live) {
  ChainRule rule{live, {}, {}, adjoint_sums(jet, live)};
  for (std::size_t c = 1; c < jet.size(); ++c) {
    const int order = order_of(jet.components[c]);
    for (int k = 0; k + order <= jet.order + 1; ++k) {
      (k + order <= jet.order ? rule.values : rule.slopes).push_back(raise(jet, k, c, live));
    }
  }
  return rule;
}

}  // namespace

Jet make_jet(std::span<const Channel> channels) {
  std::set<Orders> steps{Orders{}};
  for (const Channel& channel : channels) {
    for (const Partial& term : channel.terms) {
      for (const auto& lower : below(term.orders)) {
        if (lower.first != term.orders) steps.insert(lower.first);
      }
    }
  }
  Jet jet;
  const auto carry = [&](const Operator& component) {
    if (index_of(jet, component) == jet.size()) jet.components.push_back(component);
  };
  for (const Orders& step : steps) carry(single(step));
  for (const Channel& channel : channels) {
    for (const auto& piece : split(channel.terms, steps)) carry(piece.first);
  }
  std::ranges::stable_sort(jet.components, {}, order_of);

  for (const Channel& channel : channels) {
    std::vector<Jet::Part>& parts = jet.parts.emplace_back();
    for (const auto& [component, factor] : split(channel.terms, steps)) {
      parts.push_back({index_of(jet, component), channel.output, factor});
    }
  }
  jet.order = order_of(jet.components.back());
  const auto is_linear = [](const Operator& component) { return order_of(component) <= 1; };
  jet.first_layer = make_rule(jet, std::ranges::count_if(jet.components, is_linear));
  jet.later_layers = make_rule(jet, jet.size());
  return jet;
}

}  // namespace reprise::network
