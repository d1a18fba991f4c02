#pragma once

#include "reprise/optim/optimizer.h"

namespace reprise::optim {

/// RPROP (Riedmiller and Braun, 1993), its two improved variants (Igel and Huesken, 2000), and Adam
/// (Kingma and Ba, 2015).
std::unique_ptr<Optimizer> make_elementwise(const Settings&, Loss&, std::span<double> weights,
                                            std::span<const double> step_scales);

/// Limited-memory BFGS (Liu and Nocedal, 1989), with a line search for Wolfe's conditions.
std::unique_ptr<Optimizer> make_lbfgs(const Settings&, Loss&, std::span<double> weights);

/// Levenberg-Marquardt, with Nielsen's (1999) rule for the damping.
std::unique_ptr<Optimizer> make_marquardt(const Settings&, Loss&, std::span<double> weights);

}  // namespace reprise::optim
