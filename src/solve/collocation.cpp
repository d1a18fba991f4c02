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

namespace reprise::solve {
namespace {

using expr::Expr;
using problem::Statement;
using std::size_t;

/// How much more a condition's miss counts than an equation's, when both are scaled.
constexpr double condition_weight = 30;

std::vector<double> misses_of(const Network& network, const Wish& wish) {
  std::vector<double> misses = std::move(
      train::evaluate(network.model, network.weights, {&wish.formula, 1}, wish.sample.points)[0]);
  for (size_t i = 0; i < misses.size(); ++i) {
    if (!wish.targets.empty()) misses[i] -= wish.targets[i];
    misses[i] *= wish.sample.weights[i] / wish.scale;
  }
  return misses;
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
      scales_(model.scales) {}

void Collocation::measure(std::span<const double> floor) {
  const problem::Problem& problem = network_.model.problem;
  const Values values = values_of(network_, problem::scattered(problem, 64 * problem.dimension()));
  std::vector<double> sizes(values.size());
  for (size_t k = 0; k < sizes.size(); ++k) {
    sizes[k] = std::max(problem::finite_peak(values[k]), floor[k]);
  }
  scales_ = scales_for_sizes(problem, std::move(sizes));
}

void Collocation::copy(const Approximation& other, bool rough) {
  Values values = other(interior_.points);
  for (int k = 0; k < std::ssize(values); ++k) {
    LeastSquares(network_.model, {{Expr::field({k}), interior_, 1, std::move(values[k])}}, budget_)
        .fit_output(network_.weights, k, rough);
  }
}

std::vector<Wish> Collocation::condition_wishes(const Layout& layout, double weight) const {
  std::vector<Wish> wishes;
  const problem::Problem& problem = network_.model.problem;
  if (network_.model.method == problem::Method::trial) return wishes;
  for (size_t i = 0; i < problem.conditions.size(); ++i) {
    const expr::Site site = site_of(problem.conditions[i]);
    Wish& wish = wishes.emplace_back(Wish{problem.conditions[i].formula,
                                          layout.training_sample(problem, site),
                                          scales_.condition[i] / weight});
    if (!handover_ || !site[handover_->axis]) continue;
    const Network& earlier = *handover_->earlier;
    wish.targets =
        train::evaluate(earlier.model, earlier.weights, {&wish.formula, 1}, wish.sample.points)[0];
  }
  return wishes;
}

void Collocation::start_afresh() {
  const problem::Problem& problem = network_.model.problem;
  std::fill(network_.weights.begin() + std::ptrdiff_t(network_.model.shape.output_layer()),
            network_.weights.end(), 0);
  std::vector<Wish> wishes = condition_wishes(layout_, condition_weight);
  if (wishes.empty() || !problem.guess.empty()) return;
  const std::optional<Evolution> evolution = evolution_of(problem);
  for (int k = 0; k < std::ssize(problem.unknowns); ++k) {
    const Expr unknown = Expr::field({k});
    wishes.push_back({unknown, interior_, 1e3 * scales_.unknown[k]});
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      if (evolution && axis != evolution->axis) continue;
      wishes.push_back({expr::derivative(unknown, axis), interior_, scales_.unknown[k] / scales_.radius[axis]});
    }
  }
  LeastSquares(network_.model, std::move(wishes), budget_).minimise(network_.weights, 10);
}

bool Collocation::solve(int most_steps) { return solve(network_.model.problem.equations, most_steps); }

bool Collocation::solve(std::span<const Statement> equations, int most_steps) {
  std::vector<Wish> wishes = condition_wishes(layout_, condition_weight);
  for (size_t e = 0; e < equations.size(); ++e) {
    wishes.push_back({equations[e].formula, interior_, scales_.equation[e]});
  }
  return LeastSquares(network_.model, std::move(wishes), budget_).minimise(network_.weights, most_steps);
}

bool Collocation::solve_by_continuation() {
  const problem::Problem& problem = network_.model.problem;
  for (const double share : {0.002, 0.01, 0.03, 0.07, 0.15, 0.3, 0.5, 0.75}) {
    std::vector<Statement> milder = problem.equations;
    for (Statement& equation : milder) {
      equation.formula = share * equation.formula + (1 - share) * linear_part(problem, equation.formula);
    }
    solve(milder, 4);
    if (budget_.seconds_left() < 0) return false;
  }
  return solve(20);
}

Diagnosis Collocation::diagnose() const {
  const problem::Problem& problem = network_.model.problem;
  const int dimension = problem.dimension();
  const int count = dimension == 1 ? 2 * layout_.units() : std::max(200, layout_.units());
  std::vector<expr::Point> angles(count);
  for (int i = 0; i < count; ++i) angles[i] = problem::halton(1'000'000 + i, dimension);

  // As [equation, point]. A source that varies fast is larger than the scale of slow errors.
  std::vector<double> scales = scales_.equation;
  const Sample unseen = layout_.sample_at(problem, {}, angles);
  for (size_t e = 0; e < scales.size(); ++e) {
    std::vector<double> source =
        expr::evaluate(expr::without_fields(problem.equations[e].formula), unseen.points.list());
    std::ranges::transform(source, unseen.weights, source.begin(), std::multiplies());
    scales[e] = std::max(scales[e], problem::finite_rms(source) * std::sqrt(count));
  }
  const auto misses_at = [&](const Sample& sample) {
    std::vector<double> all;
    for (size_t e = 0; e < scales.size(); ++e) {
      std::ranges::copy(misses_of(network_, {problem.equations[e].formula, sample, scales[e]}),
                        std::back_inserter(all));
    }
    return all;
  };
  const std::vector<double> misses = misses_at(unseen);

  Diagnosis diagnosis;
  std::fill_n(diagnosis.shares.begin(), dimension, 1.0 / dimension);
  double squares = sum_of_squares(misses);
  for (const Wish& wish : condition_wishes(layout_.grown(1.7, diagnosis.shares), 1)) {
    squares += sum_of_squares(misses_of(network_, wish));
  }
  if (!std::isfinite(squares)) return diagnosis;
  diagnosis.residual = std::sqrt(squares);

  expr::Point roughness{};
  for (int axis = 0; axis < dimension; ++axis) {
    std::vector<double>& needs = diagnosis.needs[axis];
    needs.resize(dimension == 1 ? std::max(8, count / 12) : 16);
    std::vector<double> counts(needs.size(), 1e-9);
    for (size_t i = 0; i < misses.size(); ++i) {
      const double place = layout_.place_of(angles[i % count][axis]);
      const auto bin = static_cast<size_t>(place * (static_cast<double>(needs.size()) - 1e-9));
      needs[bin] += misses[i] * misses[i];
      ++counts[bin];
    }
    for (size_t bin = 0; bin < needs.size(); ++bin) needs[bin] = std::sqrt(needs[bin] / counts[bin]);
    if (dimension == 1) return diagnosis;

    // What the units cannot reach along an axis is left over, and is finer than they are there.
    std::vector<expr::Point> shifted = angles;
    for (expr::Point& angle : shifted) {
      angle[axis] += std::copysign(0.2 / layout_.resolution[axis], 0.5 - angle[axis]);
    }
    std::vector<double> changes = misses_at({layout_.sample_at(problem, {}, shifted).points, unseen.weights});
    std::ranges::transform(changes, misses, changes.begin(), std::minus());
    roughness[axis] = std::pow(sum_of_squares(changes), 1.5);
  }
  const double total = std::reduce(roughness.begin(), roughness.end());
  for (int axis = 0; axis < dimension && std::isnormal(total); ++axis) {
    diagnosis.shares[axis] = std::lerp(roughness[axis] / total, 1.0 / dimension, 0.15);
  }
  return diagnosis;
}

}  // namespace reprise::solve
