#include "solve/inverse/constrained_fit.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"
#include "solve/inverse/trusted_step.h"
#include "solve/matrices.h"

namespace reprise::solve {
namespace {

using simd::Matrix;
using std::size_t;

/// Tikhonov's term on the network's weights, relative to their columns: just above rounding. No
/// column counts as shorter than `shortest_column` of the longest.
constexpr double weight_ridge = 1e-14, shortest_column = 1e-7;

/// The most that a step may change the weight of a bounded constant, and of any other relative to
/// itself.
constexpr double bounded_reach = 2, free_reach = 10;

/// A step that fails is tried this often with a shorter reach, and with a shorter length.
constexpr int shortenings = 8;
constexpr double shortening = 3.5;

Matrix last_columns(const Matrix& triangle, size_t count) {
  const size_t first = triangle.rows() - 1 - count;
  Matrix corner(count, count);
  for (size_t i = 0; i < count; ++i)
    std::copy_n(triangle[first + i] + first + i, count - i, corner[i] + i);
  return corner;
}

/// Overwrites the first `count` entries of x so that as many rows of [R | b] hold.
void back_substitute(const Matrix& triangle, size_t count, std::vector<double>& x) {
  const size_t n = x.size();
  for (size_t i = count; i-- > 0;) {
    const double rest =
        triangle[i][n] - simd::dot(n - i - 1, triangle[i] + i + 1, x.data() + i + 1);
    if (triangle[i][i] != 0) x[i] = rest / triangle[i][i];
  }
}

}  // namespace

ConstrainedFit::ConstrainedFit(const train::Model& model, network::Weights& weights,
                               optim::Block mask, std::vector<train::ResidualTerm> roughness,
                               Budget& budget)
    : model_(model), weights_(weights), mask_(mask), budget_(budget) {
  std::vector<train::LossTerm> terms = train::data_terms(model);
  double total = 0;
  for (const train::LossTerm& term : terms) total += double(term.points.size());
  const bool is_output_layer = mask.first == model.shape.output_layer().first;
  for (train::LossTerm& term : terms) {
    term.weight = 1 / (total * term.scale * term.scale);
    std::optional<double> deviation;
    if (const std::vector<double> sigmas = model.problem.data[term.index].readings().sigmas;
        !sigmas.empty()) {
      deviation = std::sqrt(term.weight) * sigmas[0] *
                  (term.points.weights().empty() ? 1 : term.points.weights()[0]);
    }
    const bool is_linear =
        is_output_layer && expr::is_linear(term.formula) && !term.formula.has_fitted();
    Quantity& quantity = quantities_.emplace_back(
        Quantity{{model, {std::move(term)}, train::Lanes::one}, is_linear, deviation});
    if (is_linear) quantity.rows = {quantity.term, weights_, mask_, budget_};
  }
  weighting.quantities.assign(quantities_.size(), 1);
  if (roughness.empty()) return;
  train::Residuals rough(model, std::move(roughness), train::Lanes::one);
  roughness_rows_ = {rough, weights_, mask_, budget_};
}

void ConstrainedFit::set_constraints(std::unique_ptr<train::Residuals> constraints) {
  constraints_ = std::move(constraints);
}

void ConstrainedFit::linearise() {
  constraint_rows_ = {*constraints_, weights_, mask_, budget_};
  for (Quantity& quantity : quantities_) {
    if (!quantity.is_linear) quantity.rows = {quantity.term, weights_, mask_, budget_};
  }
}

double ConstrainedFit::squares_of(Quantity& quantity, const network::Weights& weights) {
  return quantity.is_linear ? quantity.rows.sum_of_squares(mask_.of(weights))
                            : quantity.term.evaluate(weights.data(), nullptr)[0];
}

double ConstrainedFit::loss(const network::Weights& weights) {
  double sum =
      std::pow(weighting.constraints, 2) * constraints_->evaluate(weights.data(), nullptr)[0] +
      std::pow(weighting.roughness, 2) * roughness_rows_.sum_of_squares(mask_.of(weights));
  for (size_t q = 0; q < quantities_.size(); ++q)
    sum += std::pow(weighting.quantities[q], 2) * squares_of(quantities_[q], weights);
  return std::isnan(sum) ? HUGE_VAL : sum;
}

double ConstrainedFit::violation() {
  return std::sqrt(constraints_->evaluate(weights_.data(), nullptr)[0]);
}

double ConstrainedFit::misfit() {
  double sum = 0;
  for (size_t q = 0; q < quantities_.size(); ++q)
    sum += std::pow(weighting.quantities[q], 2) * squares_of(quantities_[q], weights_);
  return std::sqrt(sum);
}

std::vector<double> ConstrainedFit::residuals(size_t quantity) {
  quantities_[quantity].term.evaluate(weights_.data(), nullptr);
  return quantities_[quantity].term.weighted_values();
}

/// The constraints are by far the heaviest rows, so they come first.
Matrix ConstrainedFit::triangle(const Weighting& under) {
  const double began = budget_.elapsed();
  const size_t n = mask_.count, own = n - model_.problem.fitted.size();
  Matrix all = scaled(constraint_rows_.matrix(), under.constraints);
  double rows = 0;
  const auto add = [&](const Matrix& more) {
    simd::add_to_triangle(more, all);
    rows += more.rows() < n ? double(more.rows()) : double(n) / 2;
  };
  if (all.rows() <= n) add(std::exchange(all, Matrix(n + 1, n + 1)));
  for (size_t q = 0; q < quantities_.size(); ++q)
    add(scaled(quantities_[q].rows.matrix(), under.quantities[q]));
  if (under.roughness > 0) add(scaled(roughness_rows_.matrix(), under.roughness));

  const std::vector<double> norms = column_norms(all);
  const double shortest = shortest_column * std::ranges::max(std::span(norms).first(own));
  Matrix ridge(n + 1, n + 1);
  for (size_t j = 0; j < own; ++j) ridge[j][j] = weight_ridge * std::max(norms[j], shortest);
  add(ridge);
  budget_.spend(2 * rows * double(n * n), began);
  return all;
}

/// The minimum of the linear model, with the constants kept within `radius` times their reach.
network::Weights ConstrainedFit::moved(const Matrix& triangle, double radius) const {
  const size_t n = mask_.count, count = model_.problem.fitted.size(), own = n - count;
  std::vector<double> x(mask_.of(weights_).begin(), mask_.of(weights_).end());
  if (count > 0 && radius > 0) {
    std::vector<double> wanted(count), reach(count);
    for (size_t i = own; i < n; ++i) {
      wanted[i - own] = triangle[i][n] - simd::dot(n - i, triangle[i] + i, &x[i]);
      reach[i - own] = radius * (model_.problem.fitted[i - own].is_bounded()
                                     ? bounded_reach
                                     : free_reach * std::max(1.0, std::abs(x[i])));
    }
    const std::vector<double> step = trusted_step(last_columns(triangle, count), wanted, reach);
    simd::add_scaled(count, 1, step.data(), &x[own]);
  }
  back_substitute(triangle, own, x);
  network::Weights result = weights_;
  std::ranges::copy(x, mask_.of(result).begin());
  return result;
}

bool ConstrainedFit::minimise(int most_steps, double goal, double share, bool holds_constants) {
  double present = loss(weights_), last_work = 0;
  for (int step = 0; step < most_steps && std::isfinite(present); ++step) {
    if (step > 0 && last_work > budget_.affordable()) break;
    const double before = budget_.work();
    linearise();
    const Matrix all = triangle(weighting);
    last_work = budget_.work() - before;

    const network::Weights full = moved(all, holds_constants ? 0 : 1);
    network::Weights best = full;
    double lowest = loss(full), length = 1;
    const auto consider = [&](network::Weights other) {
      const double reached = loss(other);
      if (reached < lowest) std::tie(best, lowest) = std::pair(std::move(other), reached);
    };
    std::vector<double> change(mask_.count + 1);
    std::ranges::transform(mask_.of(full), mask_.of(weights_), change.begin(), std::minus());
    const std::vector<double> effect = times(all, change);
    const double enough = std::max(goal, share * std::sqrt(present));
    if (simd::dot(effect.size(), effect.data(), effect.data()) <= enough * enough) {
      if (lowest <= present + enough * enough) weights_ = full;
      return true;
    }
    for (int trial = 0; trial < shortenings && !(lowest < present); ++trial) {
      length /= shortening;
      network::Weights shorter = weights_;
      simd::add_scaled(mask_.count, length, change.data(), &shorter[mask_.first]);
      consider(std::move(shorter));
      if (!holds_constants) consider(moved(all, length * length));
    }
    if (!(lowest < present)) return lowest < 2 * present;  // a minimum, but for rounding
    weights_ = std::move(best);
    if (length < 1 && present - lowest <= enough * enough * length) return true;
    present = lowest;
  }
  return false;
}

ConstrainedFit::Outcome ConstrainedFit::outcome(const Weighting& under) {
  const Matrix all = triangle(under);
  const network::Weights minimum = moved(all, 1);
  Outcome result{{}, {}, last_columns(all, model_.problem.fitted.size())};
  for (size_t q = 0; q < quantities_.size(); ++q) {
    const LinearRows& rows = quantities_[q].rows;
    result.squares.push_back(rows.sum_of_squares(mask_.of(minimum)));
    result.used.push_back(
        std::min(std::pow(under.quantities[q], 2) * rows.influence(all), double(count(q))));
  }
  return result;
}

}  // namespace reprise::solve
