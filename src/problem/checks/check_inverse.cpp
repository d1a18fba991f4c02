#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "problem/complaints.h"
#include "problem/orders.h"
#include "reprise/base/spelling.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/kinks.h"

namespace reprise::problem {
namespace {

/// Each constant takes a measurement or a condition, as each order of an ordinary equation does.
void check_information(const Problem& problem, Warnings& warnings) {
  const Place& place = problem.fitted.empty() ? problem.place : problem.fitted.front().place;
  if (problem.data.empty() && !open_unknowns(problem).empty()) {
    throw refusal(
        problem, place,
        fmt::format("nothing determines {}, since it lacks an equation or a condition, and "
                    "there are no data",
                    problem.unknowns[open_unknowns(problem).front()]),
        "Add measurements under `data`, or add the missing equation or condition.");
  }
  std::size_t given = 0, needed = problem.fitted.size();
  for (const Measurements& each : problem.data) given += each.count();
  std::string needs = counted(double(needed), "constant");
  if (problem.dimension() == 1) {
    const std::vector<int> orders = orders_along(problem, 0);
    const int order = std::accumulate(orders.begin(), orders.end(), 0);
    given += problem.conditions.size();
    needed += order;
    needs += fmt::format(" and equations of order {}", order);
  } else if (problem.data.empty()) {
    // A further condition may be on a face or at a point, so only its absence is certain.
    if (!check_counts(problem).empty()) return;
    given = std::ranges::count(problem.conditions, problem.dimension(),
                               [](const Condition& each) { return each.part.codimension(); });
  }
  if (given >= needed) return;
  // A singular point can stand in for a condition, and `solve` finds out whether it does.
  const bool is_certain = problem.dimension() > 1
                              ? !problem.data.empty()
                              : is_finite_on_grid(problem) && problem.unknowns.size() == 1 &&
                                    !is_singular_face(problem, 0, problem.domain[0].low) &&
                                    !is_singular_face(problem, 0, problem.domain[0].high);
  const std::string cause = fmt::format(
      "there are {}too few measurements and conditions: it takes at least {} for {}, and there {} "
      "{}",
      is_certain ? "" : "perhaps ", needed, needs, given == 1 ? "is" : "are", given);
  const std::string remedy =
      "Add measurements under `data`. To find an eigenvalue, add a condition that fixes the size "
      "of the solution.";
  if (is_certain) throw refusal(problem, place, cause, remedy);
  warnings.push_back(warning(problem, place, cause, remedy));
}

void check_source_of_made_up_data(const Problem& problem) {
  const auto made_up = std::ranges::find_if(
      problem.data, [](const Measurements& each) { return each.made_up.has_value(); });
  if (made_up == problem.data.end() || !problem.exact.empty() || problem.reference) return;
  for (const FittedConstant& constant : problem.fitted) {
    if (constant.truth) continue;
    throw refusal(problem, made_up->place,
                  fmt::format("data cannot be made up without a true value of {}", constant.name),
                  fmt::format("Give one, as in parameters = {{ {} = 1 }}.", constant.name));
  }
  if (has_full_conditions(true_problem(problem).value())) return;
  throw refusal(
      problem, made_up->place,
      "data cannot be made up, since the equations and conditions alone do not fix the solution",
      "Give `exact` or a `reference`, add the missing conditions, or read the data from a file.");
}

}  // namespace

Warnings check_inverse(const Problem& problem) {
  Warnings warnings;
  check_unknowns_occur(problem);
  check_information(problem, warnings);
  check_source_of_made_up_data(problem);
  check_differentiated(problem);
  check_finite(problem);
  check_extrema(problem);
  if (const std::optional<Problem> truth = true_problem(problem))
    std::ranges::move(check_exact(*truth), std::back_inserter(warnings));
  return warnings;
}

}  // namespace reprise::problem
