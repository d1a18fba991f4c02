// The self-scaled Broyden method (Al-Baali, 1998), as Urban, Stefanou and Pons (2025) use it.
//
// With the step s, the change y of the gradient, z = H y and v = s / y's - z / y'z, the inverse
// Hessian H becomes (H - z z' / y'z + phi (y'z) v v') / tau + s s' / y's.
#include <algorithm>
#include <array>
#include <cmath>

#include "optim/symmetric.h"
#include "optim/wolfe.h"
#include "reprise/optim/algorithms.h"
#include "reprise/simd/product.h"

namespace reprise::optim {
namespace {

struct BroydenScaling {
  double phi, tau;
};

/// From h = y'Hy / y's and b = s'Bs / y's, where B is the inverse of H.
BroydenScaling broyden_scaling(double h, double b, std::size_t weights) {
  const double a = b * h - 1, most = std::min(1.0, 1 / b);
  // a is 0 if z is parallel to s. Then v is 0, and theta means nothing.
  constexpr double rounding = 1e-12;
  if (!(a > rounding) || weights == 1) return {1, most};
  const double r = std::min(1.0, h * (1 - std::sqrt(a / (1 + a))));
  const double theta = std::max((r - 1) / a, std::min(1 / r, (1 - b) / b));
  const double sigma = 1 + a * theta;
  const double q = std::pow(std::abs(sigma), 1 / (1 - static_cast<double>(weights)));
  return {(1 - theta) / sigma,
          theta <= 0 ? std::min(most * q, sigma) : most * std::min(q, 1 / theta)};
}

class Broyden final : public Optimizer {
 public:
  Broyden(const Settings& /*settings*/, Loss& loss, std::span<double> weights)
      : loss_(loss), weights_(weights), trial_(weights.size()), inverse_(weights.size()) {
    for (simd::Buffer* vector : kept_vectors(*this)) vector->resize(inverse_.order());
    next_gradient_ = next_ascent_ = change_ = gradient_;
    value_ = loss.evaluate(weights.data(), gradient_.data())[0];
    ascent_ = gradient_;
  }

  StepResult step() override {
    if (!std::isfinite(inner(gradient_, gradient_))) return StepResult::no_gradient;
    std::optional<LinePoint> found = search();
    // Old curvature can mislead, so only a failure of steepest descent is the end.
    if (!found && has_curvature_) {
      forget();
      found = search();
    }
    if (!found) return StepResult::no_lower_loss;
    std::ranges::copy(trial_, weights_.begin());
    value_ = found->loss;
    learn(found->length);
    return StepResult::moved;
  }

  std::vector<double> save(std::size_t /*lane*/) const override {
    std::vector<double> saved{has_curvature_ ? 1.0 : 0.0, scale_};
    for (const simd::Buffer* vector : kept_vectors(*this))
      saved.insert(saved.end(), vector->begin(), vector->end());
    saved.insert(saved.end(), inverse_.entries().begin(), inverse_.entries().end());
    return saved;
  }

  void restore(std::size_t /*lane*/, std::span<const double> saved) override {
    const simd::Buffer present = gradient_;
    has_curvature_ = saved[0] != 0;
    scale_ = saved[1];
    saved = saved.subspan(2);
    for (simd::Buffer* vector : kept_vectors(*this)) {
      std::ranges::copy(saved.first(vector->size()), vector->begin());
      saved = saved.subspan(vector->size());
    }
    std::ranges::copy(saved, inverse_.entries().begin());
    if (gradient_ == present) return;
    gradient_ = present;  // of another loss
    multiply(gradient_, ascent_);
  }

 private:
  template <typename Self>
  static auto kept_vectors(Self& self) -> std::array<decltype(&self.s_), 6> {
    return {&self.gradient_, &self.ascent_, &self.s_, &self.z_, &self.with_s_, &self.with_z_};
  }

  static double inner(const simd::Buffer& x, const simd::Buffer& y) {
    return simd::dot(x.size(), x.data(), y.data());
  }

  std::optional<LinePoint> search() {
    const double descent = inner(gradient_, ascent_);
    const double first = has_curvature_ ? 1 : 1 / std::max(1.0, std::sqrt(descent));
    return wolfe_search({0, value_, -descent}, first, [&](double length) {
      std::ranges::copy(weights_, trial_.begin());
      simd::add_scaled(trial_.size(), -length, ascent_.data(), trial_.data());
      const double value = loss_.evaluate(trial_.data(), next_gradient_.data())[0];
      return LinePoint{length, value, -inner(next_gradient_, ascent_)};
    });
  }

  void clear_update() {
    scale_ = 1;
    for (simd::Buffer* vector : {&s_, &z_, &with_s_, &with_z_}) std::ranges::fill(*vector, 0);
  }

  void forget() {
    inverse_.set_identity();
    clear_update();
    ascent_ = gradient_;
    has_curvature_ = false;
  }

  void multiply(const simd::Buffer& x, simd::Buffer& product) {
    inverse_.update_and_multiply({scale_, with_s_.data(), s_.data(), with_z_.data(), z_.data()},
                                 x.data(), product.data());
    clear_update();
  }

  /// Takes the new gradient, and finds the update of H and the next direction.
  void learn(double length) {
    const double step_curvature = length * length * inner(gradient_, ascent_);  // s'Bs
    multiply(next_gradient_, next_ascent_);
    for (std::size_t i = 0; i < s_.size(); ++i) {
      s_[i] = -length * ascent_[i];
      z_[i] = next_ascent_[i] - ascent_[i];
      change_[i] = next_gradient_[i] - gradient_[i];
    }
    std::swap(gradient_, next_gradient_);
    std::swap(ascent_, next_ascent_);
    const double ys = inner(change_, s_), yz = inner(change_, z_);
    if (!(ys > 0 && yz > 0)) return;
    const auto [phi, tau] = broyden_scaling(yz / ys, step_curvature / ys, weights_.size());
    const double ss = (1 + phi * yz / (tau * ys)) / ys, sz = -phi / (tau * ys);
    const double zz = (phi - 1) / (tau * yz);
    if (!(tau > 0) || !std::isfinite(ss + sz + zz)) return;
    scale_ = 1 / tau;
    has_curvature_ = true;
    const double along_s = inner(s_, gradient_), along_z = inner(z_, gradient_);
    for (std::size_t i = 0; i < s_.size(); ++i) {
      with_s_[i] = ss * s_[i] + sz * z_[i];
      with_z_[i] = sz * s_[i] + zz * z_[i];
      ascent_[i] = scale_ * ascent_[i] + with_s_[i] * along_s + with_z_[i] * along_z;
    }
  }

  Loss& loss_;
  std::span<double> weights_;
  std::vector<double> trial_;
  double value_ = 0;
  simd::Buffer gradient_, ascent_;  // g and H g
  simd::Buffer next_gradient_, next_ascent_, change_;

  // H is scale inverse + with_s s' + with_z z'. The last update waits for the next product.
  SymmetricMatrix inverse_;
  double scale_ = 1;
  simd::Buffer s_, z_, with_s_, with_z_;
  bool has_curvature_ = false;  // or else H is the identity
};

}  // namespace

const Traits broyden_traits{
    .make = make_as<Broyden>,
    .identify = [](const Settings&, Fingerprint&) {},
    .step_operations =
        [](const Settings&, const LossCost& loss) {
          constexpr double per_entry = 9;  // for the update, and the product by row and by column
          return loss.gradient + per_entry * SymmetricMatrix::entry_count(loss.weights);
        },
    .memory =
        [](const Settings&, double /*rows*/, double weights, int /*steps*/) {
          return MemoryUse{SymmetricMatrix::entry_count(weights) + 6 * weights, 4 * weights};
        },
    .dense = true,
};

}  // namespace reprise::optim
