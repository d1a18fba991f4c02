// Trains one network on one equation, with the installed libraries.

#include <cstdio>
#include <exception>

#include "reprise/study/study.h"
#include "reprise/train/trainer.h"

int main() try {
  using namespace reprise;
  const study::Study study = study::load({"example",
                                          R"toml(
    [problem.decay]
    unknowns = ["u"]
    domain = ["0 <= t <= 2"]
    equations = ["u_t + u = 0"]
    conditions = ["u(0) = 1"]
  )toml",
                                          {}});
  const study::Setting& setting = study.settings.front();
  const problem::Problem& decay = setting.problems.front();

  const train::Model model = train::make_model(decay, setting.recipe, problem::Method::trial);
  train::Trainer trainer(model, reference::find_reference(decay));
  const network::Weights start = train::random_weights(model, 0);
  const train::Run run = trainer.train({&start, 1}, study.schedule).front();

  std::printf("RMS error after %d epochs: %.1e\n", study.schedule.epochs, run.errors.rms);
  return run.errors.rms < 1e-2 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "error: %s\n", error.what());
  return 1;
}
