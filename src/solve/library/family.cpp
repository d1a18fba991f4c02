#include "reprise/solve/family.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "reprise/base/spelling.h"
#include "reprise/solve/library.h"
#include "solve/timed_reference.h"

namespace reprise::solve {
namespace {

using JobKind = FamilyJob::Kind;

// These constants are empirical.

/// A combination amplifies its members' errors, and their residuals hide its own. So a member must
/// reach the first part of the tolerance, and goes on toward the second while each further network
/// gains the factor.
constexpr double member_tolerance = 0.1, member_aim = 1e-3, least_member_gain = 2;

/// The reference of a member need only show that it meets the family's tolerance.
constexpr double member_reference_accuracy = 0.1;

/// The first round trains one problem in so many, and a later one adds a part of the members that
/// there are. So the rounds are few, and do not depend on the ranks.
constexpr std::size_t least_round = 2, most_in_first_round = 7, problems_per_first_member = 10;
constexpr double round_growth = 0.35;

/// Larger estimates than this do not tell which combination is worse.
constexpr double saturated_error = 0.03;

/// A basis is given up at so many members, or at this part of the family.
constexpr std::size_t most_family_members = 40;
constexpr double most_trained_part = 0.5;

/// So many references cost about as much as one more member.
constexpr std::size_t references_per_member = 30;

/// New members that lower the median estimate by less have met the limit of their own accuracy.
constexpr double stalled_gain = 2;

Solution solve_member(const problem::Problem& problem, const Options& options) {
  Options finer = options;
  finer.tolerance = member_aim * options.tolerance;
  if (options.use_reference)
    finer.reference =
        timed_reference(problem, member_reference_accuracy * options.tolerance, options);
  std::atomic<bool> is_enough = false;
  double least = HUGE_VAL;
  finer.progress = [&](const Attempt& attempt) {
    const bool gains = attempt.error * least_member_gain < least;
    least = std::min(least, attempt.error);
    is_enough = !gains && least <= member_tolerance * options.tolerance;
  };
  finer.is_stopped = [&] { return is_enough || options.is_stopped(); };
  return solve(problem, finer);
}

/// Each constant parameter gives a coordinate from 0 to 1: the rank of its value. So the spacing
/// that the user chose, even or logarithmic, counts as even.
std::vector<std::vector<double>> places_of(std::span<const problem::Problem> all,
                                           std::span<const int> problems) {
  std::vector<std::vector<double>> places(problems.size());
  for (const auto& [name, first] : all[problems[0]].parameters) {
    std::vector<double> values;
    for (const int index : problems) {
      const auto own = all[index].parameters.find(name);
      if (own != all[index].parameters.end() && own->second.formula.is_constant())
        values.push_back(own->second.formula.value());
    }
    const std::set<double> distinct(values.begin(), values.end());
    if (values.size() < problems.size() || distinct.size() == 1) continue;
    const std::vector<double> rising(distinct.begin(), distinct.end());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto rank = std::ranges::lower_bound(rising, values[i]) - rising.begin();
      places[i].push_back(double(rank) / double(rising.size() - 1));
    }
  }
  // Formulas have no order but that of the list.
  const bool has_numbers = !places[0].empty();
  for (std::size_t i = 0; i < places.size() && !has_numbers; ++i)
    places[i] = {double(i) / double(places.size())};
  return places;
}

double distance_between(std::span<const double> a, std::span<const double> b) {
  return std::sqrt(std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0, std::plus(),
                                         [](double x, double y) { return (x - y) * (x - y); }));
}

}  // namespace

FamilyAnswer do_family_job(JobKind kind, const problem::Problem& problem,
                           const train::Basis& members, const Options& options) {
  FamilyAnswer answer;
  Solution solution;
  if (kind == JobKind::train || kind == JobKind::train_member) {
    Options started = options;
    started.head_start = choose_from_library(problem, members).head_start;
    solution = kind == JobKind::train ? solve(problem, started) : solve_member(problem, started);
    answer.trained = train::member_of(solution.best.network, problem.name, solution.best.error);
    if (kind == JobKind::train_member) answer.trained = tabulated(problem, answer.trained);
    solution.best.network = combination_of(problem, answer.trained);
    if (solution.best.error > options.tolerance) answer.notes = std::move(solution.notes);
  } else if (auto found =
                 combine(problem, members, options,
                         kind == JobKind::fit ? Judging::if_untrusted : Judging::if_promising)) {
    solution = std::move(found->solution);
    answer.residual_error = found->residual_error;
    for (const auto& member : solution.best.network.model.basis.value())
      answer.combined.push_back(int(std::ranges::find(members, member) - members.begin()));
  } else {
    return answer;
  }
  answer.error = solution.best.error;
  answer.coefficients = solution.best.network.weights;
  answer.scales = solution.best.network.model.scales;
  // A fit that misses the tolerance is stored only after a stop, and is not worth measuring.
  if (answer.trained || answer.error <= options.tolerance) {
    answer.run = measure_combination(solution.best.network, reference::is_given(problem)
                                                                ? reference::find_reference(problem)
                                                                : solution.reference);
  } else {
    answer.run.rms = answer.run.e_de = answer.run.e_bc = {NAN};
  }
  return answer;
}

FamilySearch::FamilySearch(std::span<const problem::Problem> all, std::vector<int> problems,
                           train::Basis library, double tolerance)
    : problems_(std::move(problems)),
      places_(places_of(all, problems_)),
      members_(std::move(library)),
      tolerance_(tolerance),
      answers_(problems_.size()),
      is_trained_(problems_.size()) {
  begin_round();
}

std::optional<FamilyJob> FamilySearch::next() {
  if (waiting_.empty()) return std::nullopt;
  const FamilyJob job = waiting_.back();
  waiting_.pop_back();
  return job;
}

void FamilySearch::take(const FamilyJob& job, FamilyAnswer answer) {
  const auto index = std::ranges::lower_bound(problems_, job.problem) - problems_.begin();
  FamilyAnswer& best = answers_[index];
  if (answer.trained) {
    is_trained_[index] = true;
    ++trained_;
  }
  // The latest fit tells what the basis still lacks, and a training is never much worse than one.
  best = std::move(answer);
  if (--unanswered_ == 0) begin_round();
}

void FamilySearch::begin_round() {
  for (const int index : std::exchange(joining_, {})) members_.push_back(answers_[index].trained);
  std::vector<int> open;
  for (int index = 0; index < std::ssize(problems_); ++index) {
    if (!is_trained_[index] && !(answers_[index].error <= tolerance_)) open.push_back(index);
  }
  if (open.empty()) return;
  const bool is_stalled = fitted_with_ > 0 && median_error(open) * stalled_gain > earlier_error_;
  const bool is_new = members_.size() > fitted_with_;
  const bool judges = open.size() <= references_per_member || (is_stalled && !is_new);
  if (is_new || (judges && !has_judged_ && !members_.empty())) {
    has_judged_ = judges;
    begin_fits(open);
  } else {
    begin_trainings(open);
  }
  std::ranges::reverse(waiting_);
  unanswered_ = waiting_.size();
}

void FamilySearch::begin_fits(const std::vector<int>& open) {
  fitted_with_ = members_.size();
  for (const int index : open)
    waiting_.push_back({has_judged_ ? JobKind::fit_and_judge : JobKind::fit, problems_[index]});
}

void FamilySearch::begin_trainings(const std::vector<int>& open) {
  earlier_error_ = median_error(open);
  const bool gives_up = trained_ >= most_family_members ||
                        double(trained_) >= most_trained_part * double(problems_.size());
  if (gives_up && open.size() > least_round) {
    shortfall_ = fmt::format(
        "combinations of {} were not shown to meet the tolerance for {}, so those were trained one "
        "by one. {}",
        counted(double(members_.size()), "network"), counted(double(open.size()), "problem"),
        earlier_error_ <= tolerance_
            ? "Their residuals were small, but may hide an error, and no reference confirmed them"
            : "A basis needs many members where a front or a wave moves with a parameter");
  }
  if (gives_up || open.size() <= least_round) {
    for (const int index : open) waiting_.push_back({JobKind::train, problems_[index]});
    return;
  }
  const std::size_t count =
      members_.empty() ? std::min(most_in_first_round, open.size() / problems_per_first_member)
                       : std::size_t(round_growth * double(trained_));
  joining_ = worst_of(open, std::max(least_round, count));
  for (const int index : joining_) waiting_.push_back({JobKind::train_member, problems_[index]});
}

/// A new member helps its neighbours most, so the distance keeps those of one round apart.
std::vector<int> FamilySearch::worst_of(const std::vector<int>& open, std::size_t most) const {
  constexpr double beyond_all = 1e3;
  std::vector<double> distances(problems_.size(), beyond_all);
  const auto add = [&](std::size_t member) {
    for (const int index : open)
      distances[index] =
          std::min(distances[index], distance_between(places_[index], places_[member]));
    distances[member] = -1;
  };
  for (std::size_t index = 0; index < problems_.size(); ++index) {
    if (is_trained_[index]) add(index);
  }
  std::vector<int> chosen;
  while (chosen.size() < std::min(most, open.size())) {
    add(chosen.emplace_back(std::ranges::max(open, {}, [&](int index) {
      return distances[index] *
             std::sqrt(std::min(answers_[index].residual_error, saturated_error));
    })));
  }
  return chosen;
}

double FamilySearch::median_error(const std::vector<int>& open) const {
  std::vector<double> errors(open.size());
  std::ranges::transform(open, errors.begin(),
                         [&](int index) { return answers_[index].residual_error; });
  const auto middle = errors.begin() + std::ssize(errors) / 2;
  std::ranges::nth_element(errors, middle);
  return *middle;
}

}  // namespace reprise::solve
