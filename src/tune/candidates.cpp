#include "tune/candidates.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace reprise::tune {
namespace {

using study::Entry;

/// Under this many weights, a step with their square matrix costs less than it gains.
constexpr std::size_t most_dense_weights = 3000;

/// A curve of fewer epochs says little of a transfer, and one of more makes large result files.
constexpr int fewest_lm_epochs = 50, fewest_epochs = 200, most_epochs = 50'000;

/// 1, 2, 3, 5, 7, 10, 20 and so on, from `first` to `last`.
std::vector<int> round_numbers(int first, int last) {
  std::vector<int> numbers;
  for (int power = 1; power <= last; power *= 10) {
    for (const int digit : {1, 2, 3, 5, 7}) {
      if (first <= digit * power && digit * power <= last) numbers.push_back(digit * power);
    }
  }
  return numbers;
}

}  // namespace

Candidates::Candidates(const study::Study& study) : study_(study), given_(study.source) {
  for (const problem::Problem& problem : study.settings.front().problems)
    tables_.try_emplace(table_of(problem), &problem);
  for (auto [table, parent] : given_.parents()) {
    if (giver(table, {"points", "grid", "sample"}).empty()) continue;
    while (!parent.empty() && plain_tables_.insert(parent).second)
      parent = given_.parents().at(parent);
  }
  for (const study::Setting& setting : study.settings) {
    const network::Shape shape = train::shape_of(setting.problems.front(), setting.recipe);
    is_large_ = is_large_ || shape.weight_count() > most_dense_weights;
  }

  const auto keep = [&](bool is_given, bool is_needed, const char* reason) {
    if (is_needed && !is_given) reasons_.emplace_back(reason);
    return is_given || is_needed;
  };
  keeps_network_ = keep(false, given_.has({"transfer", "from"}),
                        "The network is kept, since it must match those that `from` brings.");
  const bool blocks_optimize = given_.has({"transfer", "optimizer"});
  keeps_optimizer_ = keep(given_.has({"optimizer"}),
                          blocks_optimize && !given_.has({"transfer", "optimizer", "name"}) &&
                              !given_.has({"transfer", "optimizer", "stages"}),
                          "The optimiser is kept, since a transfer sets some of its constants.");
  keeps_epochs_ = keep(
      given_.has({"study", "epochs"}),
      blocks_optimize || given_.has({"optimizer", "stages"}) || given_.has({"optimizer", "decay"}),
      "The epochs are kept, since stages, a decay or a transfer's own optimiser count on them.");

  const auto is_ordinary = [](const auto& table) { return table.second->dimension() == 1; };
  for (const Design& design : designs(std::ranges::all_of(tables_, is_ordinary))) add(design);
}

std::string Candidates::table_of(const problem::Problem& problem) const {
  // A member's name ends in brackets, which a table's own name may have too.
  std::string name = problem.name;
  while (!given_.parents().contains(name)) name.erase(name.rfind('['));
  return name;
}

std::string Candidates::giver(std::string table, std::initializer_list<const char*> keys) const {
  const auto is_given = [&](const char* key) { return given_.has({"problem", table, key}); };
  while (!table.empty() && std::ranges::none_of(keys, is_given)) table = given_.parents().at(table);
  return table;
}

std::vector<Entry> Candidates::recipe_entries(const Design& design) const {
  std::vector<Entry> entries;
  const auto put = [&](bool is_wanted, const char* table, const char* key, std::string value) {
    if (is_wanted && !given_.has({table, key})) entries.push_back({{table}, key, std::move(value)});
  };
  if (!keeps_network_) {
    put(!design.hidden.empty(), "network", "hidden",
        fmt::format("[{}]", fmt::join(design.hidden, ", ")));
    put(!design.activation.empty(), "network", "activation",
        fmt::format(R"("{}")", design.activation));
    put(design.fourier.count > 0, "network", "fourier",
        fmt::format("{{ count = {}, scale = {} }}", design.fourier.count, design.fourier.scale));
  }
  put(!design.optimizer.empty() && !keeps_optimizer_, "optimizer", "name",
      fmt::format(R"("{}")", is_large_ ? "lbfgs" : design.optimizer));
  put(design.damping > 0 && !keeps_optimizer_ && !is_large_, "optimizer", "damping",
      fmt::to_string(design.damping));
  put(design.penalty > 0, "study", "penalty", fmt::to_string(design.penalty));
  return entries;
}

std::vector<Entry> Candidates::point_entries(const Design& design, const std::string& table) const {
  if (design.points == 0 || !giver(table, {"points", "sample"}).empty()) return {};
  const problem::Problem& problem = *tables_.at(table);
  const int dimension = problem.dimension();
  const int count = design.points * std::max(1, 4 * (dimension - 1));
  const bool has_grid = !giver(table, {"grid"}).empty();

  Spacing spacing = plain_tables_.contains(table) ? Spacing::even : design.spacing;
  // A grid of midpoints was chosen to keep off an edge where a formula is not finite.
  const bool takes_grid = !problem.sample && dimension <= (spacing == Spacing::even ? 3 : 2);
  if (spacing == Spacing::chebyshev && (!takes_grid || problem.grid != problem::GridKind::uniform))
    spacing = Spacing::adaptive;
  if (spacing == Spacing::even && !takes_grid) spacing = Spacing::scattered;
  if (has_grid || (spacing == Spacing::scattered && dimension == 1 && takes_grid))
    spacing = Spacing::even;

  const std::vector<std::string> path{"problem", table};
  if (spacing == Spacing::scattered)
    return {{path, "sample", fmt::format("{{ interior = {} }}", count)}};
  if (spacing == Spacing::adaptive)
    return {{path, "sample", fmt::format(R"({{ interior = {}, kind = "adaptive" }})", count)}};
  std::vector<Entry> entries{
      {path, "points", fmt::to_string(std::lround(std::pow(count, 1.0 / dimension)))}};
  if (spacing == Spacing::chebyshev) entries.push_back({path, "grid", R"("chebyshev")"});
  return entries;
}

void Candidates::add(const Design& design) {
  Candidate candidate{.recipe = recipe_entries(design), .points = {}, .epochs = {}};
  candidate.keeps_optimizer = design.optimizer.empty();
  train::Recipe recipe;
  try {
    for (const study::Setting& setting : study_.settings) {
      recipe = with_entries(setting.recipe, candidate.recipe);
      // Layers that a transfer freezes must stay the same part of the network.
      if (given_.has({"transfer", "freeze"}) &&
          recipe.hidden.size() != setting.recipe.hidden.size()) {
        return;
      }
    }
  } catch (const InputError&) {
    return;  // as with radial units, which take only one layer
  }
  for (const auto& [table, problem] : tables_)
    candidate.points[table] = point_entries(design, table);

  const int own = study_.schedule.epochs;
  const int fewest =
      recipe.optimizer.algorithm == optim::Algorithm::lm ? fewest_lm_epochs : fewest_epochs;
  if (keeps_epochs_) {
    candidate.epochs = round_numbers(fewest, own - 1);
    candidate.epochs.push_back(own);
  } else {
    candidate.epochs =
        round_numbers(traits_of(recipe.optimizer).elementwise ? own : fewest, most_epochs);
  }
  all_.push_back(std::move(candidate));
}

std::vector<Entry> Candidates::entries(const Candidate& candidate, int epochs) const {
  std::vector<Entry> entries = candidate.recipe;
  if (!keeps_epochs_ && epochs != study_.schedule.epochs)
    entries.push_back({{"study"}, "epochs", fmt::to_string(epochs)});
  const auto is_alike = [](const Entry& first, const Entry& second) {
    return first.key == second.key && first.value == second.value;
  };
  for (const auto& [table, own] : candidate.points) {
    const std::string& parent = given_.parents().at(table);
    if (parent.empty() || !std::ranges::equal(own, candidate.points.at(parent), is_alike))
      entries.insert(entries.end(), own.begin(), own.end());
  }
  return entries;
}

bool Candidates::may_keep_only(problem::Method method) const {
  return study_.methods.size() > 1 && !given_.has({"study", "methods"}) &&
         !given_.has({"transfer", "source_method"}) && !given_.has({"transfer", "from"}) &&
         std::ranges::count(study_.skipped, method) == 0;
}

std::vector<std::string> Candidates::kept_keys(const problem::Problem& problem) const {
  std::vector<std::string> keys;
  for (const std::vector<std::string>& path : {std::vector<std::string>{"network", "hidden"},
                                               {"network", "activation"},
                                               {"network", "fourier"},
                                               {"study", "epochs"},
                                               {"study", "penalty"}}) {
    if (given_.has(path)) keys.push_back(fmt::to_string(fmt::join(path, ".")));
  }
  if (given_.has({"optimizer"})) keys.emplace_back("the optimiser");
  for (const char* key : {"points", "grid", "sample"}) {
    if (const std::string own = giver(table_of(problem), {key}); !own.empty())
      keys.push_back(fmt::format("problem.{}.{}", own, key));
  }
  return keys;
}

}  // namespace reprise::tune
