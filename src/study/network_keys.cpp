#include "study/network_keys.h"

#include <fmt/format.h>

#include <algorithm>

#include "reprise/study/limits.h"
#include "study/keys.h"
#include "study/layout.h"

namespace reprise::study {
namespace {

template <typename Target>
Target read_inline(const std::vector<Key<Target>>& keys, const Value& table, Target target) {
  if (table.items.empty()) return {};
  check_keys(table, keys.front().section, names_of(keys));
  read_table(keys, table, target);
  return target;
}

}  // namespace

void read_growth(train::Recipe& recipe, const Value& table) {
  using train::GrowthRule;
  static const std::vector keys{
      key<GrowthRule>("network.grow", "from", count(1, limits::weights), "", "", &GrowthRule::from),
      key<GrowthRule>("network.grow", "every", count(1, limits::epochs), "", "",
                      &GrowthRule::every)};
  recipe.grow = read_inline(keys, table, {.from = 4, .every = 100});
}

void read_fourier(train::Recipe& recipe, const Value& table) {
  using Features = network::FourierFeatures;
  static const std::vector keys{
      key<Features>("network.fourier", "count", count(1, limits::weights), "", "",
                    &Features::count),
      key<Features>("network.fourier", "scale", positive(), "", "", &Features::scale)};
  recipe.fourier = read_inline(keys, table, {.count = 32, .scale = 2});
}

void check_network(const train::Recipe& recipe, const Place& place) {
  const bool radial = is_radial(recipe.activation), grows = recipe.grow.every > 0;
  if (!radial && !grows) return;
  const std::string what = radial ? fmt::format("a network of {} units", name_of(recipe.activation))
                                  : "a network that grows";
  const char* remedy =
      radial ? "or choose another network.activation" : "or leave out network.grow";
  if (recipe.hidden.size() > 1) {
    throw InputError(place, what + " can have only one hidden layer",
                     fmt::format("Give network.hidden one number, {}.", remedy));
  }
  if (recipe.fourier.count > 0) {
    throw InputError(place,
                     what + " places its units in the domain, so it cannot take Fourier features",
                     fmt::format("Leave out network.fourier, {}.", remedy));
  }
  if (!grows) return;
  if (recipe.grow.from > recipe.hidden[0]) {
    throw InputError(
        place,
        fmt::format("network.grow starts from {} units, but network.hidden allows only {}",
                    recipe.grow.from, recipe.hidden[0]),
        "Lower `from`, or raise network.hidden.");
  }
  if (!recipe.frozen.empty() || recipe.lora_rank > 0) {
    throw InputError(place, "a network that grows must train its hidden layer",
                     "Leave out `freeze` and `lora`, or network.grow.");
  }
  const auto evolves = [](const optim::Settings& stage) { return traits_of(stage).has_population; };
  if (std::ranges::any_of(stages_of(recipe.optimizer), evolves)) {
    throw InputError(place,
                     "CMA-ES would also move the units that a growing network is yet to gain",
                     "Choose another optimiser, or leave out network.grow.");
  }
}

}  // namespace reprise::study
