#include "reprise/reuse/evolution.h"

#include <stdexcept>

namespace reprise::reuse {

std::optional<Champion> evolve(std::span<const train::Model* const> /*members*/,
                               std::span<const Offer> /*parents*/, std::uint64_t /*seed*/,
                               int /*round*/, int /*island*/, const std::stop_token& /*stop*/) {
  throw std::runtime_error("evolve is not built yet");
}

}  // namespace reprise::reuse
