#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "reprise/optim/algorithms.h"

namespace reprise::support {

using Vector = std::vector<double>;
using Square = std::vector<Vector>;

inline double dot(const Vector& x, const Vector& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

/// a x + b y
inline Vector combine(double a, Vector x, double b, const Vector& y) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = a * x[i] + b * y[i];
  return x;
}

inline Square identity(std::size_t order) {
  Square matrix(order, Vector(order));
  for (std::size_t i = 0; i < order; ++i) matrix[i][i] = 1;
  return matrix;
}

/// Any function as a loss, which remembers where it was evaluated.
class Function : public optim::Loss {
 public:
  /// Gives the value, and adds the gradient to zeros.
  using Formula = std::function<double(const Vector&, Vector&)>;

  Function(std::size_t count, Formula formula) : count_(count), formula_(std::move(formula)) {}

  std::size_t lanes() const override { return 1; }
  std::span<const double> evaluate(const double* weights, double* gradient) override {
    Vector slope(count_);
    value_ = formula_(visited.emplace_back(weights, weights + count_), slope);
    if (gradient != nullptr) std::ranges::copy(slope, gradient);
    return {&value_, 1};
  }
  Vector linearize(const double*) override { return {}; }
  void add_jacobian(const optim::Mask&, std::size_t, simd::Matrix&) override { FAIL(); }

  std::pair<double, Vector> at(const Vector& weights) const {
    Vector slope(count_);
    const double value = formula_(weights, slope);
    return {value, slope};
  }

  std::vector<Vector> visited;

 private:
  std::size_t count_;
  Formula formula_;
  double value_ = 0;
};

/// Rosenbrock's valleys in a chain, with their minimum where all weights are `goal` = 1.
inline Function chained_valleys(std::size_t count, double goal = 1) {
  return {count, [=](const Vector& w, Vector& gradient) {
            double sum = 0;
            for (std::size_t i = 0; i + 1 < count; ++i) {
              const double across = 10 * (w[i + 1] - w[i] * w[i]), along = goal - w[i];
              sum += across * across + along * along;
              gradient[i] += -40 * w[i] * across - 2 * along;
              gradient[i + 1] += 20 * across;
            }
            return sum;
          }};
}

}  // namespace reprise::support
