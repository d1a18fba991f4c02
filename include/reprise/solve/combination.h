#pragma once

#include <optional>
#include <vector>

#include "reprise/solve/solve.h"
#include "reprise/train/run.h"

/// A problem's solution as a combination of the solutions of like problems.
namespace reprise::solve {

struct Combination {
  /// Its network has a basis, of those members that could be used.
  Solution solution;

  /// The estimate from the residual alone. Where that cannot be trusted, the solution's own error
  /// is larger, and this only ranks the combination among others.
  double residual_error = 0;
};

/// When the classical reference is asked, if the residual does not show the tolerance to be met.
enum class Judging { if_promising, if_untrusted };

/// Fits the coefficients to the equations and conditions. Nothing if no member gives finite
/// residuals. It never reads `exact`, and the reference only judges.
std::optional<Combination> combine(const problem::Problem& problem, const train::Basis& members,
                                   const Options& options, Judging judging = Judging::if_promising);

/// The loss of each member alone, over that of a function that is 0.
std::vector<double> relative_losses(const problem::Problem& problem, const train::Basis& members);

/// A combination as a run of no epochs. The residuals are taken at the points of `combine`, and the
/// errors at those of the error estimate, where the members' values are known already.
train::Run measure_combination(const Network& combination, const reference::Reference& reference);

/// A solution of the problem, with a table of the values that `combine` will ask of it for others
/// of the family. This is the offline stage of a reduced basis.
std::shared_ptr<const train::BasisMember> tabulated(
    const problem::Problem& problem, const std::shared_ptr<const train::BasisMember>& member);

/// The combination that is just one solution of the problem.
Network combination_of(const problem::Problem& problem,
                       std::shared_ptr<const train::BasisMember> member);

}  // namespace reprise::solve
