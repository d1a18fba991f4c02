#include "solve/collocation.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <set>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/samples.h"
#include "reprise/train/loss_terms.h"

namespace reprise::solve {
namespace {

using expr::Expr;
using problem::Statement;
using std::size_t;
using train::ResidualTerm;

/// How much more a condition's miss counts than an equation's, when both are scaled.
constexpr double value_weight = 30, derivative_weight = 5;

/// Whatever the weights of the points.
std::vector<double> values_of(const Network& network, const Expr& formula,
                              const problem::Points& points) {
  if (!formula.has_fields()) return expr::evaluate(formula, points.list());
  return train::evaluate(network.model, network.weights, {&formula, 1}, points)[0];
}

std::vector<double> misses_of(const Network& network, const ResidualTerm& term) {
  std::vector<double> misses = values_of(network, term.formula, term.points);
  for (size_t i = 0; i < misses.size(); ++i) {
    if (!term.targets.empty()) misses[i] -= term.targets[i];
    misses[i] *= term.points.weights()[i];
  }
  return misses;
}

ResidualTerm times(ResidualTerm term, double factor) {
  std::vector<double> weights(term.points.weights().begin(), term.points.weights().end());
  for (double& weight : weights) weight *= factor;
  term.points = std::move(term.points).with_weights(std::move(weights));
  return term;
}

double sum_of_squares(std::span<const double> values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

/// The formula's tangent at the guess, or at 0.
Expr linear_part(const problem::Problem& problem, const Expr& formula) {
  problem::Form base(problem.unknowns.size());
  for (size_t k = 0; k < problem.guess.size(); ++k) base[k] = problem.guess[k].formula;
  Expr tangent = expr::substitute(formula, base);
  for (const auto& [field, coefficient] : problem::terms_of(formula)) {
    const Expr offset = Expr::field(field) - expr::substitute(Expr::field(field), base);
    tangent = tangent + expr::substitute(coefficient, base) * offset;
  }
  return tangent;
}

}  // namespace

Values values_of(const Network& network, const problem::Points& points) {
  std::vector<Expr> unknowns(network.model.shape.outputs);
  for (int k = 0; k < std::ssize(unknowns); ++k) unknowns[k] = Expr::field({k});
  return train::evaluate(network.model, network.weights, unknowns, points);
}

Approximation approximation_of(Network network) {
  return [network = std::move(network)](const problem::Points& points) {
    return values_of(network, points);
  };
}

std::optional<Evolution> evolution_of(const problem::Problem& problem) {
  for (int axis = problem.dimension(); axis-- > 0;) {
    std::set<double> held;
    for (const Statement& condition : problem.conditions) {
      for (const expr::Field& field : expr::fields(condition.formula)) {
        if (const auto value = field.site[axis]) held.insert(*value);
      }
    }
    if (held.size() == 1) return Evolution{axis, *held.begin()};
  }
  return std::nullopt;
}

Collocation::Collocation(const train::Model& model, Layout layout, Budget& budget,
                         std::optional<Handover> handover)
    : layout_(std::move(layout)),
      budget_(budget),
      handover_(handover),
      network_(layout_.network(model)),
      interior_(layout_.training_sample(model.problem, {})),
      sizes_(model.scales.unknown) {}

void Collocation::measure(std::span<const double> floor) {
  const problem::Problem& problem = network_.model.problem;
  const Values values = values_of(network_, problem::scattered(problem, 64 * problem.dimension()));
  for (size_t k = 0; k < sizes_.size(); ++k) {
    sizes_[k] = std::max(problem::finite_peak(values[k]), floor[k]);
  }
}

void Collocation::measure_derivatives(double length) {
  const problem::Problem& problem = network_.model.problem;
  const double wavenumber = std::numbers::pi / (problem.domain[0].high - problem.domain[0].low);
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

/// Divides the miss at each point by the largest term there, which tames coefficients like 1/r.
ResidualTerm Collocation::scaled_term(const Expr& formula, problem::Points points) const {
  std::vector<double> scales(points.size());
  for (const auto& [field, coefficient] : problem::terms_of(formula)) {
    const std::vector<double> values = values_of(network_, coefficient, points);
    const double size = size_of(field);
    for (size_t i = 0; i < scales.size(); ++i) {
      if (std::isfinite(values[i])) scales[i] = std::max(scales[i], std::abs(values[i]) * size);
    }
  }
  std::vector<double> sorted = scales;
  std::ranges::sort(sorted);
  const double median = sorted[sorted.size() / 2];
  const double least = median > 0 ? median / 100 : sorted.back() > 0 ? sorted.back() : 1;
  for (size_t i = 0; i < scales.size(); ++i)
    scales[i] = points.weights()[i] / std::max(scales[i], least);
  return {formula, std::move(points).with_weights(std::move(scales)), 1};
}

void Collocation::copy(const Approximation& other, bool rough) {
  Values values = other(interior_);
  for (int k = 0; k < std::ssize(values); ++k) {
    LeastSquares(network_.model, {{Expr::field({k}), interior_, 1, std::move(values[k])}}, budget_)
        .fit_output(network_.weights, k, rough);
  }
}

std::vector<ResidualTerm> Collocation::condition_terms(const Layout& layout, bool weighted) const {
  const problem::Problem& problem = network_.model.problem;
  const auto boundary = [&] {
    std::vector<problem::Points> faces;
    for (const auto& condition : problem.conditions)
      faces.push_back(layout.training_sample(problem, site_of(condition)));
    return faces;
  };
  std::vector<ResidualTerm> terms;
  for (train::LossTerm& given : train::loss_terms(network_.model, {}, boundary)) {
    if (given.role == train::Role::equation) continue;
    const double weight =
        given.role == train::Role::value_condition ? value_weight : derivative_weight;
    ResidualTerm& term = terms.emplace_back(
        times(scaled_term(given.formula, std::move(given.points)), weighted ? weight : 1));
    if (handover_ && site_of(problem.conditions[given.index])[handover_->axis])
      term.targets = values_of(*handover_->earlier, term.formula, term.points);
  }
  return terms;
}

void Collocation::start_afresh() {
  const problem::Problem& problem = network_.model.problem;
  std::ranges::fill(network_.model.shape.output_layer().matrix().of(network_.weights), 0);
  std::vector<ResidualTerm> terms = condition_terms(layout_, true);
  if (terms.empty() || !problem.guess.empty()) return;
  const std::optional<Evolution> evolution = evolution_of(problem);
  for (int k = 0; k < std::ssize(problem.unknowns); ++k) {
    const Expr unknown = Expr::field({k});
    terms.push_back(times(scaled_term(unknown, interior_), 1e-3));
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      if (evolution && axis != evolution->axis) continue;
      terms.push_back(scaled_term(expr::derivative(unknown, axis), interior_));
    }
  }
  LeastSquares(network_.model, std::move(terms), budget_).minimise(network_.weights, 10);
}

void Collocation::start_level(double level) {
  copy(
      [&](const problem::Points& points) {
        Values values;
        for (const double size : sizes_) values.emplace_back(points.size(), level * size);
        return values;
      },
      true);
}

bool Collocation::solve(int most_steps) {
  return solve(network_.model.problem.equations, most_steps);
}

bool Collocation::solve(std::span<const Statement> equations, int most_steps) {
  std::vector<ResidualTerm> terms = condition_terms(layout_, true);
  for (const Statement& equation : equations)
    terms.push_back(scaled_term(equation.formula, interior_));
  return LeastSquares(network_.model, std::move(terms), budget_)
      .minimise(network_.weights, most_steps);
}

bool Collocation::solve_by_continuation() {
  const problem::Problem& problem = network_.model.problem;
  for (const double share : {0.002, 0.01, 0.03, 0.07, 0.15, 0.3, 0.5, 0.75}) {
    std::vector<Statement> milder = problem.equations;
    for (Statement& equation : milder) {
      equation.formula =
          share * equation.formula + (1 - share) * linear_part(problem, equation.formula);
    }
    solve(milder, 4);
    if (budget_.seconds_left() < 0) return false;
  }
  return solve(20);
}

Diagnosis Collocation::diagnose() const {
  const problem::Problem& problem = network_.model.problem;
  const int dimension = problem.dimension();
  const int count =
      dimension == 1 || !layout_.has_waves() ? 2 * layout_.units() : std::max(200, layout_.units());
  std::vector<expr::Point> angles(count);
  for (int i = 0; i < count; ++i) angles[i] = problem::halton(1'000'000 + i, dimension);

  const problem::Points unseen = layout_.sample_at(problem, {}, angles);
  std::vector<ResidualTerm> terms;
  for (const Statement& equation : problem.equations) {
    // A source that varies fast is larger than the terms of a slow error.
    ResidualTerm term = scaled_term(equation.formula, unseen);
    const double source = std::sqrt(
        sum_of_squares(misses_of(network_, {expr::without_fields(equation.formula), term.points})));
    terms.push_back(times(std::move(term), std::isfinite(source) && source > 1 ? 1 / source : 1));
  }
  const auto misses_at = [&](const problem::Points& points) {  // as [equation, point]
    std::vector<double> all;
    for (ResidualTerm& term : terms) {
      term.points = problem::Points(points).with_weights(
          {term.points.weights().begin(), term.points.weights().end()});
      std::ranges::copy(misses_of(network_, term), std::back_inserter(all));
    }
    return all;
  };
  const std::vector<double> misses = misses_at(unseen);

  Diagnosis diagnosis;
  std::fill_n(diagnosis.shares.begin(), dimension, 1.0 / dimension);
  double squares = sum_of_squares(misses);
  for (const ResidualTerm& term : condition_terms(layout_.grown(1.7, diagnosis.shares), false)) {
    squares += sum_of_squares(misses_of(network_, term));
  }
  if (!std::isfinite(squares)) return diagnosis;
  diagnosis.residual = std::sqrt(squares);

  expr::Point roughness{};
  for (int axis = 0; axis < dimension; ++axis) {
    std::vector<double>& needs = diagnosis.needs[axis];
    needs.resize(dimension == 1 ? std::clamp(count / 16, 8, 80) : 16);
    std::vector<double> counts(needs.size(), 1e-9);
    for (size_t i = 0; i < misses.size(); ++i) {
      const double place = layout_.place_of(angles[i % count][axis]);
      const auto bin = static_cast<size_t>(place * (static_cast<double>(needs.size()) - 1e-9));
      needs[bin] += misses[i] * misses[i];
      ++counts[bin];
    }
    for (size_t bin = 0; bin < needs.size(); ++bin)
      needs[bin] = std::sqrt(needs[bin] / counts[bin]);
    if (dimension == 1) return diagnosis;

    // What the units cannot reach along an axis is left over, and is finer than they are there.
    std::vector<expr::Point> shifted = angles;
    for (expr::Point& angle : shifted) {
      angle[axis] += std::copysign(0.2 / layout_.resolution[axis], 0.5 - angle[axis]);
    }
    std::vector<double> changes = misses_at(layout_.sample_at(problem, {}, shifted));
    std::ranges::transform(changes, misses, changes.begin(), std::minus());
    roughness[axis] = std::pow(sum_of_squares(changes), 2.5);
  }
  const double total = std::reduce(roughness.begin(), roughness.end());
  for (int axis = 0; axis < dimension && std::isnormal(total); ++axis) {
    diagnosis.shares[axis] = std::lerp(roughness[axis] / total, 1.0 / dimension, 0.15);
  }
  return diagnosis;
}

}  // namespace reprise::solve
