#include "train/stall.h"

#include <cmath>

#include "reprise/train/training.h"

namespace reprise::train {
namespace {

/// With more rounding in the residuals than this, little of the loss is left to train away.
constexpr double residual_noise = 0.1;

/// With more in the gradient, a rule that follows each of its entries is misled as often as not.
constexpr double gradient_noise = 0.5;

bool differ_by(double part, std::span<const double> rounded, std::span<const double> exact) {
  double difference = 0, size = 0;
  for (std::size_t i = 0; i < exact.size(); ++i) {
    difference += std::pow(rounded[i] - exact[i], 2);
    size += std::pow(exact[i], 2);
  }
  return difference > part * part * size;
}

}  // namespace

bool has_stalled(Objective& rounded, Objective& exact, const optim::Settings& optimizer,
                 const network::Weights& weights, bool stopped) {
  const TrainingState here{weights};
  const bool could_go_on =
      stopped && Training(exact, optimizer, {&here, 1}).advance() == optim::StepResult::moved;
  exact.train_only(rounded.trained());
  std::vector<double> gradient(weights.size()), exact_gradient(weights.size());
  rounded.evaluate(weights.data(), gradient.data());
  exact.evaluate(weights.data(), exact_gradient.data());
  return could_go_on ||
         differ_by(residual_noise, rounded.weighted_values(), exact.weighted_values()) ||
         (traits_of(optimizer).elementwise && differ_by(gradient_noise, gradient, exact_gradient));
}

}  // namespace reprise::train
