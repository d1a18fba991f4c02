#pragma once

#include <optional>
#include <vector>

#include "reprise/tune/tune.h"
#include "tune/pilots.h"

namespace reprise::tune {

/// The first few seeds must end this many times under the error, so that others end under it too.
inline constexpr double margin = 2;

struct Choice {
  int candidate = 0, epochs = 0;

  bool operator==(const Choice&) const = default;
};

/// One pass over the candidates.
struct Round {
  bool keeps_optimizer;  // which of them take part
  double allowance;      // the work of one pilot
  double quota;          // the work after which no further candidate is begun for a case
};

/// How the seeds that were tried on a case stand, under the worse method.
struct Record {
  double median = 0;  // of their errors; infinite if a method has none

  /// The chance that another seed misses the error, by Laplace's rule of succession.
  double risk = 0;
};

/// Looks for one choice that solves all cases, or as many as it can. Candidates are screened on a
/// few seeds, and the cheapest that passes is then confirmed on many. A seed that fails there
/// counts against its candidate from then on.
class Search {
 public:
  /// With a method, it looks at that one alone.
  Search(Pilots& pilots, const std::vector<Case>& cases, const Candidates& candidates,
         std::optional<problem::Method> method, const Options& options);

  /// Goes on until a choice solves all cases on the seeds tried, or the round has no more to offer.
  void screen(const Round& round);

  /// The same, but goes on whenever further seeds refute the choice.
  void screen_and_confirm(const Round& round);

  /// Gives up the margin. For a case that is still open, takes the choice that came closest, unless
  /// that loses more than it gains.
  void settle();

  const std::optional<problem::Method>& method() const { return method_; }
  Choice choice() const { return confirmed_.value_or(choice_); }
  std::size_t solved_count() const { return solved_count_; }
  bool is_confirmed() const { return confirmed_.has_value(); }

  /// Those by which a case is judged: the screening seeds, and any others that have been tried.
  std::vector<Pilot> pilots_for(int candidate, int case_index) const;

  Record record_of(const Choice& choice, int case_index) const;

  /// The work of one run of the study, for the dearest of these cases.
  double cost_of(const Choice& choice, const std::vector<int>& case_indices) const;

  /// The best choice of each candidate that was tried on a case, from the best.
  std::vector<Choice> closest(int case_index) const;

 private:
  enum class Outcome { solved, failed, out_of_work };

  bool is_complete() const { return solved_count_ == cases_.size(); }
  std::vector<Pilot> first_pilots(int candidate, int case_index) const;
  bool screens(const Pilot& pilot) const;
  double goal_of(const Pilot& pilot) const;
  Outcome judge(const Choice& choice, const std::vector<int>& case_indices);
  std::vector<int> open_cases();
  bool improve(int case_index, const Round& round);
  Choice lengthened(const Choice& choice);
  std::vector<Pilot> confirming_pilots(const Choice& choice,
                                       const std::vector<int>& case_indices) const;
  bool confirm();
  bool is_closer(const Choice& first, const Choice& second, int case_index) const;
  std::vector<int> epochs_to_try(int candidate, int case_index) const;
  double work_of(const Choice& choice, const std::vector<int>& case_indices) const;
  double latest_error(const Pilot& pilot) const;
  double worst_error(int candidate, int case_index) const;
  bool is_hopeless(int candidate, int case_index) const;

  Pilots& pilots_;
  const std::vector<Case>& cases_;
  const Candidates& candidates_;
  std::optional<problem::Method> method_;
  const Options& options_;
  double goal_;  // of the screening seeds
  std::vector<int> all_cases_;
  Choice choice_;
  std::optional<Choice> confirmed_;  // the same, with its epochs raised
  std::size_t solved_count_ = 0;
  std::vector<int> binding_;  // the cases for which the choice was changed
};

}  // namespace reprise::tune
