#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "reprise/problem/grids.h"
#include "reprise/problem/sampling.h"
#include "reprise/train/trainer.h"
#include "support/refusals.h"
#include "train/problems.h"
#include "train/scalar.h"

namespace reprise::train {
namespace {

const std::string heat_keys = R"toml(
  unknowns = ["u"]
  domain = ["-1 <= x <= 1", "0 <= t <= 0.5"]
  equations = ["u_t = u_xx/pi^2"]
  conditions = ["u(-1, t) = 0", "u(1, t) = 0", "u(x, 0) = sin(pi*x)"]
  exact = "sin(pi*x)*exp(-t)"
)toml";

problem::Problem heat_with(const std::string& sample) {
  return support::problem_from(heat_keys + "sample = " + sample);
}

std::vector<RunState> states_of(const Model& model, const std::vector<int>& run_seeds) {
  std::vector<RunState> states;
  states.reserve(run_seeds.size());
  for (const int seed : run_seeds)
    states.push_back({{.weights = random_weights(model, seed), .seed = seed}});
  return states;
}

TEST(Sample, SobolPointsPutOneInEachBinaryBoxOfAnyProportions) {
  const problem::Problem heat = heat_with("{ interior = 64 }");
  for (const int draw : {0, 1}) {
    const problem::Points points = draw_interior(heat, 64, 0, draw);
    for (int columns = 1; columns <= 64; columns *= 2) {
      const int rows = 64 / columns;
      std::set<std::pair<int, int>> boxes;
      for (const expr::Point& p : points.list()) {
        EXPECT_GT(heat.domain.distance(p), 0);
        boxes.emplace(int((p[0] + 1) / 2 * columns), int(p[1] * 2 * rows));
      }
      EXPECT_EQ(boxes.size(), 64);
    }
  }
}

TEST(Sample, OnlySobolPointsAreTheSameForAllSeeds) {
  for (const std::string kind : {"sobol", "random", "adaptive"}) {
    const problem::Problem heat = heat_with("{ interior = 20, kind = '" + kind + "' }");
    EXPECT_EQ(draw_interior(heat, 20, 3, 1), draw_interior(heat, 20, 3, 1));
    EXPECT_NE(draw_interior(heat, 20, 3, 1), draw_interior(heat, 20, 3, 2));
    EXPECT_EQ(draw_interior(heat, 20, 3, 1) == draw_interior(heat, 20, 4, 1), kind == "sobol");
  }
}

TEST(Sample, FacesShareTheirCountsAndChangeWithTheInterior) {
  const problem::Problem heat = heat_with("{ interior = 100, boundary = 31, initial = 7 }");
  const std::vector<problem::Points> faces = condition_points(heat, training_grid(heat));
  EXPECT_THAT(faces, ::testing::ElementsAre(::testing::SizeIs(15), ::testing::SizeIs(16),
                                            ::testing::SizeIs(7)));
  for (const expr::Point& p : faces[1].list()) EXPECT_TRUE(p[0] == 1 && p[1] > 0 && p[1] < 0.5);
  for (const expr::Point& p : faces[2].list()) EXPECT_TRUE(p[1] == 0 && std::abs(p[0]) < 1);
  EXPECT_NE(condition_points(heat, unseen_points(heat))[2], faces[2]);

  const problem::Sample usual = heat_with("{ interior = 1000 }").sample.value();
  EXPECT_EQ(std::tuple(usual.boundary, usual.initial, usual.every), std::tuple(200, 100, 0));
}

TEST(Sample, AdaptiveDensityIsResidualOverMeanPlusOne) {
  const problem::Points candidates = draw_interior(heat_with("{ interior = 2 }"), 10'000, 0, 0);
  std::vector<double> residuals;
  // On a quarter of the domain the odds are 5, and elsewhere 1.
  for (const expr::Point& p : candidates.list()) residuals.push_back(p[0] > 0.5 ? 3 : NAN);
  const problem::Points chosen = choose_by_residual(candidates, residuals, 1000);
  EXPECT_EQ(chosen.size(), 1000);
  EXPECT_NEAR(std::ranges::count_if(chosen.list(), [](const auto& p) { return p[0] > 0.5; }), 625,
              3);
}

TEST(Sample, ItReplacesPointsAndMergesUnderExtends) {
  const std::string text = "[problem.a]" + heat_keys + R"toml(
    points = 7
    [problem.b]
    extends = "a"
    sample = { interior = 50, kind = "random" }
    [problem.c]
    extends = "b"
    sample.every = 9
    [problem.d]
    extends = "c"
    points = 4)toml";
  const study::Study study = support::study_from(text);
  for (const study::Study& loaded : {study, support::study_from(study.resolved)}) {
    const auto& problems = loaded.settings[0].problems;
    EXPECT_EQ(training_grid(problems[0]).size(), 49);
    const problem::Sample merged = problems[2].sample.value();
    EXPECT_EQ(std::tuple(merged.interior, merged.kind, merged.every),
              std::tuple(50, problem::SampleKind::random, 9));
    EXPECT_NE(fingerprint(problems[1]), fingerprint(problems[2]));
    EXPECT_EQ(training_grid(problems[3]).size(), 16);
  }
  const study::Study swept = support::study_from(
      text, {"problem.b.points=3", "problem.c.points=2", "sweep.problem.a.sample.interior=[5, 6]"});
  EXPECT_EQ(training_grid(swept.settings[1].problems[0]).size(), 6);
  EXPECT_EQ(training_grid(swept.settings[1].problems[1]).size(), 9);
}

TEST(Sample, MistakesAreNamed) {
  const auto refusal = [](const std::string& sample) {
    return support::refusal_of([&] { heat_with(sample); });
  };
  support::expect_parts(refusal("1000"), {"{ interior = 1000 }"});
  support::expect_parts(refusal("{ boundary = 5 }"), {"no count of points inside"});
  support::expect_parts(refusal("{ interor = 5 }"), {"sample.interor", "interior"});
  support::expect_parts(refusal("{ interior = 5, kind = 'lhs' }"), {"sample.kind", "\"sobol\""});
  support::expect_parts(refusal("{ interior = 5 }\npoints = 5"), {"both `points` and `sample`"});
  support::expect_parts(refusal("{ interior = 5, kind = 'adaptive', every = 0 }"), {"never adapt"});
  support::expect_parts(refusal("{ interior = 2e5, kind = 'adaptive' }"), {"limit of 100,000"});
  const auto with_points = [](const std::string& count) {
    return support::study_from("[problem.a]" + heat_keys + "points = " + count);
  };
  support::expect_parts(with_points("1000").warnings.at(0), {"sample = { interior = 1000 }"});
  support::expect_parts(support::refusal_of([&] { with_points("2000"); }), {"sample = {"});
}

TEST(Sample, NoBitDependsOnNeighboursOrOnAPause) {
  const Schedule plan{20, {0, 7, 8, 20}};
  for (const std::string kind : {"sobol", "random", "adaptive"}) {
    for (std::size_t algorithm = 0; algorithm < optim::algorithms.size(); ++algorithm) {
      SCOPED_TRACE(kind + " " + std::string(optim::algorithms[algorithm].name));
      Recipe recipe;
      recipe.hidden = {4};
      recipe.optimizer.algorithm = optim::Algorithm(algorithm);
      recipe.error_points.kind = ErrorPoints::Kind::training;
      const Model model =
          make_model(heat_with("{ interior = 30, every = 7, kind = '" + kind + "' }"), recipe,
                     problem::Method::penalty);
      Trainer trainer(model, reference::find_reference(model.problem));
      std::vector<int> run_seeds{5, 9};
      run_seeds.erase(run_seeds.begin(), run_seeds.end() - std::min<int>(2, trainer.lanes()));
      std::vector<RunState> paused;
      const auto pause = [&](int epoch, const auto& state_of) {
        if (epoch == 0 || epoch == 7 || epoch == 10)
          paused.push_back(state_of(run_seeds.size() - 1));
      };
      const train::Run whole = trainer.resume(states_of(model, run_seeds), plan, {}, pause).back();
      ASSERT_EQ(paused.size(), 3);
      EXPECT_NE(paused[1].training.points, paused[2].training.points);
      for (const RunState& state : paused) {
        const train::Run resumed = trainer.resume({&state, 1}, plan)[0];
        EXPECT_EQ(resumed.final_weights, whole.final_weights);
        EXPECT_EQ(resumed.rms, whole.rms);
        EXPECT_EQ(resumed.e_bc, whole.e_bc);
      }
      // The curves are those of the points that the epoch trained on.
      const problem::Points points(paused[1].training.points);
      const expr::Expr error = expr::Expr::field({}) - model.problem.exact[0].formula;
      EXPECT_FLOAT_EQ(
          whole.rms[1],
          std::sqrt(support::scalar_squares(model, paused[1].training.weights, error, points) /
                    30));
    }
  }
}

TEST(Sample, AnOptimiserThatHasConvergedGoesOnAtTheNextDraw) {
  Recipe recipe;
  recipe.hidden = {4};
  for (const optim::Algorithm algorithm : {optim::Algorithm::lm, optim::Algorithm::lbfgs}) {
    recipe.optimizer.algorithm = algorithm;
    const Model model =
        make_model(heat_with("{ interior = 2, every = 300 }"), recipe, problem::Method::trial);
    const train::Run run =
        Trainer(model, {}).resume(states_of(model, {1}), {600, {299, 300, 301, 600}})[0];
    EXPECT_EQ(run.status, Status::finished);
    EXPECT_EQ(run.e_de[0], run.e_de[1]);
    EXPECT_GT(run.e_de[2], 1e-15);
    EXPECT_LT(run.e_de[3], 1e-20);
  }
}

}  // namespace
}  // namespace reprise::train
