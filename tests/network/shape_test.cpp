#include "reprise/network/shape.h"

#include <gmock/gmock.h>

#include <numeric>

namespace reprise::network {
namespace {

using ::testing::ElementsAre;

TEST(Shape, BlocksCoverTheWeightsInTheirDocumentedOrder) {
  const Shape shape{2, {3, 4}, 2};
  ASSERT_EQ(shape.weight_count(), 9 + 16 + 8);
  Weights weights(shape.weight_count());
  std::iota(weights.begin(), weights.end(), 0);
  EXPECT_THAT(optim::Mask(shape.layer(0).row(1)).gather(weights), ElementsAre(2, 3));
  EXPECT_THAT(optim::Mask(shape.layer(1).biases()).gather(weights), ElementsAre(21, 22, 23, 24));
  EXPECT_THAT(optim::Mask(shape.output_layer().row(1)).gather(weights),
              ElementsAre(29, 30, 31, 32));
  EXPECT_EQ(shape.output_layer().biases().count, 0);
}

TEST(Shape, AMaskChangesOnlyItsBlocks) {
  const Shape shape{1, {2}, 1};
  Weights weights(shape.weight_count());
  optim::Mask({shape.layer(0).row(1), shape.output_layer().matrix()})
      .add_scaled(2, std::vector{1.0, 2.0, 3.0}, weights);
  EXPECT_THAT(weights, ElementsAre(0, 2, 0, 0, 4, 6));
}

TEST(Shape, GlorotWeightsHaveTheVarianceOfTheirLayerAndNoBiases) {
  const Shape shape{20, {300, 40}, 50};
  const Weights weights = random_weights(shape, 1, Init::glorot);
  for (std::size_t index = 0; index < 3; ++index) {
    const Layer layer = shape.layer(index);
    const auto matrix = layer.matrix().of(weights);
    const double variance =
        std::inner_product(matrix.begin(), matrix.end(), matrix.begin(), 0.0) / matrix.size();
    EXPECT_NEAR(variance * double(layer.inputs + layer.units), 2, 0.1) << index;
    EXPECT_THAT(optim::Mask(layer.biases()).gather(weights), ::testing::Each(0));
  }
}

}  // namespace
}  // namespace reprise::network
