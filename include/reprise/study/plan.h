#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "reprise/study/study.h"

namespace reprise::study {

/// The most runs that one study may hold, counting those that only give starting weights.
inline constexpr std::size_t max_runs = 100'000'000;

/// The runs that differ only in their seed. Problems are indices of Setting::problems.
struct Kind {
  int setting = 0;
  problem::Method method = problem::Method::penalty;
  int target = 0;
  reuse::Reuse reuse = reuse::Reuse::scratch;
  int block = -1;   // of [[transfer]]; -1 for a baseline
  int source = -1;  // the problem; -1 for a baseline, the control of `refit`, `auto` and `evolve`
  int epochs = 0;

  int baseline = -1;  // the kind that trains the target from scratch; -1 for a baseline
  int shown_as = -1;  // the listed kind that this is, or is a shorter or longer training of

  /// For a step of `evolve`, its number and the size of its class. Its target is one member.
  int stage = -1;
  int members = 0;

  /// Where Plan::sources finds the kinds whose weights this one starts from.
  std::uint32_t first_source = 0, source_count = 0;

  /// Of all but the seed that decides the runs' numbers. Names and order play no part.
  std::uint64_t identity = 0;

  /// The first kind of the same identity, which is trained for both: nearly always this one.
  int twin = 0;
};

/// Every run of a study: each kind, once for each seed. Run `k * seeds + s` is kind k with
/// Study::seeds[s], and starts from runs of that same seed.
struct Plan {
  /// First the listed kinds, which are the study's results: for each setting and method the
  /// baselines, then the blocks in order. The unlisted rest only give starting weights.
  std::vector<Kind> kinds;
  std::size_t listed = 0;
  std::size_t seeds = 0;
  std::vector<int> source_lists;

  std::span<const int> sources(const Kind& kind) const {
    return std::span(source_lists).subspan(kind.first_source, kind.source_count);
  }

  /// The rows of the result file.
  std::size_t run_count() const { return listed * seeds; }
};

/// Throws InputError past `max_runs`.
Plan make_plan(const Study& study);

inline const problem::Problem& target_of(const Study& study, const Kind& kind) {
  return study.settings[kind.setting].problems[kind.target];
}

/// As in the result file: a problem's name, or "scratch", "auto" or "evolve".
std::string_view source_name(const Study& study, const Kind& kind);

/// For messages: "heat2 -> heat1 (trial, copy)".
std::string describe(const Study& study, const Kind& kind);

}  // namespace reprise::study
