#include "reprise/expr/program.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "expr/columns.h"
#include "reprise/expr/subformulas.h"

namespace reprise::expr {
namespace {

/// Numbers in a register: enough to hide the cost of choosing the operation, yet small in cache.
constexpr std::size_t chunk = 128;

/// A small whole power as products, which are many times cheaper.
Expr as_products(const Expr& e) {
  if (e.op() != Op::power || !e.right().is_constant()) return e;
  const double exponent = e.right().value();
  if (exponent != std::round(exponent) || std::abs(exponent) > 16) return e;
  if (exponent < 0) return 1 / pow(e.left(), -exponent);
  const double half = std::floor(exponent / 2);
  return pow(e.left(), half) * pow(e.left(), exponent - half);
}

}  // namespace

Program::Program(std::span<const Expr> inputs, std::span<const Expr> outputs)
    : input_count_(inputs.size()) {
  // First number every distinct value, then let values share registers.
  Walk<int> numbers;
  std::vector<std::pair<int, double>> constants;
  int value_count = 0;
  for (const Expr& input : inputs) numbers.set(input, value_count++);
  const auto number = [&](const Expr& given, const auto& number_of) -> int {
    const Expr e = given.op() == Op::fitted ? given.fitted().guess : as_products(given);
    if (e.is_constant()) {
      constants.emplace_back(value_count, e.value());
    } else if (operand_count(e.op()) == 0) {
      throw std::logic_error("a formula reads a variable, field or normal that is not an input");
    } else {
      const int left = number_of(e.left());
      const int right = number_of(e.right());
      steps_.push_back({e.op(), left, right, value_count});
    }
    return value_count++;
  };
  for (const Expr& output : outputs) outputs_.push_back(numbers(output, number));

  std::vector<int> column(value_count);
  std::vector<std::size_t> last_use(value_count);
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    last_use[steps_[i].left] = last_use[steps_[i].right] = i;
  }
  int column_count = 0;
  const auto reserve = [&](int value) {
    column[value] = column_count++;
    last_use[value] = steps_.size();
  };
  for (std::size_t input = 0; input < input_count_; ++input) reserve(static_cast<int>(input));
  for (const auto& constant : constants) reserve(constant.first);
  for (const int output : outputs_) last_use[output] = steps_.size();
  std::vector<int> spare;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Step step = steps_[i];
    if (spare.empty()) spare.push_back(column_count++);
    column[step.result] = spare.back();
    spare.pop_back();
    if (last_use[step.left] == i) spare.push_back(column[step.left]);
    if (last_use[step.right] == i && step.right != step.left) spare.push_back(column[step.right]);
    steps_[i] = {step.op, column[step.left], column[step.right], column[step.result]};
  }
  for (int& output : outputs_) output = column[output];

  columns_.resize(column_count);
  registers_.resize((column_count - input_count_) * chunk);
  for (const auto& [value, constant] : constants) {
    std::fill_n(&registers_[(column[value] - input_count_) * chunk], chunk, constant);
  }
}

void Program::run(std::size_t count, std::span<const double* const> inputs,
                  std::span<double* const> outputs, Functions functions) {
  const auto register_of = [&](std::size_t column) {
    return &registers_[(column - input_count_) * chunk];
  };
  for (std::size_t c = input_count_; c < columns_.size(); ++c) columns_[c] = register_of(c);
  for (std::size_t first = 0; first < count; first += chunk) {
    const std::size_t size = std::min(chunk, count - first);
    for (std::size_t c = 0; c < input_count_; ++c) columns_[c] = inputs[c] + first;
    for (const Step& step : steps_) {
      double* const result = register_of(step.result);
      if (functions == Functions::library ||
          !approximate(step.op, size, columns_[step.left], result))
        operate(step.op, size, columns_[step.left], columns_[step.right], result);
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      std::copy_n(columns_[outputs_[i]], size, outputs[i] + first);
    }
  }
}

std::vector<std::vector<double>> evaluate(std::span<const Expr> formulas,
                                          std::span<const Point> points,
                                          std::span<const Point> normals) {
  std::vector<Expr> variables;
  std::vector<std::vector<double>> coordinates;
  std::vector<const double*> inputs;
  const auto read = [&](const Expr& leaf, std::span<const Point> from) {
    variables.push_back(leaf);
    std::vector<double>& column = coordinates.emplace_back(from.size());
    std::ranges::transform(from, column.begin(),
                           [axis = leaf.axis()](const Point& p) { return p[axis]; });
    inputs.push_back(column.data());
  };
  const bool reads_normals =
      normals.size() == points.size() && std::ranges::any_of(formulas, &Expr::has_normal);
  for (int axis = 0; axis < max_variables; ++axis) {
    if (std::ranges::any_of(formulas, [&](const Expr& e) { return e.depends_on(axis); }))
      read(Expr::variable(axis), points);
    if (reads_normals) read(Expr::normal(axis), normals);
  }
  std::vector<std::vector<double>> values(formulas.size(), std::vector<double>(points.size()));
  std::vector<double*> outputs(values.size());
  std::ranges::transform(values, outputs.begin(), [](auto& column) { return column.data(); });
  Program(variables, formulas).run(points.size(), inputs, outputs);
  return values;
}

std::vector<double> evaluate(const Expr& formula, std::span<const Point> points,
                             std::span<const Point> normals) {
  return std::move(evaluate(std::span(&formula, 1), points, normals).front());
}

double evaluate(const Expr& formula, const Point& point) {
  return evaluate(formula, std::span(&point, 1)).front();
}

}  // namespace reprise::expr
