#pragma once

#include <map>
#include <optional>
#include <string>

#include "reprise/analysis/summary.h"
#include "reprise/problem/checks.h"

namespace reprise::analysis {

/// Finds out why runs failed. It keeps what it learns of each problem.
class Diagnoser {
 public:
  explicit Diagnoser(const store::Results& results) : results_(results) {}

  /// The runs of a kind that are far from the reference, and yet meet the equations and conditions.
  int count_other_branch(int kind);

  /// What went wrong and what to change, as sentences; empty if nothing did.
  std::string operator()(const KindSummary& kind);

 private:
  struct Known {
    std::optional<problem::Finding> too_few_points;

    /// Only of a problem that can have several solutions.
    std::optional<problem::Scales> scales;
  };

  const Known& known(int kind);
  std::string of_stop(int kind, train::Status status) const;
  std::string of_large_error(const KindSummary& kind);

  const store::Results& results_;
  std::map<const problem::Problem*, Known> known_;
};

}  // namespace reprise::analysis
