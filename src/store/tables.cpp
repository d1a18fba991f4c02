#include <algorithm>
#include <set>

#include "format.h"
#include "reprise/study/names.h"
#include "writer.h"

namespace reprise::store {
namespace {

using study::Kind;
using study::name_of;

constexpr double nan = train::FinalErrors::unknown;

/// Writes what a function or a member gives for each item of a list.
template <typename List>
auto column_writer(Netcdf& file, const std::string& dimension, const List& list) {
  return [&file, dimension, &list](const std::string& name, const char* description, auto of) {
    std::vector<std::decay_t<std::invoke_result_t<decltype(of), decltype(list.front())>>> values;
    values.reserve(list.size());
    for (const auto& item : list) values.push_back(std::invoke(of, item));
    file.write({name, {dimension}, description}, values);
  };
}

/// A list for each entry of the dimensions, padded to the longest along a further dimension.
template <typename T>
void write_lists(Netcdf& file, const Netcdf::Dataset& dataset,
                 const std::vector<std::vector<T>>& lists, T padding) {
  std::size_t width = file.dimension_size(dataset.dimensions.back());
  for (const std::vector<T>& list : lists) width = std::max(width, list.size());
  if (width == 0) return;
  file.dimension(dataset.dimensions.back(), width);
  std::vector<T> flat(lists.size() * width, padding);
  for (std::size_t index = 0; index < lists.size(); ++index) {
    std::ranges::copy(lists[index], flat.begin() + index * width);
  }
  file.write(dataset, flat);
}

// All the views that name_of and source_name give end at a null.
void write_runs(Netcdf& file, const Results& results) {
  const study::Study& study = results.study();
  const study::Plan& plan = results.plan();
  const auto column = column_writer(file, "run", results.state().rows);
  const auto of_kind = [&](const std::string& name, const char* description, auto of) {
    column(name, description,
           [&](const Row& row) { return std::invoke(of, plan.kinds[row.kind]); });
  };
  of_kind("source", "Problem whose weights were offered",
          [&](const Kind& kind) { return source_name(study, kind).data(); });
  of_kind("target", "Problem trained",
          [&](const Kind& kind) { return target_of(study, kind).name.c_str(); });
  of_kind("method", "Method", [](const Kind& kind) { return name_of(kind.method).data(); });
  of_kind("reuse", "Way of reuse", [](const Kind& kind) { return name_of(kind.reuse).data(); });
  of_kind("setting", "Swept values",
          [&](const Kind& kind) { return study.settings[kind.setting].name.c_str(); });
  column("seed", "Seed", [&](const Row& row) { return study.seeds[row.seed_index]; });
  of_kind("block", "Transfer block, or -1", &Kind::block);
  column("source_run", "Run whose weights were taken, or -1", &Row::source_run);
  column("baseline_run", "Paired run from scratch, or -1", &Row::baseline_run);
  column("status", "How the run ended", [](const Row& row) { return name_of(row.status).data(); });
  for (const OutcomeColumn& each : outcome_columns) {
    column(each.name, each.description, [&](const Row& row) { return each.in(row); });
  }
  column("kind", "Index along kinds", &Row::kind);
  column("seed_index", "Index along seeds", &Row::seed_index);
  of_kind("setting_index", "Index along settings", &Kind::setting);
  of_kind("method_index", "Index along methods", [](const Kind& kind) { return int(kind.method); });
  of_kind("target_index", "Index along problems", &Kind::target);
  column("source_index", "Index along problems of the source named or chosen, or -1",
         [&](const Row& row) {
           const Kind& kind = plan.kinds[row.kind];
           const bool chose = kind.reuse == reuse::Reuse::automatic && row.choice >= 0;
           return chose ? plan.kinds[plan.sources(kind)[row.choice]].target : kind.source;
         });
  column("choice", "Which offer of weights was taken, or -1", &Row::choice);
  column("status_code", "0 finished, 1 converged, 2 diverged",
         [](const Row& row) { return std::int8_t(row.status); });
}

void write_kinds(Netcdf& file, const study::Plan& plan) {
  const std::span kinds(plan.kinds.data(), plan.listed);
  file.dimension("kinds", kinds.size());
  const auto column = column_writer(file, "kinds", kinds);
  column("kind_setting", "Index along settings", &Kind::setting);
  column("kind_method", "Index along methods", [](const Kind& kind) { return int(kind.method); });
  column("kind_target", "Index along problems", &Kind::target);
  column("kind_source", "Index along problems, or -1", &Kind::source);
  column("kind_reuse", "Index along reuses", [](const Kind& kind) { return int(kind.reuse); });
  column("kind_block", "Transfer block, or -1", &Kind::block);
  column("kind_baseline", "Index along kinds, or -1", &Kind::baseline);
  column("kind_identity", "Digest of all but the seed that decides a run", &Kind::identity);
}

template <typename Words>
void write_names(Netcdf& file, const std::string& dimension, const char* description,
                 const Words& words) {
  if (words.empty()) return;
  file.write({dimension, {dimension}, description},
             std::vector<std::string>(words.begin(), words.end()));
}

void write_settings(Netcdf& file, const study::Study& study) {
  column_writer(file, "settings", study.settings)("settings", "Swept values",
                                                  &study::Setting::name);
  std::vector<std::string> keys;
  for (const auto& [key, value] : study.settings.front().swept) keys.push_back(key);
  write_names(file, "swept_keys", "Swept key", keys);
  std::vector<std::vector<double>> numbers;
  std::vector<std::vector<std::string>> texts;
  std::vector<std::vector<int>> layers;
  for (const study::Setting& setting : study.settings) {
    numbers.emplace_back();
    texts.emplace_back();
    for (const auto& [key, value] : setting.swept) {
      numbers.back().push_back(value.number.value_or(nan));
      texts.back().push_back(value.text);
    }
    layers.push_back(setting.recipe.hidden);
  }
  write_lists(file, {"setting_value", {"settings", "swept_keys"}, "Swept value, if a number"},
              numbers, nan);
  write_lists(file, {"setting_text", {"settings", "swept_keys"}, "Swept value as TOML"}, texts, {});
  write_lists(file, {"setting_hidden", {"settings", "layers"}, "Units in each hidden layer"},
              layers, 0);
}

/// What a function gives for each setting and problem.
template <typename Function>
auto for_problems(const study::Study& study, const Function& of) {
  std::vector<decltype(of(study.settings[0], study.settings[0].problems[0]))> values;
  for (const study::Setting& setting : study.settings) {
    for (const problem::Problem& problem : setting.problems) values.push_back(of(setting, problem));
  }
  return values;
}

void write_parameters(Netcdf& file, const study::Study& study) {
  std::set<std::string> names;
  for (const study::Setting& setting : study.settings) {
    for (const problem::Problem& problem : setting.problems) {
      for (const auto& [name, statement] : problem.parameters) names.insert(name);
    }
  }
  write_names(file, "parameters", "Parameter", names);
  const auto table = [&](const char* dataset, const char* description, auto absent, auto of) {
    const auto lists = for_problems(study, [&](const auto&, const problem::Problem& problem) {
      std::vector<decltype(absent)> list;
      for (const std::string& name : names) {
        const auto found = problem.parameters.find(name);
        list.push_back(found == problem.parameters.end() ? absent : of(found->second));
      }
      return list;
    });
    write_lists(file, {dataset, {"settings", "problems", "parameters"}, description}, lists,
                absent);
  };
  table("parameter_value", "Value, if a number", nan, [](const problem::Statement& each) {
    return each.formula.is_constant() ? each.formula.value() : nan;
  });
  table("parameter_text", "Value as written", "",
        [](const problem::Statement& each) { return each.text.c_str(); });
}

void write_problems(Netcdf& file, const study::Study& study) {
  using problem::Problem;
  const Problem* const first = study.settings.front().problems.data();
  const std::span problems(first, study.settings.front().problems.size());
  column_writer(file, "problems", problems)("problems", "Problem", &Problem::name);
  const auto along_variables = [&](const char* name, const char* description, auto padding,
                                   auto of) {
    const auto lists = for_problems(study, [&](const auto&, const Problem& problem) {
      std::vector<decltype(padding)> list(problem.dimension());
      for (int axis = 0; axis < problem.dimension(); ++axis) list[axis] = of(problem, axis);
      return list;
    });
    write_lists(file, {name, {"settings", "problems", "variables"}, description}, lists, padding);
  };
  along_variables("problem_variable", "Name of the variable", "",
                  [](const Problem& of, int axis) { return of.domain[axis].name.c_str(); });
  along_variables("problem_low", "Start of the domain", nan,
                  [](const Problem& of, int axis) { return of.domain[axis].low; });
  along_variables("problem_high", "End of the domain", nan,
                  [](const Problem& of, int axis) { return of.domain[axis].high; });
  along_variables("problem_points", "Training points", 0,
                  [](const Problem& of, int axis) { return of.points[axis]; });
  write_lists(file,
              {"problem_unknown", {"settings", "problems", "unknowns"}, "Name of the unknown"},
              for_problems(study, [](const auto&, const Problem& of) { return of.unknowns; }), {});
  file.write({"weight_count", {"settings", "problems"}, "Weights in the network"},
             for_problems(study, [](const study::Setting& setting, const Problem& of) {
               return int(train::shape_of(of, setting.recipe).weight_count());
             }));
  write_parameters(file, study);
}

void write_facts(Netcdf& file, const Results& results) {
  const study::Study& study = results.study();
  const std::size_t problems = study.settings.front().problems.size();
  constexpr std::size_t methods = study::names<problem::Method>.size();
  std::vector<const ModelFacts*> facts(study.settings.size() * problems);
  std::vector<double> operations(facts.size() * methods, nan);
  for (const Row& row : results.rows()) {
    const Kind& kind = results.plan().kinds[row.kind];
    if (kind.baseline >= 0) continue;
    const std::size_t entry = kind.setting * problems + kind.target;
    facts[entry] = &results.facts(row.kind);
    operations[entry * methods + int(kind.method)] = facts[entry]->epoch_operations;
  }
  const auto each = [&](auto absent, auto of) {
    std::vector<decltype(absent)> values(facts.size(), absent);
    for (std::size_t entry = 0; entry < facts.size(); ++entry) {
      if (facts[entry] != nullptr) values[entry] = of(*facts[entry]);
    }
    return values;
  };
  const auto table = [&](const char* name, const char* description, auto absent, auto of) {
    file.write({name, {"settings", "problems"}, description}, each(absent, of));
  };
  table("reference_kind", "What errors are measured against", "",
        [](const ModelFacts& of) { return name_of(of.reference).data(); });
  table("reference_code", "0 none, 1 exact, 2 integration, 3 collocation", std::int8_t(-1),
        [](const ModelFacts& of) { return std::int8_t(of.reference); });
  table("reference_error", "Estimated RMS error of the reference", nan,
        [](const ModelFacts& of) { return of.reference_error; });
  table("scale_unit_factor", "1 if the trial solution's factor peaks at 1", std::int8_t(-1),
        [](const ModelFacts& of) { return std::int8_t(of.scales.unit_factor); });
  for (const ScaleTable& scale : scale_tables) {
    const auto lists =
        each(std::vector<double>(), [&](const ModelFacts& of) { return of.scales.*scale.list; });
    write_lists(file, {scale.name, {"settings", "problems", scale.dimension}, scale.description},
                lists, nan);
  }
  file.write({"epoch_operations",
              {"settings", "problems", "methods"},
              "Floating-point operations in an epoch"},
             operations);
}

void write_starts(Netcdf& file, const std::vector<Start>& starts) {
  if (starts.empty()) return;
  file.dimension("starts", starts.size());
  const auto column = column_writer(file, "starts", starts);
  column("start_identity", "Digest of all but the seed",
         [](const Start& of) { return of.head.identity; });
  column("start_seed", "Seed", [](const Start& of) { return of.head.seed; });
  column("start_weight_count", "Weights in the network",
         [](const Start& of) { return int(of.weights.size()); });
  for (const OutcomeColumn& each : outcome_columns) {
    column(std::string("start_") + each.name, each.description,
           [&](const Start& of) { return each.in(of.head.outcome); });
  }
  std::vector<network::Weights> weights(starts.size());
  std::ranges::transform(starts, weights.begin(), &Start::weights);
  write_lists(file, {"start_weights", {"starts", "weight"}, "Weights on offer"}, weights, nan);
}

}  // namespace

void write_tables(Netcdf& file, const Results& results) {
  write_runs(file, results);
  write_kinds(file, results.plan());
  file.write({"seeds", {"seeds"}, "Seed"}, results.study().seeds);
  write_names(file, "methods", "Method", study::names<problem::Method>);
  write_names(file, "reuses", "Way of reuse", study::names<reuse::Reuse>);
  write_settings(file, results.study());
  write_problems(file, results.study());
  write_facts(file, results);
  write_starts(file, results.state().starts);
}

}  // namespace reprise::store
