#include "solve/inverse/constrained_fit.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "reprise/base/random.h"
#include "reprise/expr/calculus.h"
#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"
#include "solve/matrices.h"

namespace reprise::solve {
namespace {

using simd::Matrix;
using std::size_t;

/// Rows of a Jacobian that are formed at once, so that memory does not grow with the data.
constexpr size_t rows_at_once = 1536;

/// The operations that an entry of the Jacobian takes as long as.
constexpr double jacobian_entry_work = 300;

/// Tikhonov's term on the network's weights, relative to their columns: just above rounding. No
/// column counts as shorter than `shortest_column` of the longest.
constexpr double weight_ridge = 1e-14, shortest_column = 1e-7;

/// Constants do not move in a direction in which their columns cancel to this part.
constexpr double dependent_constants = 1e-8;

/// The most that a step may change the weight of a bounded constant, and of any other relative to
/// itself.
constexpr double bounded_reach = 2, free_reach = 10;

/// A step that fails is tried this often with a shorter reach, and with a shorter length.
constexpr int shortenings = 8;
constexpr double shortening = 3.5;

/// The trace of an influence matrix of more rows is estimated by so many random vectors
/// (Hutchinson, 1989).
constexpr size_t trace_probes = 64;

Matrix scaled(const Matrix& matrix, double factor) {
  Matrix result(matrix.rows(), matrix.columns());
  for (size_t i = 0; i < matrix.rows(); ++i)
    simd::add_scaled(matrix.columns(), factor, matrix[i], result[i]);
  return result;
}

Matrix last_columns(const Matrix& triangle, size_t count) {
  const size_t first = triangle.rows() - 1 - count;
  Matrix corner(count, count);
  for (size_t i = 0; i < count; ++i)
    std::copy_n(triangle[first + i] + first + i, count - i, corner[i] + i);
  return corner;
}

/// The x that minimises |R x - z| among those for which |x / reach| is at most 1.
std::vector<double> trusted_step(const Matrix& r, std::vector<double> z,
                                 std::span<const double> reach) {
  std::vector<double> factors = column_norms(r);
  for (double& factor : factors) factor = factor > 0 ? 1 / factor : 0;
  Matrix regular = r;
  for (const SingularPart& part : singular_parts(r, factors)) {
    if (part.value > dependent_constants) continue;
    const auto left = part.left.begin();
    const std::vector<double> along = transposed_times(regular, part.left);
    for (size_t i = 0; i < z.size(); ++i)
      simd::add_scaled(z.size(), -left[i], along.data(), regular[i]);
    simd::add_scaled(z.size(), -std::inner_product(z.begin(), z.end(), left, 0.0), &*left,
                     z.data());
  }
  const std::vector<SingularPart> parts = singular_parts(regular, reach);
  std::vector<double> step(z.size());
  if (parts.empty() || parts[0].value == 0) return step;
  // Levenberg's damping rises from rounding until the step is within reach.
  for (double damping = 1e-30 * parts[0].value;; damping *= 1.3) {
    std::ranges::fill(step, 0);
    for (const SingularPart& part : parts) {
      const double along = simd::dot(z.size(), part.left.data(), z.data());
      if (std::abs(along) < 1e-13 * std::sqrt(simd::dot(z.size(), z.data(), z.data()))) continue;
      simd::add_scaled(z.size(), along * part.value / (part.value * part.value + damping * damping),
                       part.right.data(), step.data());
    }
    if (!(simd::dot(z.size(), step.data(), step.data()) > 1)) break;
  }
  std::ranges::transform(step, reach, step.begin(), std::multiplies());
  return step;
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

/// The squared Frobenius norm of J R^-1.
double influence(const Matrix& rows, const Matrix& triangle) {
  const size_t n = triangle.rows() - 1, count = std::min(rows.rows(), trace_probes);
  Matrix probes(count, rows.rows()), mixed(count, n + 1);
  Random random(0);
  for (size_t k = 0; k < count; ++k) {
    for (size_t i = 0; i < rows.rows(); ++i) {
      probes[k][i] = count == rows.rows() ? double(i == k)
                                          : (2.0 * random.below(2) - 1) / std::sqrt(double(count));
    }
  }
  simd::product(count, rows.rows(), n, {probes[0], probes.stride(), 1}, {rows[0], rows.stride()},
                {mixed[0], mixed.stride()}, simd::Update::assign);
  double sum = 0;
  for (size_t i = 0; i < n; ++i) {
    for (size_t k = 0; k < count && triangle[i][i] != 0; ++k) {
      const double entry = mixed[k][i] / triangle[i][i];
      simd::add_scaled(n - i - 1, -entry, triangle[i] + i + 1, mixed[k] + i + 1);
      sum += entry * entry;
    }
  }
  return sum;
}

}  // namespace

LinearRows::LinearRows(train::Residuals& residuals, std::span<const double> weights,
                       optim::Block mask, Budget& budget) {
  const double began = budget.elapsed();
  const std::vector<double> values = residuals.linearize(weights.data());
  const size_t n = mask.count;
  const bool is_tall = values.size() > n;
  if (is_tall) matrix_ = Matrix(n + 1, n + 1);
  for (size_t first = 0; first < values.size();) {
    Matrix block(is_tall ? std::min(rows_at_once, values.size() - first) : values.size(), n + 1);
    residuals.add_jacobian(mask, first, block);
    for (size_t i = 0; i < block.rows(); ++i)
      block[i][n] = simd::dot(n, block[i], &weights[mask.first]) - values[first++];
    if (is_tall) {
      simd::add_to_triangle(block, matrix_);
    } else {
      matrix_ = std::move(block);
    }
  }
  budget.spend(double(values.size() * n) * ((is_tall ? 2 * double(n) : 0) + jacobian_entry_work),
               began);
}

double LinearRows::sum_of_squares(std::span<const double> masked) const {
  double sum = 0;
  for (size_t i = 0; i < matrix_.rows(); ++i)
    sum += std::pow(simd::dot(masked.size(), matrix_[i], masked.data()) - matrix_[i][masked.size()],
                    2);
  return sum;
}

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
    result.used.push_back(std::min(std::pow(under.quantities[q], 2) * influence(rows.matrix(), all),
                                   double(count(q))));
  }
  return result;
}

}  // namespace reprise::solve
