#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reprise/problem/features.h"
#include "reprise/problem/time_axis.h"
#include "reprise/solve/solve.h"
#include "solve/budget.h"
#include "solve/grading.h"

namespace reprise::solve {

/// Whether the methods for boxes apply: their layouts, windows, trial solutions and references.
bool suits_boxes(const problem::Problem& problem);

/// The problem, with the interfaces at which its solution had better be split.
problem::Problem with_interfaces(problem::Problem problem);

/// Whether the problem may have several solutions, and its `guess` says which one is wanted. A
/// library's solutions may then be of another branch.
bool is_chosen_by_guess(const problem::Problem& problem);

/// A problem as the search finds it. All the sequences of one search share this.
struct Task {
  /// `notes` is told if there is no trial solution.
  Task(const problem::Problem& given, const Options& options, std::vector<std::string>& notes);

  /// Where conditions disagree the solution may jump. An unknown that no face constrains, such as a
  /// pressure, may be infinite even where they agree.
  bool may_be_singular_at_corners() const;

  const problem::Problem& problem;
  double tolerance;
  Budget budget;
  bool is_linear, suits_boxes;
  std::optional<problem::TimeAxis> time;
  problem::Features features;
  Grading grading;
  train::Model penalty;
  std::optional<train::Model> trial;

  /// No unknown is weighed as if it were smaller than this.
  std::vector<double> least_sizes;
};

}  // namespace reprise::solve
