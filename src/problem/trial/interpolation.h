#pragma once

#include <span>
#include <vector>

#include "reprise/problem/form.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {

/// A linear condition, as left = data.
struct LinearCondition {
  explicit LinearCondition(const Statement& condition);

  const Statement* statement;
  std::vector<FieldTerm> terms;
  expr::Expr left, data;
  unsigned held = 0;  // a bit for each variable that it holds
};

/// One step of the Boolean sum: the polynomial interpolation of conditions that hold the same
/// variables.
class Interpolation {
 public:
  /// The polynomials keep the conditions of those `earlier` steps that hold only some of these
  /// variables. A condition that no polynomial can meet is left out.
  Interpolation(const Problem& problem, std::vector<LinearCondition> conditions,
                std::span<const Interpolation> earlier);

  /// v += sum over j of phi_j (g_j - L_j v), with the conditions' data g or with zero.
  void impose(Form& form) const { correct(form, true); }
  void impose_zero(Form& form) const { correct(form, false); }

  /// A bit for each variable that its conditions hold.
  unsigned held() const { return conditions_.empty() ? 0 : conditions_.front().held; }

 private:
  void correct(Form& form, bool with_data) const;

  std::vector<LinearCondition> conditions_;
  std::vector<Form> cardinals_;  // phi_j, for which L_i phi_j is 1 if i = j and else 0
  int passes_ = 1;
};

/// Whether the term changes along its condition's face, by its coefficient or a derivative.
bool varies_along_face(const FieldTerm& term);

}  // namespace reprise::problem
