#include "reprise/solve/library.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "reprise/base/spelling.h"
#include "reprise/problem/samples.h"
#include "reprise/reuse/starter.h"
#include "reprise/solve/combination.h"
#include "reprise/train/objective.h"
#include "solve/fixed/layout.h"
#include "solve/task.h"

namespace reprise::solve {
namespace {

/// A combination with a relative residual under this is worth starting from.
constexpr double close_combination = 0.05;

/// Members whose networks have one shape and method.
using EntryGroup = std::vector<const train::BasisMember*>;

/// The best start that a group offers.
struct Candidate {
  Network network;
  const train::BasisMember* entry;
  double misfit;
  bool has_fixed_features;
};

std::vector<EntryGroup> groups_of(const problem::Problem& problem, const train::Basis& members) {
  std::map<std::tuple<problem::Method, network::Activation, bool, std::vector<int>, int>,
           std::size_t>
      index;
  std::vector<EntryGroup> groups;
  for (const auto& member : members) {
    const train::Model& model = member->network.model;
    const train::Recipe& recipe = model.recipe;
    if (model.windows || model.shape != train::shape_of(problem, recipe)) continue;
    const auto [found, fresh] = index.try_emplace(
        {model.method, recipe.activation, recipe.scale, recipe.hidden, recipe.fourier.count},
        groups.size());
    if (fresh) groups.emplace_back();
    groups[found->second].push_back(member.get());
  }
  return groups;
}

/// A wide network is taken as it stands, since the problem's own grid is too coarse to refit it.
void add_fixed_features(const train::Model& model, const train::BasisMember& entry,
                        std::vector<Candidate>& candidates) {
  train::Objective objective(model, model.problem.domain.scattered(500));
  const double blank =
      objective.evaluate(network::Weights(entry.network.weights.size()).data(), nullptr)[0];
  const double misfit = objective.evaluate(entry.network.weights.data(), nullptr)[0] / blank;
  if (misfit < reuse::fitting_misfit)
    candidates.push_back({{model, entry.network.weights}, &entry, misfit, true});
}

/// Windows have no weights to pass on, but show that a problem like this one needs them.
void add_windows(const problem::Problem& problem, train::Basis members,
                 std::vector<Candidate>& candidates) {
  std::erase_if(members, [](const auto& member) { return !member->network.model.windows; });
  if (members.empty()) return;
  for (std::size_t i = 0; const double misfit : relative_losses(problem, members)) {
    const train::BasisMember& member = *members[i++];
    if (misfit < reuse::fitting_misfit)
      candidates.push_back({member.network, &member, misfit, true});
  }
}

/// Returns how many of the group's entries are of the problem's class.
std::size_t add_candidates(const train::Model& model, const EntryGroup& group,
                           std::vector<Candidate>& candidates) {
  const std::size_t before = candidates.size();
  EntryGroup trained;
  std::vector<reuse::SourceWeights> weights;
  for (const train::BasisMember* entry : group) {
    if (Layout::recovered_from({model, entry->network.weights})) {
      add_fixed_features(model, *entry, candidates);
    } else {
      trained.push_back(entry);
      weights.emplace_back(entry->network.weights);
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

train::Basis members_for(const problem::Problem& problem, const train::Basis& library) {
  train::Basis members;
  std::ranges::copy_if(library, std::back_inserter(members), [&](const auto& member) {
    return std::ssize(member->frame.centre) == problem.dimension() &&
           member->network.model.form.size() == problem.unknowns.size();
  });
  return members;
}

LibraryChoice choose_from_library(const problem::Problem& problem, const train::Basis& members) {
  std::vector<Candidate> candidates;
  add_windows(problem, members, candidates);
  std::size_t fitting = candidates.size();
  for (const EntryGroup& group : groups_of(problem, members)) {
    const train::Model& known = group[0]->network.model;
    try {
      fitting +=
          add_candidates(train::make_model(problem, known.recipe, known.method), group, candidates);
    } catch (const InputError&) {
      continue;  // the problem has no trial solution, and so no use for this group
    }
  }
  if (fitting == 0) {
    return {std::nullopt,
            fmt::format("none of {} with these variables and unknowns comes near this problem, so "
                        "the search starts from scratch",
                        counted(double(members.size()), "network"))};
  }
  Candidate& best = *std::ranges::min_element(candidates, {}, [](const Candidate& candidate) {
    return std::pair(!candidate.has_fixed_features, candidate.misfit);
  });
  return {std::move(best.network),
          fmt::format(
              "the search starts from {}{}, which leaves {:.2g}% of this problem's residual "
              "({} of {} came near)",
              best.has_fixed_features ? "the layout of " : "", best.entry->name,
              100 * std::sqrt(best.misfit), fitting, counted(double(members.size()), "network"))};
}

Solution solve_with_library(const problem::Problem& problem, const train::Basis& library,
                            Options options, const std::function<void(const std::string&)>& tell) {
  const train::Basis members = members_for(problem, library);
  std::optional<Combination> found = combine(problem, members, options);
  if (found) {
    const Attempt& fit = found->solution.best;
    const bool suffices = fit.error <= options.tolerance;
    tell(fmt::format("a combination of {} {}",
                     counted(double(fit.network.model.basis.value().size()), "network"),
                     suffices ? "meets the tolerance"
                     : fit.error < 1
                         ? fmt::format("misses the tolerance, at an estimated {:.1e}", fit.error)
                         : "is not known to be near the solution"));
    if (suffices) return std::move(found->solution);
    if (fit.residual < close_combination && !is_chosen_by_guess(problem))
      options.first_iterate = fit.network;
  }
  LibraryChoice choice = choose_from_library(problem, members);
  tell(choice.head_start || !options.first_iterate ? choice.account
                                                   : "the search starts from that");
  options.head_start = std::move(choice.head_start);
  Solution solution = solve(problem, options);
  if (found && found->solution.best.error < std::min(solution.best.error, 1.0))
    solution.best = std::move(found->solution.best);
  return solution;
}

}  // namespace reprise::solve
