#include "problem/checks/symbol.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace reprise::problem {
namespace {

using Complex = std::complex<long double>;  // for its range: frequencies reach high powers

/// A root is unbounded unless one within `same_root` of it remains at this much lower a frequency.
constexpr double frequency_ratio = 100, same_root = 0.1;

/// Relative to a root's size, above the cube root of the rounding error, which a triple root has.
constexpr double least_real_part = 1e-4;

/// A coefficient this far below the terms that it is the sum of has cancelled.
constexpr double cancelled = 1e-12;

/// Aberth's iteration converges cubically to simple roots, and gains a few bits a step on others.
constexpr int most_aberth_steps = 80;
constexpr double settled_root = 1e-7;

/// Rising powers, each with the sum of the sizes of its terms.
struct Polynomial {
  std::vector<Complex> values;
  std::vector<long double> sizes;

  void add(std::size_t power, Complex value, long double size) {
    values.resize(std::max(values.size(), power + 1));
    sizes.resize(values.size());
    values[power] += value;
    sizes[power] += size;
  }
};

/// By Laplace's expansion, with the minors of the first rows kept by their sets of columns.
std::vector<Complex> determinant(const Symbol& symbol, int axis, const Direction& direction,
                                 double frequency) {
  std::vector<Polynomial> minors(std::size_t{1} << symbol.unknowns);
  minors[0].add(0, 1, 1);
  for (unsigned columns = 0; columns + 1 < minors.size(); ++columns) {
    const Polynomial& minor = minors[columns];
    for (const auto& [equation, field, coefficient] : symbol.entries) {
      if (equation != std::popcount(columns) || (columns >> field.unknown & 1U) != 0) continue;
      Complex factor =
          std::popcount(columns >> field.unknown) % 2 == 0 ? coefficient : -coefficient;
      for (int other = 0; other < expr::max_variables; ++other) {
        for (int n = 0; other != axis && n < field.orders[other]; ++n) {
          factor *= Complex(frequency * direction[other]);
        }
      }
      const long double size = std::abs(factor.real()) + std::abs(factor.imag());
      for (std::size_t power = 0; power < minor.values.size(); ++power) {
        minors[columns | 1U << field.unknown].add(
            power + field.orders[axis], factor * minor.values[power], size * minor.sizes[power]);
      }
    }
  }
  auto& [values, sizes] = minors.back();
  for (std::size_t power = 0; power < values.size(); ++power) {
    if (std::norm(values[power]) <= cancelled * cancelled * sizes[power] * sizes[power])
      values[power] = 0;
  }
  while (!values.empty() && values.back() == Complex(0)) values.pop_back();
  return values;
}

/// Points on the circles near which Newton's polygon puts the roots other than 0.
std::vector<Complex> first_roots(std::span<const Complex> coefficients) {
  std::vector<Complex> roots;
  for (std::size_t from = 0, to = 0; from + 1 < coefficients.size(); from = to) {
    double log_radius = HUGE_VAL;
    for (std::size_t k = from + 1; k < coefficients.size(); ++k) {
      const double slope = static_cast<double>(std::log(std::norm(coefficients[from]) /
                                                        std::norm(coefficients[k]))) /
                           double(2 * (k - from));
      if (slope <= log_radius) std::tie(log_radius, to) = std::pair(slope, k);
    }
    while (roots.size() < to) {  // the golden angle keeps them apart, and off any symmetry
      roots.emplace_back(std::polar(std::exp(log_radius), 0.5 + 2.4 * double(roots.size())));
    }
  }
  return roots;
}

/// The roots other than 0, by Aberth's method. Unlike a companion matrix's eigenvalues, each is
/// accurate relative to its own size, though they differ by many powers of the frequency.
std::vector<Complex> roots_of(std::span<const Complex> coefficients) {
  while (!coefficients.empty() && coefficients[0] == Complex(0))
    coefficients = coefficients.subspan(1);
  std::vector<Complex> roots = first_roots(coefficients);
  bool settled = false;
  for (int step = 0; step < most_aberth_steps && !settled; ++step) {
    settled = true;
    for (Complex& root : roots) {
      Complex value, slope, repulsion;
      for (std::size_t k = coefficients.size(); k-- > 0;) {
        slope = slope * root + value;
        value = value * root + coefficients[k];
      }
      for (const Complex& other : roots) repulsion += other == root ? 0 : 1.0L / (root - other);
      if (value == Complex(0)) continue;
      const Complex change = value / (slope - value * repulsion);
      root -= change;
      settled = settled && std::norm(change) <= settled_root * settled_root * std::norm(root);
    }
  }
  return roots;
}

int count_near(std::span<const Complex> roots, Complex root, double distance) {
  return static_cast<int>(std::ranges::count_if(roots, [&](const Complex& other) {
    return std::norm(other - root) < distance * distance * std::norm(root);
  }));
}

}  // namespace

ModeCounts count_modes(const Symbol& symbol, int axis, const Direction& direction,
                       double frequency) {
  const std::vector<Complex> coefficients = determinant(symbol, axis, direction, frequency);
  const std::vector<Complex> roots = roots_of(coefficients);
  const std::vector<Complex> slower =
      roots_of(determinant(symbol, axis, direction, frequency / frequency_ratio));
  ModeCounts counts{static_cast<int>(coefficients.size()) - 1};
  for (const Complex& root : roots) {
    if (count_near(slower, root, same_root) > 0) continue;
    const long double least = least_real_part * std::abs(root);
    ++(root.real() < -least  ? counts.decaying
       : root.real() > least ? counts.growing
                             : counts.oscillating);
    counts.has_double_root = counts.has_double_root || count_near(roots, root, least_real_part) > 1;
  }
  return counts;
}

}  // namespace reprise::problem
