#pragma once

#include <span>
#include <vector>

#include "problem/trial/patch.h"
#include "reprise/problem/form.h"

namespace reprise::problem {

/// A place at which a correction to an unknown must vanish, so as to keep another condition.
struct KeptPlace {
  int unknown;
  expr::Expr distance;
  int order;  // 1 to keep a value, and 2 to keep a flux too
};

/// Conditions of first order on one patch, B u = h, of which each mends another unknown. For any v,
/// they hold for v + w f (h - B v) / (B f), where f is the patch's level. The weight w is 1 on the
/// patch, and vanishes where other conditions hold.
class PatchFluxes {
 public:
  /// `others` may hold these conditions too. Throws InputError.
  PatchFluxes(const Problem& problem, const LevelSets& sets,
              std::vector<const PatchCondition*> conditions,
              std::span<const PatchCondition> others);

  std::span<const PatchCondition* const> conditions() const { return conditions_; }

  /// What to add to a form so that it meets the conditions, with their data or with zero.
  /// `singular` is the part of it that has the factor of the patches with values.
  Form correction(const Form& form, const Form& singular, bool with_data,
                  std::span<const KeptPlace> kept) const;

 private:
  struct Mended {
    int unknown;
    std::vector<expr::Expr> gains;  // on what each condition lacks
    expr::Expr weight = 1.0;

    /// Where a value gives way to this flux, B v is infinite for the solution's own singular part.
    /// So much of that, times the weight, takes that part out of the correction again.
    expr::Expr restored = 0.0;
  };

  void weigh(Mended& mended, const PatchCondition& other) const;

  std::vector<const PatchCondition*> conditions_;
  std::vector<expr::Expr> lefts_, data_;  // smooth in the domain
  std::vector<Mended> mended_;
};

/// The conditions, in groups that share a patch and the derivatives of an unknown.
std::vector<PatchConditions> coupled(std::span<const PatchCondition* const> conditions);

/// Whether two conditions hold on the same points.
bool share_patch(const PatchCondition& a, const PatchCondition& b);

}  // namespace reprise::problem
