#include "solve/fixed/collocation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/time_axis.h"
#include "reprise/train/loss_terms.h"
#include "solve/fixed/shape_layout.h"

namespace reprise::solve {
namespace {

using expr::Expr;
using problem::Statement;
using std::size_t;
using train::ResidualTerm;

// These constants are empirical.

/// How much more a condition's residual counts than an equation's, when both are scaled.
constexpr double value_weight = 30, derivative_weight = 5;

/// No point's scale is less than the median over this, so a vanishing coefficient cannot dominate.
constexpr double most_amplification = 100;

/// Where units are this much closer than usual, a point is in or near a narrow feature.
constexpr double near_feature = 0.25;

/// For each variable, the points at which an unknown's size is taken.
constexpr int size_points = 64;

/// A start has small slopes and, with this weight beside them, small values.
constexpr double start_value_weight = 1e-3;

/// The weights of the nonlinear terms in a continuation.
constexpr std::array continuation_stages{0.002, 0.01, 0.03, 0.07, 0.15, 0.3, 0.5, 0.75};

/// Gauss-Newton steps: for a start, for a stage of the continuation, and after its last.
constexpr int start_steps = 10, stage_steps = 4, final_steps = 20;

/// The formula's tangent at the guess, or at the unknowns' centres.
Expr linear_part(const train::Model& model, const Expr& formula) {
  const problem::Problem& problem = model.problem;
  problem::Form base(model.scales.unknown_centre.begin(), model.scales.unknown_centre.end());
  for (size_t k = 0; k < problem.guess.size(); ++k) base[k] = problem.guess[k].formula;
  Expr tangent = expr::substitute(formula, base);
  for (const auto& [field, coefficient] : problem::terms_of(formula)) {
    const Expr offset = Expr::field(field) - expr::substitute(Expr::field(field), base);
    tangent = tangent + expr::substitute(coefficient, base) * offset;
  }
  return tangent;
}

}  // namespace

Collocation::Collocation(const train::Model& model, Layout layout, Budget& budget)
    : layout_(std::move(layout)),
      budget_(budget),
      network_(layout_.network(model)),
      interior_(layout_.training_sample(model.problem, {})),
      sizes_(model.scales.unknown) {
  if (layout_.on_shape)
    enrichment_ = std::make_unique<Enrichment>(layout_.on_shape->enrichment(network_.model));
}

Collocation::Collocation(Network network, Layout layout, Budget& budget)
    : layout_(std::move(layout)),
      budget_(budget),
      network_(std::move(network)),
      sizes_(network_.model.scales.unknown) {}

void Collocation::measure(std::span<const double> floor) {
  const problem::Problem& problem = network_.model.problem;
  const Values values =
      values_of(network_, problem.domain.scattered(size_points * problem.dimension()));
  for (size_t k = 0; k < sizes_.size(); ++k) {
    sizes_[k] = std::max(size_about_centre(network_.model, values[k], k), floor[k]);
  }
}

void Collocation::measure_derivatives(double length) {
  const problem::Problem& problem = network_.model.problem;
  const double wavenumber = std::numbers::pi / problem.domain[0].width();
  for (const Statement& equation : problem.equations) {
    for (const expr::Field& field : expr::fields(equation.formula)) {
      const int lower = field.orders[0] - 1;
      if (lower < 1) continue;
      const Expr derivative = Expr::field({field.unknown, {lower}});
      const double least = sizes_[field.unknown] / std::pow(length, lower);
      derivative_sizes_[field] =
          wavenumber *
          std::max(least, problem::finite_peak(values_of(network_, derivative, interior_)));
    }
  }
}

/// Of an error as large as the unknown, with half a wave across the domain.
double Collocation::size_of(expr::Field field) const {
  if (derivative_sizes_.contains(field)) return derivative_sizes_.at(field);
  double size = sizes_[field.unknown];
  for (int axis = 0; axis < layout_.dimension; ++axis) {
    size *= std::pow(std::numbers::pi / 2 / network_.model.scales.radius[axis], field.orders[axis]);
  }
  return size;
}

ResidualTerm Collocation::times(ResidualTerm term, double factor) {
  std::vector<double> weights(term.points.weights().begin(), term.points.weights().end());
  for (double& weight : weights) weight *= factor;
  term.points = std::move(term.points).with_weights(std::move(weights));
  return term;
}

/// Divides the residual at each point by the largest term there, which tames coefficients like 1/r.
/// But a coefficient's narrow peak, such as the slope of a conductivity, excuses no residual,
/// and where the leading one nearly vanishes, a residual does as much more harm.
ResidualTerm Collocation::scaled_term(const Expr& formula, problem::Points points,
                                      std::optional<int> side) const {
  if (layout_.on_shape)
    points = layout_.on_shape->weighted(std::move(points), problem::total_order(formula), side);
  std::vector<bool> is_near(points.size());
  for (size_t i = 0; layout_.grading != nullptr && i < points.size(); ++i) {
    is_near[i] = layout_.grading->fineness(points[i]) < near_feature;
  }
  std::vector<double> scales(points.size());
  double typical_scale = 0;
  const int order = problem::total_order(formula);
  std::vector<double> leading(
      points.size());  // the largest leading coefficient, over its usual size
  for (const auto& [field, coefficient] : problem::terms_of(formula)) {
    const std::vector<double> values = values_of(network_, coefficient, points);
    const double size = size_of(field);
    double typical = 0;
    if (layout_.grading != nullptr) {
      typical = problem::median_size(
          values_of(network_, coefficient, network_.model.problem.domain.scattered(size_points)));
      typical_scale = std::max(typical_scale, typical * size);
    }
    for (size_t i = 0; i < scales.size(); ++i) {
      if (!std::isfinite(values[i])) continue;
      scales[i] = std::max(scales[i],
                           std::min(std::abs(values[i]), is_near[i] ? typical : HUGE_VAL) * size);
      if (is_near[i] && expr::total(field.orders) == order)
        leading[i] = std::max(leading[i], typical > 0 ? std::abs(values[i]) / typical : 1);
    }
  }
  if (typical_scale == 0) typical_scale = problem::median_size(scales);
  const double largest = std::ranges::max(scales);
  const double least = typical_scale > 0 ? typical_scale / most_amplification
                       : largest > 0     ? largest
                                         : 1;
  for (size_t i = 0; i < scales.size(); ++i) {
    if (is_near[i]) scales[i] = std::min(scales[i], leading[i] * typical_scale);
    scales[i] = points.weights()[i] /
                (is_near[i] && scales[i] > 0 ? scales[i] : std::max(scales[i], least));
  }
  return {formula, std::move(points).with_weights(std::move(scales)), 1};
}

/// In a narrow feature, a differential equation's residual acts on the solution by its integral.
/// Its RMS would be far larger, and all else would be given up for it.
ResidualTerm Collocation::equation_term(const Expr& formula, problem::Points points) const {
  if (layout_.grading != nullptr && problem::total_order(formula) > 0) {
    std::vector<double> weights(points.weights().begin(), points.weights().end());
    for (size_t i = 0; i < weights.size(); ++i)
      weights[i] *= std::sqrt(layout_.grading->fineness(points[i]));
    points = std::move(points).with_weights(std::move(weights));
  }
  return scaled_term(formula, std::move(points));
}

void Collocation::update_form() {
  if (enrichment_)
    network_.model.form = enrichment_->form(network_.model.problem, enrichment_->coefficients);
}

bool Collocation::minimise(std::vector<ResidualTerm> terms, int most_steps) {
  const bool converged = LeastSquares(network_.model, std::move(terms), budget_, enrichment_.get())
                             .minimise(network_.weights, most_steps);
  update_form();
  return converged;
}

void Collocation::copy(const Approximation& other, bool rough) {
  Values values = other(interior_);
  // At a corner, an unknown may be as singular as another's slope.
  const problem::Points points =
      layout_.on_shape ? layout_.on_shape->weighted(interior_, 1) : interior_;
  for (int k = 0; k < std::ssize(values); ++k) {
    LeastSquares(network_.model, {{Expr::field({k}), points, 1, std::move(values[k])}}, budget_,
                 enrichment_.get())
        .fit_output(network_.weights, k, rough);
  }
  update_form();
}

std::vector<ResidualTerm> Collocation::condition_terms(const Layout& layout, bool weighted) const {
  const problem::Problem& problem = network_.model.problem;
  const auto boundary = [&] {
    std::vector<problem::Points> faces;
    for (const auto& condition : problem.conditions)
      faces.push_back(layout.training_sample(problem, condition.part));
    return faces;
  };
  std::vector<ResidualTerm> terms;
  for (train::LossTerm& given : train::loss_terms(network_.model, {}, boundary)) {
    if (given.role == train::Role::equation) continue;
    const double weight =
        given.role == train::Role::value_condition ? value_weight : derivative_weight;
    terms.push_back(
        times(scaled_term(given.formula, std::move(given.points)), weighted ? weight : 1));
  }
  for (size_t i = 0; layout.on_shape && i < problem.interfaces.conditions.size(); ++i) {
    const auto& [piece, halves] = problem.interfaces.conditions[i];
    const Expr& quantity = halves[0].quantity;
    const double weight = problem::total_order(quantity) == 0 ? value_weight : derivative_weight;
    terms.push_back(times(scaled_term(quantity, layout.on_shape->sample(piece), halves[0].side),
                          weighted ? weight : 1));
    terms.back().interface = i;
  }
  return terms;
}

void Collocation::start_from_conditions() {
  const problem::Problem& problem = network_.model.problem;
  std::ranges::fill(network_.model.shape.output_layer().matrix().of(network_.weights), 0);
  std::vector<ResidualTerm> terms = condition_terms(layout_, true);
  if (terms.empty() || !problem.guess.empty()) return;
  const std::optional<problem::TimeAxis> time = problem::time_axis(problem);
  for (int k = 0; k < std::ssize(problem.unknowns); ++k) {
    const Expr unknown = Expr::field({k});
    terms.push_back(times(scaled_term(unknown - network_.model.scales.unknown_centre[k], interior_),
                          start_value_weight));
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      if (time && axis != time->axis) continue;
      terms.push_back(scaled_term(expr::derivative(unknown, axis), interior_));
    }
  }
  minimise(std::move(terms), start_steps);
}

void Collocation::start_from_constant(double level) {
  copy(
      [&](const problem::Points& points) {
        Values values;
        for (size_t k = 0; k < sizes_.size(); ++k) {
          values.emplace_back(points.size(),
                              network_.model.scales.unknown_centre[k] + level * sizes_[k]);
        }
        return values;
      },
      true);
}

bool Collocation::solve(int most_steps) {
  return solve(network_.model.problem.equations, most_steps);
}

std::vector<ResidualTerm> Collocation::terms_with(std::span<const Statement> equations) const {
  std::vector<ResidualTerm> terms = condition_terms(layout_, true);
  for (const Statement& equation : equations)
    terms.push_back(equation_term(equation.formula, interior_));
  return terms;
}

bool Collocation::solve(std::span<const Statement> equations, int most_steps) {
  return minimise(terms_with(equations), most_steps);
}

bool Collocation::solve_by_continuation() {
  const problem::Problem& problem = network_.model.problem;
  for (const double fraction : continuation_stages) {
    std::vector<Statement> milder = problem.equations;
    for (Statement& equation : milder) {
      equation.formula = fraction * equation.formula +
                         (1 - fraction) * linear_part(network_.model, equation.formula);
    }
    solve(milder, stage_steps);
    if (budget_.seconds_left() < 0) return false;
  }
  return solve(final_steps);
}

}  // namespace reprise::solve
