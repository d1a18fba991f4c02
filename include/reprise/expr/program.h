#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "reprise/expr/expression.h"
#include "reprise/simd/buffer.h"

namespace reprise::expr {

/// How exp, log, sin, cos, sinh, cosh and tanh are computed. Highway's are several times as fast as
/// the C library's, and within 4 ulp. Training takes the library's, on which its bits rest.
enum class Functions { library, vectorised };

/// Formulas flattened to a list of operations on columns of numbers, with repeats merged.
class Program {
 public:
  /// `inputs` are the subformulas whose values the caller supplies. They must cover every
  /// variable and field of `outputs`.
  Program(std::span<const Expr> inputs, std::span<const Expr> outputs);

  /// Reads `count` numbers from each input column, and writes as many to each output column.
  void run(std::size_t count, std::span<const double* const> inputs,
           std::span<double* const> outputs, Functions functions = Functions::library);

  std::size_t operations() const { return steps_.size(); }

 private:
  struct Step {
    Op op;
    int left, right, result;  // indices of columns_
  };
  std::vector<Step> steps_;
  std::vector<int> outputs_;
  std::size_t input_count_;
  simd::Buffer registers_;
  std::vector<const double*> columns_;  // the inputs, then the registers
};

/// The values at some points of formulas without fields, as [formula][point]. Those that hold the
/// normal need one for each point.
std::vector<std::vector<double>> evaluate(std::span<const Expr> formulas,
                                          std::span<const Point> points,
                                          std::span<const Point> normals = {});
std::vector<double> evaluate(const Expr& formula, std::span<const Point> points,
                             std::span<const Point> normals = {});
double evaluate(const Expr& formula, const Point& point);

}  // namespace reprise::expr
