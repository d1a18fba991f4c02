#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "commands.h"
#include "family_messages.h"
#include "reprise/base/fingerprint.h"
#include "reprise/farm/signals.h"
#include "reprise/problem/inverse.h"
#include "solve_family.h"
#include "solve_inference.h"
#include "solve_output.h"
#include "threads_option.h"

namespace reprise::cli {
namespace {

/// After a stop, the time to finish the widest fit and to write the result on a slow machine.
constexpr int stop_grace_seconds = 120;

ExitStatus solve_one(const SolveRequest& request, const SolveInput& input,
                     store::SolutionFile& file) {
  const int index = input.targets.front();
  const problem::Problem& problem = input.problem(index);
  solve::Options options = request.options;
  options.seed = input.study.seeds.front();
  options.progress = [&](const solve::Attempt& attempt) {
    if (!request.verbose && request.seconds() < 1) return;
    fmt::print(stderr, "{:6.2f} s  {}: residual {:.1e}, estimated error {:.1e}\n",
               request.seconds(), describe_attempt(attempt), attempt.residual, attempt.error);
  };
  options.is_stopped = farm::stop_requested;
  const solve::Solution solution =
      request.libraries.empty()
          ? solve::solve(problem, options)
          : solve::solve_with_library(problem, read_libraries(request), options,
                                      [](const std::string& step) { print_line("library", step); });
  const Stored stored = write_solution(file, input.study.source, index, solution);
  report_solution(request, problem, solution, stored);
  const double error = stored.better_error.value_or(solution.best.error);
  const std::optional<solve::Inference>& inference = solution.best.inference;
  const bool is_sound = !inference || inference->is_sound();
  if (!is_sound) fmt::print(stderr, "{}", complaint_about(problem, *inference));
  if (error <= options.tolerance) return is_sound ? ExitStatus::done : ExitStatus::missed_tolerance;
  if (farm::stop_requested()) {
    fmt::print(stderr,
               "Stopped. The best network so far, with an estimated error of {:.1e}, is in {}.\n",
               error, request.output);
    return ExitStatus::stopped;
  }
  fmt::print(stderr,
             "error: missed the tolerance of {:g}; the best network, with an estimated error of "
             "{:.1e}, is in {}\n",
             options.tolerance, error, request.output);
  return ExitStatus::missed_tolerance;
}

/// On rank 0.
ExitStatus solve_all(farm::Team& team, const SolveRequest& request) {
  const SolveInput input = load_for_solving(request);
  std::vector<std::filesystem::path> inputs = paths_of(input.study.source);
  inputs.insert(inputs.end(), request.libraries.begin(), request.libraries.end());
  std::uint64_t problems = fingerprint(input.problem(input.targets.front()));
  for (const int target : std::span(input.targets).subspan(1))
    problems = Fingerprint().add(problems).add(fingerprint(input.problem(target))).value();
  if (has_made_up_data(input.problem(input.targets.front())))
    problems = Fingerprint().add(problems).add(input.study.seeds.front()).value();
  store::SolutionFile file(request.output, inputs, problems, request.force);
  farm::set_exit_message("Stopped before a network could be written.\n",
                         static_cast<int>(ExitStatus::stopped));
  farm::catch_stop_signals(stop_grace_seconds);
  return input.targets.size() == 1 ? solve_one(request, input, file)
                                   : solve_families(team, request, input, file);
}

ExitStatus run_solve(SolveRequest& request) {
  request.options.use_reference = !request.no_reference;
  farm::Team team;
  use_threads(request.threads == 0 && team.size() > 1 ? 1 : request.threads, team.rank() == 0);
  if (team.rank() > 0) {
    // Rank 0 must have written its file before any other gives up.
    farm::catch_stop_signals(2 * stop_grace_seconds);
    return ExitStatus(team.serve(make_family_worker));
  }
  const ExitStatus status = report_errors([&] { return solve_all(team, request); });
  team.shut_down(int(status));
  return status;
}

/// CLI::Range lets NaN through.
CLI::Validator between(double low, double high) {
  const auto check = [=](const std::string& text) {
    const double value = std::strtod(text.c_str(), nullptr);
    return value >= low && value <= high
               ? ""
               : fmt::format("{} is not between {:g} and {:g}", text, low, high);
  };
  return {check, ""};
}

}  // namespace

Action declare_solve(CLI::App& command) {
  const auto request = std::make_shared<SolveRequest>();
  command.description("Solve a problem or a family to a tolerance, choosing networks and points");
  command.footer(
      "Exits with 3 if the tolerance is missed; the best network is still written.\n"
      "Ctrl-C and TERM end the search, write the best network so far, and exit with 75.\n"
      "Of a family, a few members are trained and the others fitted, on all ranks under mpirun.\n"
      "After a stop or a kill, the same command goes on with the family.\n"
      "Read the solution with `reprise eval`.");
  command.add_option("study", request->study, "The study file")->required();
  command.add_option("-o,--output", request->output, "The result file")->required();
  command.add_option("--problem", request->problem,
                     "A problem or a family; all of the study by default");
  command
      .add_option("--tolerance", request->options.tolerance,
                  "The RMS error to reach, over the standard deviation")
      ->check(between(1e-14, 0.5))
      ->capture_default_str();
  command
      .add_option("--seconds", request->options.seconds,
                  "The time allowed for each problem, as on one core")
      ->check(between(0.01, 1e6))
      ->capture_default_str();
  command
      .add_option("--library", request->libraries,
                  "A result file whose networks are combined, or give a start; may be repeated")
      ->allow_extra_args(false);
  command.add_option("--set", request->overrides, "Override a study key: KEY=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--no-reference", request->no_reference,
                   "Judge without the classical reference");
  add_threads_option(command, request->threads,
                     "Threads for the least squares; all cores by default, or 1 on several ranks");
  command.add_flag("--force", request->force, "Replace an output that holds other results");
  command.add_flag("-v,--verbose", request->verbose, "Show every network tried");
  return [request] { return run_solve(*request); };
}

}  // namespace reprise::cli
