#pragma once

#include <span>
#include <vector>

#include "solve/task.h"
#include "solve/windows/evolution.h"
#include "solve/windows/orthonormal_units.h"

namespace reprise::solve {

/// A hidden layer that reads only the space variables of an evolution, and a grid that resolves it.
class SpaceLayout {
 public:
  enum class Kind {
    harmonics,    // sin units with whole numbers of waves along each axis, for a periodic problem
    sines,        // whose conditions are rows of the least squares, as are those of tanh units
    trial_sines,  // inside the evolution's `boundary_form`
    moving_tanh,  // along one variable, on a mesh that moves toward the residual
    fixed_tanh,
  };

  /// A small one to begin with. The arguments must outlive it.
  SpaceLayout(Kind kind, const Task& task, const Evolution& evolution);

  Kind kind() const { return kind_; }
  int units() const;

  OrthonormalUnits orthonormal_units() const;

  /// The conditions that the units do not meet by themselves.
  std::span<const problem::Condition> conditions() const;

  /// The grid's rising coordinates along each of the problem's axes. Time has only its start.
  const std::vector<std::vector<double>>& coordinates() const { return coordinates_; }

  /// The grid with some variables held, weighted by the roots of the points' parts of it.
  problem::Points points(const expr::Site& site) const;

  /// What the units could not reach, gathered over the grid.
  struct Remainder {
    std::vector<double> squares;  // at each point
    expr::Point roughness{};      // the squared changes from point to point along each axis
  };

  /// Adds values at the grid's points, which hold the points' weights already.
  void add_remainder(std::span<const double> values, double weight, Remainder& sum) const;

  /// Takes `factor` times the units, and puts them where the remainder lies.
  void refine(double factor, const Remainder& remainder);

 private:
  std::vector<Unit> hidden_units() const;
  void lay_grid();

  Kind kind_;
  const Task* task_;
  const Evolution* evolution_;
  Layout layout_;  // whose axes are those of space
  std::vector<std::vector<double>> coordinates_, shares_;
};

}  // namespace reprise::solve
