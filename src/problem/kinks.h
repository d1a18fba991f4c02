#pragma once

#include <optional>
#include <utility>

#include "reprise/problem/form.h"

namespace reprise::problem {

/// An axis and a coordinate on it.
using Crossing = std::pair<int, double>;

/// Where an equation differentiates the form across a jump, as u_xx does abs(x - 1/2). The true
/// derivative holds an impulse there, which the symbolic one lacks: a wrong solution would then
/// have no residual.
std::optional<Crossing> differentiated_jump(const Problem& problem, const Form& form);

}  // namespace reprise::problem
