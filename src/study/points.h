#pragma once

#include <span>
#include <string>
#include <vector>

#include "reprise/problem/problem.h"
#include "study/keys.h"

/// The training points of a problem: a grid, or a sample.
namespace reprise::study {

/// For a problem that has its domain and conditions.
void set_points(const ProblemTable& table, problem::Problem& problem);

/// Keeps the grid off an edge on which a formula is not finite, and says so among the choices. A
/// family moves as one, so that its members stay comparable.
void avoid_singular_edge(std::span<problem::Problem> members, std::vector<std::string>& choices);

/// Warns of counts that have no effect on a table's member, or that may have been misunderstood.
void warn_of_points(const ProblemTable& table, const problem::Problem& member,
                    std::vector<std::string>& warnings);

}  // namespace reprise::study
