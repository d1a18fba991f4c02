#include "solve/approximation.h"

#include <utility>

#include "reprise/expr/program.h"

namespace reprise::solve {

using expr::Expr;

std::vector<double> values_of(const Network& network, const Expr& formula,
                              const problem::Points& points) {
  if (!formula.has_fields()) return expr::evaluate(formula, points.list());
  return train::evaluate(network.model, network.weights, {&formula, 1}, points)[0];
}

Values values_of(const Network& network, const problem::Points& points) {
  std::vector<Expr> unknowns(network.model.shape.outputs);
  for (int k = 0; k < std::ssize(unknowns); ++k) unknowns[k] = Expr::field({k});
  return train::evaluate(network.model, network.weights, unknowns, points);
}

Approximation approximation_of(Network network) {
  return [network = std::move(network)](const problem::Points& points) {
    return values_of(network, points);
  };
}

}  // namespace reprise::solve
