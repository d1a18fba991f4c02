#include "solve/windows/stage_rows.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/subformulas.h"
#include "reprise/problem/samples.h"
#include "reprise/simd/product.h"

namespace reprise::solve {

using expr::Expr;
using std::size_t;

StageRows::StageRows(const OrthonormalUnits& hidden, int time_axis, const std::vector<Term>& terms)
    : time_axis_(time_axis), units_(hidden.size()) {
  const train::Model& model = hidden.network().model;
  std::map<std::pair<size_t, expr::Field>, size_t> known;
  const auto reading_of = [&](size_t owner, expr::Field field) {
    const auto [reading, is_new] = known.try_emplace({owner, field}, readings_.size());
    if (!is_new) return reading->second;
    const int time_order = std::exchange(field.orders[time_axis], 0);
    const problem::Points& points = terms[owner].points;
    simd::Matrix& units = unit_values_[{owner, field.orders, field.site}];
    if (units.rows() == 0) {
      std::vector<expr::Point> moved;
      for (const expr::Point& point : points.list())
        moved.push_back(problem::held(point, field.site));
      units = hidden.values(field.orders, problem::Points(std::move(moved)));
    }
    double factor = 1;
    for (size_t axis = 0; axis < model.scales.radius.size(); ++axis)
      factor *= std::pow(std::numbers::pi / 2 / model.scales.radius[axis], field.orders[axis]);
    readings_.push_back({&units, field.unknown, time_order, factor, {points.size(), stage_count}});
    operations_ += 2 * static_cast<double>(points.size() * units_ * stage_count);
    return reading->second;
  };

  size_t rows = 0;
  for (const Term& term : terms) {
    // Terms at the same points share their readings.
    const size_t owner = std::ranges::find(terms, term.points, &Term::points) - terms.begin();
    const Expr formula = expr::substitute(term.formula, model.form);
    std::vector<size_t> readings;
    std::vector<Expr> inputs, slopes;
    for (const auto& [field, coefficient] : problem::terms_of(formula)) {
      readings.push_back(reading_of(owner, field));
      inputs.push_back(Expr::field(field));
      slopes.push_back(coefficient);
    }
    std::vector<Expr> all = slopes;
    all.push_back(formula);
    std::vector<Expr> fixed = expr::fixed_parts(all);
    inputs.insert(inputs.end(), fixed.begin(), fixed.end());
    terms_.push_back({term.points, std::exchange(rows, rows + term.points.size()),
                      std::move(readings), std::move(fixed), expr::Program(inputs, {&formula, 1}),
                      expr::Program(inputs, slopes)});
  }
  residuals_ = simd::Matrix(rows, stage_count);
}

void StageRows::set_times(const std::array<double, stage_count>& times) {
  for (Compiled& term : terms_) {
    const auto changes = [&](const Expr& part) { return part.depends_on(time_axis_); };
    if (term.fixed_values.size() == term.fixed.size() && std::ranges::none_of(term.fixed, changes))
      continue;
    std::vector<expr::Point> points;
    points.reserve(term.points.size() * stage_count);
    for (const expr::Point& point : term.points.list()) {
      for (const double time : times) points.emplace_back(point)[time_axis_] = time;
    }
    term.fixed_values = expr::evaluate(term.fixed, points);
  }
}

std::vector<const double*> StageRows::inputs_of(const Compiled& term) const {
  std::vector<const double*> inputs;
  inputs.reserve(term.readings.size() + term.fixed.size());
  for (const size_t reading : term.readings) inputs.push_back(readings_[reading].values[0]);
  for (const std::vector<double>& column : term.fixed_values) inputs.push_back(column.data());
  return inputs;
}

const simd::Matrix& StageRows::evaluate(const Stages& stages) {
  for (Reading& reading : readings_) {
    const simd::Matrix& units = *reading.units;
    simd::product(units.rows(), units_, stage_count, {units[0], units.stride(), 1},
                  {stages[reading.time_order][reading.output * units_], stage_count},
                  {reading.values[0], stage_count}, simd::Update::assign);
  }
  for (Compiled& term : terms_) {
    double* const first = residuals_[term.first_row];
    term.value.run(term.points.size() * stage_count, inputs_of(term), {&first, 1});
    for (size_t i = 0; i < term.points.size() * stage_count; ++i)
      first[i] *= term.points.weights()[i / stage_count];
  }
  return residuals_;
}

simd::Matrix StageRows::weighed(simd::Matrix residuals, std::span<const double> factors) const {
  for (size_t term = 0; term < terms_.size(); ++term) {
    for (double& entry : std::span(residuals[first_row(term)], rows_of(term) * stage_count))
      entry *= factors[term];
  }
  return residuals;
}

void StageRows::linearize() {
  for (Compiled& term : terms_) {
    const size_t count = term.points.size();
    term.coefficients.assign(term.readings.size(), std::vector<double>(count * stage_count));
    std::vector<double*> outputs(term.readings.size());
    std::ranges::transform(term.coefficients, outputs.begin(), [](auto& c) { return c.data(); });
    term.slopes.run(count * stage_count, inputs_of(term), outputs);
    for (std::vector<double>& column : term.coefficients) {
      for (size_t i = 0; i < count; ++i) column[i] = column[i * stage_count + stage_count / 2];
      column.resize(count);
    }
  }
}

std::vector<double> StageRows::scales(std::span<const double> sizes, double rate) const {
  std::vector<double> scales;
  for (const Compiled& term : terms_) {
    std::vector<double> largest(term.points.size());
    for (size_t j = 0; j < term.readings.size(); ++j) {
      const Reading& reading = readings_[term.readings[j]];
      const double size =
          sizes[reading.output] * reading.wave_factor * std::pow(rate, reading.time_order);
      for (size_t i = 0; i < largest.size(); ++i)
        largest[i] = std::max(largest[i], std::abs(term.coefficients[j][i] * size));
    }
    const double usual = problem::median_size(largest), peak = problem::finite_peak(largest);
    scales.push_back(usual > 0 ? usual : peak > 0 ? peak : 1);
  }
  return scales;
}

void StageRows::add_jacobian(int time_order, std::span<const double> factors,
                             simd::Matrix& sum) const {
  for (size_t t = 0; t < terms_.size(); ++t) {
    const Compiled& term = terms_[t];
    for (size_t j = 0; j < term.readings.size(); ++j) {
      const Reading& reading = readings_[term.readings[j]];
      if (reading.time_order != time_order) continue;
      for (size_t i = 0; i < term.points.size(); ++i) {
        simd::add_scaled(units_, factors[t] * term.points.weights()[i] * term.coefficients[j][i],
                         (*reading.units)[i], sum[term.first_row + i] + reading.output * units_);
      }
    }
  }
}

}  // namespace reprise::solve
