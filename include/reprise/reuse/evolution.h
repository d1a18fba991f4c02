#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>

#include "reprise/reuse/starter.h"

namespace reprise::reuse {

/// An evolution is so many rounds on so many islands. The islands of a round are independent.
inline constexpr int evolution_rounds = 3;
inline constexpr int evolution_islands = 2;

/// The most members on which an evolution tries its networks.
inline constexpr std::size_t largest_panel = 24;

/// The best starting network that an island found in a round.
struct Champion {
  network::Weights weights;
  double unfitness = 0;  // lower is better
  double epochs = 0;     // what this round cost on this island, in the members' epochs
};

/// A round on an island, between two of its short trainings. Going on from it changes no bit.
struct EvolutionState {
  std::vector<network::Weights> lineage;  // the fittest founder, then each generation's parent
  std::vector<double> epochs;             // spent on each member of the panel

  // Of the test in progress, which trains each candidate on several members in turn.
  std::size_t next_member = 0;            // the first of those
  std::size_t pilots = 0;                 // the trainings that are done
  std::vector<double> log_errors;         // each candidate's mean so far
  std::vector<network::Weights> weights;  // the same of its trained weights
};

/// Called after each short training and at a stop, with the fraction of the round that is done.
using EvolutionObserver = std::function<void(double done, const EvolutionState&)>;

/// One round on one island. The parents of round 0 are the members' trained weights, in their
/// order; those of a later round are the champions of all islands in the round before.
/// The result depends on the arguments alone. Gives none if stopped.
std::optional<Champion> evolve(std::span<const train::Model* const> members,
                               std::span<const SourceWeights> parents, std::uint64_t seed,
                               int round, int island, const std::stop_token& stop = {},
                               EvolutionState state = {}, const EvolutionObserver& observe = {});

/// The most numbers that a round holds besides its members' losses, for a loss of so many rows.
double evolution_doubles(double rows, double weights, std::size_t members);

}  // namespace reprise::reuse
