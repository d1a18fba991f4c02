#include "reprise/reuse/similarity.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <numeric>

#include "reuse/trainings.h"

namespace reprise::reuse {
namespace {

TEST(Similarity, RanksNearSourcesFirstAndDivergedOnesLast) {
  const train::Model target = spring("4*x");
  const auto score = [&](std::span<const train::Run> runs) {
    std::vector<Candidate> candidates;
    for (const train::Run& run : runs) candidates.push_back({run.final_weights, candidates.size()});
    const std::vector<double> scores = similarity_scores(target, 2000, candidates);
    return std::accumulate(scores.begin(), scores.end(), 0.0) / static_cast<double>(scores.size());
  };
  EXPECT_GT(score(scratch(spring("4.2*x"), 12)), 0.2 + score(scratch(spring("0.5*x"), 12)));
  EXPECT_EQ(score(scratch(target, 3, 0)), 0);  // scratch's own starts
  const Weights lost = diverged(target);
  EXPECT_EQ(similarity_scores(target, 2000, std::vector<Candidate>{{lost, 0}})[0], -HUGE_VAL);
}

TEST(Similarity, ALargeNetworkIsScoredFromASampleOfItsJacobian) {
  // The whole Jacobian would take 1.3 GB.
  train::Model model = heat("sin(pi*x)");
  model.problem.points = {50, 50};
  model.recipe.hidden = model.shape.hidden = {128, 128, 128, 128, 128};
  const Weights zero(model.shape.weight_count());
  rusage before{}, after{};
  getrusage(RUSAGE_SELF, &before);
  EXPECT_TRUE(std::isfinite(similarity_scores(model, 1, std::array{Candidate{zero}}).at(0)));
  getrusage(RUSAGE_SELF, &after);
  EXPECT_LT(after.ru_maxrss - before.ru_maxrss, 400'000) << "kB";
}

}  // namespace
}  // namespace reprise::reuse
