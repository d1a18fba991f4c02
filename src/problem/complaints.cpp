#include "problem/complaints.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reprise/problem/notation.h"

namespace reprise::problem {

InputError refusal(const Problem& problem, const Place& place, const std::string& cause,
                   const std::string& remedy) {
  return {place, fmt::format("problem {}: {}", problem.name, cause), remedy};
}

InputError no_trial_solution(const Problem& problem, const Place& place, const std::string& cause) {
  return {place, fmt::format("in problem {}, {}", problem.name, cause), use_penalty};
}

std::string warning(const Problem& problem, const Place& place, const std::string& cause,
                    const std::string& remedy) {
  return refusal(problem, place, cause, remedy).what();
}

std::string shown(const Problem& problem, const expr::Expr& formula, const char* otherwise) {
  constexpr std::uint32_t most_operations_shown = 40;
  return formula.size() > most_operations_shown ? otherwise : print(problem, formula);
}

std::string describe(const Problem& problem, const expr::Site& site) {
  std::string text;
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    if (const std::optional<double> held = site[axis]) {
      text +=
          fmt::format("{}{} = {:g}", text.empty() ? "" : ", ", problem.domain[axis].name, *held);
    }
  }
  return text;
}

std::string describe(const Problem& problem, const expr::Point& point) {
  expr::Site site;
  std::ranges::copy(point, site.begin());
  return describe(problem, site);
}

std::string describe_roughly(const Problem& problem, expr::Point point) {
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    const double digit = std::pow(10, std::floor(std::log10(problem.domain[axis].width())) - 3);
    point[axis] = digit * std::round(point[axis] / digit) + 0.0;
  }
  return describe(problem, point);
}

}  // namespace reprise::problem
