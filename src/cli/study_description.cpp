#include "study_description.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "reprise/base/spelling.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/notation.h"
#include "reprise/problem/print_form.h"
#include "reprise/study/names.h"
#include "reprise/train/model.h"

namespace reprise::cli {
namespace {

std::string describe_points(const problem::Problem& problem) {
  if (!problem.sample) {
    std::string grid = fmt::format("a grid of {}", fmt::join(problem.points, " x "));
    if (problem.domain.is_box()) return grid;
    return fmt::format("{}, with {} inside the shape", grid, training_grid(problem).size());
  }
  const auto& [kind, interior, boundary, initial, every] = *problem.sample;
  std::string text = fmt::format("{} inside ({})", grouped(interior), study::name_of(kind));
  if (boundary > 0) text += fmt::format(", {} on the boundary", grouped(boundary));
  if (initial > 0) text += fmt::format(", {} at the initial time", grouped(initial));
  return every == 0 ? text : fmt::format("{}, drawn anew every {}", text, counted(every, "epoch"));
}

std::string describe_reference(const problem::Problem& problem) {
  if (problem.reference)
    return "the reference file, at " + counted(double(problem.reference->size()), "point");
  return problem.exact.empty() ? "a numerical reference, if one can be computed"
                               : "the exact solution";
}

void print_data(const problem::Problem& problem) {
  for (const problem::Measurements& quantity : problem.data) {
    fmt::print("  data: {} of {}, {}\n", counted(double(quantity.count()), "value"), quantity.text,
               quantity.table ? "from " + quantity.table->header.file : "made up for each seed");
  }
  for (const problem::FittedConstant& constant : problem.fitted)
    fmt::print("  fitted constant: {}, starting from {:g}\n", constant.name, constant.guess);
}

void print_problem(const problem::Problem& problem) {
  std::vector<std::string> ranges;
  ranges.reserve(problem.domain.size());
  for (const auto& [name, low, high] : problem.domain) {
    ranges.push_back(fmt::format("{:g} <= {} <= {:g}", low, name, high));
  }
  const std::string share = problem.domain.is_box()
                                ? ""
                                : fmt::format("a shape that fills {:.2g}% of ",
                                              std::min(99.0, 100 * problem.domain.filled()));
  fmt::print("{}: {}, on {}{}\n", problem.name, is_linear(problem) ? "linear" : "nonlinear", share,
             fmt::join(ranges, ", "));
  fmt::print("  training points: {}\n", describe_points(problem));
  fmt::print("  errors are measured against: {}\n", describe_reference(problem));
  print_data(problem);
}

void print_trial_solution(const problem::Problem& problem, const train::Recipe& recipe,
                          bool in_full) {
  constexpr std::size_t most_operations = 2000;
  constexpr int digits = 6;
  const problem::Form form = train::make_model(problem, recipe, problem::Method::trial).form;
  for (std::size_t k = 0; k < form.size(); ++k) {
    const bool fits = form[k].size() <= (in_full ? expr::max_size : most_operations);
    fmt::print("  trial solution: {} = {}\n", problem.unknowns[k],
               fits ? print_form(problem, form[k], problem.outputs(), digits)
                    : fmt::format("a formula of {}{}", counted(form[k].size(), "operation"),
                                  in_full ? "" : " (--all prints it)"));
  }
}

void print_training(const train::Recipe& recipe) {
  std::vector<std::string_view> optimisers;
  for (const optim::Settings& stage : stages_of(recipe.optimizer))
    optimisers.push_back(study::name_of(stage.algorithm));
  fmt::print("The network has {} of {} {} units, and is trained by {}.\n",
             counted(double(recipe.hidden.size()), "hidden layer"), fmt::join(recipe.hidden, ", "),
             study::name_of(recipe.activation), fmt::join(optimisers, " and then "));
}

}  // namespace

void print_description(const study::Study& study, bool all) {
  constexpr int members_shown = 8;
  const study::Setting& setting = study.settings.front();
  if (study.settings.size() > 1)
    fmt::print("This describes the first setting of the sweep, {}.\n\n", setting.name);
  std::map<std::string_view, int> members;
  int left_out = 0;
  bool shows_trial = false;
  for (int index = 0; index < std::ssize(setting.problems); ++index) {
    const problem::Problem& problem = setting.problems[index];
    if (++members[family_of(problem)] > members_shown && !all) {
      ++left_out;
      continue;
    }
    print_problem(problem);
    if (!runs_under(study, index, problem::Method::trial)) continue;
    print_trial_solution(problem, setting.recipe, all);
    shows_trial = true;
  }
  if (left_out > 0)
    fmt::print("... and {} (--all prints them)\n", counted(left_out, "more problem"));
  fmt::print("\n");
  if (shows_trial)
    fmt::print("A trial solution meets the conditions whatever the network's output N is.\n");
  print_training(setting.recipe);
}

}  // namespace reprise::cli
