#include "solve_input.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "reprise/base/spelling.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/notation.h"
#include "reprise/problem/well_posed.h"
#include "reprise/reference/uniqueness.h"
#include "reprise/store/results.h"

namespace reprise::cli {
namespace {

/// The problem of that name, or else the members of the family. Without a name, all.
std::vector<int> problems_named(const study::Study& study, const std::string& name) {
  std::vector<std::string> names;
  std::vector<int> found;
  for (const problem::Problem& problem : study.settings.front().problems) {
    if (name.empty() || problem.name == name || family_of(problem) == name)
      found.push_back(int(names.size()));
    names.push_back(problem.name);
  }
  if (!found.empty()) return found;
  throw InputError({study.source.file}, fmt::format("there is no problem '{}'", name),
                   suggestion(name, names, "problems"));
}

/// Warnings of corners are advice for studies. What matters of them here is in the notes.
problem::Warnings check_for_solving(const problem::Problem& problem) {
  if (is_inverse(problem)) return check_inverse(problem);
  problem::Warnings warnings = check_formulas(problem);
  std::ranges::move(check_exact(problem), std::back_inserter(warnings));
  reference::check_uniqueness(problem);
  if (const auto fault = find_ill_posedness(problem)) throw refusal(problem, *fault);
  return warnings;
}

}  // namespace

study::Study overridden(study::Source source, const std::vector<std::string>& overrides) {
  source.overrides.insert(source.overrides.end(), overrides.begin(), overrides.end());
  return study::load(source);
}

SolveInput load_for_solving(const SolveRequest& request) {
  study::Source source = study::read_source(request.study, request.overrides);
  source.overrides.emplace_back(
      R"(study.methods=["penalty"])");  // so that no trial solution is built
  const study::Study study = study::load(source);
  std::vector<std::string> warnings = study.warnings;
  if (!study.settings.front().swept.empty())
    warnings.emplace_back("`solve` leaves out the study's sweep");
  SolveInput input{overridden(study.source, {"sweep={}", "transfer=[]"}), {}};
  input.targets = problems_named(input.study, request.problem);
  std::set<std::string> moved_grids;
  for (const int target : input.targets) {
    const problem::Problem& problem = input.problem(target);
    if (is_inverse(problem) && (input.targets.size() > 1 || !request.libraries.empty())) {
      throw InputError(
          problem.place,
          fmt::format("problem {} has `fit` or `data`, so it is solved alone", problem.name),
          input.targets.size() > 1
              ? fmt::format("Pick one problem, as in --problem '{}'.", problem.name)
              : "Leave out --library.");
    }
    if (!is_finite_on_grid(problem))
      moved_grids.insert(fmt::format(R"(problem."{}".grid=midpoints)", family_of(problem)));
  }
  if (!moved_grids.empty())
    input.study = overridden(input.study.source, {moved_grids.begin(), moved_grids.end()});
  std::set<std::string_view> warned;  // one member speaks for its family
  for (const int target : input.targets) {
    const problem::Warnings own = check_for_solving(input.problem(target));
    if (!own.empty() && warned.insert(family_of(input.problem(target))).second)
      warnings.insert(warnings.end(), own.begin(), own.end());
  }
  for (const std::string& warning : warnings) fmt::print(stderr, "warning: {}\n", warning);
  return input;
}

train::Basis read_libraries(const SolveRequest& request) {
  train::Basis library;
  for (const std::string& path : request.libraries) {
    if (const train::Basis members = store::read_members(path); !members.empty()) {
      library.insert(library.end(), members.begin(), members.end());
      continue;
    }
    const store::Results results(path);
    std::map<int, std::size_t> best;  // row by kind
    const auto rows = results.rows();
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (rows[row].status == train::Status::diverged) continue;
      std::size_t& kept = best.try_emplace(rows[row].kind, row).first->second;
      if (rows[row].errors.residual < rows[kept].errors.residual) kept = row;
    }
    for (const auto& [index, row] : best) {
      const study::Kind& kind = results.plan().kinds[index];
      if (kind.reuse != reuse::Reuse::scratch || !target_of(results.study(), kind).fitted.empty())
        continue;
      library.push_back(
          train::member_of(results.network(row),
                           fmt::format("{} in {}", target_of(results.study(), kind).name, path),
                           results.estimated_error(row)));
    }
  }
  return library;
}

}  // namespace reprise::cli
