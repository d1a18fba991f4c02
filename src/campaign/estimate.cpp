#include "reprise/campaign/estimate.h"

#include <cmath>
#include <map>
#include <tuple>

#include "reprise/optim/optimizer.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/notation.h"
#include "reprise/train/trainer.h"

namespace reprise::campaign {
namespace {

/// The time of one kind's runs, at the speed of a typical core.
struct Cost {
  double epoch, validation;  // seconds
};

Cost cost_of(const train::Model& model, std::size_t seeds) {
  constexpr double operations_a_second = 2e10;
  const double epoch = train::epoch_operations(model) / operations_a_second;
  const auto runs = static_cast<double>(seeds);
  // L-BFGS and Levenberg-Marquardt train one run at a time, and try several steps in an epoch.
  const bool searches = !traits_of(model.recipe.optimizer).elementwise;
  const double lanes =
      searches ? 8 * runs : std::ceil(runs / train::batch_size) * train::batch_size;

  constexpr double weight_at_point = 2e-10;
  const auto validated =
      static_cast<double>(dense_grid(model.problem).size() * model.shape.weight_count());
  return {epoch * lanes, weight_at_point * validated * runs};
}

}  // namespace

/// A family's members cost alike.
double core_seconds(const study::Study& study, const study::Plan& plan) {
  constexpr double setting_up = 2e-3;
  std::map<std::tuple<int, problem::Method, std::string_view>, Cost> costs;
  double seconds = 0;
  for (const study::Kind& kind : plan.kinds) {
    const problem::Problem& target = study::target_of(study, kind);
    const auto [entry, fresh] = costs.try_emplace({kind.setting, kind.method, family_of(target)});
    Cost& cost = entry->second;
    if (fresh) {
      cost = cost_of(train::make_model(target, study.settings[kind.setting].recipe, kind.method),
                     plan.seeds);
    }
    seconds +=
        cost.epoch * (kind.epochs + 1) + cost.validation + (kind.baseline < 0 ? setting_up : 0);
  }
  return seconds;
}

}  // namespace reprise::campaign
