#pragma once

#include <optional>
#include <span>
#include <vector>

#include "reprise/expr/program.h"
#include "reprise/network/operator.h"
#include "reprise/train/residuals.h"

namespace reprise::train {

using Column = std::vector<double>;  // a number for each row

/// A field of the network that a residual holds linearly.
struct LinearField {
  expr::Field field;
  Column coefficient;
};

/// A residual term with the network put in for the unknowns. At each point, a row:
///   residual = constant + sum of coefficient * linear field + rest(other fields).
/// A field is read where the row's point lands when its site is held. It has no site if no point
/// would move.
struct Block {
  problem::Points points;
  double weight = 0;

  Column constant;
  std::vector<LinearField> linear;

  /// The program takes the other fields, the weights of some fitted constants, and the columns. It
  /// gives the rest, and if the block has a weight, the rest's derivative by all but the columns.
  std::vector<expr::Field> others;
  std::vector<std::size_t> fitted;  // indices among all the weights
  std::vector<Column> columns;      // the parts that depend on the point alone
  std::optional<expr::Program> program;

  std::size_t rows() const { return points.size(); }

  /// Multiplies a number for each of some rows by the weight of its point, if there are weights.
  void weigh(std::size_t first_row, std::size_t count, double* numbers) const {
    const std::span<const double> factors = points.weights();
    for (std::size_t i = 0; i < count && !factors.empty(); ++i)
      numbers[i] *= factors[first_row + i];
  }
};

Block make_block(const Model& model, ResidualTerm term);

/// Turns points into the network's inputs. The factor turns a derivative by those into one by the
/// problem's variables.
void to_inputs(std::span<expr::Point> points, const problem::Scales& scales);
double input_factor(const expr::Orders& orders, const problem::Scales& scales);

/// An operator by the network's inputs, applied to one output at one site, times a coefficient.
struct LinearOperator {
  expr::Site site;
  int output;
  network::Operator terms;
  Column coefficient;
};

/// Joins fields whose coefficients are proportional, as those of a Laplacian's terms are.
std::vector<LinearOperator> join_proportional(std::span<const LinearField> fields,
                                              const problem::Scales& scales, bool across_orders);

}  // namespace reprise::train
