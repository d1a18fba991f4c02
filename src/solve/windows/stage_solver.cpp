#include "solve/windows/stage_solver.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"
#include "solve/matrices.h"
#include "solve/windows/radau.h"

namespace reprise::solve {
namespace {

using simd::Matrix;
using std::size_t;

// These constants are empirical.

/// On columns of length 1. It holds only what the equations leave free, such as a constant in a
/// pressure.
constexpr double stage_ridge = 1e-13;

/// Iterations for a window: the most, and those beyond which it is laboured.
constexpr int most_iterations = 45, laboured_iterations = 32;

/// The iteration ends if so many steps in a row are no shorter than the shortest. It has then
/// converged if that was within the second times the accuracy, since rounding has stopped it.
constexpr int most_idle_iterations = 6;
constexpr double rounding_slack = 100;

/// A factorisation serves windows that are up to so many times wider or narrower than its own.
constexpr double widest_mismatch = 3;

/// The operations of a product with the stages take so many times as long as those of QR, since
/// each entry of the matrix comes from memory for only a few of them.
constexpr double thin_product_cost = 2;

size_t entries(const Matrix& stages) { return stages.rows() * stage_count; }
double dot(const Matrix& a, const Matrix& b) { return simd::dot(entries(a), a[0], b[0]); }
void add_scaled(double factor, const Matrix& x, Matrix& y) {
  simd::add_scaled(entries(x), factor, x[0], y[0]);
}

/// Each derivative is that of the polynomial through the start and the stages of the one before.
Stages stages_from(std::span<const std::vector<double>> start, Matrix changes, double width) {
  const Matrix differentiate = scaled(Radau::rule().differentiate, 1 / width);
  const auto shifted = [](Matrix matrix, double sign, const std::vector<double>& by) {
    for (size_t i = 0; i < entries(matrix); ++i) matrix[0][i] += sign * by[i / stage_count];
    return matrix;
  };
  Stages stages{shifted(changes, 1, start[0])};
  for (size_t order = 1; order <= start.size(); ++order) {
    stages.push_back(times(changes, differentiate));
    if (order < start.size()) changes = shifted(stages.back(), -1, start[order]);
  }
  return stages;
}

/// Anderson's acceleration of an iteration, which is GMRES if that is linear (Walker and Ni, 2011).
class Anderson {
 public:
  /// The next iterate, from the plain one and the residual that gave it.
  Matrix next(Matrix plain, const Matrix& residual) {
    Step step{residual, plain};
    if (last_) {
      Step change = step;
      change.add(-1, *last_);
      for (const Step& earlier : changes_)
        change.add(-dot(earlier.residual, change.residual), earlier);
      const double factor = 1 / std::sqrt(dot(change.residual, change.residual));
      if (std::isfinite(factor))
        changes_.push_back({scaled(change.residual, factor), scaled(change.plain, factor)});
    }
    last_ = std::move(step);
    for (const Step& change : changes_)
      add_scaled(-dot(change.residual, residual), change.plain, plain);
    return plain;
  }

 private:
  struct Step {
    Matrix residual, plain;

    void add(double factor, const Step& other) {
      add_scaled(factor, other.residual, residual);
      add_scaled(factor, other.plain, plain);
    }
  };

  std::optional<Step> last_;
  std::vector<Step> changes_;  // whose residuals are orthonormal
};

}  // namespace

PseudoInverse::PseudoInverse(const Matrix& matrix) {
  Matrix normalised = matrix;
  const std::vector<double> factors = simd::normalise_columns(normalised);
  of_upper = simd::inverse_of_upper(simd::upper_factor(normalised, stage_ridge));
  projection = simd::transposed(times_upper(normalised, of_upper));
  for (size_t i = 0; i < of_upper.rows(); ++i) {
    for (size_t j = i; j < of_upper.columns(); ++j) of_upper[i][j] *= factors[i];
  }
}

StageSolver::StageSolver(StageRows& rows, std::vector<double> sizes, Budget& budget)
    : rows_(rows), sizes_(std::move(sizes)), budget_(budget) {}

double StageSolver::factor_operations() const {
  const auto columns = static_cast<double>(masses_[0].rows());
  const auto orders = static_cast<double>(masses_.size());
  return (static_cast<double>(rows_.rows()) * (4 + 2 * orders) + 2 * orders * columns) * columns *
         columns;
}

double StageSolver::iteration_operations() const {
  const size_t columns = masses_[0].rows();
  const size_t read = columns * (2 * rows_.rows() + (1 + masses_.size()) * columns);
  return thin_product_cost *
         (rows_.evaluate_operations() + 2 * static_cast<double>(stage_count * read));
}

void StageSolver::factor(std::span<const std::vector<double>> start, double width) {
  const size_t columns = start[0].size();
  const double rate = Radau::rule().rate / width;
  rows_.evaluate(stages_from(start, Matrix(columns, stage_count), width));
  rows_.linearize();
  factors_ = rows_.scales(sizes_, rate);
  for (double& factor : factors_) factor = 1 / factor;
  const auto add_order = [&](size_t order, Matrix& sum) {
    std::vector<double> own = factors_;
    for (double& factor : own) factor *= std::pow(rate, order);
    rows_.add_jacobian(static_cast<int>(order), own, sum);
  };

  Matrix jacobian(rows_.rows(), columns);
  for (size_t order = 0; order <= start.size(); ++order) add_order(order, jacobian);
  inverse_.reset();  // first, so that two are never held
  inverse_.emplace(jacobian);
  masses_.clear();
  for (size_t order = 1; order <= start.size(); ++order) {
    jacobian.set_zero();
    add_order(order, jacobian);
    masses_.push_back(times_upper(times(inverse_->projection, jacobian), inverse_->of_upper));
  }
  factored_width_ = width;
  fewest_iterations_ = most_iterations;
  extra_iterations_ = 0;
  budget_.count(factor_operations());
}

/// R times a change that is exact for the slowest and for the stiffest parts of the error, as in
/// the iterations of Cooper and Butcher (1983). For equations of first order it cuts every other
/// part that decays.
Matrix StageSolver::correction(const Matrix& residuals, double width) const {
  const Matrix projected = times(inverse_->projection, rows_.weighed(residuals, factors_));
  const Matrix integrate =
      scaled(Radau::rule().integrate, Radau::rule().rate * width / factored_width_);
  Matrix sum = projected, integral = projected;
  for (const Matrix& mass : masses_) {
    integral = times(integral, integrate);
    Matrix difference = integral;
    add_scaled(-1, projected, difference);
    add_scaled(1, times(mass, difference), sum);
  }
  return sum;
}

StageSolver::Outcome StageSolver::iterate(std::span<const std::vector<double>> start, double width,
                                          const Norm& norm, double accuracy) {
  Matrix changes(start[0].size(), stage_count);
  Anderson anderson;
  double shortest = HUGE_VAL;
  Outcome outcome;
  int idle = 0;
  for (iterations_ = 0; iterations_ < most_iterations && idle < most_idle_iterations;) {
    Stages stages = stages_from(start, changes, width);
    const Matrix residual = correction(rows_.evaluate(stages), width);
    const Matrix step = times(inverse_->of_upper, residual);
    const double length = norm(step);
    ++iterations_;
    ++idle;
    if (!std::isfinite(length)) break;
    add_scaled(-1, step, changes);
    if (length < shortest) {
      shortest = length;
      outcome.stages = stages_from(start, changes, width);
      idle = 0;
    }
    if (length <= accuracy) break;
    changes = anderson.next(std::move(changes), residual);
  }
  budget_.count(iterations_ * iteration_operations());
  outcome.converged = shortest <= accuracy * (idle == most_idle_iterations ? rounding_slack : 1);
  outcome.is_laboured = iterations_ > laboured_iterations;
  return outcome;
}

StageSolver::Outcome StageSolver::solve(std::span<const std::vector<double>> start, double width,
                                        const Norm& norm, double accuracy) {
  const double ratio = factored_width_ / width;
  const bool is_stale = !inverse_ || ratio > widest_mismatch || ratio < 1 / widest_mismatch ||
                        extra_iterations_ * iteration_operations() > factor_operations();
  if (is_stale) factor(start, width);
  Outcome outcome = iterate(start, width, norm, accuracy);
  if (!outcome.converged && !is_stale) {
    factor(start, width);
    outcome = iterate(start, width, norm, accuracy);
  }
  fewest_iterations_ = std::min(fewest_iterations_, iterations_);
  extra_iterations_ += iterations_ - fewest_iterations_;
  return outcome;
}

}  // namespace reprise::solve
