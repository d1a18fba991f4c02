#pragma once

#include <span>
#include <vector>

#include "reference/discretisation.h"
#include "reference/dissection.h"
#include "reprise/expr/program.h"

namespace reprise::reference {

/// The algebraic equations of collocation, and their Jacobian. A step is a change of the free
/// coefficients, unknown by unknown.
class System {
 public:
  /// If `initial`, of the conditions on time, with the initial values free. Or else of all the
  /// rest, with the other coefficients free.
  System(const problem::Problem& problem, const Discretisation& discretisation,
         bool initial = false);

  /// Of any residuals on a mesh of one cell without time. It cannot be factored.
  System(const std::vector<ResidualTerm>& residuals, const Discretisation& discretisation);

  bool is_linear() const { return linear_; }

  /// Places the step in time, whose length may be negative.
  void set_step(double start, double length);

  std::vector<double> residual(const State& state, WorkBudget& budget);

  /// For a mesh of one cell.
  simd::Matrix jacobian(const State& state, WorkBudget& budget);

  /// Factors the Jacobian at a state. False if it is singular or not finite.
  bool factor(const State& state, WorkBudget& budget);
  bool is_factored() const { return factored_; }
  double factoring_cost() const { return dissection_.cost_in_solves(); }

  /// The step that removes a residual, by the Jacobian last factored.
  std::vector<double> correction(std::span<const double> residual, WorkBudget& budget) const;

  void advance(State& state, std::span<const double> step, double damping) const;

  /// The largest entry of a step for each unknown.
  std::vector<double> peaks(std::span<const double> step) const;

 private:
  /// One field of a residual's formula.
  struct FieldMap {
    int unknown, time_order;
    std::vector<AxisMap> of_state, of_step;  // to its values on the grid
  };

  /// One residual term. Its programs read the coordinates, and then the terms.
  struct Block {
    Axes grid;
    Index shape;
    int first_row;
    std::vector<FieldMap> terms;
    expr::Program value, partials;
    Axes inputs, slopes;
  };

  /// The part of a block's grid that lies in one cell.
  struct Patch {
    int block;
    Box points;
  };

  /// An unknown's free coefficients, in the state and in a step.
  struct FreeCoefficients {
    Box box;
    Index shape;
    int first;
  };

  void add_blocks(const std::vector<ResidualTerm>& residuals, const Discretisation& discretisation,
                  bool initial);
  void add_block(const ResidualTerm& residual_term, const Discretisation& discretisation);
  void dissect(const Mesh& mesh);
  void append_columns(const FieldMap& term, const Index& point, std::vector<int>& columns) const;
  std::vector<const double*> load(Block& block, const State& state, WorkBudget& budget) const;
  void find_slopes(const State& state, WorkBudget& budget);
  void fill(const Patch& patch, simd::Matrix& matrix, int& row, std::span<const int> place) const;

  int time_;
  double length_ = 2;
  bool linear_ = true, varies_in_time_ = false, factored_ = false;
  std::size_t size_ = 0, rows_ = 0;
  std::vector<FreeCoefficients> free_;
  std::vector<Block> blocks_;
  std::vector<std::vector<Patch>> patches_;  // of each cell
  Dissection dissection_;
};

}  // namespace reprise::reference
