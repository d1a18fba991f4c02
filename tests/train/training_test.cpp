#include "reprise/train/training.h"

#include <gmock/gmock.h>

#include "reprise/problem/grids.h"
#include "train/problems.h"

namespace reprise::train {
namespace {

TEST(Training, ASavedStateGoesOnToTheSameBitsInAnotherLane) {
  for (std::size_t index = 0; index < optim::algorithms.size(); ++index) {
    for (const std::vector<int>& hidden : {std::vector{5}, std::vector{5, 3}}) {
      SCOPED_TRACE(std::string(optim::algorithms[index].name));
      Recipe recipe;
      recipe.hidden = hidden;
      recipe.optimizer.algorithm = optim::Algorithm(index);
      recipe.optimizer.history = 4;
      const Model model = support::sample_model("potential", recipe);
      Objective objective(model, training_grid(model.problem), lanes_for(recipe));
      std::vector<TrainingState> starts;
      for (std::size_t lane = 0; lane < objective.lanes(); ++lane)
        starts.push_back({random_weights(model.shape, lane), 0.5});

      Training whole(objective, recipe.optimizer, starts);
      while (whole.epoch() < 9) whole.advance();
      const TrainingState saved = whole.save(starts.size() - 1);
      while (whole.epoch() < 20) whole.advance();

      const auto finish = [&](const TrainingState& state) {
        Training resumed(objective, recipe.optimizer, {&state, 1});
        while (resumed.epoch() < 20) resumed.advance();
        return resumed.weights(0);
      };
      EXPECT_EQ(finish(saved), whole.weights(starts.size() - 1));
      EXPECT_NE(finish({saved.weights, 1, saved.epoch}), whole.weights(starts.size() - 1));
    }
  }
}

TEST(Training, APopulationInLanesHasTheLossesOfItsMembers) {
  Recipe recipe;
  recipe.optimizer.algorithm = optim::Algorithm::cmaes;
  const Model model = support::sample_model("system", recipe, problem::Method::penalty);
  Objective objective(model, training_grid(model.problem), training_mode(recipe));
  std::vector<double> members, losses(11);
  for (std::size_t seed = 0; seed < losses.size(); ++seed)
    std::ranges::copy(random_weights(model, seed), std::back_inserter(members));
  objective.evaluate_population(members, losses);
  for (std::size_t seed = 0; seed < losses.size(); ++seed)
    EXPECT_NEAR(objective.evaluate(random_weights(model, seed).data(), nullptr)[0] / losses[seed],
                1, 1e-12);
}

TEST(Training, FrozenAndLowRankRunsGoOnToTheSameBits) {
  for (std::size_t index = 0; index < optim::algorithms.size(); ++index) {
    for (Recipe recipe : {Recipe{.hidden = {5}, .frozen = {0}},
                          Recipe{.hidden = {5, 3, 4}, .frozen = {1}, .lora_rank = 2}}) {
      SCOPED_TRACE(std::string(optim::algorithms[index].name));
      recipe.optimizer.algorithm = optim::Algorithm(index);
      const Model model = support::sample_model("potential", recipe);
      Objective objective(model, training_grid(model.problem), lanes_for(recipe));
      std::vector<TrainingState> starts;
      for (std::size_t lane = 0; lane < objective.lanes(); ++lane)
        starts.push_back({random_weights(model, lane)});

      Training whole(objective, recipe.optimizer, starts);
      while (whole.epoch() < 2) whole.advance();
      const TrainingState saved = whole.save(starts.size() - 1);
      while (whole.epoch() < 9) whole.advance();
      Training resumed(objective, recipe.optimizer, {&saved, 1});
      while (resumed.epoch() < 9) resumed.advance();
      EXPECT_EQ(resumed.weights(0), whole.weights(starts.size() - 1));
      EXPECT_NE(resumed.weights(0), starts.back().weights);
    }
  }
}

}  // namespace
}  // namespace reprise::train
