#include "study/optimizer_keys.h"

#include <fmt/format.h>

#include "reprise/base/spelling.h"
#include "reprise/study/limits.h"
#include "study/layout.h"

namespace reprise::study {
namespace {

using optim::Settings;

constexpr auto stage_example = R"({ name = "adam", epochs = 1000 })";

/// A constant whose default is that of Settings.
template <typename T>
Key<Settings> constant(const std::string& name, const Type<T>& type, T Settings::*member,
                       const std::string& help, const std::string& fallback = "") {
  static const Settings defaults;
  return key<Settings>("optimizer", name, type,
                       fallback.empty() ? fmt::format("{}", defaults.*member) : fallback, help,
                       [member](Settings& settings, T value) {
                         settings.*member = value;
                         for (Settings& stage : settings.stages) stage.*member = value;
                       });
}

/// 0 for "auto".
Type<int> population() {
  const Type<WordOrCount> given = word_or_count({"auto"}, 4, limits::population);
  return {given.description, [=](const Value& value) { return given.read(value).count; }};
}

/// A stage that names its optimiser must give no constant of another.
void check_constants(const Value& table, const Settings& stage) {
  if (table.find("name") == nullptr) return;
  for (const Key<Settings>& each : optimizer_keys()) {
    const Value* given = table.find(each.name);
    if (given == nullptr || !is_idle(each, *given, stage)) continue;
    throw InputError(given->key_place,
                     fmt::format("{} has no effect on {}", each.name, name_of(stage.algorithm)),
                     "Remove it from this stage.");
  }
}

Settings read_stage(const Value& table, Settings stage, bool is_last) {
  static const std::vector own{key<Settings>("optimizer.stages", "epochs", count(1, limits::epochs),
                                             "", "", &Settings::epochs)};
  std::vector<std::string> known = names_of(optimizer_keys());
  std::ranges::replace(known, std::string("stages"), std::string("epochs"));
  check_keys(table, "optimizer.stages", known);
  stage.epochs = 0;
  read_table(optimizer_keys(), table, stage);
  read_table(own, table, stage);
  check_constants(table, stage);
  if (stage.epochs == 0 && !is_last) {
    throw InputError(table.place, "a stage that is not the last has no `epochs`",
                     fmt::format("Write it as in {}.", stage_example));
  }
  return stage;
}

void read_stages(Settings& settings, const std::vector<Value>& tables) {
  if (!tables.empty()) {
    require_at_most(double(tables.size()), limits::stages, "stage", tables[0].place,
                    "Use fewer. optimizer.decay lowers Adam's rate within one stage.");
  }
  settings.stages.clear();
  const Settings inherited = settings;
  for (const Value& table : tables)
    settings.stages.push_back(read_stage(table, inherited, &table == &tables.back()));
}

}  // namespace

const std::vector<Key<Settings>>& optimizer_keys() {
  static const std::vector keys{
      key<Settings>("optimizer", "name", choice<optim::Algorithm>(), R"("rprop+")",
                    "The choices are three kinds of RPROP, Adam, L-BFGS, Levenberg-Marquardt, "
                    "self-scaled Broyden "
                    "and CMA-ES; see [training.md](training.md#optimisers).",
                    [](Settings& settings, optim::Algorithm name) {
                      settings.algorithm = name;
                      settings.stages.clear();
                    }),
      constant("initial_step", positive(), &Settings::initial_step,
               "The first step that RPROP takes with each weight."),
      constant("grow", real('(', 1, 100, ']'), &Settings::grow,
               "RPROP multiplies a step by this while its gradient keeps its sign."),
      constant("shrink", real('(', 0, 1, ')'), &Settings::shrink,
               "RPROP multiplies a step by this when its gradient changes sign."),
      constant("min_step", real('[', 0, 1, ']'), &Settings::min_step,
               "The smallest step of RPROP."),
      constant("max_step", positive(), &Settings::max_step, "The largest step of RPROP."),
      constant("learning_rate", positive(), &Settings::learning_rate, "The step size of Adam."),
      constant("beta1", real('[', 0, 1, ')'), &Settings::beta1,
               "The decay of Adam's running mean of the gradient."),
      constant("beta2", real('[', 0, 1, ')'), &Settings::beta2,
               "The decay of Adam's running mean of the squared gradient."),
      constant("epsilon", positive(), &Settings::epsilon,
               "Adam adds this to the divisor of each step."),
      constant("decay", real('(', 0, 1, ']'), &Settings::decay,
               "The ratio of Adam's last learning rate to its first. The rate falls by the same "
               "factor each epoch."),
      constant("history", count(1, 1000), &Settings::history,
               "The number of past steps that L-BFGS remembers."),
      constant(
          "damping", positive(), &Settings::damping,
          "The first damping of Levenberg-Marquardt, relative to the largest diagonal entry of "
          "J'J."),
      constant("sigma", positive(), &Settings::sigma,
               "The standard deviation with which CMA-ES first varies each weight."),
      constant("population", population(), &Settings::population,
               "The number of offspring in a generation of CMA-ES. `auto` is 4 + 3 ln(weights), "
               "rounded up to a "
               "multiple of 8.",
               R"("auto")"),
      key<Settings>("optimizer", "stages", list_of(inline_table(stage_example), Items::any), "[]",
                    "Optimisers that run in turn. A stage takes the keys above, and inherits those "
                    "that it leaves out. The last takes the epochs that remain.",
                    read_stages),
  };
  return keys;
}

std::uint64_t identity_of(const Settings& settings) {
  Fingerprint digest;
  identify(settings, digest);
  return digest.value();
}

bool is_idle(const Key<Settings>& key, const Value& given, const Settings& settings) {
  if (to_toml(given) == to_toml(key.fallback.value())) return false;
  Settings reset = settings;
  key.read(key.fallback.value(), reset);
  return identity_of(reset) == identity_of(settings);
}

void share_epochs(Settings& settings, int epochs, const Place& place) {
  settings.epochs = epochs;
  if (settings.stages.empty() || epochs == 0) return;
  Settings& last = settings.stages.back();
  int earlier = -last.epochs;
  for (const Settings& stage : settings.stages) earlier += stage.epochs;
  if (earlier >= epochs || (last.epochs > 0 && earlier + last.epochs != epochs)) {
    const int total = earlier + last.epochs;
    throw InputError(
        place,
        fmt::format("the optimiser's stages{} take {}, but study.epochs is {}",
                    last.epochs > 0 ? "" : " before the last", counted(total, "epoch"),
                    grouped(epochs)),
        earlier < epochs
            ? "Leave out the last stage's `epochs`, and it takes those that remain."
            : "Raise study.epochs, which counts those of all stages, or shorten a stage.");
  }
  last.epochs = epochs - earlier;
}

Settings read_optimizer(const Value& table, const std::string& header, Settings settings,
                        int epochs) {
  check_keys(table, header, names_of(optimizer_keys()));
  read_table(optimizer_keys(), table, settings);
  share_epochs(settings, epochs, table.place);
  return settings;
}

}  // namespace reprise::study
