#include "solve/fixed/enrichment.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/samples.h"
#include "solve/approximation.h"

namespace reprise::solve {
namespace {

using expr::Expr;
using std::size_t;

/// Rows of added columns that are formed at once, to stay in cache.
constexpr size_t row_block = 128;

/// The sum of some terms by halves, which keeps the formula shallow.
Expr combination(std::span<const Expr> formulas, std::span<const double> factors) {
  if (formulas.size() == 1) return factors[0] * formulas[0];
  const size_t half = formulas.size() / 2;
  return combination(formulas.first(half), factors) +
         combination(formulas.subspan(half), factors.subspan(half));
}

/// The fields of a term that are read at one site, at its rows that land on one side there.
struct Reading {
  std::vector<size_t> rows;
  std::vector<expr::Field> fields;

  /// The variables, then the residual's slope by each field.
  std::vector<Expr> inputs;
  std::vector<std::vector<double>> columns;
};

void add_products(const Reading& reading, const std::vector<Expr>& formulas, size_t first_row,
                  size_t first_column, simd::Matrix& jacobian) {
  expr::Program program(reading.inputs, formulas);
  simd::Matrix block(formulas.size(), row_block);
  std::vector<double*> outputs(formulas.size());
  for (size_t j = 0; j < outputs.size(); ++j) outputs[j] = block[j];
  std::vector<const double*> inputs(reading.columns.size());
  for (size_t first = 0; first < reading.rows.size(); first += row_block) {
    const size_t count = std::min(row_block, reading.rows.size() - first);
    for (size_t i = 0; i < inputs.size(); ++i) inputs[i] = &reading.columns[i][first];
    program.run(count, inputs, outputs);
    for (size_t i = 0; i < count; ++i) {
      double* row = jacobian[first_row + reading.rows[first + i]] + first_column;
      for (size_t j = 0; j < outputs.size(); ++j) row[j] += outputs[j][i];
    }
  }
}

}  // namespace

Enrichment::Enrichment(const train::Model& plain, std::vector<optim::Block> weights,
                       std::vector<AddedTerms> terms)
    : plain_(plain.form),
      weight_count_(plain.shape.weight_count()),
      weights_(std::move(weights)),
      terms_(std::move(terms)) {
  for (const AddedTerms& added : terms_)
    coefficients.resize(coefficients.size() + added.formulas.size());
}

problem::Form Enrichment::form(const problem::Problem& problem,
                               std::span<const double> values) const {
  problem::Form form = plain_;
  std::vector<std::vector<Expr>> sums(form.size(),
                                      std::vector<Expr>(weights_.size() / form.size()));
  for (const AddedTerms& added : terms_) {
    Expr& sum = sums[added.unknown][added.side];
    sum = sum + combination(added.formulas, values);
    values = values.subspan(added.formulas.size());
  }
  for (size_t k = 0; k < form.size(); ++k)
    form[k] = form[k] + problem.interfaces.piecewise(sums[k]);
  return form;
}

optim::Mask Enrichment::mask(std::optional<int> unknown) const {
  std::vector<optim::Block> blocks;
  for (size_t output = 0; output < weights_.size(); ++output) {
    if (!unknown || output % plain_.size() == static_cast<size_t>(*unknown))
      blocks.push_back(weights_[output]);
  }
  for (size_t first = weight_count_; const AddedTerms& added : terms_) {
    if (!unknown) blocks.push_back({first, added.formulas.size()});
    first += added.formulas.size();
  }
  return optim::Mask(std::move(blocks));
}

const std::vector<Expr>& Enrichment::derivatives(const AddedTerms& terms, expr::Orders orders) {
  if (expr::total(orders) == 0) return terms.formulas;
  // The last formula holds the singularity's place and the range of its powers.
  const std::pair key(terms.formulas.back().fingerprint() + terms.formulas.size(), orders);
  if (const auto known = derivatives_.find(key); known != derivatives_.end()) return known->second;
  const auto last = std::ranges::find_if(orders, [](int order) { return order > 0; });
  --*last;
  return derivatives_[key] =
             expr::derivatives(derivatives(terms, orders), static_cast<int>(last - orders.begin()));
}

EnrichedLoss::EnrichedLoss(train::Model model, std::vector<train::ResidualTerm> terms,
                           Enrichment& enrichment)
    : model_(std::move(model)), terms_(std::move(terms)), enrichment_(enrichment) {}

void EnrichedLoss::compile_for(const double* parameters) {
  const size_t count = model_.shape.weight_count();
  weights_.assign(parameters, parameters + count);
  const std::span coefficients(parameters + count, enrichment_.coefficients.size());
  if (residuals_ && std::ranges::equal(coefficients, coefficients_)) return;
  coefficients_.assign(coefficients.begin(), coefficients.end());
  model_.form = enrichment_.form(model_.problem, coefficients);
  residuals_.emplace(model_, terms_, train::Lanes::one);
}

std::span<const double> EnrichedLoss::evaluate(const double* parameters, double* /*gradient*/) {
  compile_for(parameters);
  return residuals_->evaluate(parameters, nullptr);
}

std::vector<double> EnrichedLoss::linearize(const double* parameters) {
  compile_for(parameters);
  return residuals_->linearize(parameters);
}

void EnrichedLoss::add_jacobian(const optim::Mask& columns, size_t first_row, simd::Matrix& rows) {
  std::vector<optim::Block> of_network;
  columns.for_each_overlap(model_.shape.all_weights(), [&](optim::Block part, size_t /*column*/) {
    of_network.push_back(part);
  });
  residuals_->add_jacobian(optim::Mask(std::move(of_network)), first_row, rows);
  for (const train::ResidualTerm& term : terms_) {
    if (term.interface) {
      const auto& [first, second] = model_.problem.interfaces.conditions[*term.interface].halves;
      add_columns(term, {first.quantity, &first}, columns, first_row, rows);
      add_columns(term, {-second.quantity, &second}, columns, first_row, rows);
    } else {
      add_columns(term, {term.formula, nullptr}, columns, first_row, rows);
    }
    first_row += term.points.size();
  }
}

void EnrichedLoss::add_columns(const train::ResidualTerm& term, const Part& part,
                               const optim::Mask& columns, size_t first_row, simd::Matrix& rows) {
  if (enrichment_.terms().empty() || term.points.size() == 0) return;
  const problem::Interfaces& interfaces = model_.problem.interfaces;
  Network present{model_, weights_};
  if (part.half != nullptr && !expr::is_linear(part.formula)) {
    for (Expr& unknown : present.model.form)
      unknown = interfaces.on_side(unknown, part.half->signs);
  }
  std::map<expr::Site, std::map<expr::Field, std::vector<double>>> slopes;
  for (const auto& [field, slope] : problem::terms_of(part.formula)) {
    std::vector<double>& values = slopes[field.site][field] =
        values_of(present, slope, term.points);
    for (size_t i = 0; i < values.size(); ++i)
      values[i] *= std::sqrt(term.weight) * term.points.weights()[i];
  }
  for (const auto& [site, by_field] : slopes) {
    std::vector<expr::Point> points(term.points.list().begin(), term.points.list().end());
    for (expr::Point& point : points) point = problem::held(point, site);
    const std::vector<int> sides = part.half != nullptr
                                       ? std::vector(points.size(), part.half->side)
                                       : interfaces.sides_of(points);
    std::map<int, Reading> readings;
    for (size_t row = 0; row < points.size(); ++row) readings[sides[row]].rows.push_back(row);
    for (auto& entry : readings) {
      Reading& reading = entry.second;
      const auto add_input = [&](const Expr& input, const auto& value_at) {
        reading.inputs.push_back(input);
        std::ranges::transform(reading.rows, std::back_inserter(reading.columns.emplace_back()),
                               value_at);
      };
      for (int axis = 0; axis < model_.problem.dimension(); ++axis)
        add_input(Expr::variable(axis), [&](size_t row) { return points[row][axis]; });
      for (const auto& slope : by_field) {
        reading.fields.push_back(slope.first);
        add_input(Expr::field(slope.first), [&](size_t row) { return slope.second[row]; });
      }
    }
    for (size_t first = weights_.size(); const AddedTerms& added : enrichment_.terms()) {
      const optim::Block block{std::exchange(first, first + added.formulas.size()),
                               added.formulas.size()};
      if (!readings.contains(added.side)) continue;
      const Reading& reading = readings.at(added.side);
      columns.for_each_overlap(block, [&](optim::Block /*all of it*/, size_t column) {
        std::vector<Expr> sums(block.count);
        for (const expr::Field& field : reading.fields) {
          if (field.unknown != added.unknown) continue;
          const std::vector<Expr>& derivatives = enrichment_.derivatives(added, field.orders);
          for (size_t j = 0; j < sums.size(); ++j)
            sums[j] = sums[j] + Expr::field(field) * derivatives[j];
        }
        if (!sums.back().is(0)) add_products(reading, sums, first_row, column, rows);
      });
    }
  }
}

}  // namespace reprise::solve
