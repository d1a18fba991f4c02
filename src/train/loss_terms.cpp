#include "reprise/train/loss_terms.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "reprise/base/fingerprint.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"
#include "train/block.h"

namespace reprise::train {
namespace {

double size_of_quantity(const Model& model, const problem::Measurements& quantity,
                        std::span<const double> values) {
  if (const std::optional<int> unknown = quantity.unknown()) return model.scales.unknown[*unknown];
  if (!model.recipe.scale) return 1;
  // A few readings of a slope may be much alike, and readings with an offset are too.
  constexpr double least_part = 0.01;
  const double size =
      std::max(problem::finite_range(values), least_part * problem::finite_peak(values));
  return size > 0 ? size : 1;
}

/// Of a formula's largest term, where each field has the size that is expected on that side.
double size_on_side(const Model& model, const expr::Expr& formula, int side,
                    const problem::Points& points) {
  const double variation = model.side_variations.empty() ? 1 : model.side_variations[side];
  const auto size_of = [&](const expr::Field& field) {
    return model.scales.unknown[field.unknown] * input_factor(field.orders, model.scales) *
           (expr::total(field.orders) > 0 ? variation : 1);
  };
  const auto typical = [&](const expr::Field& field) {
    const bool is_value = expr::total(field.orders) == 0;
    return expr::Expr(size_of(field) + (is_value ? model.scales.unknown_centre[field.unknown] : 0));
  };
  double size = 0;
  for (const auto& [field, factor] : problem::terms_of(formula)) {
    const std::vector<double> values =
        evaluate(replace_fields(factor, typical), points.list(), points.normals());
    size = std::max(size, problem::finite_rms(values) * size_of(field));
  }
  return size;
}

/// With one scale for all, the misses on some sides would count for next to nothing. So a term that
/// holds derivatives is split into one for each side, with its share of the scale.
void add_by_side(const Model& model, LossTerm whole, std::vector<LossTerm>& terms) {
  // Growth looks for the worst residual among the points of a single term.
  if (model.side_variations.empty() || whole.role == Role::value_condition ||
      whole.points.size() == 0 || (whole.role == Role::equation && model.recipe.grow.every > 0)) {
    return terms.push_back(std::move(whole));
  }
  std::map<int, std::vector<std::size_t>> rows_by_side;
  for (std::size_t row = 0; const int side : model.problem.interfaces.sides_of(whole.points.list()))
    rows_by_side[side].push_back(row++);
  const std::size_t first = terms.size();
  double squares = 0;
  for (const auto& [side, rows] : rows_by_side) {
    LossTerm& part = terms.emplace_back(whole);
    part.points = whole.points.subset(rows);
    part.scale = size_on_side(model, whole.formula, side, part.points);
    squares += part.scale * part.scale * double(rows.size()) / double(whole.points.size());
  }
  for (LossTerm& part : std::span(terms).subspan(first))
    part.scale = whole.scale * (part.scale > 0 ? part.scale / std::sqrt(squares) : 1);
}

/// Each has as many points as a face of a grid would, drawn anew whenever the interior's are.
void add_interface_terms(const Model& model, const problem::Points& interior,
                         std::vector<LossTerm>& terms) {
  const int dimension = model.problem.dimension();
  const double count = std::pow(static_cast<double>(interior.size()), 1 - 1.0 / dimension);
  for (std::size_t i = 0; const auto& [piece, halves] : model.problem.interfaces.conditions) {
    const std::uint64_t key = Fingerprint().add(interior[0][0]).value();
    problem::Points points = piece.sample(static_cast<int>(std::lround(count)),
                                          problem::sobol_sequence(std::max(1, dimension - 1), key));
    const double first = size_on_side(model, halves[0].quantity, halves[0].side, points);
    const double second = size_on_side(model, halves[1].quantity, halves[1].side, points);
    const double scale = first * second > 0 ? std::sqrt(first * second) : first + second;
    terms.push_back({{halves[0].quantity, std::move(points), 1, {}, false, i},
                     Role::interface,
                     i,
                     model.recipe.scale && scale > 0 ? scale : 1});
    ++i;
  }
}

}  // namespace

std::vector<LossTerm> loss_terms(const Model& model, const problem::Points& interior,
                                 const std::function<std::vector<problem::Points>()>& boundary) {
  const problem::Problem& problem = model.problem;
  std::vector<LossTerm> terms;
  const problem::Points inside = problem.interfaces.without_points_on_them(interior);
  for (std::size_t i = 0; i < problem.equations.size(); ++i) {
    add_by_side(
        model,
        {{problem.equations[i].formula, inside, 1}, Role::equation, i, model.scales.equation[i]},
        terms);
  }
  std::vector<problem::Points> faces;
  if (model.method != problem::Method::trial) faces = boundary();
  for (std::size_t i = 0; i < faces.size(); ++i) {
    const Role role =
        has_derivative(problem.conditions[i]) ? Role::derivative_condition : Role::value_condition;
    if (role == Role::derivative_condition)
      faces[i] = problem.interfaces.without_points_on_them(faces[i]);
    add_by_side(model,
                {{problem.conditions[i].formula, std::move(faces[i]), 1},
                 role,
                 i,
                 model.scales.condition[i]},
                terms);
  }
  if (interior.size() > 0) add_interface_terms(model, interior, terms);
  return terms;
}

std::vector<LossTerm> data_terms(const Model& model) {
  std::vector<LossTerm> terms;
  std::vector<double> sigmas;  // the quadratic mean that each quantity's weights come to, or 0
  double logarithms = 0, count = 0;
  for (const problem::Measurements& quantity : model.problem.data) {
    problem::Readings readings = quantity.readings();
    const double size = size_of_quantity(model, quantity, readings.values);
    std::vector<double>& inverses = readings.sigmas;
    for (double& each : inverses) each = 1 / each;
    const double sigma =
        sigmas.emplace_back(inverses.empty() ? 0 : 1 / problem::finite_rms(inverses));
    for (double& each : inverses) each *= sigma;
    if (sigma > 0) {
      logarithms += double(inverses.size()) * std::log(sigma / size);
      count += double(inverses.size());
    }
    if (!quantity.sigma_column) inverses.clear();
    terms.push_back(
        {{quantity.formula, std::move(readings.points).with_weights(std::move(inverses)), 1,
          std::move(readings.values)},
         Role::data,
         terms.size(),
         size});
  }
  // Sigmas weigh the quantities against one another, but not the data against the equations.
  for (LossTerm& term : terms) {
    if (sigmas[term.index] > 0) term.scale = sigmas[term.index] / std::exp(logarithms / count);
    term.scale /= std::sqrt(model.problem.data[term.index].weight);
  }
  return terms;
}

}  // namespace reprise::train
