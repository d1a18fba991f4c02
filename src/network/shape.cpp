#include "reprise/network/shape.h"

#include "reprise/base/random.h"

namespace reprise::network {

Layer Shape::layer(std::size_t index) const {
  Layer found{0, 0, std::size_t(inputs), false};
  for (std::size_t i = 0; i <= index; ++i) {
    const bool is_hidden = i < hidden.size();
    found = {found.all().end(), found.units, std::size_t(is_hidden ? hidden[i] : outputs),
             is_hidden};
  }
  return found;
}

Weights random_weights(const Shape& shape, std::uint64_t seed) {
  Random random(seed);
  Weights weights(shape.weight_count());
  for (double& weight : weights) weight = random.uniform(-1, 1);
  return weights;
}

}  // namespace reprise::network
