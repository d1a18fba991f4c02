#include "reprise/network/shape.h"

#include <algorithm>
#include <cmath>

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

Weights random_weights(const Shape& shape, std::uint64_t seed, Init init) {
  Random random(seed);
  Weights weights(shape.weight_count());
  for (double& weight : weights) weight = random.uniform(-1, 1);
  if (init == Init::uniform) return weights;
  for (std::size_t index = 0; index <= shape.hidden.size(); ++index) {
    const Layer layer = shape.layer(index);
    const double limit = std::sqrt(6 / static_cast<double>(layer.inputs + layer.units));
    for (double& weight : layer.matrix().of(weights)) weight *= limit;
    std::ranges::fill(layer.biases().of(weights), 0);
  }
  return weights;
}

}  // namespace reprise::network
