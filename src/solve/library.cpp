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
using Shelf = std::vector<const LibraryEntry*>;

/// The best start that a shelf offers.
struct Offer {
  Network network;
  const LibraryEntry* entry;
  double misfit;
  bool laid_out;
};

std::vector<Shelf> shelves_of(const problem::Problem& problem,
                              std::span<const LibraryEntry> library) {
  std::map<std::tuple<problem::Method, network::Activation, bool, std::vector<int>>, std::size_t>
      index;
  std::vector<Shelf> shelves;
  for (const LibraryEntry& entry : library) {
    const train::Recipe& recipe = entry.recipe;
    if (entry.weights.size() != train::shape_of(problem, recipe).weight_count()) continue;
    const auto [found, fresh] = index.try_emplace(
        {entry.method, recipe.activation, recipe.scale, recipe.hidden}, shelves.size());
    if (fresh) shelves.emplace_back();
    shelves[found->second].push_back(&entry);
  }
  return shelves;
}

/// A wide network is taken as it stands, since the problem's own grid is too coarse to refit it.
void offer_laid_out(const train::Model& model, const LibraryEntry& entry,
                    std::vector<Offer>& offers) {
  train::Objective objective(model, problem::scattered(model.problem, 500));
  const double blank =
      objective.evaluate(network::Weights(entry.weights.size()).data(), nullptr)[0];
  const double misfit = objective.evaluate(entry.weights.data(), nullptr)[0] / blank;
  if (misfit < reuse::fitting_misfit)
    offers.push_back({{model, entry.weights}, &entry, misfit, true});
}

/// Returns how many of the shelf's entries are of the problem's class.
std::size_t offer_from(const train::Model& model, const Shelf& shelf, std::vector<Offer>& offers) {
  const std::size_t before = offers.size();
  Shelf trained;
  std::vector<reuse::SourceWeights> weights;
  for (const LibraryEntry* entry : shelf) {
    if (Layout::behind({model, entry->weights})) {
      offer_laid_out(model, *entry, offers);
    } else {
      trained.push_back(entry);
      weights.emplace_back(entry->weights);
    }
  }
  const std::size_t fitting = offers.size() - before;
  if (trained.empty()) return fitting;
  reuse::Start start = reuse::Starter(model).start(reuse::Reuse::automatic, 0, weights);
  if (start.source < 0) return fitting;
  offers.push_back({{model, std::move(start.weights)},
                    trained[start.source],
                    start.misfits[start.source],
                    false});
  return fitting + std::ranges::count_if(
                       start.misfits, [](double misfit) { return misfit < reuse::fitting_misfit; });
}

}  // namespace

LibraryChoice choose_from_library(const problem::Problem& problem,
                                  std::span<const LibraryEntry> library) {
  std::vector<Offer> offers;
  std::size_t fitting = 0;
  for (const Shelf& shelf : shelves_of(problem, library)) {
    try {
      fitting +=
          offer_from(train::make_model(problem, shelf[0]->recipe, shelf[0]->method), shelf, offers);
    } catch (const InputError&) {
      continue;  // the problem has no trial solution, and so no use for this shelf
    }
  }
  if (fitting == 0) {
    return {std::nullopt, fmt::format("none of {} with these variables and unknowns halves this "
                                      "problem's residual; starting from scratch",
                                      counted(double(library.size()), "network"))};
  }
  Offer& best = *std::ranges::min_element(
      offers, {}, [](const Offer& offer) { return std::pair(!offer.laid_out, offer.misfit); });
  return {std::move(best.network), fmt::format("{} of {} in this problem's class; starting from "
                                               "{}{}, whose weights leave {:.2g}% of the residual",
                                               fitting, counted(double(library.size()), "network"),
                                               best.laid_out ? "the layout of " : "",
                                               best.entry->name, 100 * std::sqrt(best.misfit))};
}

}  // namespace reprise::solve
