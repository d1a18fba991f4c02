#pragma once

#include <compare>
#include <cstddef>

#include "reprise/problem/problem.h"

namespace reprise::study {

/// What a problem asks of a network. One problem's weights can start another only if theirs agree.
struct Signature {
  explicit Signature(const problem::Problem& problem)
      : variables(problem.domain.size()),
        unknowns(problem.unknowns.size()),
        sides(problem.interfaces.sides.size()) {}

  auto operator<=>(const Signature&) const = default;

  std::size_t variables, unknowns;
  std::size_t sides;  // of its interfaces, each with outputs of its own; 0 without any
};

}  // namespace reprise::study
