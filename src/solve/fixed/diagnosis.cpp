// How a Collocation tests its network, at points that it was not fitted on.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/problem/samples.h"
#include "solve/fixed/collocation.h"
#include "solve/fixed/shape_layout.h"

namespace reprise::solve {
namespace {

using problem::Statement;
using std::size_t;
using train::ResidualTerm;

// These constants are empirical.

/// Test points come from far along the Halton sequence, whose start gives the training points.
/// Conditions are tested on the points of a layout with `test_growth` times the units.
constexpr int first_test_index = 1'000'000, least_test_points = 200;
constexpr double test_growth = 1.7;

/// The intervals of the monitor function: in one variable, and in more.
constexpr int points_per_bin = 16, least_line_bins = 8, most_line_bins = 80, bins = 16;

/// Roughness is the change of the residual over this part of the units' spacing. Its power favours
/// the roughest axis, and `isotropic_growth` of the growth is still spread evenly.
constexpr double roughness_shift = 0.2, roughness_power = 2.5, isotropic_growth = 0.15;
constexpr size_t roughness_points = 600;

std::vector<double> weighted_residuals(const Network& network, const ResidualTerm& term) {
  std::vector<double> residuals = values_of(network, term.formula, term.points);
  for (size_t i = 0; i < residuals.size(); ++i) {
    if (!term.targets.empty()) residuals[i] -= term.targets[i];
    residuals[i] *= term.points.weights()[i];
  }
  return residuals;
}

/// The formula where each unknown rests at its centre.
expr::Expr source_of(const train::Model& model, const expr::Expr& formula) {
  return expr::replace_fields(formula, [&](const expr::Field& field) {
    return expr::Expr(expr::total(field.orders) == 0 ? model.scales.unknown_centre[field.unknown]
                                                     : 0);
  });
}

double sum_of_squares(std::span<const double> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// From the squared changes of the residuals under a shift along each axis.
void set_anisotropy(Diagnosis& diagnosis, expr::Point roughness, int dimension) {
  for (double& each : roughness) each = std::pow(each, roughness_power);
  const double total = std::reduce(roughness.begin(), roughness.end());
  for (int axis = 0; axis < dimension && std::isnormal(total); ++axis) {
    diagnosis.anisotropy[axis] =
        std::lerp(roughness[axis] / total, 1.0 / dimension, isotropic_growth);
  }
}

}  // namespace

/// The integral of the equations' residuals over the narrow cells, and the RMS of the conditions'.
double Collocation::narrow_residual() const {
  if (layout_.grading == nullptr || layout_.grading->test_points().size() == 0) return 0;
  const problem::Problem& problem = network_.model.problem;
  const problem::Points& points = layout_.grading->test_points();
  double sum = 0;
  for (const Statement& equation : problem.equations) {
    const std::vector<double> residuals =
        weighted_residuals(network_, scaled_term(equation.formula, points));
    if (!has_derivative(equation)) sum += std::sqrt(sum_of_squares(residuals));
    for (size_t i = 0; i < residuals.size(); ++i)
      sum += std::abs(residuals[i]) * points.weights()[i];
  }
  if (problem.dimension() == 1 || network_.model.method == problem::Method::trial) return sum;
  for (const problem::Condition& condition : problem.conditions) {
    std::vector<expr::Point> face(points.list().begin(), points.list().end());
    for (expr::Point& point : face) point = problem::held(point, condition.part.site);
    const ResidualTerm term = scaled_term(
        condition.formula, problem::Points(std::move(face))
                               .with_weights({points.weights().begin(), points.weights().end()}));
    sum += std::sqrt(sum_of_squares(weighted_residuals(network_, term)));
  }
  return sum;
}

std::vector<ResidualTerm> Collocation::tested_equations(const problem::Points& points) const {
  std::vector<ResidualTerm> terms;
  for (const Statement& equation : network_.model.problem.equations) {
    // A source that varies fast is larger than the terms of a slow error. A narrow one is
    // larger still, but excuses nothing elsewhere.
    ResidualTerm term = equation_term(equation.formula, points);
    const double source = std::sqrt(sum_of_squares(
        weighted_residuals(network_, {source_of(network_.model, equation.formula), term.points})));
    const bool is_narrow =
        layout_.grading != nullptr || (layout_.on_shape && layout_.on_shape->has_narrow_data());
    terms.push_back(
        times(std::move(term), !is_narrow && std::isfinite(source) && source > 1 ? 1 / source : 1));
  }
  return terms;
}

Diagnosis Collocation::diagnose_on_shape() const {
  const problem::Problem& problem = network_.model.problem;
  Layout test = layout_;
  test.on_shape = std::make_shared<const ShapeLayout>(layout_.on_shape->for_testing());
  std::vector<ResidualTerm> terms = tested_equations(test.training_sample(problem, {}));
  std::ranges::move(condition_terms(test, false), std::back_inserter(terms));
  train::Residuals residuals(network_.model, terms, train::Lanes::one);
  residuals.evaluate(network_.weights.data(), nullptr);
  Diagnosis diagnosis;
  std::fill_n(diagnosis.anisotropy.begin(), problem.dimension(), 1.0 / problem.dimension());
  if (!std::isfinite(residuals.loss())) return diagnosis;
  diagnosis.residual = std::sqrt(residuals.loss());
  for (size_t term = 0; term < terms.size(); ++term) {
    for (size_t i = 0; const double residual : residuals.values(term))
      diagnosis.squares.emplace_back(terms[term].points[i++], residual * residual);
    if (term < problem.equations.size()) continue;
    diagnosis.condition_residual =
        std::hypot(diagnosis.condition_residual, std::sqrt(residuals.sum_of_squares(term)[0]));
  }
  if (problem.dimension() == 1 || layout_.on_shape->tree()) return diagnosis;

  // The first points are scattered evenly.
  terms.resize(problem.equations.size());
  std::vector<size_t> first(std::min<size_t>(terms[0].points.size(), roughness_points));
  std::iota(first.begin(), first.end(), 0);
  const problem::Points before = terms[0].points.subset(first);
  std::vector<expr::Point> points(before.list().begin(), before.list().end());
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    for (expr::Point point : before.list()) {
      point[axis] += roughness_shift * problem.domain[axis].width() / layout_.resolution[axis];
      points.push_back(point);
    }
  }
  const std::vector<bool> inside = problem.domain.contains(points);
  const std::vector<int> sides = problem.interfaces.sides_of(points);
  std::vector<expr::Expr> formulas(terms.size());
  std::ranges::transform(terms, formulas.begin(), &ResidualTerm::formula);
  const Values values =
      train::evaluate(network_.model, network_.weights, formulas, problem::Points(points));
  expr::Point changes{};
  for (size_t term = 0; term < terms.size(); ++term) {
    for (size_t i = first.size(); i < points.size(); ++i) {
      const size_t from = i % first.size();
      if (!inside[i] || sides[i] != sides[from]) continue;
      changes[i / first.size() - 1] +=
          std::pow((values[term][i] - values[term][from]) * terms[term].points.weights()[from], 2);
    }
  }
  set_anisotropy(diagnosis, changes, problem.dimension());
  return diagnosis;
}

Diagnosis Collocation::diagnose() const {
  if (layout_.on_shape) return diagnose_on_shape();
  const problem::Problem& problem = network_.model.problem;
  const int dimension = problem.dimension();
  const int count = dimension == 1 || !layout_.is_sine()
                        ? 2 * layout_.units_off_lines()
                        : std::max(least_test_points, layout_.units());
  std::vector<expr::Point> angles(count);
  for (int i = 0; i < count; ++i) angles[i] = problem::halton(first_test_index + i, dimension);

  const problem::Points unseen = layout_.sample_at(problem, {}, angles);
  std::vector<ResidualTerm> terms = tested_equations(unseen);
  const auto residuals_at = [&](const problem::Points& points) {  // as [equation, point]
    std::vector<double> all;
    for (ResidualTerm& term : terms) {
      term.points = problem::Points(points).with_weights(
          {term.points.weights().begin(), term.points.weights().end()});
      std::ranges::copy(weighted_residuals(network_, term), std::back_inserter(all));
    }
    return all;
  };
  const std::vector<double> residuals = residuals_at(unseen);

  Diagnosis diagnosis;
  std::fill_n(diagnosis.anisotropy.begin(), dimension, 1.0 / dimension);
  double squares = sum_of_squares(residuals);
  for (const ResidualTerm& term :
       condition_terms(layout_.grown(test_growth, diagnosis.anisotropy), false)) {
    squares += sum_of_squares(weighted_residuals(network_, term));
  }
  diagnosis.narrow_residual = narrow_residual();
  squares += std::pow(diagnosis.narrow_residual, 2);
  if (!std::isfinite(squares)) return diagnosis;
  diagnosis.residual = std::sqrt(squares);

  expr::Point roughness{};
  for (int axis = 0; axis < dimension; ++axis) {
    std::vector<double>& monitor = diagnosis.monitor[axis];
    monitor.resize(dimension == 1
                       ? std::clamp(count / points_per_bin, least_line_bins, most_line_bins)
                       : bins);
    std::vector<double> counts(monitor.size(), 1e-9);
    for (size_t i = 0; i < residuals.size(); ++i) {
      const double place = layout_.place_of(angles[i % count][axis]);
      const auto bin = static_cast<size_t>(place * (static_cast<double>(monitor.size()) - 1e-9));
      monitor[bin] += residuals[i] * residuals[i];
      ++counts[bin];
    }
    for (size_t bin = 0; bin < monitor.size(); ++bin)
      monitor[bin] = std::sqrt(monitor[bin] / counts[bin]);
    if (dimension == 1) return diagnosis;

    // What the units cannot reach along an axis is left over, and is finer than they are there.
    std::vector<expr::Point> shifted = angles;
    for (expr::Point& angle : shifted) {
      angle[axis] += std::copysign(roughness_shift / layout_.resolution[axis], 0.5 - angle[axis]);
    }
    std::vector<double> changes = residuals_at(layout_.sample_at(problem, {}, shifted));
    std::ranges::transform(changes, residuals, changes.begin(), std::minus());
    roughness[axis] = sum_of_squares(changes);
  }
  set_anisotropy(diagnosis, roughness, dimension);
  return diagnosis;
}

}  // namespace reprise::solve
