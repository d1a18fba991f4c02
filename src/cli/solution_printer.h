#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reprise/problem/drawing.h"
#include "reprise/reference/reference.h"
#include "reprise/store/trained_run.h"

namespace reprise::cli {

/// What is printed besides the variables and the unknowns, in this order.
struct ExtraColumns {
  std::vector<std::string> formulas;
  bool reference = false;
  bool residual = false;
  bool level = false;
  bool condition = false;
};

/// Prints a trained solution as CSV at the points that it is given, a block of them at a time.
class SolutionPrinter {
 public:
  SolutionPrinter(store::TrainedRun run, const ExtraColumns& extra);

  const problem::Problem& problem() const { return run_.network.model.problem; }

  /// A point of a grid, which gets NaN if it is outside the shape.
  void add_masked(const expr::Point& point);

  /// Points of the domain, with the condition that holds at them.
  void add_labelled(const problem::LabelledPoints& set);

  /// Names the point if it is outside the domain. On a box, `place` is called only then.
  template <typename GetPlace>
  void add_checked(const expr::Point& point, const GetPlace& place) {
    // A shape is quick only on many points at once.
    if (!problem().domain.is_box() || !problem().domain.contains(point))
      doubtful_.emplace_back(waiting_.size(), place());
    add(point);
  }

  /// Prints the points that still wait.
  void finish();

 private:
  using Columns = std::vector<std::vector<double>>;

  void add(const expr::Point& point);
  void note_outside(const problem::Points& points, Columns& values);
  void flush();

  store::TrainedRun run_;
  std::vector<expr::Expr> formulas_;
  std::ptrdiff_t shown_ = 0;  // the formulas that come before the reference
  std::optional<reference::Reference> reference_;
  problem::OutlineLevel level_;
  std::optional<std::string> label_;  // of the points that wait
  std::vector<expr::Point> waiting_;
  std::vector<std::size_t> masked_;                      // some of those
  std::vector<std::pair<std::size_t, Place>> doubtful_;  // others, which may be outside
  fmt::memory_buffer text_;
  std::size_t outside_ = 0;
};

}  // namespace reprise::cli
