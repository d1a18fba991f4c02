#include "reprise/network/shallow.h"

#include <gmock/gmock.h>

#include "support/instruction_sets.h"
#include "train/scalar.h"

namespace reprise::network {
namespace {

TEST(ShallowKernel, GivesTheDerivativesOfAScalarNetwork) {
  const DerivativeBatch batch{
      {{0.1, -0.7}, {0.4, 0.2}, {-0.9, 0.5}},
      {{0, {{{0, 0}}}}, {1, {{{0, 1}, 2}}}, {0, {{{2, 0}}, {{0, 2}, -3}}}, {1, {{{2, 1}}}}}};
  for (const Shape& shape : {Shape{2, {7}, 2}, Shape{2, {9}, 2, Activation::tanh}}) {
    const Weights weights = random_weights(shape, 1);
    support::for_each_instruction_set([&] {
      const auto kernel = make_shallow_kernel(shape, {batch});
      const std::size_t lanes = kernel->lanes();
      simd::Buffer all, values(batch.end_slot() * lanes);
      for (const double weight : weights) all.insert(all.end(), lanes, weight);
      kernel->forward(all.data(), values.data());
      for (std::size_t point = 0; point < batch.points.size(); ++point) {
        support::ScalarNetwork scalar(shape, weights, batch.points[point]);
        for (std::size_t index = 0; const Channel& channel : batch.channels) {
          long double want = 0;
          for (const Partial& term : channel.terms)
            want += term.factor * scalar.output(channel.output, term.orders);
          EXPECT_NEAR(values[batch.slot(point, index++) * lanes], double(want), 1e-12);
        }
      }
    });
  }
}

}  // namespace
}  // namespace reprise::network
