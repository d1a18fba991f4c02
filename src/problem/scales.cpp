#include "reprise/problem/scales.h"

#include "problem/centres.h"
#include "problem/size_estimate.h"

namespace reprise::problem {

Scales unit_scales(const Problem& problem) {
  return {.centre = std::vector(problem.domain.size(), 0.0),
          .radius = std::vector(problem.domain.size(), 1.0),
          .unknown = std::vector(problem.unknowns.size(), 1.0),
          .unknown_centre = std::vector(problem.unknowns.size(), 0.0),
          .equation = std::vector(problem.equations.size(), 1.0),
          .condition = std::vector(problem.conditions.size(), 1.0)};
}

Scales automatic_scales(const Problem& problem) {
  Scales scales = scales_about(problem, unknown_centres(problem));
  scales.unit_factor = true;
  for (const Axis& axis : problem.domain) {
    scales.centre.push_back((axis.low + axis.high) / 2);
    scales.radius.push_back(axis.width() / 2);
  }
  return scales;
}

}  // namespace reprise::problem
