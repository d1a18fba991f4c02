#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <ctime>
#include <string>
#include <vector>

#include "reprise/problem/grids.h"
#include "reprise/reference/reference.h"
#include "support/short_problem.h"

namespace reprise::reference {

using Case = support::ShortProblem;

inline const std::string line = "0 <= x <= 1";
inline const std::string square = "0 <= x <= 1; 0 <= y <= 1";
inline const std::string strip = "0 <= x <= 1; 0 <= t <= 1";
inline const std::string zero_ends = "u(0) = 0; u(1) = 0";
inline const std::string zero_sides = "u(0, y) = 0; u(1, y) = 0; u(x, 0) = 0; u(x, 1) = 0";
inline const std::string no_flux = "u_x(0, y) = 0; u_x(1, y) = 0; u_y(x, 0) = 0; u_y(x, 1) = 0";

using Values = std::vector<std::vector<double>>;

/// Of a numerical reference on the dense grid, for its worst unknown.
struct Measurement {
  Reference reference;
  double error = 0, estimate = 0;  // relative
  double understatement = 0;       // the error over its estimate
  double milliseconds = 0;
};

inline Measurement measure(const problem::Problem& problem, const Values& truth,
                           double accuracy = default_accuracy) {
  const std::clock_t start = std::clock();
  Measurement result{numerical_reference(problem, {}, accuracy)};
  result.milliseconds = 1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
  if (result.reference.kind == Kind::none) {
    ADD_FAILURE() << "no reference, because " << result.reference.note;
    return result;
  }
  const Values found = result.reference.values(problem::dense_grid(problem));
  for (std::size_t k = 0; k < truth.size(); ++k) {
    double misses = 0, squares = 0;
    for (std::size_t i = 0; i < truth[k].size(); ++i) {
      misses += std::pow(found[k][i] - truth[k][i], 2);
      squares += std::pow(truth[k][i], 2);
    }
    EXPECT_TRUE(std::isfinite(misses));
    const double error = std::sqrt(misses / squares);
    const double estimate =
        result.reference.unknown_errors[k] / std::sqrt(squares / truth[k].size());
    result.error = std::max(result.error, error);
    result.estimate = std::max(result.estimate, estimate);
    result.understatement = std::max(result.understatement, error / estimate);
  }
  return result;
}

inline Values exact_values(const problem::Problem& problem) {
  return find_reference(problem).values(problem::dense_grid(problem));
}

/// Also prints the figures that docs/reference.md quotes.
inline Kind expect_accurate(const std::string& name, const problem::Problem& problem,
                            const Values& truth, double accuracy = default_accuracy) {
  SCOPED_TRACE(name);
  const Measurement result = measure(problem, truth, accuracy);
  EXPECT_LE(result.estimate, 1.1 * accuracy);
  EXPECT_LE(result.understatement, 2);
  fmt::print("{:<34} error {:.0e}, estimate {:.0e}, {:.1f} ms\n", name, result.error,
             result.estimate, result.milliseconds);
  return result.reference.kind;
}

inline double value_at(const Reference& reference, const expr::Point& point, int unknown = 0) {
  return reference.values(problem::Points({point}))[unknown][0];
}

}  // namespace reprise::reference
