#include "reprise/network/shape.h"

#include "reprise/base/random.h"

namespace reprise::network {

std::size_t Shape::weight_count() const {
  std::size_t count = 0;
  std::size_t previous = inputs;
  for (const int units : hidden) {
    count += (previous + 1) * units;
    previous = units;
  }
  return count + previous * outputs;
}

Weights random_weights(const Shape& shape, std::uint64_t seed) {
  Random random(seed);
  Weights weights(shape.weight_count());
  for (double& weight : weights) weight = random.uniform(-1, 1);
  return weights;
}

}  // namespace reprise::network
