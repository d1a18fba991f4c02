#include "solve_output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "reprise/base/spelling.h"
#include "reprise/problem/inverse.h"
#include "reprise/solve/combination.h"
#include "reprise/study/names.h"
#include "reprise/train/basis.h"
#include "reprise/train/trainer.h"
#include "reprise/train/windows.h"
#include "solve_inference.h"

namespace reprise::cli {
namespace {

/// Whether a study's keys can state the network, so that its weights can be a run's own.
bool is_plain(const train::Model& model) {
  const bool study_has_sides = !model.problem.balances.fluxes.empty();
  return !model.basis && !model.windows &&
         (study_has_sides || model.problem.interfaces.sides.empty()) &&
         model.shape == train::shape_of(model.problem, {.hidden = model.shape.hidden,
                                                        .activation = model.shape.activation});
}

}  // namespace

void print_line(std::string_view name, const std::string& text) {
  fmt::print("{:<17}{}\n", name, text);
}

std::string describe_attempt(const solve::Attempt& attempt) {
  const train::Model& model = attempt.network.model;
  if (model.basis) {
    return fmt::format("a combination of {}, {}", counted(double(model.basis->size()), "network"),
                       counted(double(attempt.points), "point"));
  }
  const std::vector<int>& hidden = model.shape.hidden;
  const std::string units =
      hidden.size() > 1 ? fmt::format("{} trained", fmt::join(hidden, "x")) : grouped(hidden[0]);
  const std::string windows =
      model.windows ? " in " + counted(double(model.windows->count()), "window") : "";
  return fmt::format("{}, {} {} units{}, {}", study::name_of(model.method), units,
                     study::name_of(model.shape.activation), windows,
                     counted(double(attempt.points), "point"));
}

study::Study stored_study(const study::Source& source, const train::Model& model) {
  std::vector<std::string> keys{fmt::format("study.methods=[\"{}\"]", study::name_of(model.method)),
                                "study.seeds=1", "study.epochs=0", "network={scale=\"auto\"}",
                                "optimizer={name=\"lbfgs\"}"};
  if (is_plain(model)) {
    keys.push_back(fmt::format("network.hidden=[{}]", fmt::join(model.shape.hidden, ",")));
    keys.push_back(fmt::format("network.activation={}", study::name_of(model.shape.activation)));
  }
  return overridden(source, keys);
}

Stored write_solution(store::SolutionFile& file, const study::Source& source, int index,
                      const solve::Solution& solution) {
  train::Network network = solution.best.network;
  train::Model& model = network.model;
  study::Study study = stored_study(source, model);
  if (has_made_up_data(study.settings.front().problems[index]))
    study = overridden(study.source,
                       {fmt::format("study.seeds=[{}]", study::load(source).seeds.front())});
  const study::Setting& setting = study.settings.front();
  const problem::Problem& problem = setting.problems[index];
  const reference::Reference& reference =
      reference::is_given(problem) ? reference::find_reference(problem) : solution.reference;
  train::Run run;
  if (model.basis) {
    run = solve::measure_combination(network, reference);
  } else {
    if (!is_plain(model)) {
      const problem::Method method = model.method;
      network = solve::combination_of(problem,
                                      train::member_of(network, problem.name, solution.best.error));
      model.method = method;
    }
    // Made-up data stay as they were drawn.
    model.problem = problem;
    model.problem.data = solution.best.network.model.problem.data;
    model.recipe = setting.recipe;
    run = train::Trainer(model, reference).train({&network.weights, 1}, study.schedule).front();
  }
  store::Solved solved{index, std::move(network), run, solution.best.error};
  if (const auto& inference = solution.best.inference) {
    for (const solve::Estimate& each : inference->constants)
      solved.standard_errors.push_back(each.standard_error);
  }
  return {run.errors, file.write(study, {&solved, 1})};
}

void report_destination(const SolveRequest& request, std::optional<double> better_error) {
  if (!better_error) return print_line("written to", request.output);
  print_line(
      "not written",
      fmt::format(
          "{} keeps its better solution, with an estimated error of {:.1e}; --force replaces it",
          request.output, *better_error));
}

void report_solution(const SolveRequest& request, const problem::Problem& problem,
                     const solve::Solution& solution, const Stored& stored) {
  const solve::Attempt& best = solution.best;
  const double tolerance = request.options.tolerance;
  print_line("problem", problem.name);
  print_line("network", describe_attempt(best));
  if (best.inference) report_inference(problem, *best.inference);
  print_line("estimated error",
             fmt::format("{:.1e} (relative RMS, {})", best.error,
                         best.by_reference          ? "against the classical reference"
                         : best.network.model.basis ? "from the residual"
                                                    : "from independent solves"));
  if (reference::is_given(problem) && std::isfinite(stored.errors.relative_rms)) {
    print_line("true error",
               fmt::format("{:.1e} (relative RMS, against `{}`)", stored.errors.relative_rms,
                           problem.exact.empty() ? "reference" : "exact"));
  }
  print_line("tolerance",
             fmt::format("{:g}, {}", tolerance, best.error <= tolerance ? "met" : "MISSED"));
  print_line("time",
             fmt::format("{:.3f} s, {}", request.seconds(), counted(solution.attempts, "network")));
  const reference::Reference& reference = solution.reference;
  print_line("reference",
             reference.kind == reference::Kind::none
                 ? "none, because " + reference.note
                 : fmt::format("{:.4f} s of that, by {}, with an RMS error of about {:.0e}",
                               solution.reference_seconds, study::name_of(reference.kind),
                               reference.error));
  report_destination(request, stored.better_error);
  for (const std::string& note : solution.notes) fmt::print(stderr, "note: {}\n", note);
}

}  // namespace reprise::cli
