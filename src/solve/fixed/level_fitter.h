#pragma once

#include <vector>

#include "solve/fixed/collocation.h"
#include "solve/task.h"

namespace reprise::solve {

/// A network of fixed features, as it was fitted.
struct Level {
  Attempt attempt;
  Diagnosis diagnosis;
  bool converged;
  double work = 0;  // of one fit, without any other starts that were tried
};

/// Fits the output layers of one problem's networks, level after level.
class LevelFitter {
 public:
  virtual ~LevelFitter() = default;

  /// With more steps and more starts if the level `is_cheap`.
  virtual Level solve(const train::Model& model, const Layout& layout, bool is_cheap) = 0;
};

/// Of a problem without data. Each fit starts from the best so far, which is the one with the least
/// residual: the reference has no say in it.
class ForwardFitter final : public LevelFitter {
 public:
  explicit ForwardFitter(Task& task) : task_(task) {}

  /// Makes the next fit start from another solution.
  void start_from(Approximation start) { best_iterate_ = std::move(start); }

  Level solve(const train::Model& model, const Layout& layout, bool is_cheap) override;

 private:
  Level fit_from(const train::Model& model, const Layout& layout, const Approximation& start,
                 int steps);
  Level fit_from_another_start(const train::Model& model, const Layout& layout, int steps);
  void keep_if_best(const Attempt& attempt);

  Task& task_;
  Approximation best_iterate_;
  double least_residual_ = HUGE_VAL;
  std::vector<double> sizes_;
  int levels_ = 0, restarts_ = 0;
};

/// A network that matches the values of another solution.
Level copied_level(Task& task, const train::Model& model, const Layout& layout,
                   const Approximation& original);

/// Of the output layer: the least-squares matrices then take about 2 GB.
inline constexpr double most_weights = 6000;

/// A level that follows one of less work than this may take many Gauss-Newton steps. Empirical.
inline constexpr double cheap_level = 1e9;

/// A relative residual above this may belong to no solution at all. Empirical.
inline constexpr double far_residual = 3e-3;

}  // namespace reprise::solve
