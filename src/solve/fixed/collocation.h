#pragma once

#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "solve/approximation.h"
#include "solve/budget.h"
#include "solve/fixed/layout.h"
#include "solve/fixed/least_squares.h"

namespace reprise::solve {

/// How well a network meets its problem at points it was not trained on.
struct Diagnosis {
  /// The RMS residual of the equations and conditions, relative to their terms. Infinite if not
  /// finite.
  double residual = HUGE_VAL;

  /// The part of that from inside the narrow features of the data.
  double narrow_residual = 0;

  /// On a shape, the part of it from the conditions.
  double condition_residual = 0;

  /// Each axis's part in the lack of resolution; the parts add up to 1.
  expr::Point anisotropy{};

  /// The RMS residual in equal intervals of each axis's mesh, by which the mesh is moved.
  std::array<std::vector<double>, expr::max_variables> monitor;

  /// On a shape, instead: each test point, and the square of its residual.
  std::vector<std::pair<expr::Point, double>> squares;
};

/// A network of a given layout, and the ways to fit its output layer.
class Collocation {
 public:
  Collocation(const train::Model& model, Layout layout, Budget& budget);

  /// Of a network that was made otherwise, to diagnose it at the layout's points.
  Collocation(Network network, Layout layout, Budget& budget);

  const Network& network() const { return network_; }
  network::Weights& weights() { return network_.weights; }
  const problem::Points& interior() const { return interior_; }
  std::size_t points() const { return interior_.size(); }

  /// Weighs the equations and conditions for unknowns of the present size about their centres, or
  /// at least `floor`.
  void measure(std::span<const double> floor);
  const std::vector<double>& sizes() const { return sizes_; }

  /// Judges a derivative's residual by the present size of the next lower one, or of the unknown
  /// over `length`. In a short window the unknown's size alone would excuse any error in its slope.
  void measure_derivatives(double length);

  /// Matches the values of another solution.
  void copy(const Approximation& other, bool rough);

  /// Starts from the guess, or else from a flat function that meets the conditions.
  void start_from_conditions();

  /// Starts from constants, of `level` times the unknowns' sizes, as far as the conditions allow.
  void start_from_constant(double level);

  /// The residuals of the equations and conditions, weighed for the present network.
  std::vector<train::ResidualTerm> terms() const {
    return terms_with(network_.model.problem.equations);
  }

  /// Minimises the residuals of the equations and conditions. Returns whether it reached a minimum.
  bool solve(int most_steps);

  /// Solves the linear part of the equations, then brings in the rest by degrees.
  bool solve_by_continuation();

  Diagnosis diagnose() const;

 private:
  static train::ResidualTerm times(train::ResidualTerm term, double factor);

  std::vector<train::ResidualTerm> terms_with(std::span<const problem::Statement> equations) const;
  bool solve(std::span<const problem::Statement> equations, int most_steps);
  double size_of(expr::Field field) const;
  bool minimise(std::vector<train::ResidualTerm> terms, int most_steps);
  void update_form();
  train::ResidualTerm scaled_term(const expr::Expr& formula, problem::Points points,
                                  std::optional<int> side = {}) const;
  train::ResidualTerm equation_term(const expr::Expr& formula, problem::Points points) const;
  std::vector<train::ResidualTerm> tested_equations(const problem::Points& points) const;
  Diagnosis diagnose_on_shape() const;
  double narrow_residual() const;
  std::vector<train::ResidualTerm> condition_terms(const Layout& layout, bool weighted) const;

  Layout layout_;
  Budget& budget_;
  Network network_;
  std::unique_ptr<Enrichment> enrichment_;  // on a shape
  problem::Points interior_;
  std::vector<double> sizes_;
  std::map<expr::Field, double> derivative_sizes_;
};

}  // namespace reprise::solve
