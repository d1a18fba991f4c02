#include "train/fields.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "train/block.h"

namespace reprise::train {
namespace {

/// Fields of the network, at any sites.
ColumnFunction field_function(const Model& model, std::span<const double> weights,
                              std::span<const expr::Field> fields, network::Precision precision) {
  std::map<expr::Site, std::vector<std::size_t>> by_site;
  for (std::size_t i = 0; i < fields.size(); ++i) by_site[fields[i].site].push_back(i);
  std::vector<std::pair<ColumnFunction, std::vector<std::size_t>>> parts;
  for (const auto& [site, indices] : by_site) {
    std::vector<expr::Field> here;
    for (const std::size_t i : indices) here.push_back({fields[i].unknown, fields[i].orders});
    parts.emplace_back(held_at(site, model.basis     ? basis_fields(model, weights, here)
                                     : model.windows ? window_fields(model, weights, here)
                                                     : network_fields(model.shape, model.scales,
                                                                      weights, here, precision)),
                       indices);
  }
  return
      [parts = std::move(parts)](std::size_t count, InputColumns variables, OutputColumns outputs) {
        for (const auto& [function, indices] : parts) {
          std::vector<double*> own(indices.size());
          for (std::size_t i = 0; i < own.size(); ++i) own[i] = outputs[indices[i]];
          function(count, variables, own);
        }
      };
}

}  // namespace

problem::Form bare_outputs(std::size_t count) {
  problem::Form form;
  for (int output = 0; output < int(count); ++output) form.push_back(expr::Expr::field({output}));
  return form;
}

std::vector<double*> lay_out_columns(std::vector<double>& numbers, std::size_t columns,
                                     std::size_t rows) {
  const std::size_t stride =
      simd::round_up(rows) | simd::max_lanes;  // spread over the cache's sets
  if (numbers.size() < columns * stride) numbers.resize(columns * stride);
  std::vector<double*> starts(columns);
  for (std::size_t i = 0; i < columns; ++i) starts[i] = &numbers[i * stride];
  return starts;
}

ColumnFunction network_fields(const network::Shape& shape, const problem::Scales& scales,
                              std::span<const double> weights, std::span<const expr::Field> fields,
                              network::Precision precision) {
  std::vector<network::Derivative> derivatives;
  for (const expr::Field& field : fields)
    derivatives.push_back({field.unknown, field.orders, input_factor(field.orders, scales)});
  return [forward = forward_function(shape, precision, weights, derivatives),
          centres = scales.centre, radii = scales.radius, numbers = std::vector<double>()](
             std::size_t count, InputColumns variables, OutputColumns outputs) mutable {
    const std::vector<double*> inputs = lay_out_columns(numbers, variables.size(), count);
    for (std::size_t axis = 0; axis < inputs.size(); ++axis) {
      const double centre = centres[axis], radius = radii[axis];
      for (std::size_t i = 0; i < count; ++i)
        inputs[axis][i] = (variables[axis][i] - centre) / radius;
    }
    forward(count, inputs, outputs);
  };
}

ColumnFunction formula_function(const Model& model, std::span<const double> weights,
                                std::span<const expr::Expr> formulas,
                                network::Precision precision) {
  std::vector<expr::Expr> results, leaves;
  std::set<expr::Field> distinct;
  for (const expr::Expr& formula : formulas) {
    results.push_back(replace_fitted(substitute(formula, model.form), [&](int constant) {
      return model.problem.fitted[constant].of_weight(model.shape.fitted().of(weights)[constant]);
    }));
    for (const expr::Field& field : fields(results.back())) distinct.insert(field);
  }
  const std::vector<expr::Field> read(distinct.begin(), distinct.end());
  const int dimension = static_cast<int>(model.scales.centre.size());
  const bool has_normal = std::ranges::any_of(results, &expr::Expr::has_normal);
  leaves.reserve(read.size() + 2 * model.scales.centre.size());
  for (const expr::Field& field : read) leaves.push_back(expr::Expr::field(field));
  for (int axis = 0; axis < dimension; ++axis) leaves.push_back(expr::Expr::variable(axis));
  for (int axis = 0; has_normal && axis < dimension; ++axis)
    leaves.push_back(expr::Expr::normal(axis));
  return [read_fields = field_function(model, weights, read, precision), field_count = read.size(),
          program = expr::Program(leaves, results), dimension, numbers = std::vector<double>()](
             std::size_t count, InputColumns inputs, OutputColumns outputs) mutable {
    const std::vector<double*> values = lay_out_columns(numbers, field_count, count);
    read_fields(count, inputs.first(dimension), values);
    std::vector<const double*> all(values.begin(), values.end());
    all.insert(all.end(), inputs.begin(), inputs.end());
    program.run(count, all, outputs, expr::Functions::vectorised);
  };
}

}  // namespace reprise::train
