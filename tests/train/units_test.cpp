// Fourier features, radial units, growth, and stalling in single precision.
#include <gmock/gmock.h>

#include <cmath>

#include "reprise/train/trainer.h"
#include "train/problems.h"
#include "train/scalar.h"

namespace reprise::train {
namespace {

Recipe recipe_from(const std::string& toml) {
  return support::study_from(toml + "\n[problem.p]\n" + support::sample_problems.at("potential"))
      .settings[0]
      .recipe;
}

train::Run run_of(const Model& model, int epochs) {
  return Trainer(model, reference::find_reference(model.problem))
      .train(std::vector<network::Weights>{random_weights(model, 0)}, {epochs, {}})[0];
}

TEST(FourierFeatures, GiveTheScalarReferencesGradientAndStayFixed) {
  const Recipe recipe = recipe_from("network = { hidden = [3, 2], fourier = { count = 2 } }");
  const Model model = support::sample_model("nonlinear_neumann", recipe);
  const network::Weights start = random_weights(model, 0);
  std::vector<double> gradient(start.size());
  Objective(model, training_grid(model.problem)).evaluate(start.data(), gradient.data());
  const optim::Mask features = model.shape.features().all();
  for (std::size_t i = features.count(); i < start.size(); ++i) {
    network::Weights above = start, below = start;
    above[i] += 1e-6;
    below[i] -= 1e-6;
    const double want =
        (support::scalar_loss(model, above).total - support::scalar_loss(model, below).total) /
        2e-6;
    EXPECT_NEAR(gradient[i], want, 1e-6 * (1 + std::abs(want)));
  }
  for (const char* name : {"adam", "lm", "cmaes"}) {
    Model trained = model;
    trained.recipe.optimizer =
        recipe_from(std::string("optimizer.name = '") + name + "'").optimizer;
    const network::Weights end = run_of(trained, 5).final_weights;
    EXPECT_EQ(features.gather(end), features.gather(start));
    EXPECT_NE(end, start);
  }
}

TEST(Growth, AddsOneUnitAtATimeAndResumesToTheSameBits) {
  for (const char* toml :
       {"network.activation = 'gaussian'\noptimizer.name = 'lm'",
        "network.activation = 'multiquadric'\noptimizer.name = 'ssbroyden'", ""}) {
    SCOPED_TRACE(toml);
    const Recipe recipe =
        recipe_from(std::string("network.grow = { from = 2, every = 5 }\n") + toml);
    const Model model = support::sample_model("potential", recipe);
    Objective objective(model, training_grid(model.problem), training_mode(recipe));
    const TrainingState start{random_weights(model, 1)};
    Training training(objective, recipe.optimizer, {&start, 1});
    TrainingState saved;
    while (training.epoch() < 22) {
      training.advance();
      EXPECT_EQ(objective.growth()->units_in(training.weights(0)), 2 + (training.epoch() - 1) / 5);
      if (training.epoch() == 10) saved = training.save(0);
    }
    Training resumed(objective, recipe.optimizer, {&saved, 1});
    while (resumed.epoch() < 22) resumed.advance();
    EXPECT_EQ(resumed.weights(0), training.weights(0));
  }
}

TEST(Growth, PutsARadialUnitOnAPeak) {
  const Recipe recipe = recipe_from("network = { activation = 'gaussian', grow = { from = 1 } }");
  const Model model = make_model(support::problem_from(R"toml(
    unknowns = ["u"]
    domain = ["0 <= x <= 10"]
    equations = ["u'' = 1000*exp(-4*(x - 7)^2)"]
    conditions = ["u(0) = 0", "u(10) = 0"]
    points = 101)toml"),
                                 recipe, problem::Method::penalty);
  Objective objective(model, training_grid(model.problem));
  network::Weights weights = random_weights(model, 0);
  model.shape.output_layer().matrix().of(weights)[0] = 0;
  const double before = objective.evaluate(weights.data(), nullptr)[0];
  objective.growth()->add_unit(1, objective, weights);
  EXPECT_LT(objective.evaluate(weights.data(), nullptr)[0], before);
  EXPECT_NEAR(weights[1], 0.4, 1e-12);  // x = 7, scaled
}

TEST(Networks, ThatCannotBeTrainedAreRefusedWithTheReason) {
  for (const auto& [toml, reason] : std::vector<std::pair<std::string, std::string>>{
           {"network = { hidden = [4, 4], activation = 'gaussian' }", "only one hidden layer"},
           {"network = { hidden = [4, 4], grow = { from = 2 } }", "only one hidden layer"},
           {"network = { activation = 'multiquadric', fourier = { count = 2 } }", "Fourier"},
           {"network.grow = { from = 11 }", "allows only 10"},
           {"network.grow = { form = 2 }", "from"},
           {"network.grow = { from = 2 }\noptimizer.name = 'cmaes'", "CMA-ES"}}) {
    const std::string& text = toml;
    EXPECT_THAT([&] { recipe_from(text); },
                ::testing::ThrowsMessage<InputError>(::testing::HasSubstr(reason)));
  }
}

TEST(SinglePrecision, ARunSaysWhenItHasStalled) {
  const auto status = [](const std::string& toml, int epochs) {
    return run_of(support::sample_model("oscillator", recipe_from(toml)), epochs).status;
  };
  EXPECT_EQ(status("network.precision = 'float32'\noptimizer.name = 'lm'", 2000), Status::stalled);
  EXPECT_EQ(status("network.precision = 'float32'\noptimizer.name = 'lbfgs'", 20000),
            Status::stalled);
  EXPECT_EQ(status("network.precision = 'float32'\noptimizer.name = 'adam'", 200),
            Status::finished);
  EXPECT_NE(status("optimizer.name = 'lm'", 2000), Status::stalled);
}

}  // namespace
}  // namespace reprise::train
