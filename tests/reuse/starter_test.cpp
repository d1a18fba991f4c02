#include "reprise/reuse/starter.h"

#include <gmock/gmock.h>

#include <numeric>

#include "reprise/problem/grids.h"
#include "reprise/train/validator.h"
#include "reuse/trainings.h"

namespace reprise::reuse {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::Lt;

Weights trained(const train::Model& model) { return scratch(model, 1)[0].final_weights; }

Start start(const train::Model& target, Reuse way, const std::vector<Weights>& sources,
            std::uint64_t seed = 0) {
  return Starter(target).start(way, seed,
                               std::vector<SourceWeights>(sources.begin(), sources.end()));
}

TEST(Copy, TakesTheWeightsAsTheyAreForNothing) {
  const Weights source = trained(spring("4*x"));
  const Start copied = start(spring("5*x"), Reuse::copy, {source});
  EXPECT_EQ(copied.weights, source);
  EXPECT_EQ(copied.setup_epochs, 0);
  EXPECT_EQ(copied.step_scale, 1);
}

TEST(Refit, KeepsTheHiddenLayerAndLeavesNoSlopeInTheOutputLayer) {
  const Weights source = trained(spring("2*x"));
  for (const char* force : {"5*x", "4*sin(x)"}) {
    const train::Model target = spring(force);
    train::Objective objective(target, training_grid(target.problem));
    const std::size_t hidden = target.shape.output_layer().first;
    const auto output_slope = [&](const Weights& weights) {
      Weights gradient(weights.size());
      objective.evaluate(weights.data(), gradient.data());
      return std::sqrt(std::inner_product(gradient.begin() + hidden, gradient.end(),
                                          gradient.begin() + hidden, 0.0));
    };
    const Start refitted = start(target, Reuse::refit, {source});
    const Start control = start(target, Reuse::refit, {}, 3);
    const Weights random = network::random_weights(target.shape, 3);
    EXPECT_TRUE(std::equal(source.begin(), source.begin() + hidden, refitted.weights.begin()));
    EXPECT_TRUE(std::equal(random.begin(), random.begin() + hidden, control.weights.begin()));
    EXPECT_LT(output_slope(refitted.weights), 1e-3 * output_slope(source));
    EXPECT_LT(output_slope(control.weights), 1e-3 * output_slope(random));
    EXPECT_GT(refitted.setup_epochs, 0.5);
    EXPECT_EQ(control.source, -1);
  }
}

TEST(Guarded, CuresTheHarmOfTheParabola) {
  constexpr int seeds = 24;
  const train::Model target = sine();
  std::vector<Start> copied, guarded;
  for (const train::Run& run : scratch(heat("4*x*(1 - x)"), seeds)) {
    copied.push_back(start(target, Reuse::copy, {run.final_weights}));
    guarded.push_back(start(target, Reuse::guarded, {run.final_weights}, guarded.size()));
  }
  const double from_scratch = mean_rms(scratch(target, seeds));
  EXPECT_GT(mean_rms(train_from(target, copied)), 5 * from_scratch);
  EXPECT_LT(mean_rms(train_from(target, guarded)), 1.2 * from_scratch);
}

TEST(Guarded, RejectsDivergedAndUselessWeights) {
  const train::Model target = spring("4*x");
  const Weights dead(target.shape.weight_count(), 0);  // every unit alike, for ever
  for (const Weights& source : {diverged(target), dead}) {
    const Start guarded = start(target, Reuse::guarded, {source}, 7);
    EXPECT_EQ(guarded.source, -1);
    EXPECT_EQ(guarded.weights, network::random_weights(target.shape, 7));
    EXPECT_EQ(guarded.step_scale, 1);
  }
}

TEST(Guarded, RedrawsSteepUnitsOfADeepNetwork) {
  const train::Model target = spring("x", {.hidden = {30, 30}, .optimizer{}, .error_points{}});
  Weights source = trained(target);
  source[4] = 500;
  const Start guarded = start(target, Reuse::guarded, {source});
  EXPECT_EQ(guarded.source, 0);
  EXPECT_THAT(unit_steepness(target, guarded.weights), Each(Lt(2)));
}

TEST(Auto, ChoosesTheNearSourceAndStartsBelowTheErrorAtWhichScratchEnds) {
  constexpr int seeds = 16;
  const train::Model target = sine();
  const auto near = scratch(heat("1.2*sin(pi*x)"), seeds);
  const auto far = scratch(heat("sin(2*pi*x)"), seeds);
  std::vector<Start> starts;
  for (int seed = 0; seed < seeds; ++seed) {
    starts.push_back(start(target, Reuse::automatic,
                           {diverged(target), far[seed].final_weights, near[seed].final_weights}));
    EXPECT_THAT(starts.back().misfits,
                ElementsAre(HUGE_VAL, Gt(fitting_misfit), Lt(fitting_misfit)));
    EXPECT_EQ(starts.back().source, 2);
    EXPECT_THAT(starts.back().setup_epochs, AllOf(Gt(20), Lt(99)));
  }
  EXPECT_LT(mean_rms(train_from(target, starts, 0)), mean_rms(scratch(target, seeds)));
}

TEST(Auto, FallsBackToScratchAndStillPaysForLooking) {
  const train::Model target = spring("4*x");
  const Start chosen = start(target, Reuse::automatic,
                             {diverged(target), Weights(target.shape.weight_count(), 0)}, 2);
  EXPECT_EQ(chosen.source, -1);
  EXPECT_EQ(chosen.weights, network::random_weights(target.shape, 2));
  EXPECT_GT(chosen.setup_epochs, 1);
  EXPECT_EQ(start(target, Reuse::automatic, {}).source, -1);
}

TEST(Starter, IgnoresTheExactSolutionAndEarlierCalls) {
  const Weights source = trained(heat("4*x*(1 - x)"));
  const std::vector<SourceWeights> offers{source};
  const train::Model misled = heat("sin(pi*x)", "7");
  Starter used(misled);
  for (const Reuse way : {Reuse::guarded, Reuse::refit, Reuse::automatic}) {
    const Start first = start(sine(), way, {source});
    const Start again = used.start(way, 0, offers);
    EXPECT_EQ(again.weights, first.weights);
    EXPECT_EQ(again.setup_epochs, first.setup_epochs);
  }
}

}  // namespace
}  // namespace reprise::reuse
