#include "reprise/train/loss_terms.h"

#include "reprise/problem/grids.h"

namespace reprise::train {

std::vector<LossTerm> loss_terms(const Model& model, const problem::Points& interior,
                                 const std::function<std::vector<problem::Points>()>& boundary) {
  const problem::Problem& problem = model.problem;
  std::vector<LossTerm> terms;
  for (std::size_t i = 0; i < problem.equations.size(); ++i) {
    terms.push_back(
        {{problem.equations[i].formula, interior, 1}, Role::equation, i, model.scales.equation[i]});
  }
  if (model.method == problem::Method::trial) return terms;
  std::vector<problem::Points> faces = boundary();
  for (std::size_t i = 0; i < problem.conditions.size(); ++i) {
    const Role role =
        has_derivative(problem.conditions[i]) ? Role::derivative_condition : Role::value_condition;
    terms.push_back({{problem.conditions[i].formula, std::move(faces[i]), 1},
                     role,
                     i,
                     model.scales.condition[i]});
  }
  return terms;
}

}  // namespace reprise::train
