#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <stop_token>

#include "reprise/reuse/starter.h"

namespace reprise::reuse {

/// An evolution is so many rounds on so many islands. The islands of a round are independent.
inline constexpr int evolution_rounds = 3;
inline constexpr int evolution_islands = 2;

/// The best starting network that an island found in a round.
struct Champion {
  network::Weights weights;
  double unfitness = 0;  // lower is better
  double epochs = 0;     // what this round cost on this island, in the members' epochs
};

/// One round on one island. The parents of round 0 are the members' trained weights, in their
/// order; those of a later round are the champions of all islands in the round before.
/// The result depends on the arguments alone. Gives none if stopped.
std::optional<Champion> evolve(std::span<const train::Model* const> members,
                               std::span<const SourceWeights> parents, std::uint64_t seed,
                               int round, int island, const std::stop_token& stop = {});

}  // namespace reprise::reuse
