#include "reprise/reuse/starter.h"

#include <stdexcept>

namespace reprise::reuse {

Starter::Starter(const train::Model& target) : target_(target) {}
Starter::~Starter() = default;

Start Starter::start(Reuse way, std::uint64_t seed, std::span<const Offer> offers) {
  if (way == Reuse::scratch) return {.weights = network::random_weights(target_.shape, seed)};
  if (way != Reuse::copy) throw std::runtime_error("this way of reuse is not built yet");
  return {.weights = {offers[0].begin(), offers[0].end()}, .source = 0};
}

}  // namespace reprise::reuse
