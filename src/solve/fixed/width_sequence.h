#pragma once

#include <vector>

#include "solve/fixed/level_fitter.h"
#include "solve/sequence.h"

namespace reprise::solve {

/// An initial-value problem in one variable, as windows have solved it.
struct Marched {
  Approximation solution;
  Values values;  // at the estimator's points
  double error;
  std::vector<double> breaks;                // as fractions of the axis
  std::vector<std::vector<double>> samples;  // about where the windows took theirs
};

/// Ever wider networks of one kind of fixed features, under one method.
class WidthSequence final : public Sequence {
 public:
  /// `has_judge` is whether there is a reference that is finer than the tolerance.
  WidthSequence(Task& task, LevelFitter& fitter, const train::Model& model,
                network::Activation activation, double cost, bool has_judge);

  /// From now on the levels only copy the march, which must outlive this.
  void copy(const Marched& marched);

  /// Skips the levels below one that a like problem needed. False if that is of another kind, or
  /// too wide for the time.
  bool resume_at(const Layout& layout, problem::Method method);

  std::optional<Fit> fit_next() override;
  double next_work() const override;
  bool is_untried() const override { return levels == 0 && marched_ != nullptr; }

 private:
  double planned_growth() const;
  bool widen();
  bool is_blind() const { return layout_.is_sine() && task_.grading.is_beyond_sines(); }

  Task& task_;
  LevelFitter& fitter_;
  const train::Model& model_;
  Layout layout_;  // of the last level, or of the first if none is fitted yet
  bool has_judge_;
  const Marched* marched_ = nullptr;
  Diagnosis diagnosis_;
  double last_work_ = 1e7;
  int slow_levels_ = 0;  // in a row
};

/// The one most likely to win comes first.
std::vector<WidthSequence> make_width_sequences(Task& task, LevelFitter& fitter, bool has_judge);

}  // namespace reprise::solve
