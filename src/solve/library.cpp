#include "reprise/solve/library.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "reprise/base/spelling.h"
#include "reprise/problem/samples.h"
#include "reprise/reuse/starter.h"
#include "reprise/train/objective.h"
#include "solve/layout.h"

namespace reprise::solve {
namespace {

/// Entries whose networks have one shape and method.
using EntryGroup = std::vector<const LibraryEntry*>;

/// The best start that a group offers.
struct Candidate {
  Network network;
  const LibraryEntry* entry;
  double misfit;
  bool has_fixed_features;
};

std::vector<EntryGroup> groups_of(const problem::Problem& problem,
                                  std::span<const LibraryEntry> library) {
  std::map<std::tuple<problem::Method, network::Activation, bool, std::vector<int>>, std::size_t>
      index;
  std::vector<EntryGroup> groups;
  for (const LibraryEntry& entry : library) {
    const train::Recipe& recipe = entry.recipe;
    if (entry.weights.size() != train::shape_of(problem, recipe).weight_count()) continue;
    const auto [found, fresh] = index.try_emplace(
        {entry.method, recipe.activation, recipe.scale, recipe.hidden}, groups.size());
    if (fresh) groups.emplace_back();
    groups[found->second].push_back(&entry);
  }
  return groups;
}

/// A wide network is taken as it stands, since the problem's own grid is too coarse to refit it.
void add_fixed_features(const train::Model& model, const LibraryEntry& entry,
                        std::vector<Candidate>& candidates) {
  train::Objective objective(model, model.problem.domain.scattered(500));
  const double blank =
      objective.evaluate(network::Weights(entry.weights.size()).data(), nullptr)[0];
  const double misfit = objective.evaluate(entry.weights.data(), nullptr)[0] / blank;
  if (misfit < reuse::fitting_misfit)
    candidates.push_back({{model, entry.weights}, &entry, misfit, true});
}

/// Returns how many of the group's entries are of the problem's class.
std::size_t add_candidates(const train::Model& model, const EntryGroup& group,
                           std::vector<Candidate>& candidates) {
  const std::size_t before = candidates.size();
  EntryGroup trained;
  std::vector<reuse::SourceWeights> weights;
  for (const LibraryEntry* entry : group) {
    if (Layout::recovered_from({model, entry->weights})) {
      add_fixed_features(model, *entry, candidates);
    } else {
      trained.push_back(entry);
      weights.emplace_back(entry->weights);
    }
  }
  const std::size_t fitting = candidates.size() - before;
  if (trained.empty()) return fitting;
  reuse::Start start = reuse::Starter(model).start(reuse::Reuse::automatic, 0, weights);
  if (start.source < 0) return fitting;
  candidates.push_back({{model, std::move(start.weights)},
                        trained[start.source],
                        start.misfits[start.source],
                        false});
  return fitting + std::ranges::count_if(
                       start.misfits, [](double misfit) { return misfit < reuse::fitting_misfit; });
}

}  // namespace

LibraryChoice choose_from_library(const problem::Problem& problem,
                                  std::span<const LibraryEntry> library) {
  std::vector<Candidate> candidates;
  std::size_t fitting = 0;
  for (const EntryGroup& group : groups_of(problem, library)) {
    try {
      fitting += add_candidates(train::make_model(problem, group[0]->recipe, group[0]->method),
                                group, candidates);
    } catch (const InputError&) {
      continue;  // the problem has no trial solution, and so no use for this group
    }
  }
  if (fitting == 0) {
    return {std::nullopt, fmt::format("none of {} with these variables and unknowns halves this "
                                      "problem's residual; starting from scratch",
                                      counted(double(library.size()), "network"))};
  }
  Candidate& best = *std::ranges::min_element(candidates, {}, [](const Candidate& candidate) {
    return std::pair(!candidate.has_fixed_features, candidate.misfit);
  });
  return {std::move(best.network), fmt::format("{} of {} in this problem's class; starting from "
                                               "{}{}, whose weights leave {:.2g}% of the residual",
                                               fitting, counted(double(library.size()), "network"),
                                               best.has_fixed_features ? "the layout of " : "",
                                               best.entry->name, 100 * std::sqrt(best.misfit))};
}

}  // namespace reprise::solve
