#include "study/network_keys.h"

#include <fmt/format.h>

#include <algorithm>

#include "reprise/study/limits.h"
#include "study/keys.h"
#include "study/layout.h"

namespace reprise::study {
namespace {

const std::vector<Key<train::GrowthRule>>& growth_keys() {
  using train::GrowthRule;
  static const std::vector keys{
      key<GrowthRule>("network.grow", "from", count(1, limits::weights), "4",
                      "The number of units to start with.", &GrowthRule::from),
      key<GrowthRule>("network.grow", "every", count(1, limits::epochs), "100",
                      "The epochs between one new unit and the next.", &GrowthRule::every)};
  return keys;
}

const std::vector<Key<network::FourierFeatures>>& fourier_keys() {
  using Features = network::FourierFeatures;
  static const std::vector keys{
      key<Features>("network.fourier", "count", count(1, limits::weights), "32",
                    "The number of frequencies. Each gives a sine and a cosine.", &Features::count),
      key<Features>("network.fourier", "scale", positive(), "2",
                    "The standard deviation of the random frequencies.", &Features::scale)};
  return keys;
}

template <typename Target>
Target read_inline(const std::vector<Key<Target>>& keys, const Value& table) {
  Target target{};
  if (table.items.empty()) return target;
  check_keys(table, keys.front().section, names_of(keys));
  for (const Key<Target>& key : keys) key.read(key.fallback.value(), target);
  read_table(keys, table, target);
  return target;
}

}  // namespace

std::vector<const KeyInfo*> nested_network_keys() {
  std::vector<const KeyInfo*> keys;
  for (const KeyInfo& key : fourier_keys()) keys.push_back(&key);
  for (const KeyInfo& key : growth_keys()) keys.push_back(&key);
  return keys;
}

void read_growth(train::Recipe& recipe, const Value& table) {
  recipe.grow = read_inline(growth_keys(), table);
}

void read_fourier(train::Recipe& recipe, const Value& table) {
  recipe.fourier = read_inline(fourier_keys(), table);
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
