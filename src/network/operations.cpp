#include <numeric>

#include "network/jet.h"
#include "reprise/network/kernel.h"

namespace reprise::network {
namespace {

constexpr double multiply_add = 2;

/// At one point: the products with the weights, and the chain rule through each unit.
double layered_operations(const Shape& shape, std::span<const Channel> channels) {
  constexpr double activation = 40;
  const Jet jet = make_jet(channels);
  double products = 0;
  for (const Sum& sum : jet.later_layers.values)
    products += static_cast<double>(sum.products.size());
  const double units = std::accumulate(shape.hidden.begin(), shape.hidden.end(), 0.0);
  return multiply_add * static_cast<double>(jet.size() * shape.weight_count()) +
         units * (activation + 2 * multiply_add * products);
}

/// At one point: a share of a division and the sigmoid's derivatives, then a sum for each channel.
double shallow_operations(const Shape& shape, std::size_t channels) {
  constexpr double activation = 8;
  return shape.hidden[0] * (activation + multiply_add * static_cast<double>(channels));
}

double operations(const Shape& shape, const DerivativeBatch& batch, std::size_t channels) {
  if (channels == 0) return 0;
  return static_cast<double>(batch.points.size()) *
         (is_shallow(shape) ? shallow_operations(shape, channels)
                            : layered_operations(shape, std::span(batch.channels).first(channels)));
}

}  // namespace

double forward_operations(const Shape& shape, std::span<const DerivativeBatch> batches) {
  double sum = 0;
  for (const DerivativeBatch& batch : batches)
    sum += operations(shape, batch, batch.channels.size());
  return sum;
}

double backward_operations(const Shape& shape, std::span<const DerivativeBatch> batches) {
  double sum = 0;
  for (const DerivativeBatch& batch : batches) sum += operations(shape, batch, batch.trained);
  return 1.5 * sum;  // each product has two factors to differentiate by, but no activation recurs
}

}  // namespace reprise::network
