#include "optim/algorithms.h"

namespace reprise::optim {

std::unique_ptr<Optimizer> make_optimizer(const Settings& settings, Loss& loss,
                                          std::span<double> weights,
                                          std::span<const double> step_scales) {
  switch (settings.algorithm) {
    case Algorithm::lbfgs: return make_lbfgs(settings, loss, weights);
    case Algorithm::lm: return make_marquardt(settings, loss, weights);
    default: return make_elementwise(settings, loss, weights, step_scales);
  }
}

}  // namespace reprise::optim
