#include "reference/system.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "reprise/expr/calculus.h"

namespace reprise::reference {
namespace {

using expr::Expr;
using std::size_t;

/// The work of evaluating a residual term, in WorkBudget's unit. Empirical.
constexpr size_t work_per_field = 5000, work_per_interpolation = 250, work_per_operation = 40;

/// A step's last node is inset by ten rounding errors of the time, up to this part of the step.
constexpr double time_rounding = 2e-15, most_inset = 1e-3;

/// Each point's coordinate along one axis of a grid.
std::vector<double> spread(std::span<const double> coordinates, const Index& shape, int axis) {
  std::vector<double> column;
  column.reserve(volume(shape));
  Box{{}, shape}.for_each([&](const Index& at) { column.push_back(coordinates[at[axis]]); });
  return column;
}

/// The first of some rising points in each element, and then their count.
std::vector<int> first_points(const Partition& partition, std::span<const double> points) {
  Partition counted{partition.breaks, std::vector<int>(partition.sizes.size())};
  for (const double x : points) ++counted.sizes[partition.locate(x)];
  return counted.starts();
}

}  // namespace

System::System(const problem::Problem& problem, const Discretisation& discretisation, bool initial)
    : time_(discretisation.structure().time) {
  add_blocks(discretisation.residual_terms(problem, initial), discretisation, initial);
  dissect(discretisation.mesh());
}

System::System(const std::vector<ResidualTerm>& residuals, const Discretisation& discretisation)
    : time_(-1) {
  add_blocks(residuals, discretisation, false);
}

void System::add_blocks(const std::vector<ResidualTerm>& residuals,
                        const Discretisation& discretisation, bool initial) {
  for (const Tensor& coefficients : discretisation.zero()) {
    FreeCoefficients range{{{}, coefficients.shape}, coefficients.shape, static_cast<int>(size_)};
    if (time_ >= 0) {
      (initial ? range.box.end : range.box.first)[time_] =
          discretisation.structure().orders[free_.size()][time_];
      range.shape[time_] = range.box.end[time_] - range.box.first[time_];
    }
    size_ += volume(range.shape);
    free_.push_back(range);
  }
  for (const ResidualTerm& residual_term : residuals) add_block(residual_term, discretisation);
}

void System::add_block(const ResidualTerm& residual_term, const Discretisation& discretisation) {
  const int dimension = static_cast<int>(residual_term.grid.size());
  Index shape = single;
  std::ranges::transform(residual_term.grid, shape.begin(), &std::vector<double>::size);
  std::vector<Expr> inputs, partials;
  Axes columns;
  for (int axis = 0; axis < dimension; ++axis) {
    inputs.push_back(Expr::variable(axis));
    columns.push_back(spread(residual_term.grid[axis], shape, axis));
  }
  const bool linear = expr::is_linear(residual_term.formula);
  linear_ = linear_ && linear;
  std::vector<FieldMap> terms;
  for (const expr::Field& field : expr::fields(residual_term.formula)) {
    inputs.push_back(Expr::field(field));
    partials.push_back(expr::partial(residual_term.formula, field));
    if (linear && time_ >= 0 && partials.back().depends_on(time_)) varies_in_time_ = true;
    FieldMap term{field.unknown, time_ < 0 ? 0 : field.orders[time_], {}, {}};
    const Box& free = free_[field.unknown].box;
    for (int axis = 0; axis < dimension; ++axis) {
      std::vector<double> points = residual_term.grid[axis];
      for (double& x : points) x = axis == time_ ? x : field.site[axis].value_or(x);
      const Space& space = discretisation.spaces(field.unknown)[axis];
      term.of_state.push_back(space.values(points, field.orders[axis]));
      term.of_step.push_back(term.of_state.back().columns(free.first[axis], free.end[axis]));
    }
    terms.push_back(std::move(term));
  }
  columns.resize(inputs.size());
  blocks_.push_back({residual_term.grid, shape, static_cast<int>(rows_), std::move(terms),
                     expr::Program(inputs, std::span(&residual_term.formula, 1)),
                     expr::Program(inputs, partials), std::move(columns),
                     Axes(partials.size(), std::vector<double>(volume(shape)))});
  rows_ += volume(shape);
}

void System::append_columns(const FieldMap& term, const Index& point,
                            std::vector<int>& columns) const {
  const FreeCoefficients& range = free_[term.unknown];
  support(term.of_step, point).for_each([&](const Index& at) {
    columns.push_back(range.first + offset(range.shape, at));
  });
}

void System::dissect(const Mesh& mesh) {
  Index shape = single;
  std::ranges::transform(mesh, shape.begin(), &Partition::elements);
  std::vector<Dissection::Cell> cells(volume(shape));
  patches_.resize(cells.size());
  for (int b = 0; b < static_cast<int>(blocks_.size()); ++b) {
    const Block& block = blocks_[b];
    std::vector<std::vector<int>> firsts(mesh.size());
    std::ranges::transform(mesh, block.grid, firsts.begin(), first_points);
    Box{{}, shape}.for_each([&](const Index& element) {
      Box points;
      for (size_t axis = 0; axis < mesh.size(); ++axis) {
        points.first[axis] = firsts[axis][element[axis]];
        points.end[axis] = firsts[axis][element[axis] + 1];
        if (points.first[axis] == points.end[axis]) return;
      }
      Dissection::Cell& cell = cells[offset(shape, element)];
      patches_[offset(shape, element)].push_back({b, points});
      points.for_each(
          [&](const Index& at) { cell.rows.push_back(block.first_row + offset(block.shape, at)); });
      for (const FieldMap& term : block.terms) {
        const auto known = std::ssize(cell.columns);
        append_columns(term, points.first, cell.columns);
        std::ranges::inplace_merge(cell.columns, cell.columns.begin() + known);
        cell.columns.erase(std::unique(cell.columns.begin(), cell.columns.end()),
                           cell.columns.end());
      }
    });
  }
  dissection_ = Dissection(std::move(cells), shape, size_);
}

void System::set_step(double start, double length) {
  if (length != length_ || varies_in_time_) factored_ = false;
  length_ = length;
  // The last node is drawn just inside the step, since a source may jump at its end.
  const double last = 1 - std::min(most_inset, time_rounding * (std::abs(start / length) + 1));
  for (Block& block : blocks_) {
    std::vector<double> times = block.grid[time_];
    for (double& t : times) t = start + length * std::min(last, (t + 1) / 2);
    block.inputs[time_] = spread(times, block.shape, time_);
  }
}

std::vector<const double*> System::load(Block& block, const State& state,
                                        WorkBudget& budget) const {
  const size_t terms = block.terms.size();
  const size_t per_point = work_per_interpolation * terms * block.grid.size() +
                           work_per_operation * block.value.operations();
  budget.spend(static_cast<double>(work_per_field * terms + per_point * volume(block.shape)));
  auto column = block.inputs.begin() + std::ssize(block.grid);
  for (const FieldMap& term : block.terms) {
    *column = transformed(state[term.unknown], term.of_state).data;
    const double factor = std::pow(2 / length_, term.time_order);
    for (double& value : *column++) value *= factor;
  }
  std::vector<const double*> inputs;
  for (const std::vector<double>& input : block.inputs) inputs.push_back(input.data());
  return inputs;
}

std::vector<double> System::residual(const State& state, WorkBudget& budget) {
  std::vector<double> result(rows_);
  for (Block& block : blocks_) {
    double* const output = result.data() + block.first_row;
    block.value.run(volume(block.shape), load(block, state, budget), std::span(&output, 1));
  }
  return result;
}

void System::fill(const Patch& patch, simd::Matrix& matrix, int& row,
                  std::span<const int> place) const {
  const Block& block = blocks_[patch.block];
  const int first_row = row;
  std::vector<int> columns;
  std::vector<double> sum;
  // Terms that touch the same coefficients are summed before they are scattered.
  for (size_t first = 0, end = 0; first < block.terms.size(); first = end) {
    const FieldMap& leader = block.terms[first];
    const auto is_alike = [&](const FieldMap& term) {
      return term.unknown == leader.unknown && support(term.of_step, patch.points.first) ==
                                                   support(leader.of_step, patch.points.first);
    };
    while (end < block.terms.size() && is_alike(block.terms[end])) ++end;
    columns.clear();
    append_columns(leader, patch.points.first, columns);
    for (int& column : columns) column = place[column];
    row = first_row;
    patch.points.for_each([&](const Index& point) {
      sum.assign(columns.size(), 0);
      for (size_t t = first; t < end; ++t) {
        add_product(block.terms[t].of_step, point, block.slopes[t][offset(block.shape, point)],
                    sum.data());
      }
      double* entries = matrix[row++];
      for (size_t j = 0; j < columns.size(); ++j) entries[columns[j]] += sum[j];
    });
  }
}

void System::find_slopes(const State& state, WorkBudget& budget) {
  for (Block& block : blocks_) {
    std::vector<double*> outputs;
    for (std::vector<double>& slope : block.slopes) outputs.push_back(slope.data());
    block.partials.run(volume(block.shape), load(block, state, budget), outputs);
    for (size_t t = 0; t < block.terms.size(); ++t) {
      const double factor = std::pow(2 / length_, block.terms[t].time_order);
      for (double& slope : block.slopes[t]) slope *= factor;
    }
  }
}

simd::Matrix System::jacobian(const State& state, WorkBudget& budget) {
  find_slopes(state, budget);
  WorkBudget::require_memory(3.0 * rows_ * size_);
  simd::Matrix matrix(rows_, size_);
  std::vector<int> place(size_);
  std::iota(place.begin(), place.end(), 0);
  for (int b = 0, row = 0; b < std::ssize(blocks_); ++b)
    fill({b, {{}, blocks_[b].shape}}, matrix, row, place);
  return matrix;
}

bool System::factor(const State& state, WorkBudget& budget) {
  find_slopes(state, budget);
  const auto fill_cell = [&](int cell, simd::Matrix& matrix, std::span<const int> place) {
    int row = 0;
    for (const Patch& patch : patches_[cell]) fill(patch, matrix, row, place);
  };
  return factored_ = dissection_.factor(fill_cell, budget);
}

std::vector<double> System::correction(std::span<const double> residual, WorkBudget& budget) const {
  std::vector<double> step = dissection_.solve(residual, budget);
  for (double& entry : step) entry = -entry;
  return step;
}

void System::advance(State& state, std::span<const double> step, double damping) const {
  auto entry = step.begin();
  for (size_t k = 0; k < state.size(); ++k) {
    free_[k].box.for_each(
        [&](const Index& at) { state[k].data[offset(state[k].shape, at)] += damping * *entry++; });
  }
}

std::vector<double> System::peaks(std::span<const double> step) const {
  std::vector<double> result;
  for (const FreeCoefficients& range : free_) {
    result.push_back(max_norm(step.subspan(range.first, volume(range.shape))));
  }
  return result;
}

}  // namespace reprise::reference
