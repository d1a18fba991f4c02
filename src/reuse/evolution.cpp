#include "reprise/reuse/evolution.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numeric>

#include "pilot_trainer.h"
#include "reprise/base/fingerprint.h"
#include "reprise/simd/product.h"

namespace reprise::reuse {
namespace {

using network::Weights;

constexpr int generations = 12;            // in a round
constexpr std::size_t offspring = 8;       // in a generation, as mirrored pairs
constexpr std::size_t tested_on = 4;       // members, in a generation
constexpr std::size_t largest_panel = 24;  // members, in an evolution
constexpr double mutation = 0.17;          // the widest change of a weight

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
        std::stop_token stop)
      : stop_(std::move(stop)) {
    for (const std::size_t member : picked) pilots_.emplace_back(*members[member]);
    // Second-order optimisers do in tens of steps what the others do in hundreds.
    if (!traits_of(members[0]->recipe.optimizer).elementwise) checkpoints_ = {5, 15};
  }

  /// For each start, the mean outcome of short trainings on the next `count` members in turn.
  std::vector<PilotTrainer::Outcome> test(std::span<const Weights> starts, std::size_t count) {
    count = std::min(count, pilots_.size());
    const double portion = 1.0 / static_cast<double>(count);
    std::vector<PilotTrainer::Outcome> means(starts.size(), {Weights(starts[0].size())});
    for (std::size_t member = 0; member < count; ++member) {
      const auto outcomes = pilots_[next_++ % pilots_.size()].train(starts, checkpoints_, stop_);
      for (std::size_t i = 0; i < means.size(); ++i) {
        means[i].log_error += portion * outcomes[i].log_error;
        add_scaled(portion, outcomes[i].weights, means[i].weights);
      }
    }
    return means;
  }

  Champion fittest(std::span<const Weights> starts, std::size_t count) {
    const auto outcomes = test(starts, count);
    const auto best = std::ranges::min_element(outcomes, {}, &PilotTrainer::Outcome::log_error);
    Champion champion{starts[best - outcomes.begin()], best->log_error};
    for (const PilotTrainer& pilot : pilots_) champion.epochs += pilot.epochs();
    return champion;
  }

 private:
  std::deque<PilotTrainer> pilots_;
  std::array<int, 2> checkpoints_{50, 150};
  std::size_t next_ = 0;
  std::stop_token stop_;
};

/// Mutates, selects and recombines. Offspring also inherit some of what their trainings learnt, as
/// in Reptile (Nichol, Achiam and Schulman, 2018). `reach` scales both changes.
Weights next_generation(const Weights& parent, double reach, Panel& panel, Random& random) {
  std::vector<Weights> children(offspring, parent);
  for (std::size_t pair = 0; pair < offspring; pair += 2) {
    for (std::size_t i = 0; i < parent.size(); ++i) {
      const double change = reach * random.uniform(-mutation, mutation);
      children[pair][i] += change;
      children[pair + 1][i] -= change;
    }
  }
  const auto outcomes = panel.test(children, tested_on);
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
                               int round, int island, const std::stop_token& stop) {
  // Every island and round has the same panel, so that their champions' unfitness compares.
  Random shared(seed);
  Panel panel(members, draw(shared, members.size(), largest_panel), stop);
  Random random(Fingerprint().add(seed).add(round).add(island).value());

  std::vector<Weights> founders{network::random_weights(members[0]->shape, seed)};
  for (const std::size_t parent : draw(random, parents.size(), largest_panel - 1)) {
    founders.emplace_back(parents[parent].begin(), parents[parent].end());
  }
  Weights parent = panel.fittest(founders, round == 0 ? 2 * tested_on : largest_panel).weights;
  std::vector<Weights> contenders{parent};
  for (int generation = 0; generation < generations; ++generation) {
    parent = next_generation(parent, 1 - 1.0 * generation / generations, panel, random);
    if (generation % 4 == 3) contenders.push_back(parent);
  }
  Champion champion = panel.fittest(contenders, largest_panel);
  if (stop.stop_requested()) return std::nullopt;
  return champion;
}

}  // namespace reprise::reuse
