#include "solution_printer.h"

#include <fmt/compile.h>
#include <fmt/ranges.h>

#include <array>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <system_error>

#include "reprise/base/csv.h"
#include "reprise/base/spelling.h"
#include "reprise/problem/notation.h"
#include "reprise/solve/reference.h"
#include "warnings.h"

namespace reprise::cli {
namespace {

using Columns = std::vector<std::vector<double>>;

/// So many points outside the domain get a warning each.
constexpr std::size_t most_named = 10;

/// NaN outside the domain, and everywhere if there is no reference.
Columns reference_values(const reference::Reference& reference, const problem::Problem& problem,
                         const problem::Points& points) {
  Columns columns(problem.unknowns.size(), std::vector<double>(points.size(), NAN));
  std::vector<expr::Point> inside;
  std::vector<std::size_t> rows;
  const std::vector<bool> is_inside = problem.domain.contains(points.list());
  for (std::size_t row = 0; row < points.size(); ++row) {
    if (!is_inside[row]) continue;
    inside.push_back(points[row]);
    rows.push_back(row);
  }
  if (!reference.values || rows.empty()) return columns;
  const Columns known = reference.values(problem::Points(std::move(inside)));
  for (std::size_t k = 0; k < columns.size(); ++k) {
    for (std::size_t i = 0; i < rows.size(); ++i) columns[k][rows[i]] = known[k][i];
  }
  return columns;
}

}  // namespace

SolutionPrinter::SolutionPrinter(store::TrainedRun run, const ExtraColumns& extra)
    : run_(std::move(run)) {
  std::vector<std::string> texts = problem().unknowns, header = variable_names(problem());
  texts.insert(texts.end(), extra.formulas.begin(), extra.formulas.end());
  formulas_ = run_.parse(texts, "--show");
  for (const std::string& text : texts) header.push_back(csv_cell(text));
  shown_ = std::ssize(formulas_);
  if (extra.reference) {
    reference_ = solve::reference_for_runs(problem());
    if (!reference_->values) warn("there is no reference: " + reference_->note);
    for (const std::string& name : problem().unknowns)
      header.push_back(fmt::format("reference({})", name));
  }
  for (std::size_t i = 0; extra.residual && i < problem().equations.size(); ++i) {
    formulas_.push_back(problem().equations[i].formula);
    header.push_back(fmt::format("residual({})", i + 1));
  }
  if (extra.level) {
    level_ = problem::outline_level(problem());
    header.emplace_back("level()");
  }
  if (extra.condition) {
    label_.emplace();
    header.emplace_back("condition()");
  }
  fmt::format_to(fmt::appender(text_), "{}\n", fmt::join(header, ","));
}

void SolutionPrinter::add_masked(const expr::Point& point) {
  if (!problem().domain.is_box()) masked_.push_back(waiting_.size());
  add(point);
}

void SolutionPrinter::add(const expr::Point& point) {
  constexpr std::size_t block = 16384;
  waiting_.push_back(point);
  if (waiting_.size() == block) flush();
}

void SolutionPrinter::add_labelled(const problem::LabelledPoints& set) {
  flush();
  label_ = csv_cell(set.condition);
  for (const expr::Point& point : set.points.list()) add(point);
}

void SolutionPrinter::finish() {
  flush();
  if (outside_ > most_named) {
    warn(fmt::format("in all, {} are outside the domain", counted(double(outside_), "point")));
  }
}

void SolutionPrinter::note_outside(const problem::Points& points, Columns& values) {
  const std::vector<bool> is_inside = problem().domain.contains(points.list());
  for (const std::size_t row : std::exchange(masked_, {})) {
    if (is_inside[row]) continue;
    for (std::vector<double>& column : values) column[row] = NAN;
  }
  for (const auto& [row, place] : std::exchange(doubtful_, {})) {
    if (is_inside[row] || ++outside_ > most_named) continue;
    warn(located(place, problem().domain.why_outside(points[row]) +
                            "; the value there is an extrapolation, not the solution"));
  }
}

void SolutionPrinter::flush() {
  const problem::Points points(std::exchange(waiting_, {}));
  Columns values(formulas_.size());
  if (points.size() > 0)
    values = train::evaluate(run_.network.model, run_.network.weights, formulas_, points);
  if (!masked_.empty() || !doubtful_.empty()) note_outside(points, values);
  if (reference_) {
    const Columns known = reference_values(*reference_, problem(), points);
    values.insert(values.begin() + shown_, known.begin(), known.end());
  }
  if (level_) values.push_back(level_(points));
  const auto cell = [&](double value) {
    std::array<char, 32> digits;
    text_.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{},"), value + 0.0));
  };
  for (std::size_t row = 0; row < points.size(); ++row) {
    for (int axis = 0; axis < problem().dimension(); ++axis) cell(points[row][axis]);
    for (const std::vector<double>& column : values) cell(column[row]);
    if (label_) text_.append(*label_ + ',');
    text_[text_.size() - 1] = '\n';
  }
  if (std::fwrite(text_.data(), 1, text_.size(), stdout) != text_.size() ||
      std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the values");
  }
  text_.clear();
}

}  // namespace reprise::cli
