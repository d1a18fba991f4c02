#pragma once

#include <functional>
#include <vector>

#include "reprise/solve/solve.h"

namespace reprise::solve {

/// As [unknown or formula][point].
using Values = std::vector<std::vector<double>>;

/// Any rough or good solution: the unknowns at some points.
using Approximation = std::function<Values(const problem::Points&)>;

Values values_of(const Network& network, const problem::Points& points);
Approximation approximation_of(Network network);

/// The largest distance of an unknown's values from its centre, or from 0 if that is less.
double size_about_centre(const train::Model& model, std::vector<double> values,
                         std::size_t unknown);

/// Of a formula, whatever the weights of the points.
std::vector<double> values_of(const Network& network, const expr::Expr& formula,
                              const problem::Points& points);

}  // namespace reprise::solve
