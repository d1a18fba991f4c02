#pragma once

#include <functional>
#include <vector>

#include "reprise/train/residuals.h"

namespace reprise::train {

/// Terms of one role are weighed alike.
enum class Role { equation, value_condition, derivative_condition, interface, data };

/// A part of a model's loss, not yet weighed.
struct LossTerm : ResidualTerm {
  Role role;
  std::size_t index;  // among the problem's equations, conditions, interface conditions or data
  double scale;       // the size of its residuals
};

/// The equations at the interior points. Then, unless the model meets them by itself, the
/// conditions, at the points that `boundary` gives for each. Last, unless there are no interior
/// points, the conditions on the interfaces, which no model meets by itself. Where the sides have
/// scales of their own, an equation or a condition may give a term for each side.
std::vector<LossTerm> loss_terms(const Model& model, const problem::Points& interior,
                                 const std::function<std::vector<problem::Points>()>& boundary);

/// The misses of each measured quantity. Where sigmas are given, the scales and the weights of the
/// points follow them.
std::vector<LossTerm> data_terms(const Model& model);

}  // namespace reprise::train
