#include "solve/windows/radau.h"

#include <cmath>

#include "reprise/reference/legendre.h"
#include "reprise/simd/linear.h"

namespace reprise::solve {
namespace {

Radau make_radau() {
  constexpr std::size_t count = stage_count;
  Radau rule{{}, {}, {count, count}, {count, count}, {count, count}, 1};
  for (std::size_t i = 0; i < count; ++i) {
    const double x = reference::radau_nodes(count)[i];
    std::array<double, count> polynomials{};
    reference::legendre(x, 0, polynomials);
    rule.nodes[i] = (1 + x) / 2;
    rule.weights[i] = rule.nodes[i] / std::pow(count * polynomials.back(), 2);
    for (std::size_t m = 0; m < count; ++m)
      rule.to_series[i][m] = static_cast<double>(2 * m + 1) * rule.weights[i] * polynomials[m];
    rule.rate *= std::pow(static_cast<double>(i + 1) / rule.nodes[i], 1.0 / count);
  }
  // The slopes of Lagrange's polynomials through the start and the nodes, in barycentric form.
  std::array<double, count> products = rule.nodes;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < count; ++j)
      products[i] *= i == j ? 1 : rule.nodes[i] - rule.nodes[j];
  }
  for (std::size_t at = 0; at < count; ++at) {
    rule.differentiate[at][at] = 1 / rule.nodes[at];
    for (std::size_t j = 0; j < count; ++j) {
      if (j == at) continue;
      const double gap = rule.nodes[at] - rule.nodes[j];
      rule.differentiate[j][at] = products[at] / products[j] / gap;
      rule.differentiate[at][at] += 1 / gap;
    }
  }
  const simd::Lu factors = simd::Lu::factor(rule.differentiate).value();
  for (std::size_t j = 0; j < count; ++j) {
    std::array<double, count> unit{};
    unit[j] = 1;
    const std::vector<double> column = factors.solve(unit);
    for (std::size_t i = 0; i < count; ++i) rule.integrate[i][j] = column[i];
  }
  return rule;
}

}  // namespace

const Radau& Radau::rule() {
  static const Radau only = make_radau();
  return only;
}

}  // namespace reprise::solve
