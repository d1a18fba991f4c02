#pragma once

#include <span>
#include <vector>

#include "problem/trial/interpolation.h"

namespace reprise::problem {

/// Each unknown's guess, or else its centre.
Form first_guess(const Problem& problem, const Scales& scales);

/// Meets conditions on whole faces, edges and points of a box by polynomial interpolation, one set
/// of held variables after another. It keeps references to what it is given.
class BooleanSum {
 public:
  BooleanSum(const Problem& problem, const Scales& scales,
             std::span<const LinearCondition> conditions, std::size_t most_readings);

  /// The network's part of the trial solution, which meets the conditions with zero data.
  const Form& free() const { return free_; }

  /// A form without fields, corrected to meet the conditions.
  Form with_data(Form form) const;

  /// A form corrected to meet, with zero data, the conditions that hold only those variables.
  Form with_zero_data(Form form, unsigned axes = ~0U) const;

  /// But for rounding, and for any network.
  bool meets(const LinearCondition& condition, const Form& form, bool with_data) const;

  /// Throws InputError unless `known` meets the conditions, and `free` meets them with zero data.
  void verify(const Form& known, const Form& free) const;

 private:
  const Problem& problem_;
  const Scales& scales_;
  std::span<const LinearCondition> conditions_;
  std::size_t most_readings_;
  std::vector<Interpolation> steps_;
  Form free_;
};

/// That no trial solution meets a condition together with the others.
InputError not_met(const Problem& problem, const Statement& condition);

}  // namespace reprise::problem
