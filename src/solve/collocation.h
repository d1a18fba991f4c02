#pragma once

#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "solve/budget.h"
#include "solve/layout.h"
#include "solve/least_squares.h"

namespace reprise::solve {

/// As [unknown or formula][point].
using Values = std::vector<std::vector<double>>;

/// Any rough or good solution: the unknowns at some points.
using Approximation = std::function<Values(const problem::Points&)>;

Values values_of(const Network& network, const problem::Points& points);
Approximation approximation_of(Network network);

/// An axis on which the conditions hold one value only, as time does.
struct Evolution {
  int axis;
  double start;
};
std::optional<Evolution> evolution_of(const problem::Problem& problem);

/// How well a network meets its problem at points it was not trained on.
struct Diagnosis {
  /// The RMS miss of the equations and conditions, relative to their terms. Infinite if not finite.
  double residual = HUGE_VAL;

  /// The axes' shares in the lack of resolution, and its spread along each axis's mesh.
  expr::Point shares{};
  std::array<std::vector<double>, expr::max_variables> needs;
};

/// A network of a given layout, and the ways to fit its output layer.
class Collocation {
 public:
  /// A condition that holds `axis` takes its data from `earlier`.
  struct Handover {
    const Network* earlier;
    int axis;
  };

  Collocation(const train::Model& model, Layout layout, Budget& budget,
              std::optional<Handover> handover = {});

  const Network& network() const { return network_; }
  std::size_t points() const { return interior_.size(); }

  /// Weighs the equations and conditions for unknowns of the present size, or at least `floor`.
  void measure(std::span<const double> floor);
  const std::vector<double>& sizes() const { return sizes_; }

  /// Judges a derivative's miss by the present size of the next lower one, or of the unknown over
  /// `length`. In a short window the unknown's size alone would excuse any error in its slope.
  void measure_derivatives(double length);

  /// Matches the values of another solution.
  void copy(const Approximation& other, bool rough);

  /// Starts from the guess, or else from a flat function that meets the conditions.
  void start_afresh();

  /// Starts from constants, of `level` times the unknowns' sizes, as far as the conditions allow.
  void start_level(double level);

  /// Minimises the misses of the equations and conditions. Returns whether it reached a minimum.
  bool solve(int most_steps);

  /// Solves the linear part of the equations, then brings in the rest by degrees.
  bool solve_by_continuation();

  Diagnosis diagnose() const;

 private:
  bool solve(std::span<const problem::Statement> equations, int most_steps);
  double size_of(expr::Field field) const;
  train::ResidualTerm scaled_term(const expr::Expr& formula, problem::Points points) const;
  std::vector<train::ResidualTerm> condition_terms(const Layout& layout, bool weighted) const;

  Layout layout_;
  Budget& budget_;
  std::optional<Handover> handover_;
  Network network_;
  problem::Points interior_;
  std::vector<double> sizes_;
  std::map<expr::Field, double> derivative_sizes_;
};

}  // namespace reprise::solve
