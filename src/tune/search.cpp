#include "tune/search.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <tuple>

#include "tune/prospects.h"

namespace reprise::tune {
namespace {

/// Among many cases fewer seeds screen each, since the cases vouch for one another.
constexpr int screening_seeds = 3, shared_screening_seeds = 2;
constexpr std::size_t many_cases = 5;

/// A choice is confirmed on as many seeds as take this work.
constexpr double confirming_work = 9;

/// Where the study fixes the epochs, a pilot runs them all if that takes less than this work.
constexpr double whole_pilot = 1;

/// RPROP gains slowly, so it gets no more epochs once it has missed the goal by this factor.
constexpr double hopeless_miss = 30;

/// A candidate that has not been tried takes its turn as if it missed the goal by this factor.
constexpr double untried_miss = 6;

/// A study gets about this many times the epochs that its pilots needed.
constexpr int epoch_margin = 2;

/// A round ends after so many cases for which no candidate was found.
constexpr int most_failures = 3;

/// So many of the closest choices are tried on further seeds before one is settled on.
constexpr std::size_t most_settlings = 4;

}  // namespace

Search::Search(Pilots& pilots, const std::vector<Case>& cases, const Candidates& candidates,
               std::optional<problem::Method> method, const Options& options)
    : pilots_(pilots),
      cases_(cases),
      candidates_(candidates),
      method_(method),
      options_(options),
      goal_(options.error / margin),
      all_cases_(cases.size()) {
  std::iota(all_cases_.begin(), all_cases_.end(), 0);
  choice_.epochs = epochs_to_try(0, 0).front();
}

/// One for each method.
std::vector<Pilot> Search::first_pilots(int candidate, int case_index) const {
  std::vector<Pilot> pilots;
  for (const problem::Method method : cases_[case_index].methods) {
    if (!method_ || method == method_) pilots.push_back({candidate, case_index, method});
  }
  return pilots;
}

bool Search::screens(const Pilot& pilot) const {
  return pilot.repeat * pilots_.seeds_in(pilot) <
         (cases_.size() < many_cases ? screening_seeds : shared_screening_seeds);
}

double Search::goal_of(const Pilot& pilot) const { return screens(pilot) ? goal_ : options_.error; }

std::vector<Pilot> Search::pilots_for(int candidate, int case_index) const {
  std::vector<Pilot> pilots;
  for (Pilot pilot : first_pilots(candidate, case_index)) {
    for (; screens(pilot) || pilots_.latest(pilot) != nullptr; ++pilot.repeat)
      pilots.push_back(pilot);
  }
  return pilots;
}

double Search::work_of(const Choice& choice, const std::vector<int>& case_indices) const {
  double most = 0;
  for (const int index : case_indices) {
    for (const Pilot& pilot : first_pilots(choice.candidate, index))
      most = std::max(most, pilots_.work_of(pilot, choice.epochs));
  }
  return most;
}

double Search::cost_of(const Choice& choice, const std::vector<int>& case_indices) const {
  const int last = candidates_.all()[choice.candidate].epochs.back();
  return work_of({choice.candidate, candidates_.keeps_epochs() ? last : choice.epochs},
                 case_indices) /
         double(pilots_.seeds_in(first_pilots(choice.candidate, case_indices.front()).front()));
}

std::vector<int> Search::epochs_to_try(int candidate, int case_index) const {
  std::vector<int> epochs = candidates_.all()[candidate].epochs;
  while (candidates_.keeps_epochs() && epochs.size() > 1 &&
         work_of({candidate, epochs[1]}, {case_index}) <= whole_pilot) {
    epochs.erase(epochs.begin());
  }
  return epochs;
}

double Search::latest_error(const Pilot& pilot) const {
  const Measurement* last = pilots_.latest(pilot);
  return last == nullptr ? 0 : last->error;
}

double Search::worst_error(int candidate, int case_index) const {
  double worst = 0;
  for (const Pilot& pilot : pilots_for(candidate, case_index))
    worst = std::max(worst, latest_error(pilot));
  return worst > 0 ? worst : untried_miss * goal_;
}

bool Search::is_hopeless(int candidate, int case_index) const {
  if (candidates_.all()[candidate].keeps_optimizer &&
      worst_error(candidate, case_index) > hopeless_miss * goal_)
    return true;
  return std::ranges::any_of(pilots_for(candidate, case_index), [&](const Pilot& pilot) {
    return is_futile(pilots_, pilot, goal_of(pilot), options_.error);
  });
}

Record Search::record_of(const Choice& choice, int case_index) const {
  std::map<problem::Method, std::vector<double>> errors;
  for (const Pilot& pilot : pilots_for(choice.candidate, case_index)) {
    std::vector<double>& own = errors[pilot.method];
    if (const Measurement* last = pilots_.latest(pilot, choice.epochs))
      own.insert(own.end(), last->errors.begin(), last->errors.end());
  }
  Record worst;
  for (auto& [method, own] : errors) {
    std::ranges::sort(own);
    const auto misses = own.end() - std::ranges::upper_bound(own, options_.error);
    worst.median = std::max(worst.median, own.empty() ? HUGE_VAL : own[own.size() / 2]);
    worst.risk = std::max(worst.risk, double(misses + 1) / double(own.size() + 2));
  }
  return worst;
}

/// Screening seeds are measured at these very epochs. The others need only have reached the error
/// within them, and must not have lost it with more.
Search::Outcome Search::judge(const Choice& choice, const std::vector<int>& case_indices) {
  std::vector<Pilot> pilots;
  for (const int index : case_indices)
    std::ranges::copy(pilots_for(choice.candidate, index), std::back_inserter(pilots));
  for (const Pilot& pilot : pilots) {
    const auto& history = pilots_.history(pilot);
    const auto next = history.lower_bound(choice.epochs);
    if (next == history.end()) continue;
    const auto misses = [&](const auto& entry) { return entry.second.error > goal_of(pilot); };
    if (screens(pilot) ? misses(*next) : std::any_of(next, history.end(), misses))
      return Outcome::failed;
  }
  std::erase_if(pilots, [&](const Pilot& pilot) {
    const Measurement* last = pilots_.latest(pilot, choice.epochs);
    return !screens(pilot) && last != nullptr && last->error <= options_.error;
  });
  // One failure decides, so the pilots that did worst go first, and then a seed of each case.
  std::ranges::stable_sort(pilots, {}, [&](const Pilot& pilot) {
    return std::pair(-std::max(goal_, latest_error(pilot)), pilot.repeat);
  });
  for (const Pilot& pilot : pilots) {
    const Measurement* measured = pilots_.measure(pilot, choice.epochs);
    if (measured == nullptr) return Outcome::out_of_work;
    if (measured->error > goal_of(pilot)) return Outcome::failed;
  }
  return Outcome::solved;
}

/// From the one that the choice misses by most.
std::vector<int> Search::open_cases() {
  std::vector<int> open;
  for (const int index : all_cases_) {
    if (judge(choice_, {index}) != Outcome::solved) open.push_back(index);
  }
  solved_count_ = cases_.size() - open.size();
  std::ranges::stable_sort(open, {},
                           [&](int index) { return -worst_error(choice_.candidate, index); });
  return open;
}

/// Takes the cheapest choice found that solves the case, and all that bound the choice before.
bool Search::improve(int case_index, const Round& round) {
  std::vector<int> needed{case_index};
  std::ranges::remove_copy(binding_, std::back_inserter(needed), case_index);
  std::vector<int> order;
  for (int index = 0; index < std::ssize(candidates_.all()); ++index) {
    if (candidates_.all()[index].keeps_optimizer == round.keeps_optimizer) order.push_back(index);
  }
  const auto worst_of_needed = [&](int candidate) {
    double worst = 0;
    for (const int index : needed) worst = std::max(worst, worst_error(candidate, index));
    return worst;
  };
  std::ranges::stable_sort(order, {}, worst_of_needed);

  const auto cost = [&](const Choice& choice) { return cost_of(choice, needed); };
  std::optional<Choice> best;
  const double work_before = pilots_.work();
  for (const int candidate : order) {
    if (pilots_.work() - work_before > round.quota) break;
    for (const int epochs : epochs_to_try(candidate, case_index)) {
      if (std::ranges::any_of(needed, [&](int index) { return is_hopeless(candidate, index); }))
        break;
      const Choice choice{candidate, epochs};
      if (work_of(choice, needed) > round.allowance || (best && cost(choice) >= cost(*best))) break;
      const Outcome outcome = judge(choice, needed);
      if (outcome == Outcome::solved) best = choice;
      if (outcome != Outcome::failed) break;
    }
  }
  if (!best) return false;
  choice_ = *best;
  binding_ = needed;
  return true;
}

void Search::screen(const Round& round) {
  std::set<int> given_up;
  for (int failures = 0; failures < most_failures;) {
    std::vector<int> open = open_cases();
    std::erase_if(open, [&](int index) { return given_up.contains(index); });
    if (open.empty()) return;
    if (improve(open.front(), round)) continue;
    // What solves the hardest case tends to solve the rest. Failing that, the easier half may do.
    ++failures;
    given_up.insert(open.begin(), open.begin() + (std::ssize(open) + 1) / 2);
  }
}

/// The epochs of a choice were the first at which a few seeds passed, and other seeds may be
/// slower.
Choice Search::lengthened(const Choice& choice) {
  // RPROP's error falls too slowly to repay more epochs, and a batch has had more seeds.
  if (pilots_.seeds_in(first_pilots(choice.candidate, 0).front()) > 1) return choice;
  Choice longest = choice;
  for (const int epochs : candidates_.all()[choice.candidate].epochs) {
    if (epochs <= choice.epochs) continue;
    if (judge({choice.candidate, epochs}, all_cases_) != Outcome::failed) longest.epochs = epochs;
    if (epochs >= epoch_margin * choice.epochs) break;
  }
  return longest;
}

/// The seeds after those that screen, as many as the work allows, and of each case in turn.
std::vector<Pilot> Search::confirming_pilots(const Choice& choice,
                                             const std::vector<int>& case_indices) const {
  std::vector<Pilot> pilots;
  double work = 0;
  for (int repeat = 0; repeat < most_seeds; ++repeat) {
    for (const int index : case_indices) {
      for (Pilot pilot : first_pilots(choice.candidate, index)) {
        pilot.repeat = repeat;
        if (screens(pilot) || repeat * pilots_.seeds_in(pilot) >= most_seeds) continue;
        work += pilots_.work_of(pilot, choice.epochs);
        if (work > confirming_work * options_.effort) return pilots;
        pilots.push_back(pilot);
      }
    }
  }
  return pilots;
}

/// Of a choice that solves all cases. It stands if the work runs out before a seed has failed.
bool Search::confirm() {
  confirmed_.reset();
  const Choice longer = lengthened(choice_);
  for (const Pilot& pilot : confirming_pilots(longer, all_cases_)) {
    // Each runs to the end, since a seed that has reached the error can lose it again. The
    // measurement on the way spares `judge` another training.
    pilots_.measure(pilot, choice_.epochs);
    const Measurement* measured = pilots_.measure(pilot, longer.epochs);
    if (measured == nullptr) break;
    if (measured->error > options_.error) {
      open_cases();
      return false;
    }
  }
  confirmed_ = longer;
  return true;
}

void Search::screen_and_confirm(const Round& round) {
  // Each refutation adds a failed pilot to a candidate, so this ends.
  while (!is_confirmed()) {
    screen(round);
    if (!is_complete()) return;
    confirm();
  }
}

/// Choices that work for most seeds go first, by their risk. The rest go by their median.
bool Search::is_closer(const Choice& first, const Choice& second, int case_index) const {
  const auto rank = [&](const Choice& choice) {
    const auto [median, risk] = record_of(choice, case_index);
    return std::tuple(std::max(median, options_.error), risk, median);
  };
  return rank(first) < rank(second);
}

std::vector<Choice> Search::closest(int case_index) const {
  const auto closer = [&](const Choice& first, const Choice& second) {
    return is_closer(first, second, case_index);
  };
  std::vector<Choice> choices;
  for (int candidate = 0; candidate < std::ssize(candidates_.all()); ++candidate) {
    std::vector<Choice> own;
    for (const int epochs : epochs_to_try(candidate, case_index))
      own.push_back({candidate, epochs});
    const Choice best = std::ranges::min(own, closer);
    if (std::isfinite(record_of(best, case_index).median)) choices.push_back(best);
  }
  std::ranges::stable_sort(choices, closer);
  return choices;
}

void Search::settle() {
  goal_ = options_.error;
  std::vector<int> open = open_cases();
  if (open.empty()) {
    if (confirm()) return;
    open = open_cases();
  }
  const int hardest = open.front();
  std::vector<int> needed{hardest};
  needed.insert(needed.end(), binding_.begin(), binding_.end());
  std::vector<Choice> choices = closest(hardest);
  choices.resize(std::min(choices.size(), most_settlings));
  for (const Choice& choice : choices) {
    if (judge(choice, needed) != Outcome::solved) continue;
    choice_ = choice;
    if (!open_cases().empty() || confirm()) return;
  }
  if (solved_count_ > 0 || choices.empty()) return;
  // A choice may owe its place to lucky seeds, or have lost it to one unlucky seed.
  for (const Choice& choice : choices) {
    if (record_of(choice, hardest).median > untried_miss * goal_) continue;
    for (const auto& pilots :
         {pilots_for(choice.candidate, hardest), confirming_pilots(choice, {hardest})}) {
      for (const Pilot& pilot : pilots) pilots_.measure_unless_under(goal_, pilot, choice.epochs);
    }
  }
  choice_ = std::ranges::min(choices, [&](const Choice& first, const Choice& second) {
    return is_closer(first, second, hardest);
  });
  open_cases();
}

}  // namespace reprise::tune
