#include "reprise/reuse/evolution.h"

#include <gmock/gmock.h>

#include "reuse/trainings.h"

namespace reprise::reuse {
namespace {

using ::testing::Each;
using ::testing::Gt;

class Evolution : public ::testing::Test {
 protected:
  Evolution() {
    for (int k = 1; k <= 8; ++k) models_.push_back(spring(std::to_string(k) + "*x"));
    for (const train::Model& model : models_) members_.push_back(&model);
  }

  Champion step(const std::vector<Weights>& parents, int seed, int round, int island = 0) const {
    return *evolve(members_, std::vector<SourceWeights>(parents.begin(), parents.end()), seed,
                   round, island);
  }

  std::vector<train::Model> models_;
  std::vector<const train::Model*> members_;
};

TEST_F(Evolution, BeatsEverySourceOnUnseenMembers) {
  constexpr int seeds = 4;
  std::vector<std::vector<Start>> starts(models_.size() + 1);  // the last are the evolved
  for (std::size_t i = 0; i < models_.size(); ++i) {
    for (const train::Run& run : scratch(models_[i], seeds))
      starts[i].push_back({run.final_weights});
  }
  for (int seed = 0; seed < seeds; ++seed) {
    std::vector<Weights> parents(models_.size());
    for (std::size_t i = 0; i < parents.size(); ++i) parents[i] = starts[i][seed].weights;
    for (int round = 0; round < evolution_rounds; ++round)
      parents = {step(parents, seed, round).weights};
    starts.back().push_back({parents[0]});
  }
  std::vector<double> log_errors(starts.size());
  for (const char* force : {"1.5*x", "3.5*x", "5.5*x", "7.5*x"}) {
    for (std::size_t i = 0; i < starts.size(); ++i) {
      log_errors[i] += std::log(mean_rms(train_from(spring(force), starts[i], 100)));
    }
  }
  const double evolved = log_errors.back();
  log_errors.pop_back();
  EXPECT_THAT(log_errors, Each(Gt(evolved)));
}

TEST_F(Evolution, RepeatsNeverWorsensAndSurvivesDivergedSources) {
  const std::vector<Weights> parents{diverged(models_[0])};
  const Champion first = step(parents, 0, 0);
  EXPECT_TRUE(std::isfinite(first.unfitness));
  EXPECT_GT(first.epochs, 10'000);
  EXPECT_EQ(step(parents, 0, 0).weights, first.weights);
  EXPECT_NE(step(parents, 0, 0, 1).weights, first.weights);
  EXPECT_LE(step({first.weights}, 0, 1).unfitness, first.unfitness + 1e-12);
}

TEST_F(Evolution, GoesOnFromAnyStopToTheSameBits) {
  const Champion whole = step({}, 3, 0);
  EvolutionState saved;
  std::optional<Champion> champion;
  int stops = -1;
  for (double reached = 0; !champion; ++stops) {
    std::stop_source source;
    int pilots = 0;
    champion = evolve(members_, {}, 3, 0, 0, source.get_token(), saved,
                      [&](double done, const EvolutionState& state) {
                        EXPECT_GE(done, reached);
                        reached = done;
                        saved = state;
                        if (++pilots == 3) source.request_stop();
                      });
  }
  EXPECT_GT(stops, 10);
  EXPECT_EQ(std::tie(champion->weights, champion->unfitness, champion->epochs),
            std::tie(whole.weights, whole.unfitness, whole.epochs));
}

TEST_F(Evolution, GivesNothingOnceStopped) {
  std::stop_source source;
  source.request_stop();
  EXPECT_FALSE(evolve(members_, {}, 0, 0, 0, source.get_token()));
}

}  // namespace
}  // namespace reprise::reuse
