#include "tune/explain.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "reprise/problem/checks.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/restrictions.h"
#include "reprise/problem/time_axis.h"

namespace reprise::tune {
namespace {

/// A network meets its equations, and is yet far from the reference, if its relative error is above
/// the first and the second times its relative residual.
constexpr double far_error = 0.1, false_solution_ratio = 100;

/// With a residual this many times larger between the training points, a network fits only those.
constexpr double overfit_ratio = 10;

/// An error is still falling if its last two thirds of the epochs took it under this part.
constexpr double falling_part = 0.7;

/// A reference cannot confirm an error under this many times its own.
constexpr double reference_margin = 3;

std::string cause_of(Pilots& pilots, const Pilot& pilot, const Measurement& measured,
                     const Case& failed) {
  const train::FinalErrors& errors = measured.run.errors;
  const Measurement* earlier = pilots.latest(pilot, measured.epochs / 3);
  const bool is_falling = earlier == nullptr || measured.error < falling_part * earlier->error;
  if (errors.rms < reference_margin * measured.run.reference_error) {
    return "The numerical reference is not accurate enough to confirm less. Give `exact` if it is "
           "known, or raise --error.";
  }
  if (is_inverse(*failed.problem) && !is_falling) {
    return "The error had nearly stopped falling. Noise in the data may set that limit, or a first "
           "guess in `fit` may be too far off.";
  }
  if (errors.relative_rms > far_error &&
      errors.relative_rms > false_solution_ratio * pilots.residual_of(pilot, measured)) {
    return "The networks nearly meet the equations, and yet are far from the reference. That "
           "happens where a solution grows from a small start, or where there is a second one. "
           "Give a rough solution as `guess`, or begin with a shorter range and `chain` to the "
           "whole.";
  }
  if (errors.residual > overfit_ratio * errors.training_residual) {
    return "The networks fit the training points, and miss the equations between them, so the "
           "solution has features that are too narrow for these points.";
  }
  if (is_falling && pilots.latest(pilot) == &measured &&
      measured.run.status == train::Status::finished) {
    return earlier == nullptr
               ? "Only short pilots were run, so a larger --effort may do."
               : "The error was still falling when the pilots ended, so a larger --effort may do.";
  }
  std::string cause = "The error had nearly stopped falling.";
  if (time_axis(*failed.problem)) cause += " A shorter range of time is easier.";
  if (!is_linear(*failed.problem) && failed.problem->guess.empty())
    cause += " A rough solution as `guess` may help.";
  return cause;
}

/// Where no pilot has a finite error.
std::string cause_without_errors(const Search& search, Pilots& pilots, const Case& failed,
                                 int case_index) {
  for (const Pilot& pilot : search.pilots_for(search.choice().candidate, case_index)) {
    for (const auto& [epochs, measured] : pilots.history(pilot)) {
      if (std::isfinite(measured.error)) continue;
      return measured.run.fault >= 0
                 ? "The pilots diverged: " + explain_fault(*failed.problem, measured.run.fault)
                 : "The pilots diverged. Give a rough solution as `guess`.";
    }
  }
  return "Its pilots would take more work than is allowed. Raise --effort.";
}

}  // namespace

std::string listed(const std::vector<std::string>& names, std::size_t most) {
  if (names.size() == 1) return names.front();
  const bool is_cut = names.size() > most + 1;
  const auto first = std::span(names).first(is_cut ? most : names.size() - 1);
  return fmt::format("{} and {}", fmt::join(first, ", "),
                     is_cut ? fmt::format("{} more", names.size() - most) : names.back());
}

std::string explain_failure(const Search& search, Pilots& pilots, const Candidates& candidates,
                            const Case& failed, int case_index, double error) {
  std::vector<std::string> sentences;
  const std::vector<Choice> closest = search.closest(case_index);
  const double least =
      closest.empty() ? HUGE_VAL : search.record_of(closest.front(), case_index).median;
  if (closest.empty()) {
    sentences.push_back(cause_without_errors(search, pilots, failed, case_index));
  } else if (search.record_of(search.choice(), case_index).median <= error) {
    sentences.emplace_back(
        "Most seeds reached the error, but some did not. A larger --effort may find settings that "
        "are more reliable.");
    if (!is_linear(*failed.problem) && failed.problem->guess.empty())
      sentences.emplace_back("A rough solution as `guess` may keep all seeds near the right one.");
  } else if (least <= error) {
    sentences.push_back(fmt::format(
        "Other settings took it to {:.2g}, but were not shown to work for all seeds, methods and "
        "problems. Raise --effort, or tune it in a study of its own.",
        least));
  } else {
    sentences.push_back(fmt::format("The closest settings had a median error of {:.2g}.", least));
    const int epochs = closest.front().epochs;
    const std::vector<Pilot> tried = search.pilots_for(closest.front().candidate, case_index);
    const auto worst = std::ranges::find_if(tried, [&](const Pilot& pilot) {
      const Measurement* last = pilots.latest(pilot, epochs);
      return last != nullptr && last->error >= least;
    });
    sentences.push_back(cause_of(pilots, *worst, *pilots.latest(*worst, epochs), failed));
    if (!check_corners(*failed.problem).empty()) {
      sentences.emplace_back(
          "The solution jumps or is not smooth at a corner, which `reprise check` names. A network "
          "cannot follow it there, so it helps to round off the data.");
    }
  }
  if (const std::vector<std::string> kept = candidates.kept_keys(*failed.problem); !kept.empty()) {
    sentences.push_back(fmt::format("The study sets {}. Remove {} to let `tune` choose.",
                                    listed(kept, kept.size()), kept.size() > 1 ? "them" : "that"));
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace reprise::tune
