#pragma once

#include "reprise/solve/solve.h"
#include "reprise/train/objective.h"
#include "solve/approximation.h"

namespace reprise::solve {

/// Like `values_of`, from the members' shared values, which all problems on a domain ask for alike.
Values combined_values(const Network& combination, const problem::Points& points);

/// A combination's relative RMS error, as its residual suggests it: the residual times the most
/// that any change of the coefficients moves the solution for the residual that it causes, plus the
/// errors of the members. The loss, which is left evaluated, must be at these unseen points.
double residual_error(const Network& combination, train::Objective& loss,
                      const problem::Points& unseen);

/// Whether the problem or a member may have a jump, a kink or a pole. A wrong one leaves no
/// residual.
bool may_be_broken(const train::Model& combination);

/// Whether the solution changes so fast at the boundary that those points may miss a layer there.
bool has_thin_layer(const Network& combination, const problem::Points& unseen);

}  // namespace reprise::solve
