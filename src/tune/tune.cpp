#include "reprise/tune/tune.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reprise/base/spelling.h"
#include "reprise/study/names.h"
#include "tune/explain.h"

namespace reprise::tune {
namespace {

using problem::Method;

/// The work allowed for one problem, and how many times that for many. Searching leaves a part of
/// it for the further seeds of what came closest.
constexpr double usual_work = 36, most_work_factor = 2, searching_part = 0.88;

/// Pilots grow from round to round, while fewer candidates fit into the quota. RPROP goes first.
constexpr std::array usual_rounds{
    Round{true, 0.1, 0.5}, Round{true, 0.4, 1.5}, Round{false, 0.06, 1}, Round{false, 0.2, 2.5},
    Round{false, 0.6, 3},  Round{false, 1.6, 4},  Round{false, 3, 5},    Round{false, 5, 10}};

/// Once pilots may take this work and the methods still fail together, each is confirmed alone.
constexpr double late_allowance = 1.6;

/// One seed shows well enough that a case is not solved, if it misses the error by this factor.
constexpr double clear_miss = 4;

/// The notes explain so many problems one by one.
constexpr std::size_t most_explained = 4;

std::vector<Round> rounds_for(double effort) {
  std::vector<Round> rounds(usual_rounds.begin(), usual_rounds.end());
  for (Round& round : rounds) round.quota *= effort;
  const double longest = effort * rounds.back().allowance;
  while (2 * rounds.back().allowance <= longest)
    rounds.push_back({false, 2 * rounds.back().allowance, rounds.back().quota});
  return rounds;
}

class Tuner {
 public:
  Tuner(const study::Study& study, const Options& options)
      : study_(study), options_(options), cases_(pick_cases(study)), candidates_(study) {
    for (const Method method : {Method::trial, Method::penalty}) {
      if (candidates_.may_keep_only(method))
        singles_.emplace_back(pilots_, cases(), candidates_, method, options);
    }
  }

  Tuning tune() {
    const double work = options_.effort * usual_work *
                        std::min(most_work_factor, std::sqrt(double(cases().size())));
    pilots_.limit_work(searching_part * work);
    const std::vector<Round> rounds = rounds_for(options_.effort);
    for (std::size_t index = 0; index < rounds.size() && !whole_.is_confirmed(); ++index) {
      const Round& round = rounds[index];
      options_.on_progress(fmt::format(
          "Round {} of at most {}: trying {}, in trainings of up to about {}.", index + 1,
          rounds.size(), round.keeps_optimizer ? "the study's optimiser" : "other optimisers",
          in_time(round.allowance)));
      advance(round);
    }
    pilots_.limit_work(work);
    return report(settle());
  }

 private:
  const std::vector<Case>& cases() const { return cases_.picked; }

  void advance(const Round& round) {
    for (Search& single : singles_) {
      if (!single.is_confirmed()) single.screen(round);
    }
    // What no method solves alone, both cannot solve together.
    if (std::ranges::all_of(singles_, &Search::solved_count)) whole_.screen_and_confirm(round);
    if (whole_.is_confirmed() || round.allowance < late_allowance) return;
    for (Search& single : singles_) {
      if (single.solved_count() == cases().size()) single.screen_and_confirm(round);
    }
  }

  /// The search that solves most cases. It keeps both methods unless one alone solves more. Of two
  /// single methods it takes the cheaper if both are confirmed, and otherwise the more accurate.
  const Search& settle() {
    std::vector<Search*> searches{&whole_};
    for (Search& single : singles_) searches.push_back(&single);
    const auto least_error = [](const Search* search) {
      const std::vector<Choice> closest = search->closest(0);
      return closest.empty() ? HUGE_VAL : search->record_of(closest.front(), 0).median;
    };
    if (!whole_.is_confirmed()) whole_.settle();
    std::ranges::stable_sort(searches, {}, least_error);
    for (Search* search : searches) {
      if (search != &whole_ && std::ranges::none_of(searches, &Search::is_confirmed))
        search->settle();
    }
    return **std::ranges::max_element(searches, {}, [&](const Search* search) {
      const double error = search->record_of(search->choice(), 0).median;
      const bool works = search->solved_count() > 0 || error <= options_.error;
      const double flaw = search->is_confirmed() ? search->cost_of(search->choice(), {0}) : error;
      return std::tuple(search->is_confirmed(), search->solved_count(), search == &whole_ && works,
                        -flaw);
    });
  }

  std::vector<Score> scores_of(const Search& search, const Choice& choice, int index) {
    const bool has_reference = pilots_.reference_of(index).kind != reference::Kind::none;
    std::vector<Score> scores;
    for (const Pilot& pilot : search.pilots_for(choice.candidate, index)) {
      if (pilot.repeat == 0) scores.push_back({cases()[index].name, pilot.method, has_reference});
      std::vector<double>& errors = scores.back().errors;
      const bool is_lost = !errors.empty() && errors.front() > clear_miss * options_.error;
      const Measurement* measured =
          is_lost ? pilots_.latest(pilot, choice.epochs)
                  : pilots_.measure_unless_under(options_.error, pilot, choice.epochs);
      if (measured == nullptr) continue;
      errors.insert(errors.end(), measured->errors.begin(), measured->errors.end());
      std::ranges::sort(errors);
    }
    return scores;
  }

  std::vector<study::Entry> entries_of(const Choice& choice, std::optional<Method> only) const {
    std::vector<study::Entry> entries =
        candidates_.entries(candidates_.all()[choice.candidate], choice.epochs);
    const auto has_penalty = [&](const Case& each) {
      return each.methods.front() == Method::penalty;
    };
    if (only == Method::trial || std::ranges::none_of(cases(), has_penalty))
      std::erase_if(entries, [](const study::Entry& entry) { return entry.key == "penalty"; });
    if (only) {
      entries.push_back({{"study"}, "methods", fmt::format(R"(["{}"])", study::name_of(*only))});
    }
    return entries;
  }

  std::string note_on_dropping(Method kept) {
    const Method other = kept == Method::trial ? Method::penalty : Method::trial;
    std::string note = fmt::format(
        "The method `{}` is left out, since no settings were found with which both methods reach "
        "the error on every seed. To keep it, set study.methods yourself.",
        study::name_of(other));
    const auto alone = std::ranges::find(singles_, other, &Search::method);
    if (alone != singles_.end() && alone->solved_count() == 0) {
      note +=
          fmt::format(" It did not solve {}. {}", cases()[0].name,
                      explain_failure(*alone, pilots_, candidates_, cases()[0], 0, options_.error));
    }
    return note;
  }

  /// Which problems and epochs the pilots left out.
  std::vector<std::string> notes_on_coverage(const Choice& choice) const {
    std::vector<std::string> notes;
    if (!cases_.are_all) {
      const double all =
          double(study_.settings.size()) * double(study_.settings[0].problems.size());
      notes.push_back(fmt::format(
          "Pilots ran on {} of {} {}: those with the most extreme parameters, and some between "
          "them. The others were not checked.",
          cases().size(), grouped(all),
          study_.settings.size() > 1 ? "pairs of a problem and a setting" : "problems"));
    }
    if (candidates_.keeps_epochs() && choice.epochs < study_.schedule.epochs) {
      notes.push_back(fmt::format("Pilots ran only {} of the study's {}.", grouped(choice.epochs),
                                  counted(study_.schedule.epochs, "epoch")));
    }
    return notes;
  }

  Tuning report(const Search& found) {
    const Choice choice = found.choice();
    // A method is given up only for one that mostly works.
    const bool works =
        found.solved_count() > 0 || (pilots_.reference_of(0).kind != reference::Kind::none &&
                                     found.record_of(choice, 0).median <= options_.error);
    const std::optional<Method> only = works ? found.method() : std::nullopt;
    Tuning tuning{
        .entries = entries_of(choice, only), .scores = {}, .notes = candidates_.reasons()};
    std::vector<std::string> narrow, untried, unexplained, unjudged;
    std::vector<std::string> failures;
    std::string why_unjudged;
    for (int index = 0; index < std::ssize(cases()); ++index) {
      const std::string& name = cases()[index].name;
      const std::vector<Score> scores = scores_of(only ? found : whole_, choice, index);
      tuning.scores.insert(tuning.scores.end(), scores.begin(), scores.end());
      double worst = 0;
      for (const Score& score : scores)
        worst = score.errors.empty() ? worst : std::max(worst, score.errors.back());
      if (!scores.front().has_reference) {
        if (unjudged.empty()) why_unjudged = pilots_.reference_of(index).note;
        unjudged.push_back(name);
      } else if (worst > options_.error && failures.size() < most_explained) {
        failures.push_back(fmt::format(
            "Not solved: {}. {}", name,
            explain_failure(found, pilots_, candidates_, cases()[index], index, options_.error)));
      } else if (worst > options_.error) {
        unexplained.push_back(name);
      } else if (std::ranges::any_of(scores, &std::vector<double>::empty, &Score::errors)) {
        untried.push_back(name);
      } else if (worst > options_.error / margin) {
        narrow.push_back(name);
      }
    }
    tuning.is_solved = failures.empty() && untried.empty() && unjudged.empty();

    std::vector<std::string>& notes = tuning.notes;
    std::ranges::move(notes_on_coverage(choice), std::back_inserter(notes));
    if (only) notes.push_back(note_on_dropping(*only));
    if (!narrow.empty()) {
      notes.push_back(
          fmt::format("The error of {} is only just under {:g}, so some seeds may end above that.",
                      listed(narrow), options_.error));
    }
    notes.insert(notes.end(), failures.begin(), failures.end());
    if (!unexplained.empty())
      notes.push_back(fmt::format("Not solved either: {}.", listed(unexplained)));
    if (!untried.empty()) {
      notes.push_back(fmt::format(
          "The allowed work was spent before {} could be tried. Raise --effort.", listed(untried)));
    }
    if (!unjudged.empty()) {
      notes.push_back(
          fmt::format("The error is unknown for {}. There is no reference, because {}. Pilots "
                      "aimed at a small residual instead, which does not prove a small error. Give "
                      "`exact` or `reference` to have the error measured.",
                      listed(unjudged), why_unjudged));
    }
    return tuning;
  }

  const study::Study& study_;
  const Options& options_;
  Cases cases_;
  Candidates candidates_;
  Pilots pilots_{study_, cases(), candidates_};
  Search whole_{pilots_, cases(), candidates_, std::nullopt, options_};
  std::vector<Search> singles_;  // one for each method, if the study may lose one
};

}  // namespace

Tuning tune(const study::Study& study, const Options& options) {
  return Tuner(study, options).tune();
}

}  // namespace reprise::tune
