#include <gmock/gmock.h>
#include <sys/resource.h>

#include <cmath>
#include <numeric>

#include "reprise/problem/grids.h"
#include "reprise/reuse/evolution.h"
#include "reprise/reuse/similarity.h"
#include "reprise/reuse/starter.h"
#include "reprise/train/objective.h"
#include "reprise/train/trainer.h"
#include "reprise/train/validator.h"
#include "support/studies.h"

namespace reprise::reuse {
namespace {

using network::Weights;
using problem::Method;
using ::testing::AllOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Gt;
using ::testing::Lt;

train::Model heat(const std::string& start, const std::string& exact = "",
                  const train::Recipe& recipe = {.scale = false, .optimizer{}, .error_points{}}) {
  return make_model(
      support::problem_from(R"toml(
      unknowns = ["T"]
      domain = ["0 <= x <= 1", "0 <= t <= 1"]
      equations = ["0.1*T_xx = T_t"]
      conditions = ["T(0, t) = 0", "T(1, t) = 0", "T(x, 0) = )toml" +
                            start + "\"]\n" + (exact.empty() ? "" : "exact = '" + exact + "'")),
      recipe, Method::trial);
}

train::Model sine() { return heat("sin(pi*x)", "exp(-0.1*pi^2*t) * sin(pi*x)"); }

train::Model spring(const std::string& force, const train::Recipe& recipe = {}) {
  return make_model(support::problem_from(R"toml(
      unknowns = ["x"]
      domain = ["0 <= t <= 3"]
      conditions = ["x(0) = 1", "x_t(0) = 0"]
      equations = ["x_tt + x_t + )toml" + force +
                                          " = 0\"]"),
                    recipe, Method::penalty);
}

std::vector<train::Run> train_from(const train::Model& model, std::span<const Start> starts,
                                   int epochs = 2000) {
  std::vector<Weights> weights;
  std::vector<double> step_scales;
  for (const Start& start : starts) {
    weights.push_back(start.weights);
    step_scales.push_back(start.step_scale);
  }
  const reference::Reference solution = model.problem.exact.empty() && model.problem.dimension() > 1
                                            ? reference::Reference{}
                                            : reference::find_reference(model.problem);
  return train::Trainer(model, solution).train(weights, {epochs, {0}}, {}, step_scales);
}

std::vector<train::Run> scratch(const train::Model& model, int seeds, int epochs = 2000) {
  std::vector<Start> starts(seeds);
  for (int seed = 0; seed < seeds; ++seed)
    starts[seed] = Starter(model).start(Reuse::scratch, seed, {});
  return train_from(model, starts, epochs);
}

Weights trained(const train::Model& model) { return scratch(model, 1)[0].final_weights; }

Start start(const train::Model& target, Reuse way, const std::vector<Weights>& sources,
            std::uint64_t seed = 0) {
  return Starter(target).start(way, seed,
                               std::vector<SourceWeights>(sources.begin(), sources.end()));
}

double mean_rms(std::span<const train::Run> runs) {
  double sum = 0;
  for (const train::Run& run : runs) sum += run.errors.rms;
  return sum / static_cast<double>(runs.size());
}

Weights diverged(const train::Model& model) {
  Weights weights(model.shape.weight_count(), NAN);
  return weights;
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
