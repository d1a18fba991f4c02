#include "reprise/reuse/evolution.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numeric>

#include "reprise/base/fingerprint.h"
#include "reprise/simd/product.h"
#include "reuse/pilot_trainer.h"

namespace reprise::reuse {
namespace {

using network::Weights;

constexpr int generations = 12;       // in a round
constexpr std::size_t offspring = 8;  // in a generation, as mirrored pairs
constexpr std::size_t tested_on = 4;  // members, in a generation
constexpr double mutation = 0.17;     // the widest change of a weight

/// The parent after each so many generations competes for the best of the round.
constexpr int contender_interval = 4;

/// The epochs at which a short training's error is estimated. Second-order optimisers do in tens of
/// steps what the others do in hundreds.
constexpr std::array first_order_epochs{50, 150}, second_order_epochs{5, 15};

/// The recombination weights of the best four offspring: log(4.5 / rank), normalised.
constexpr std::array recombination{0.53, 0.286, 0.143, 0.041};

/// At most `count` of the indices below `size`, in a random order.
std::vector<std::size_t> draw(Random& random, std::size_t size, std::size_t count) {
  std::vector<std::size_t> indices(size);
  std::iota(indices.begin(), indices.end(), 0);
  count = std::min(size, count);
  for (std::size_t i = 0; i < count; ++i)
    std::swap(indices[i], indices[i + random.below(size - i)]);
  indices.resize(count);
  return indices;
}

void add_scaled(double factor, const Weights& x, Weights& y) {
  simd::add_scaled(x.size(), factor, x.data(), y.data());
}

/// The members on which starting networks are tried.
class Panel {
 public:
  Panel(std::span<const train::Model* const> members, std::span<const std::size_t> picked,
        EvolutionState& state, std::stop_token stop, const EvolutionObserver& observe)
      : state_(state), stop_(std::move(stop)), observe_(observe) {
    state_.epochs.resize(picked.size());
    for (const std::size_t member : picked)
      pilots_.emplace_back(*members[member], state_.epochs[pilots_.size()]);
    if (!traits_of(members[0]->recipe.optimizer).elementwise) measured_at_ = second_order_epochs;
  }

  /// For each start, the mean outcome of short trainings on the next `count` members in turn.
  /// None if stopped.
  std::vector<PilotTrainer::Outcome> test(std::span<const Weights> starts, std::size_t count) {
    count = std::min(count, pilots_.size());
    if (state_.pilots == 0) {
      state_.log_errors.assign(starts.size(), 0);
      state_.weights.assign(starts.size(), Weights(starts[0].size()));
    }
    constexpr double tests = generations + 2;  // with those of the founders and the contenders
    for (const std::size_t pilots = count * starts.size(); state_.pilots < pilots;) {
      const bool trained = train_next(starts, 1.0 / static_cast<double>(count));
      const double of_test = static_cast<double>(state_.pilots) / static_cast<double>(pilots);
      if (observe_)
        observe_((static_cast<double>(state_.lineage.size()) + of_test) / tests, state_);
      if (!trained) return {};
    }
    state_.next_member += count;
    state_.pilots = 0;
    std::vector<PilotTrainer::Outcome> means;
    for (std::size_t i = 0; i < starts.size(); ++i)
      means.push_back({std::move(state_.weights[i]), state_.log_errors[i]});
    return means;
  }

  std::optional<Champion> fittest(std::span<const Weights> starts, std::size_t count) {
    const auto outcomes = test(starts, count);
    if (outcomes.empty()) return std::nullopt;
    const auto best = std::ranges::min_element(outcomes, {}, &PilotTrainer::Outcome::log_error);
    return Champion{starts[best - outcomes.begin()], best->log_error,
                    std::accumulate(state_.epochs.begin(), state_.epochs.end(), 0.0)};
  }

 private:
  /// Trains as many starts as go side by side. If stopped, it leaves the state alone.
  bool train_next(std::span<const Weights> starts, double portion) {
    const std::size_t member =
        (state_.next_member + state_.pilots / starts.size()) % pilots_.size();
    const std::size_t first = state_.pilots % starts.size();
    PilotTrainer& pilot = pilots_[member];
    const auto outcomes = pilot.train(
        starts.subspan(first, std::min(pilot.lanes(), starts.size() - first)), measured_at_, stop_);
    if (stop_.stop_requested()) return false;
    for (std::size_t i = 0; i < outcomes.size(); ++i) {
      state_.log_errors[first + i] += portion * outcomes[i].log_error;
      add_scaled(portion, outcomes[i].weights, state_.weights[first + i]);
    }
    state_.pilots += outcomes.size();
    state_.epochs[member] = pilot.epochs();
    return true;
  }

  std::deque<PilotTrainer> pilots_;
  std::array<int, 2> measured_at_ = first_order_epochs;
  EvolutionState& state_;
  std::stop_token stop_;
  const EvolutionObserver& observe_;
};

std::vector<Weights> mutate(const Weights& parent, double reach, Random& random) {
  std::vector<Weights> children(offspring, parent);
  for (std::size_t pair = 0; pair < offspring; pair += 2) {
    for (std::size_t i = 0; i < parent.size(); ++i) {
      const double change = reach * random.uniform(-mutation, mutation);
      children[pair][i] += change;
      children[pair + 1][i] -= change;
    }
  }
  return children;
}

/// Selects and recombines. Offspring also inherit some of what their trainings learnt, as in
/// Reptile (Nichol, Achiam and Schulman, 2018). `reach` scales that, as it does the mutations.
Weights next_parent(const Weights& parent, double reach, std::span<const Weights> children,
                    std::span<const PilotTrainer::Outcome> outcomes) {
  std::array<std::size_t, offspring> order{};
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t child) { return outcomes[child].log_error; });
  if (outcomes[order[recombination.size() - 1]].log_error == HUGE_VAL) return parent;
  Weights next(parent.size());
  for (std::size_t rank = 0; rank < recombination.size(); ++rank) {
    add_scaled(recombination[rank] * (1 - reach), children[order[rank]], next);
    add_scaled(recombination[rank] * reach, outcomes[order[rank]].weights, next);
  }
  return next;
}

}  // namespace

std::optional<Champion> evolve(std::span<const train::Model* const> members,
                               std::span<const SourceWeights> parents, std::uint64_t seed,
                               int round, int island, const std::stop_token& stop,
                               EvolutionState state, const EvolutionObserver& observe) {
  // Every island and round has the same panel, so that their champions' unfitness compares.
  Random shared(seed);
  Panel panel(members, draw(shared, members.size(), largest_panel), state, stop, observe);
  Random random(Fingerprint().add(seed).add(round).add(island).value());

  std::vector<Weights> founders{train::random_weights(*members[0], seed)};
  for (const std::size_t parent : draw(random, parents.size(), largest_panel - 1)) {
    founders.emplace_back(parents[parent].begin(), parents[parent].end());
  }
  std::vector<Weights>& lineage = state.lineage;
  if (lineage.empty()) {
    const auto founder = panel.fittest(founders, round == 0 ? 2 * tested_on : largest_panel);
    if (!founder) return std::nullopt;
    lineage.push_back(founder->weights);
  }
  std::vector<Weights> contenders{lineage.front()};
  for (int generation = 0; generation < generations; ++generation) {
    const double reach = 1 - 1.0 * generation / generations;
    // A generation that is done is mutated again, to bring the random numbers to their place.
    const std::vector<Weights> children = mutate(lineage[generation], reach, random);
    if (generation + 1 == std::ssize(lineage)) {
      const auto outcomes = panel.test(children, tested_on);
      if (outcomes.empty()) return std::nullopt;
      lineage.push_back(next_parent(lineage.back(), reach, children, outcomes));
    }
    if ((generation + 1) % contender_interval == 0) contenders.push_back(lineage[generation + 1]);
  }
  return panel.fittest(contenders, largest_panel);
}

double evolution_doubles(double rows, double weights, std::size_t members) {
  const auto candidates = static_cast<double>(std::clamp(members, offspring, largest_panel));
  // The candidates, the state, and two checkpoints of it.
  return (candidates + 3 * (candidates + generations)) * weights +
         PilotTrainer::jacobian_doubles(rows, weights);
}

}  // namespace reprise::reuse
