#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "reprise/problem/problem.h"
#include "study/keys.h"

/// The key `domain` of a problem.
namespace reprise::study {

/// How many entries declare variables. The rest are tests, which make a shape.
std::size_t count_ranges(const ProblemTable& table);

/// The box of the scope's variables.
problem::Domain parse_box(const ProblemTable& table, expr::Scope& scope);

std::vector<expr::Region> parse_domain_tests(const ProblemTable& table, expr::Scope& scope);

/// Narrows a problem's box to the points that pass the tests. The problem must have its equations,
/// which tell what is space.
void set_shape(const ProblemTable& table, std::span<const expr::Region> tests,
               problem::Problem& problem);

}  // namespace reprise::study
