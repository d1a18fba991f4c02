#include "fitted_tables.h"

#include <algorithm>
#include <set>

#include "columns.h"
#include "reprise/problem/inverse.h"

namespace reprise::store {

ConstantColumns::ConstantColumns(const study::Study& study)
    : curve_bytes_(study.schedule.kept.size() * sizeof(float)) {
  std::set<std::string> names;
  std::set<const problem::Problem*> lists;
  for (const study::Setting& setting : study.settings) {
    if (!lists.insert(setting.problems.data()).second) continue;
    for (const problem::Problem& problem : setting.problems) {
      has_inverse_ = has_inverse_ || is_inverse(problem);
      for (const problem::FittedConstant& constant : problem.fitted) names.insert(constant.name);
    }
  }
  names_.assign(names.begin(), names.end());
}

std::size_t ConstantColumns::column_of(const problem::FittedConstant& constant) const {
  return std::ranges::lower_bound(names_, constant.name) - names_.begin();
}

Bytes ConstantColumns::spread(const problem::Problem& problem, ByteView own,
                              std::size_t row_bytes) const {
  const std::vector<float> absent(row_bytes / sizeof(float), NAN);
  Bytes row;
  append(row, std::as_bytes(std::span(absent)));
  for (std::size_t j = 0; j < problem.fitted.size(); ++j) {
    std::ranges::copy(own.subspan(j * curve_bytes_, curve_bytes_),
                      &row[column_of(problem.fitted[j]) * curve_bytes_]);
  }
  return row;
}

Bytes ConstantColumns::gathered(const problem::Problem& problem, ByteView row) const {
  Bytes own;
  for (const problem::FittedConstant& constant : problem.fitted)
    append(own, row.subspan(column_of(constant) * curve_bytes_, curve_bytes_));
  return own;
}

RecordHead padded_layout(const study::Study& study, std::size_t weights) {
  RecordHead padded(0, 0, weights, study.schedule.kept.size(), {});
  padded.fit_curves = ConstantColumns(study).fit_curves();
  return padded;
}

void write_fitted(Netcdf& file, const Results& results) {
  const ConstantColumns columns(results.study());
  const std::size_t width = columns.names().size(), runs = results.rows().size();
  if (width == 0) return;
  const std::optional<SolveRecord>& solve = results.state().solve;
  std::vector<double> values(runs * width, nan), truths = values, errors = values;
  for (std::size_t row = 0; row < runs; ++row) {
    const problem::Problem& problem =
        target_of(results.study(), results.plan().kinds[results.rows()[row].kind]);
    const std::vector<double> own = results.fitted(row);
    for (std::size_t j = 0; j < own.size(); ++j) {
      const std::size_t entry = row * width + columns.column_of(problem.fitted[j]);
      values[entry] = own[j];
      truths[entry] = problem.fitted[j].truth.value_or(nan);
      if (solve) errors[entry] = solve->standard_errors.at(row).at(j);
    }
  }
  file.write({"fitted", {"run", "constants"}, "Fitted constant at the last epoch"}, values);
  file.write({"fitted_truth", {"run", "constants"}, "Its true value, if given"}, truths);
  if (solve) file.write({"fitted_error", {"run", "constants"}, "Its standard error"}, errors);
}

}  // namespace reprise::store
