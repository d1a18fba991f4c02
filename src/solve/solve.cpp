#include "reprise/solve/solve.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "reprise/problem/samples.h"
#include "solve/assessor.h"
#include "solve/ladder.h"
#include "solve/march.h"

namespace reprise::solve {
namespace {

using network::Activation;
using problem::Method;

reference::Reference reference_within(const problem::Problem& problem, double accuracy,
                                      double seconds) {
  std::stop_source alarm;
  const std::jthread timer([&](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, done, std::chrono::duration<double>(seconds),
                                           [] { return false; });
    alarm.request_stop();
  });
  return reference::numerical_reference(problem, alarm.get_token(), accuracy);
}

/// A relative residual above this may belong to no solution at all.
constexpr double far_residual = 3e-3;

class Search {
 public:
  Search(const problem::Problem& problem, const Options& options)
      : problem_(problem),
        options_(options),
        budget_(options.seconds),
        linear_(is_linear(problem)),
        evolution_(evolution_of(problem)),
        penalty_(train::make_model(problem, {}, Method::penalty)),
        trial_(trial_model()),
        assessor_(penalty_, find_reference(), !trial_),
        ladders_(make_ladders(penalty_, trial_ ? &*trial_ : nullptr)) {
    for (const double size : penalty_.scales.unknown) least_sizes_.push_back(1e-6 * size);
  }

  Solution run() {
    if (evolution_ && is_ordinary_start(problem_)) march_ahead(*evolution_);
    if (options_.head_start) resume(*options_.head_start);
    while (!is_finished()) {
      Ladder* ladder = most_promising(ladders_);
      if (ladder == nullptr) break;
      climb(*ladder);
    }
    explain();
    return std::move(solution_);
  }

 private:
  std::optional<train::Model> trial_model() {
    try {
      return train::make_model(problem_, {}, Method::trial, penalty_.scales);
    } catch (const InputError& error) {
      solution_.notes.push_back(error.cause + "; the method is `penalty`");
      return std::nullopt;
    }
  }

  const reference::Reference& find_reference() {
    const double began = budget_.elapsed();
    solution_.reference.note = "none was asked for";
    if (options_.use_reference) {
      solution_.reference =
          reference_within(problem_, options_.tolerance / 30, options_.seconds / 4);
    }
    solution_.reference_seconds = budget_.elapsed() - began;
    return solution_.reference;
  }

  /// Solves an initial-value problem in windows, twice to learn the error. Rungs then only copy it.
  void march_ahead(const Evolution& evolution) {
    const Layout layout(Activation::sin, 1);
    const double accuracy = std::clamp(1e-5 * options_.tolerance, 1e-12, 1e-9);
    Budget half(budget_.seconds_left() / 2);
    const March fine = march(*ladders_[0].model, evolution, layout, accuracy, half);
    if (fine.stuck_at) {
      stuck_ = fmt::format("the solution seems to blow up or cease to exist near {} = {:.6g}",
                           problem_.domain[0].name, *fine.stuck_at);
    }
    if (!fine.solution) return;
    const March coarse = march(*ladders_[0].model, evolution, layout, 30 * accuracy, half);
    if (!coarse.solution) return;
    Values values = fine.solution(assessor_.points());
    const double error = assessor_.distance(coarse.solution(assessor_.points()), values);
    marched_ = {fine.solution, std::move(values), error};
    for (Ladder& ladder : ladders_) {
      ladder.copies = true;
      if (ladder.layout.has_waves()) continue;
      ladder.layout.meshes[0] = Mesh::through(fine.breaks);
      ladder.layout.resolution[0] =
          std::clamp(10.0 * static_cast<double>(fine.breaks.size()), 40.0, 1000.0);
      ladder.last_work = 6 * std::pow(ladder.layout.units(), 3) + 1e7;
    }
  }

  /// Skips the rungs below those that a like problem needed.
  void resume(const Network& network) {
    rough_ = approximation_of(network);
    std::optional<Layout> layout = Layout::behind(network);
    if (!layout) return;
    // Without a reference the next rung needs a witness, and a narrower one is cheaper.
    if (!marched_ && assessor_.reference_error() > options_.tolerance / 3) {
      expr::Point shares;
      shares.fill(1.0 / layout->dimension);
      layout = layout->grown(1 / 1.6, shares);
    }
    const double work = 6 * std::pow(layout->units() * network.model.shape.outputs, 3);
    for (Ladder& ladder : ladders_) {
      if (ladder.model->method != network.model.method ||
          ladder.layout.activation != layout->activation || work > 4 * budget_.affordable()) {
        continue;
      }
      ladder.layout = *layout;
      ladder.last_work = work;
      ladder.handicap /= 10;
      climb(ladder);
    }
  }

  bool is_finished() const {
    if (solution_.attempts == 0) return false;
    // No width mends a solution that blows up, or one that rounding alone throws off its course.
    const bool chaotic =
        marched_ && marched_->error > options_.tolerance && own_error_ < 2 * marched_->error;
    const bool hopeless = chaotic || (!stuck_.empty() && solution_.attempts > 5);
    if (hopeless && assessor_.reference_error() > options_.tolerance) return true;
    // A margin is worth having while it is cheap.
    const double goal = options_.tolerance * (budget_.work() < 2e10 ? 0.4 : 0.9);
    return solution_.best.error <= goal || own_error_ < 1e-3 * options_.tolerance ||
           budget_.seconds_left() < 0;
  }

  struct Fit {
    Attempt attempt;
    Diagnosis diagnosis;
    bool converged;
  };

  /// Fits a network of the ladder's present layout by `how`, which says whether it converged.
  template <typename How>
  Fit fit(const Ladder& ladder, const How& how) {
    Collocation collocation(*ladder.model, ladder.layout, budget_);
    const bool converged = how(collocation);
    collocation.measure(least_sizes_);
    const Diagnosis diagnosis = collocation.diagnose();
    return {
        {collocation.network(), collocation.points(), diagnosis.residual}, diagnosis, converged};
  }

  Fit fit_copy(const Ladder& ladder, const Approximation& original) {
    return fit(ladder, [&](Collocation& collocation) {
      collocation.copy(original, false);
      return true;
    });
  }

  Fit fit_from(const Ladder& ladder, const Approximation& start) {
    return fit(ladder, [&](Collocation& collocation) {
      if (linear_) {
        if (!sizes_.empty()) collocation.measure(sizes_);
      } else if (start) {
        collocation.copy(start, ladder.layout.units() > 300);
        collocation.measure(least_sizes_);
      } else {
        collocation.start_afresh();
      }
      return collocation.solve(ladder.last_work < 1e9 ? 40 : 8);
    });
  }

  /// A nonlinear problem may have led the best network so far astray. Tries another way in.
  Fit fit_anew(const Ladder& ladder) {
    if (evolution_ && problem_.dimension() > 1) {
      Layout window = ladder.layout;
      window.resolution[evolution_->axis] = window.has_waves() ? 6 : 8;
      window.meshes[evolution_->axis] = {};
      const March marched = march(penalty_, *evolution_, window, 0, budget_);
      if (marched.solution) return fit_from(ladder, marched.solution);
    }
    // At 0 a term like u^3 has no slope, and one like log u no value.
    constexpr std::array levels{1.0, -1.0, 0.1, 5.0};
    const int turn = restarts_++;
    if (turn % 3 == 2) return fit_from(ladder, {});
    return fit(ladder, [&](Collocation& collocation) {
      if (turn % 3 == 1) {
        return std::ranges::any_of(std::array{1.0, 100.0}, [&](double factor) {
          collocation.start_level(factor * levels.at(turn / 3 % levels.size()));
          return collocation.solve(40);
        });
      }
      collocation.start_afresh();
      return collocation.solve_by_continuation();
    });
  }

  void climb(Ladder& ladder) {
    ladder.retired = !ladder.widen(budget_);
    if (ladder.retired) return;
    const double before = budget_.work();
    Fit next = marched_ ? fit_copy(ladder, marched_->solution) : fit_from(ladder, rough_);
    const double work = budget_.work() - before;
    const bool astray = next.attempt.residual >= std::max(far_residual, least_residual_ / 2) &&
                        least_residual_ > far_residual;
    if (!linear_ && !marched_ && astray && solution_.attempts > 0 &&
        20 * work < budget_.affordable()) {
      Fit other = fit_anew(ladder);
      if (other.attempt.residual < next.attempt.residual) next = std::move(other);
    }
    ladder.gain = ladder.rungs++ == 0 ? 1 : ladder.diagnosis.residual / next.attempt.residual;
    ladder.diagnosis = next.diagnosis;
    ladder.last_work = std::max(work, 4 * std::pow(ladder.layout.units(), 3)) + 1e6;
    ladder.work += budget_.work() - before;
    take(next.attempt, next.converged);
    ladder.error = std::min(ladder.error, next.attempt.error);
  }

  void take(Attempt& attempt, bool converged) {
    own_error_ = std::min(
        own_error_, marched_ ? assessor_.assess_copy(attempt, marched_->values, marched_->error)
                             : assessor_.assess(attempt, converged && stuck_.empty()));
    if (attempt.residual < least_residual_) {
      least_residual_ = attempt.residual;
      rough_ = approximation_of(attempt.network);
      sizes_ = least_sizes_;
      const Values values = rough_(problem::scattered(problem_, 64));
      for (std::size_t k = 0; k < values.size(); ++k) sizes_[k] += problem::finite_peak(values[k]);
    }
    const auto rank = [](const Attempt& a) { return std::pair(a.error, a.residual); };
    if (solution_.attempts++ == 0 || rank(attempt) < rank(solution_.best)) solution_.best = attempt;
    if (options_.progress) options_.progress(attempt);
  }

  void explain() {
    std::vector<std::string>& notes = solution_.notes;
    const Values values = values_of(solution_.best.network, problem::scattered(problem_, 16));
    const auto is_zero = [](const auto& unknown) { return problem::finite_peak(unknown) == 0; };
    if (solution_.best.error <= options_.tolerance) {
      if (!linear_ && std::ranges::all_of(values, is_zero)) {
        notes.emplace_back("the solution found is 0; give a `guess` to look for another");
      }
    } else if (!stuck_.empty()) {
      notes.push_back(stuck_);
    } else if (marched_ && marched_->error > options_.tolerance) {
      notes.emplace_back(
          "small errors grow too fast over this domain, as they do in chaos; shorten it");
    } else if (own_error_ <= options_.tolerance) {
      notes.emplace_back(
          "the networks agree with one another but not with the classical reference; if the "
          "problem has several solutions, pick one with a `guess`");
    } else if (!linear_ && !(least_residual_ < far_residual)) {
      notes.emplace_back(
          "no network came near to meeting the equations; there may be no solution, or a `guess` "
          "may lead to it");
    } else {
      notes.emplace_back(
          "the solution has features finer than the networks that fit in the time; raise --seconds "
          "or --tolerance");
    }
  }

  struct Marched {
    Approximation solution;
    Values values;  // at the assessor's points
    double error;
  };

  const problem::Problem& problem_;
  const Options& options_;
  Budget budget_;
  Solution solution_;
  bool linear_;
  std::optional<Evolution> evolution_;
  train::Model penalty_;
  std::optional<train::Model> trial_;
  Assessor assessor_;
  std::vector<Ladder> ladders_;
  std::optional<Marched> marched_;
  std::string stuck_;
  int restarts_ = 0;

  // The network with the least residual is the start of the next: the reference has no say in it.
  Approximation rough_;
  double least_residual_ = HUGE_VAL;
  std::vector<double> sizes_, least_sizes_;

  double own_error_ = HUGE_VAL;  // the least estimate without the reference
};

}  // namespace

Solution solve(const problem::Problem& problem, const Options& options) {
  problem::Problem unaided = problem;
  unaided.exact.clear();
  return Search(unaided, options).run();
}

}  // namespace reprise::solve
