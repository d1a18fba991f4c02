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

}  // namespace
}  // namespace reprise::network
