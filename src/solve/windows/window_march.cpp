#include "solve/windows/window_march.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"
#include "reprise/train/windows.h"
#include "solve/stops.h"
#include "solve/windows/radau.h"
#include "solve/windows/stage_solver.h"
#include "solve/windows/step_control.h"

namespace reprise::solve {
namespace {

using expr::Expr;
using simd::Matrix;
using std::size_t;

// These constants are empirical.

/// How much more a condition's residual counts than the others, when all are scaled, in the fit to
/// the initial state. In the windows all count alike: heavier conditions make waves unstable.
constexpr double start_boundary_weight = 100;

/// The iteration's accuracy, over the window's. Its errors are passed on, while those inside a
/// window nearly vanish at its end.
constexpr double iteration_accuracy = 1e-3;

/// A window's rate counts as at most so many times the solution's.
constexpr double most_rate_ratio = 5;

/// A series' next term is about this part of its last.
constexpr double next_term = 0.1;

/// Setting up takes about so many operations for each point, times the units squared.
constexpr double setup_operations = 15;

/// Units that miss this much of the initial state are not worth a march.
constexpr double hopeless_misfit = 0.2;

/// Of all the windows' weights: 80 MB.
constexpr size_t most_series_entries = 10'000'000;

std::vector<double> stage_of(const Matrix& stages, size_t stage) {
  return simd::lane_of({stages[0], stages.rows() * stage_count}, stage, stage_count);
}

class WindowMarcher {
 public:
  WindowMarcher(Task& task, const Evolution& evolution, const SpaceLayout& layout,
                std::span<const double> sizes)
      : task_(task),
        evolution_(evolution),
        layout_(layout),
        hidden_(layout.orthonormal_units()),
        interior_(layout.points({})),
        units_(hidden_.values({}, interior_)),
        rows_(hidden_, evolution.axis, terms_of_windows()) {
    for (size_t k = 0; k < sizes.size(); ++k)
      sizes_.push_back(sizes[k] / task.penalty.scales.unknown[k]);
    task.budget.count(setup_operations * static_cast<double>(interior_.size()) *
                      std::pow(hidden_.size(), 2));
    size_t orders = 1;
    for (const std::vector<Expr>& given : evolution.initial)
      orders = std::max(orders, given.size());
    for (size_t order = 0; order < orders; ++order) state_.push_back(fit_start(order));
  }

  WindowMarch run(double accuracy, double most_work) && {
    result_.has_begun = result_.misfit < hopeless_misfit;
    if (!result_.has_begun) return std::move(result_);
    StageSolver solver(rows_, sizes_, task_.budget);
    StepControl control(length(), accuracy);
    const std::vector<double>& stops = task_.features.breaks[evolution_.axis];
    const double last_work = task_.budget.work() + most_work;
    for (double time = evolution_.start; time != evolution_.end;) {
      if (control.is_stuck() || task_.budget.work() > last_work ||
          task_.budget.seconds_left() < 0 || windows_.series.size() > most_series_entries) {
        return std::move(result_);
      }
      const double next = control.step_toward(time, next_stop(stops, time, evolution_.end));
      const StageSolver::Outcome outcome = solve(solver, time, next, accuracy);
      const double error = outcome.converged ? error_of(outcome.stages, next - time) : HUGE_VAL;
      if (control.accepts(std::abs(next - time), error, !outcome.is_laboured))
        accept(outcome.stages, std::exchange(time, next), next);
    }
    result_.window_error = control.worst_error();
    finish();
    return std::move(result_);
  }

 private:
  double length() const { return std::abs(evolution_.end - evolution_.start); }
  bool is_forward() const { return evolution_.end > evolution_.start; }

  std::vector<StageRows::Term> terms_of_windows() const {
    std::vector<StageRows::Term> terms;
    for (const problem::Statement& equation : task_.problem.equations)
      terms.push_back({equation.formula, interior_});
    for (const problem::Condition& condition : layout_.conditions())
      terms.push_back({condition.formula, layout_.points(condition.part.site)});
    return terms;
  }

  /// Each unknown's derivative at the start. The values also meet those conditions that they decide
  /// alone, or the first window would begin with a jump.
  std::vector<StageRows::Term> terms_of_start(size_t order) const {
    std::vector<StageRows::Term> terms;
    const problem::Form& form = hidden_.network().model.form;
    for (size_t k = 0; k < form.size(); ++k) {
      const Expr base = expr::without_fields(form[k]);
      Expr miss = Expr::field({static_cast<int>(k)}) - base;
      if (order < evolution_.initial[k].size()) {
        expr::Orders orders{};
        orders[evolution_.axis] = static_cast<int>(order);
        miss = miss - (evolution_.initial[k][order] - expr::derivative(base, orders));
      }
      terms.push_back({miss, interior_});
    }
    const auto is_given = [&](const expr::Field& field) {
      return field.orders[evolution_.axis] == 0 && !evolution_.initial[field.unknown].empty();
    };
    for (const problem::Condition& condition : layout_.conditions()) {
      if (order == 0 && expr::is_linear(condition.formula) &&
          std::ranges::all_of(expr::fields(condition.formula), is_given)) {
        terms.push_back({condition.formula, layout_.points(condition.part.site)});
      }
    }
    return terms;
  }

  std::vector<double> fit_start(size_t order) {
    StageRows rows(hidden_, evolution_.axis, terms_of_start(order));
    std::array<double, stage_count> start{};
    start.fill(evolution_.start);
    rows.set_times(start);
    Stages layer{Matrix(sizes_.size() * units_.columns(), stage_count)};
    rows.evaluate(layer);
    rows.linearize();
    const std::vector<double> scales = rows.scales(sizes_, 0);
    std::vector<double> factors(sizes_.size(), 1);
    factors.resize(rows.term_count(), start_boundary_weight);
    std::ranges::transform(factors, scales, factors.begin(), std::divides());
    Matrix jacobian(rows.rows(), layer[0].rows());
    rows.add_jacobian(0, factors, jacobian);
    const PseudoInverse inverse(jacobian);
    const Matrix change = times(
        inverse.of_upper, times(inverse.projection, rows.weighed(rows.evaluate(layer), factors)));
    simd::add_scaled(change.rows() * stage_count, -1, change[0], layer[0][0]);
    task_.budget.count(4 * static_cast<double>(jacobian.rows()) * std::pow(jacobian.columns(), 2));

    const Matrix& left = rows.evaluate(layer);
    const double weight = std::pow(length() / std::numbers::pi, 2 * order);
    result_.misfit =
        std::hypot(result_.misfit, std::sqrt(gather(rows, left, 0, sizes_.size(), scales, weight)));
    return stage_of(layer[0], 0);
  }

  /// Adds one stage of the interior terms to the remainder, and gives their sum of squares.
  double gather(const StageRows& rows, const Matrix& residuals, size_t stage, size_t terms,
                std::span<const double> scales, double weight) {
    const std::vector<double> values = stage_of(residuals, stage);
    double sum = 0;
    for (size_t term = 0; term < terms; ++term) {
      const auto own = std::span(values).subspan(rows.first_row(term), rows.rows_of(term));
      const double factor = weight / (scales[term] * scales[term]);
      layout_.add_remainder(own, factor, result_.remainder);
      sum += factor * simd::dot(own.size(), own.data(), own.data());
    }
    return sum;
  }

  /// The RMS over space and over the columns of the worst unknown, relative to its size.
  double norm(const Matrix& layer) const {
    Matrix values(units_.rows(), stage_count);
    double worst = 0;
    for (size_t k = 0; k < sizes_.size(); ++k) {
      simd::product(units_.rows(), units_.columns(), stage_count, {units_[0], units_.stride(), 1},
                    {layer[k * units_.columns()], stage_count}, {values[0], stage_count},
                    simd::Update::assign);
      const double size =
          std::sqrt(simd::dot(values.rows() * stage_count, values[0], values[0]) / stage_count) /
          sizes_[k];
      if (!(size <= worst)) worst = std::isnan(size) ? HUGE_VAL : size;
    }
    return worst;
  }

  /// The polynomial through the stages misses the state at the window's start by about its largest
  /// error, even where the window is far too wide. An unknown without a state goes by its series.
  double error_of(const Stages& stages, double width) const {
    double error = 0;
    for (size_t order = 0; order < state_.size(); ++order) {
      const Matrix series = simd::times(stages[order], Radau::rule().to_series);
      Matrix jumps(series.rows(), stage_count);
      for (size_t i = 0; i < series.rows(); ++i) {
        double jump = -state_[order][i];
        for (size_t m = 0; m < stage_count; ++m) jump += m % 2 == 0 ? series[i][m] : -series[i][m];
        if (order >= evolution_.initial[i / units_.columns()].size())
          jump = order == 0 ? next_term * series[i][stage_count - 1] : 0;
        std::fill_n(jumps[i], stage_count, jump);
      }
      // An error in a velocity acts for longer than a short window: about as long as the solution
      // itself takes to change.
      const double own_rate = std::max(norm(stages[1]), std::numbers::pi / length());
      const double rate =
          std::min(Radau::rule().rate / std::abs(width), most_rate_ratio * own_rate);
      error = std::max(error, norm(jumps) / std::pow(rate, order));
    }
    return error;
  }

  StageSolver::Outcome solve(StageSolver& solver, double from, double to, double accuracy) {
    std::array<double, stage_count> times = Radau::rule().nodes;
    for (double& time : times) time = std::lerp(from, to, time);
    times.back() = std::nextafter(to, from);  // data may jump at a stop
    rows_.set_times(times);
    return solver.solve(
        state_, to - from, [&](const Matrix& change) { return norm(change); },
        iteration_accuracy * accuracy);
  }

  void accept(const Stages& stages, double from, double to) {
    const Radau& rule = Radau::rule();
    const Matrix& residuals = rows_.evaluate(stages);
    rows_.linearize();
    const std::vector<double> scales = rows_.scales(sizes_, std::numbers::pi / length());
    for (size_t stage = 0; stage < stage_count; ++stage) {
      const double weight = rule.weights[stage] * std::abs(to - from) / length();
      squares_ += gather(rows_, residuals, stage, task_.problem.equations.size(), scales, weight);
      for (size_t term = task_.problem.equations.size(); term < scales.size(); ++term) {
        for (size_t i = 0; i < rows_.rows_of(term); ++i)
          squares_ +=
              weight * std::pow(residuals[rows_.first_row(term) + i][stage] / scales[term], 2);
      }
    }
    for (size_t order = 0; order < state_.size(); ++order)
      state_[order] = stage_of(stages[order], stage_count - 1);

    const Matrix series = simd::times(stages[0], rule.to_series);
    std::vector<double> terms;
    for (size_t m = 0; m < stage_count; ++m) {
      for (const double term : hidden_.weights_of(stage_of(series, m)))
        terms.push_back(is_forward() || m % 2 == 0 ? term : -term);
    }
    windows_.series.insert(is_forward() ? windows_.series.end() : windows_.series.begin(),
                           terms.begin(), terms.end());
    windows_.edges.push_back(to);
  }

  void finish() {
    std::ranges::sort(windows_.edges);
    result_.network.emplace(hidden_.network()).model.windows =
        std::make_shared<const train::Windows>(std::move(windows_));
    result_.residual = std::sqrt(squares_);
  }

  Task& task_;
  const Evolution& evolution_;
  const SpaceLayout& layout_;
  OrthonormalUnits hidden_;
  problem::Points interior_;
  Matrix units_;  // at the interior points, times their weights
  StageRows rows_;
  std::vector<double> sizes_;               // of the outputs
  std::vector<std::vector<double>> state_;  // the layer and its derivatives, at the time reached
  train::Windows windows_{evolution_.axis, {evolution_.start}, {}};
  double squares_ = 0;
  WindowMarch result_;
};

}  // namespace

WindowMarch march_windows(Task& task, const Evolution& evolution, const SpaceLayout& layout,
                          std::span<const double> sizes, double accuracy, double most_work) {
  return WindowMarcher(task, evolution, layout, sizes).run(accuracy, most_work);
}

}  // namespace reprise::solve
