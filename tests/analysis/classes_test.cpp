#include "reprise/analysis/classes.h"

#include <gmock/gmock.h>

#include "reprise/base/random.h"

namespace reprise::analysis {
namespace {

using testing::ElementsAre;

TEST(Classes, FormAroundTheSourceThatServesMost) {
  const std::vector<Link> links{{0, 1, 0.4}, {1, 0, 0.5}, {1, 2, 0.4}, {2, 1, 0.9},
                                {3, 4, 0.6}, {4, 3, 0.8}, {2, 5, 0.29}};
  EXPECT_THAT(find_classes(6, links, 0.3), ElementsAre(1, 1, 1, 4, 4, 5));
}

TEST(Classes, AreNotJoinedByASourceOfSomeUseToAll) {
  const std::vector<Link> links{{0, 1, 1.2}, {1, 0, 1.1}, {2, 0, 0.4}, {2, 1, 0.4}};
  EXPECT_THAT(find_classes(3, links, 0.3), ElementsAre(0, 0, 2));
}

TEST(Classes, BelieveAMeasuredGainOverAScore) {
  EXPECT_THAT(find_classes(2, std::vector<Link>{{0, 1, 0.9, -0.2}}, 0.3), ElementsAre(0, 1));
  EXPECT_THAT(find_classes(2, std::vector<Link>{{0, 1, 0.1, 0.4}}, 0.3), ElementsAre(0, 0));
}

TEST(Classes, GiveEachProblemTheRepresentativeThatServesItBest) {
  Random random(0);
  constexpr int problems = 12;
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Link> links;
    links.reserve(problems * problems);
    for (int pair = 0; pair < problems * problems; ++pair) {
      links.push_back({pair % problems, pair / problems, random.uniform(-1, 0.6)});
    }
    const std::vector<int> representatives = find_classes(problems, links, 0.3);
    for (const Link& link : links) {
      const int own = representatives.at(link.target);
      ASSERT_EQ(representatives.at(own), own);
      if (own == link.target || representatives[link.source] != link.source) continue;
      const double served = links[link.target * problems + own].score;
      EXPECT_GE(served, std::max(0.3, link.score));
    }
  }
}

}  // namespace
}  // namespace reprise::analysis
