#include <algorithm>
#include <cmath>

#include "optim/algorithms.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "optim/elementwise.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::optim::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;

/// The loop that the update rules share. Their state is padded to whole vectors; the caller's
/// weights are not, so the rules change a copy of the last few.
class Elementwise : public Optimizer {
 public:
  Elementwise(const Settings& settings, Loss& loss, std::span<double> weights)
      : settings_(settings),
        gradient_(simd::round_up(weights.size())),
        loss_(loss),
        weights_(weights),
        losses_(loss.evaluate(weights.data(), gradient_.data())) {}

  bool step() final {
    begin_step(losses_);
    const std::size_t whole = weights_.size() / width * width;
    update(0, whole, weights_.data());
    if (whole < weights_.size()) {
      double last[width] = {};
      std::copy(weights_.begin() + whole, weights_.end(), last);
      update(whole, width, last);
      std::copy_n(last, weights_.size() - whole, weights_.begin() + whole);
    }
    losses_ = loss_.evaluate(weights_.data(), gradient_.data());
    return true;
  }

 protected:
  virtual void begin_step(std::span<const double> losses) = 0;

  /// Moves `count` weights, whose gradient and state start at `first`.
  virtual void update(std::size_t first, std::size_t count, double* weights) = 0;

  const Settings settings_;
  simd::Buffer gradient_;

 private:
  Loss& loss_;
  std::span<double> weights_;
  std::span<const double> losses_;
};

class Rprop final : public Elementwise {
 public:
  Rprop(const Settings& settings, Loss& loss, std::span<double> weights,
        std::span<const double> step_scales)
      : Elementwise(settings, loss, weights),
        signs_(gradient_.size()),
        steps_(gradient_.size(), settings.initial_step) {
    for (std::size_t lane = 0; lane < step_scales.size(); ++lane) {
      for (std::size_t i = lane; i < steps_.size(); i += loss.lanes())
        steps_[i] *= step_scales[lane];
    }
  }

 private:
  void begin_step(std::span<const double> losses) override {
    for (std::size_t lane = 0; lane < width; ++lane) {
      const double loss = losses[losses.size() == 1 ? 0 : lane];
      const bool undoes =
          settings_.algorithm == Algorithm::rprop_plus ||
          (settings_.algorithm == Algorithm::irprop_plus && loss > last_loss_[lane]);
      undo_[lane] = undoes ? 1 : 0;
      last_loss_[lane] = loss;
    }
  }

  void update(std::size_t first, std::size_t count, double* weights) override {
    const Vector zero = splat(0), one = splat(1), undo = load(undo_);
    const Vector grow = splat(settings_.grow), shrink = splat(settings_.shrink);
    const Vector smallest = splat(settings_.min_step), largest = splat(settings_.max_step);
    const double* gradients = &gradient_[first];
    double* signs = &signs_[first];
    double* steps = &steps_[first];
    for (std::size_t i = 0; i < count; i += width) {
      const Vector gradient = load(gradients + i), last_sign = load(signs + i);
      const Vector last_step = load(steps + i);
      const Vector sign = hn::IfThenZeroElse(gradient == zero, hn::CopySignToAbs(one, gradient));
      const Vector turn = sign * last_sign;
      const auto flipped = turn < zero;
      const Vector factor = hn::IfThenElse(flipped, shrink, hn::IfThenElse(turn > zero, grow, one));
      const Vector step = hn::Min(hn::Max(last_step * factor, smallest), largest);
      // After a flip the last move was +sign * last_step, so undoing it also follows -sign.
      const Vector length = hn::IfThenElse(flipped, undo * last_step, step);
      // A gradient that is not finite has no sign to trust: 0 times it makes the run diverge.
      store(hn::MulAdd(zero, gradient, hn::NegMulAdd(sign, length, load(weights + i))),
            weights + i);
      store(hn::IfThenZeroElse(flipped, sign), signs + i);
      store(step, steps + i);
    }
  }

  simd::Buffer signs_, steps_;
  double undo_[width] = {}, last_loss_[width] = {};
};

class Adam final : public Elementwise {
 public:
  Adam(const Settings& settings, Loss& loss, std::span<double> weights)
      : Elementwise(settings, loss, weights),
        means_(gradient_.size()),
        squares_(gradient_.size()) {}

 private:
  void begin_step(std::span<const double> /*losses*/) override {
    mean_bias_ *= settings_.beta1;
    square_bias_ *= settings_.beta2;
  }

  void update(std::size_t first, std::size_t count, double* weights) override {
    const Vector rate = splat(settings_.learning_rate / (1 - mean_bias_));
    const Vector unbias = splat(1 / (1 - square_bias_)), epsilon = splat(settings_.epsilon);
    const Vector mean_share = splat(1 - settings_.beta1), square_share = splat(1 - settings_.beta2);
    for (std::size_t i = 0; i < count; i += width) {
      const Vector gradient = load(&gradient_[first + i]);
      Vector mean = load(&means_[first + i]), square = load(&squares_[first + i]);
      mean = hn::MulAdd(mean_share, gradient - mean, mean);
      square = hn::MulAdd(square_share, gradient * gradient - square, square);
      store(load(weights + i) - rate * mean / (hn::Sqrt(square * unbias) + epsilon), weights + i);
      store(mean, &means_[first + i]);
      store(square, &squares_[first + i]);
    }
  }

  simd::Buffer means_, squares_;
  double mean_bias_ = 1, square_bias_ = 1;
};

Optimizer* new_elementwise(const Settings& settings, Loss* loss, std::span<double> weights,
                           std::span<const double> step_scales) {
  if (settings.algorithm == Algorithm::adam) return new Adam(settings, *loss, weights);
  return new Rprop(settings, *loss, weights, step_scales);
}

}  // namespace reprise::optim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::optim {

HWY_EXPORT(new_elementwise);

std::unique_ptr<Optimizer> make_elementwise(const Settings& settings, Loss& loss,
                                            std::span<double> weights,
                                            std::span<const double> step_scales) {
  return std::unique_ptr<Optimizer>(
      HWY_DYNAMIC_DISPATCH(new_elementwise)(settings, &loss, weights, step_scales));
}

}  // namespace reprise::optim
#endif
