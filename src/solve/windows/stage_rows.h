#pragma once

#include <array>
#include <map>
#include <span>
#include <tuple>
#include <vector>

#include "reprise/expr/program.h"
#include "reprise/simd/buffer.h"
#include "solve/windows/orthonormal_units.h"

namespace reprise::solve {

/// The times in a window at which the equations hold. They fill the widest vector.
inline constexpr std::size_t stage_count = simd::max_lanes;

/// An output layer and its derivatives by time, each as [output and unit][stage]. Here the units
/// are orthonormal combinations.
using Stages = std::vector<simd::Matrix>;

/// Formulas at points of space and at the stages of a window, as functions of an output layer that
/// changes with time. The hidden layer does not, so its values are found once.
class StageRows {
 public:
  /// A formula in the unknowns. Its rows are its values times the weights of the points.
  struct Term {
    expr::Expr formula;
    problem::Points points;
  };

  StageRows(const OrthonormalUnits& hidden, int time_axis, const std::vector<Term>& terms);

  std::size_t rows() const { return residuals_.rows(); }
  std::size_t term_count() const { return terms_.size(); }
  std::size_t first_row(std::size_t term) const { return terms_[term].first_row; }
  std::size_t rows_of(std::size_t term) const { return terms_[term].points.size(); }

  void set_times(const std::array<double, stage_count>& times);

  /// As [row][stage].
  const simd::Matrix& evaluate(const Stages& stages);
  double evaluate_operations() const { return operations_; }

  /// Such rows, times a factor for each term.
  simd::Matrix weighed(simd::Matrix residuals, std::span<const double> factors) const;

  /// The rest are of the middle stage, as last evaluated.
  void linearize();

  /// For each term, its usual change under an error that has the given size for each output, half
  /// a wave across space, and that rate of growth.
  std::vector<double> scales(std::span<const double> sizes, double rate) const;

  /// Adds the derivatives of the rows, times a factor for each term, by one derivative by time of
  /// the output layer.
  void add_jacobian(int time_order, std::span<const double> factors, simd::Matrix& sum) const;

 private:
  /// A field of the network at a term's points.
  struct Reading {
    const simd::Matrix* units;  // as [point][unit]
    int output, time_order;
    double wave_factor;  // by which its derivatives in space scale half a wave
    simd::Matrix values;
  };

  struct Compiled {
    problem::Points points;
    std::size_t first_row;
    std::vector<std::size_t> readings;
    std::vector<expr::Expr> fixed;  // the parts that hold no field
    expr::Program value, slopes;
    std::vector<std::vector<double>> fixed_values{}, coefficients{};  // as [part or reading][row]
  };

  std::vector<const double*> inputs_of(const Compiled& term) const;

  int time_axis_;
  std::size_t units_;
  std::map<std::tuple<std::size_t, expr::Orders, expr::Site>, simd::Matrix> unit_values_;
  std::vector<Reading> readings_;
  std::vector<Compiled> terms_;
  simd::Matrix residuals_;
  double operations_ = 0;
};

}  // namespace reprise::solve
