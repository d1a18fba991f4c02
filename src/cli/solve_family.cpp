#include "solve_family.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "family_manager.h"
#include "family_messages.h"
#include "reprise/base/spelling.h"
#include "reprise/problem/notation.h"
#include "solve_output.h"

namespace reprise::cli {
namespace {

/// A list of problems in a report ends after so many.
constexpr std::size_t most_listed = 12;

/// What the families have found, in the order of the study.
struct Found {
  std::vector<store::Solved> solutions;
  std::vector<std::string> trained, missed, notes;
};

Found gather(const FamilyManager& manager, const SolveInput& input, double tolerance) {
  std::map<int, std::pair<const solve::FamilySearch*, const solve::FamilyAnswer*>> answers;
  Found found;
  for (const solve::FamilySearch& family : manager.families()) {
    for (std::size_t i = 0; i < family.problems().size(); ++i)
      answers[family.problems()[i]] = {&family, &family.answers()[i]};
    if (family.shortfall().empty()) continue;
    found.notes.push_back(
        fmt::format("{}: {}", family_of(input.problem(family.problems()[0])), family.shortfall()));
  }
  for (const auto& [target, entry] : answers) {
    const auto& [family, answer] = entry;
    const problem::Problem& problem = input.problem(target);
    if (!(answer->error <= tolerance)) found.missed.push_back(problem.name);
    if (answer->coefficients.empty()) continue;
    train::Basis basis;
    for (const int member : answer->combined) basis.push_back(family->members()[member]);
    if (answer->trained) {
      basis = {answer->trained};
      found.trained.push_back(problem.name);
    }
    for (const std::string& note : answer->notes) {
      if (found.missed.size() <= most_listed) found.notes.push_back(problem.name + ": " + note);
    }
    found.solutions.push_back({target,
                               {train::combination_model(problem, answer->scales, std::move(basis)),
                                answer->coefficients},
                               answer->run,
                               answer->error});
  }
  return found;
}

std::string listed_names(std::span<const std::string> names) {
  return fmt::format("{}{}", fmt::join(names.first(std::min(names.size(), most_listed)), ", "),
                     names.size() > most_listed ? ", ..." : "");
}

void report_families(const SolveRequest& request, const SolveInput& input, const Found& found) {
  const auto print_worst = [&](const char* name, const char* against, const auto& error_of) {
    const store::Solved& worst = *std::ranges::max_element(found.solutions, {}, error_of);
    if (error_of(worst) < 0) return;
    print_line(name, fmt::format("{:.1e} at worst (relative RMS{}), in {}", error_of(worst),
                                 against, input.problem(worst.target).name));
  };
  print_line("problems", grouped(double(input.targets.size())));
  print_line("trained", found.trained.empty()
                            ? "none"
                            : fmt::format("{}: {}", grouped(double(found.trained.size())),
                                          listed_names(found.trained)));
  print_line("combined", grouped(double(found.solutions.size() - found.trained.size())));
  print_worst("estimated error", "",
              [](const store::Solved& each) { return each.estimated_error; });
  print_worst("true error", ", against `exact`", [](const store::Solved& each) {
    return each.run.reference == reference::Kind::exact ? each.run.errors.relative_rms : -1;
  });
  print_line("tolerance",
             fmt::format("{:g}, {}", request.options.tolerance,
                         found.missed.empty()
                             ? "met by all"
                             : fmt::format("MISSED by {}: {}", grouped(double(found.missed.size())),
                                           listed_names(found.missed))));
  print_line("time", fmt::format("{:.3f} s", request.seconds()));
}

}  // namespace

ExitStatus solve_families(farm::Team& team, const SolveRequest& request, const SolveInput& input,
                          store::SolutionFile& file) {
  FamilyManager manager(request, input, file, team.size());
  const store::Bytes setup = pack_family_setup(input.study.source, request.options);
  team.broadcast_setup(setup);
  const bool is_complete = team.manage(manager, make_family_worker(setup));
  const Found found = gather(manager, input, request.options.tolerance);
  if (found.solutions.empty()) {
    fmt::print(stderr, "{}", manager.stop_message());
    return ExitStatus::stopped;
  }
  const std::optional<double> better =
      file.write(stored_study(input.study.source, found.solutions[0].network.model),
                 found.solutions, is_complete);
  report_families(request, input, found);
  report_destination(request, better);
  for (const std::string& note : found.notes) fmt::print(stderr, "note: {}\n", note);
  if (!is_complete) {
    fmt::print(stderr, "{}", manager.stop_message());
    return ExitStatus::stopped;
  }
  if (better ? *better <= request.options.tolerance : found.missed.empty()) return ExitStatus::done;
  fmt::print(stderr, "error: {} missed the tolerance of {:g}; the best networks are in {}\n",
             counted(double(found.missed.size()), "problem"), request.options.tolerance,
             request.output);
  return ExitStatus::missed_tolerance;
}

}  // namespace reprise::cli
