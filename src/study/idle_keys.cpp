#include "study/idle_keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "reprise/base/spelling.h"
#include "study/block_recipes.h"
#include "study/optimizer_keys.h"
#include "study/sweep.h"

namespace reprise::study {
namespace {

std::vector<std::uint64_t> fingerprints(const Setting& setting) {
  std::vector all{train::fingerprint(setting.recipe, {})};
  for (const auto& [block, recipe] : setting.block_recipes)
    all.push_back(train::fingerprint(recipe, {}));
  return all;
}

/// Warns of a constant that belongs to another optimiser, such as a learning rate under RPROP.
void warn_of_idle_constants(const Value& document, Study& study) {
  for (const Key<train::Recipe>& key : recipe_keys()) {
    if (key.section != "optimizer" || key.name == "stages") continue;
    const bool given =
        study.settings[0].swept.contains(key.full_name()) ||
        to_toml(*document.find("optimizer")->find(key.name)) != to_toml(*key.fallback);
    const auto matters = [&](const Setting& setting) {
      if (key.name == "name" && setting.recipe.optimizer.stages.empty()) return true;
      Setting reset = setting;
      key.read(*key.fallback, reset.recipe);
      settle_stages(document, study.schedule.epochs, reset);
      read_block_recipes(document, study.schedule.epochs, reset);
      return fingerprints(reset) != fingerprints(setting);
    };
    if (!given || std::ranges::any_of(study.settings, matters)) continue;
    study.warnings.push_back(
        located(place_of_key(document, key.section, key.name),
                fmt::format("{} has no effect, since {}", key.full_name(),
                            key.name == "name" ? "each of optimizer.stages names its own optimiser"
                                               : "no optimiser of this study uses it")));
  }
}

/// The same for the keys in a block's `optimizer`.
void warn_of_idle_block_constants(const Value& document, Study& study) {
  std::map<std::pair<int, std::string>, std::optional<Place>> idle;  // no place once it has counted
  for (const Setting& setting : study.settings) {
    for (int index = -1; const Value& block : training_tables(document, setting)) {
      const auto own = setting.block_recipes.find(++index);
      const train::Recipe& recipe =
          own == setting.block_recipes.end() ? setting.recipe : own->second;
      const Value* table = block.find("optimizer");
      for (const Key<optim::Settings>& each : optimizer_keys()) {
        const Value* given = table == nullptr ? nullptr : table->find(each.name);
        if (given == nullptr) continue;
        std::optional<Place>& place =
            idle.try_emplace({index, each.name}, given->place).first->second;
        if (!is_idle(each, *given, recipe.optimizer)) place.reset();
      }
    }
  }
  for (const auto& [key, place] : idle) {
    if (!place) continue;
    study.warnings.push_back(located(
        *place,
        fmt::format(
            "transfer.optimizer.{} has no effect, since the target's optimiser does not use it",
            key.second)));
  }
}

/// Warns of a network that would start to grow only after its training has ended.
void warn_of_idle_growth(const Value& document, Study& study) {
  const int epochs = study.schedule.epochs;
  const auto idle = std::ranges::find_if(study.settings, [&](const Setting& setting) {
    const train::Recipe& recipe = setting.recipe;
    return epochs > 0 && recipe.grow.every >= epochs && recipe.grow.from < recipe.hidden.front();
  });
  if (idle == study.settings.end()) return;
  study.warnings.push_back(located(
      document.place, fmt::format("the network never grows, since network.grow adds a unit every "
                                  "{} and study.epochs is {}. Lower `every`.",
                                  counted(idle->recipe.grow.every, "epoch"), grouped(epochs))));
}

/// The same for adaptive points.
void warn_of_idle_adaptation(Study& study) {
  const int epochs = study.schedule.epochs;
  for (const problem::Problem& problem : study.settings.front().problems) {
    const std::optional<problem::Sample>& sample = problem.sample;
    if (epochs == 0 || !sample || sample->kind != problem::SampleKind::adaptive ||
        sample->every < epochs)
      continue;
    study.warnings.push_back(
        located(problem.place,
                fmt::format("problem {}: the points never adapt, since they are drawn every {} and "
                            "study.epochs is {}. Lower sample.every.",
                            problem.name, counted(sample->every, "epoch"), grouped(epochs))));
    return;
  }
}

}  // namespace

void warn_of_idle_keys(const Value& document, Study& study) {
  warn_of_idle_constants(document, study);
  warn_of_idle_block_constants(document, study);
  warn_of_idle_growth(document, study);
  warn_of_idle_adaptation(study);
}

}  // namespace reprise::study
