#include "network/elementwise.h"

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
  // Short loops, each of which keeps many vectors in flight; level 0 holds s until the last.
  double* s = levels[0];
  const Vector gain = splat(stretch.gain);
  for (std::size_t i = 0; i < count; i += 4 * width) {
    Vector x[4];
    REPRISE_UNROLL
    for (int v = 0; v < 4; ++v) x[v] = gain * load(z + i + v * width);
    sigmoids(x);
    REPRISE_UNROLL
    for (int v = 0; v < 4; ++v) store(x[v], s + i + v * width);
  }
  for (std::size_t k = 1; k < levels.size(); ++k) {
    const std::span<const double> polynomial = polynomials[k];
    double* level = levels[k];
    for (std::size_t i = 0; i < count; i += 4 * width) {
      Vector m[4], sums[4];
      REPRISE_UNROLL
      for (int v = 0; v < 4; ++v) {
        m[v] = centred(load(s + i + v * width));
        sums[v] = splat(polynomial[0]);
      }
      for (const double coefficient : polynomial.subspan(1)) {
        REPRISE_UNROLL
        for (int v = 0; v < 4; ++v) {
          sums[v] = hn::MulAdd(sums[v], m[v], splat(coefficient));
        }
      }
      REPRISE_UNROLL
      for (int v = 0; v < 4; ++v) {
        store(sums[v] * slope_of(load(s + i + v * width)), level + i + v * width);
      }
    }
  }
  if (stretch.offset == 0) return;
  for (std::size_t i = 0; i < count; i += width) {
    store(gain * (load(s + i) - splat(stretch.offset)), s + i);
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

void evaluate_sums(std::span<const Sum> sums, std::size_t count, double* const* arrays) {
  constexpr std::size_t vectors = HWY_MIN(8, element_block / width);
  for (const Sum& sum : sums) {
    for (std::size_t i = 0; i < count; i += vectors * width) {
      Vector totals[vectors];
      REPRISE_UNROLL
      for (Vector& total : totals) total = splat(0);
      for (const Sum::Product& product : sum.products) {
        const double* left = arrays[product.left] + i;
        const double* right = arrays[product.right] + i;
        const Vector factor = splat(product.factor);
        REPRISE_UNROLL
        for (std::size_t v = 0; v < vectors; ++v) {
          totals[v] =
              hn::MulAdd(factor * load(left + v * width), load(right + v * width), totals[v]);
        }
      }
      double* result = arrays[sum.result] + i;
      REPRISE_UNROLL
      for (std::size_t v = 0; v < vectors; ++v) store(totals[v], result + v * width);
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
