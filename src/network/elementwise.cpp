#include "network/elementwise.h"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/elementwise.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "network/sigmoid-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

void sigmoid_levels(std::size_t count, const double* z, std::span<double* const> levels,
                    Stretch stretch, const std::vector<double>* polynomials) {
  const Vector gain = splat(stretch.gain), offset = splat(stretch.offset);
  for (std::size_t i = 0; i < count; i += 4 * width) {
    Vector s[4], slope[4], m[4];
    REPRISE_UNROLL
    for (int v = 0; v < 4; ++v) s[v] = gain * load(z + i + v * width);
    sigmoids(s);
    REPRISE_UNROLL
    for (int v = 0; v < 4; ++v) {
      store(gain * (s[v] - offset), levels[0] + i + v * width);
      slope[v] = slope_of(s[v]);
      m[v] = centred(s[v]);
    }
    for (std::size_t k = 1; k < levels.size(); ++k) {
      const std::span<const double> polynomial = polynomials[k];
      double* level = levels[k] + i;
      Vector sums[4];
      REPRISE_UNROLL
      for (Vector& sum : sums) sum = splat(polynomial[0]);
      for (const double coefficient : polynomial.subspan(1)) {
        REPRISE_UNROLL
        for (int v = 0; v < 4; ++v) sums[v] = hn::MulAdd(sums[v], m[v], splat(coefficient));
      }
      REPRISE_UNROLL
      for (int v = 0; v < 4; ++v) store(sums[v] * slope[v], level + v * width);
    }
  }
}

void sine_levels(std::size_t count, const double* z, std::span<double* const> levels) {
  constexpr double limit = 39000;  // of the range in which Highway promises 3 ulp
  double* sine = levels[0];
  double* cosine = levels[1];
  for (std::size_t i = 0; i < count; i += width) {
    const Vector x = load(z + i);
    const auto in_range = hn::Abs(x) <= splat(limit);
    store(hn::Sin(Tag(), hn::IfThenElseZero(in_range, x)), sine + i);
    store(hn::Cos(Tag(), hn::IfThenElseZero(in_range, x)), cosine + i);
    if (hn::AllTrue(Tag(), in_range)) continue;
    for (std::size_t j = i; j < i + width; ++j) {
      if (std::abs(z[j]) <= limit) continue;
      sine[j] = std::sin(z[j]);
      cosine[j] = std::cos(z[j]);
    }
  }
  for (std::size_t k = 2; k < levels.size(); ++k) {
    const double* from = levels[k - 2];
    double* to = levels[k];
    for (std::size_t i = 0; i < count; i += width) store(hn::Neg(load(from + i)), to + i);
  }
}

/// result = first + the sum of `Count` products, with `first` null for 0.
template <int Count>
void add_products(const Sum::Product* products, std::size_t count, double* const* arrays,
                  const double* first, double* result) {
  const double *left[Count], *right[Count];
  Vector factor[Count];
  REPRISE_UNROLL
  for (int k = 0; k < Count; ++k) {
    left[k] = arrays[products[k].left];
    right[k] = arrays[products[k].right];
    factor[k] = splat(products[k].factor);
  }
  for (std::size_t block = 0; block < count; block += 4 * width) {
    REPRISE_UNROLL
    for (std::size_t v = 0; v < 4; ++v) {
      const std::size_t i = block + v * width;
      Vector total = first == nullptr ? splat(0) : load(first + i);
      REPRISE_UNROLL
      for (int k = 0; k < Count; ++k) {
        total = hn::MulAdd(factor[k] * load(left[k] + i), load(right[k] + i), total);
      }
      store(total, result + i);
    }
  }
}

void evaluate_sums(std::span<const Sum> sums, std::size_t count, double* const* arrays) {
  constexpr decltype(&add_products<1>) adders[] = {add_products<1>, add_products<2>,
                                                   add_products<3>, add_products<4>};
  for (const Sum& sum : sums) {
    double* result = arrays[sum.result];
    for (std::size_t done = 0; done < sum.products.size(); done += std::size(adders)) {
      const std::size_t taken = std::min(std::size(adders), sum.products.size() - done);
      adders[taken - 1](&sum.products[done], count, arrays, done == 0 ? nullptr : result, result);
    }
  }
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::network {

HWY_EXPORT(sigmoid_levels);
HWY_EXPORT(sine_levels);
HWY_EXPORT(evaluate_sums);

Derivatives::Derivatives(Activation activation, int highest) : activation_(activation) {
  for (int k = 0; k <= highest; ++k) {
    for (double& coefficient : polynomials_.emplace_back(sigmoid_polynomial(k))) {
      coefficient *= std::pow(stretch_of(activation).gain, k + 1);
    }
  }
}

void Derivatives::evaluate(std::size_t count, const double* z,
                           std::span<double* const> levels) const {
  if (activation_ == Activation::sin) return HWY_DYNAMIC_DISPATCH(sine_levels)(count, z, levels);
  const auto fill = HWY_DYNAMIC_DISPATCH(sigmoid_levels);
  fill(count, z, levels, stretch_of(activation_), polynomials_.data());
}

void evaluate(std::span<const Sum> sums, std::size_t count, double* const* arrays) {
  HWY_DYNAMIC_DISPATCH(evaluate_sums)(sums, count, arrays);
}

}  // namespace reprise::network
#endif
