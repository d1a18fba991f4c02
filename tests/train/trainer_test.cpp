#include "reprise/train/trainer.h"

#include <gmock/gmock.h>

#include <cmath>

#include "train/problems.h"
#include "train/scalar.h"

namespace reprise::train {
namespace {

using network::Weights;
using optim::Algorithm;
using ::testing::Each;
using ::testing::IsNan;

const Schedule schedule{200, {0, 1, 100, 200}};

std::vector<Run> train_from(const Model& model, const std::vector<Weights>& starts,
                            const Schedule& plan = schedule) {
  return Trainer(model, reference::find_reference(model.problem)).train(starts, plan);
}

std::vector<Weights> seeds(const Model& model, int count) {
  std::vector<Weights> starts(count);
  for (int seed = 0; seed < count; ++seed) starts[seed] = random_weights(model.shape, seed);
  return starts;
}

double scalar_rms(const Model& model, const Weights& weights, const problem::Points& points) {
  const expr::Expr error = expr::Expr::field({}) - model.problem.exact[0].formula;
  return std::sqrt(support::scalar_squares(model, weights, error, points) / points.size());
}

TEST(Trainer, CurvesAndFinalErrorsDescribeTheWeights) {
  const Model model = support::sample_model("oscillator", {}, problem::Method::penalty);
  const train::Run run = train_from(model, seeds(model, 1))[0];
  const support::ScalarLoss first = support::scalar_loss(model, run.initial_weights);
  const support::ScalarLoss last = support::scalar_loss(model, run.final_weights);
  EXPECT_FLOAT_EQ(run.e_de.front(), first.e_de);
  EXPECT_FLOAT_EQ(run.e_bc.front(), first.e_bc);
  EXPECT_FLOAT_EQ(run.e_de.back(), last.e_de);
  EXPECT_FLOAT_EQ(run.rms.back(),
                  scalar_rms(model, run.final_weights, cell_centres(model.problem)));
  const double dense = scalar_rms(model, run.final_weights, dense_grid(model.problem));
  EXPECT_NEAR(run.errors.rms, dense, 1e-12);
  EXPECT_NEAR(run.errors.relative_rms, dense / 0.691, 0.01 * dense);  // the RMS of cos(2t)
  EXPECT_GT(run.errors.max_error, dense);
  EXPECT_NEAR(run.errors.training_residual, std::sqrt(last.e_de), 1e-10);
}

TEST(Trainer, ARunDoesNotDependOnItsBatch) {
  const Model model = support::sample_model("potential");
  const std::vector<Weights> starts = seeds(model, 11);
  const auto together = train_from(model, starts);
  for (const std::size_t i : {0, 5, 10}) {
    const train::Run alone = train_from(model, {starts[i]})[0];
    EXPECT_EQ(alone.final_weights, together[i].final_weights);
    EXPECT_EQ(alone.rms, together[i].rms);
    EXPECT_EQ(alone.errors.rms, together[i].errors.rms);
  }
}

TEST(Trainer, ARunThatIsStoppedAndResumedHasTheSameBitsUnderEveryOptimiser) {
  for (std::size_t algorithm = 0; algorithm < optim::algorithms.size(); ++algorithm) {
    for (const std::vector<int>& hidden : {std::vector{5}, std::vector{4, 3}}) {
      SCOPED_TRACE(optim::algorithms[algorithm].name);
      Recipe recipe;
      recipe.hidden = hidden;
      recipe.optimizer.algorithm = Algorithm(algorithm);
      const Model model = support::sample_model("oscillator", recipe, problem::Method::penalty);
      const Schedule plan{12, {0, 3, 4, 12}};
      const reference::Reference reference = reference::find_reference(model.problem);
      std::vector<RunState> state{{{seeds(model, 1)[0], 0.5}}};
      const train::Run whole = Trainer(model, reference).resume(state, plan).at(0);
      for (const int pause : {1, 4, 12}) {
        std::stop_source stop;
        Trainer(model, reference)
            .resume(state, plan, stop.get_token(), [&](int epoch, auto state_of) {
              if (epoch == pause - 1) stop.request_stop();
              state[0] = state_of(0);
            });
        ASSERT_EQ(state[0].training.epoch, pause);
      }
      const train::Run resumed = Trainer(model, reference).resume(state, plan).at(0);
      EXPECT_EQ(resumed.initial_weights, whole.initial_weights);
      EXPECT_EQ(resumed.final_weights, whole.final_weights);
      EXPECT_EQ(std::tie(resumed.rms, resumed.e_de, resumed.e_bc),
                std::tie(whole.rms, whole.e_de, whole.e_bc));
    }
  }
}

TEST(Trainer, WhereErrorsAreTakenDoesNotChangeTheTraining) {
  for (const auto method : {problem::Method::penalty, problem::Method::trial}) {
    Model model = support::sample_model("potential", {}, method);
    const train::Run at_centres = train_from(model, seeds(model, 1))[0];
    model.recipe.error_points.kind = ErrorPoints::Kind::training;
    const train::Run run = train_from(model, seeds(model, 1))[0];
    EXPECT_EQ(run.e_de, at_centres.e_de);
    EXPECT_FLOAT_EQ(run.rms.back(),
                    scalar_rms(model, run.final_weights, training_grid(model.problem)));
  }
}

TEST(Trainer, ADivergedRunIsNanAndLeavesItsNeighboursAlone) {
  const Model model = support::sample_model("potential");
  std::vector<Weights> starts = seeds(model, 2);
  starts[0].back() = 1e200;
  const auto runs = train_from(model, starts);
  EXPECT_EQ(runs[0].status, Status::diverged);
  EXPECT_THAT(runs[0].rms, Each(IsNan()));
  EXPECT_THAT(runs[0].final_weights, Each(IsNan()));
  EXPECT_THAT(runs[0].errors.rms, IsNan());
  EXPECT_EQ(runs[1].status, Status::finished);
  EXPECT_EQ(runs[1].final_weights, train_from(model, {starts[1]})[0].final_weights);
}

TEST(Trainer, EveryOptimiserSolvesThePotentialProblem) {
  for (const auto& [algorithm, error] :
       {std::pair(Algorithm::rprop_plus, 5e-3), std::pair(Algorithm::irprop_minus, 5e-3),
        std::pair(Algorithm::irprop_plus, 5e-3), std::pair(Algorithm::adam, 2e-2),
        std::pair(Algorithm::lbfgs, 1e-3), std::pair(Algorithm::lm, 1e-4)}) {
    Recipe recipe;
    recipe.optimizer.algorithm = algorithm;
    recipe.optimizer.learning_rate = 0.01;
    const Model model = support::sample_model("potential", recipe);
    EXPECT_LT(train_from(model, seeds(model, 1), {500, {}})[0].errors.rms, error)
        << static_cast<int>(algorithm);
  }
}

TEST(Trainer, AConvergedRunHoldsItsLastValues) {
  Recipe recipe;
  recipe.optimizer.algorithm = Algorithm::lm;
  Model model = support::sample_model("oscillator", recipe);
  model.problem.points = {4};  // so few that the network fits them exactly
  const train::Run run = train_from(model, seeds(model, 1))[0];
  EXPECT_EQ(run.status, Status::converged);
  EXPECT_LT(run.e_de.back(), 1e-24);
  EXPECT_EQ(run.rms[2], run.rms[3]);
  EXPECT_GT(run.errors.residual, 1e6 * run.errors.training_residual);
}

TEST(Trainer, SingularPointsOfTheDenseGridAreLeftOut) {
  const Model model = make_model(support::problem_from(R"toml(
    unknowns = ["u"]
    domain = ["0 <= r <= 2"]
    equations = ["u'' + 2*u'/r + u = 0"]
    conditions = ["u(0) = 1", "u'(0) = 0"]
    grid = "midpoints"
    exact = "sin(r)/r")toml"),
                                 {}, problem::Method::trial);
  const FinalErrors errors = train_from(model, seeds(model, 1))[0].errors;
  EXPECT_LT(errors.rms, 0.01);
  EXPECT_LT(errors.residual, 0.1);
}

TEST(Trainer, AStopGivesNoRuns) {
  const Model model = support::sample_model("oscillator");
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(Trainer(model, {}).train(seeds(model, 1), schedule, stop.get_token()).empty());
}

}  // namespace
}  // namespace reprise::train
