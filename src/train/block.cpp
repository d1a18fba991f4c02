#include "train/block.h"

#include <algorithm>
#include <cmath>
#include <unordered_set>
#include <utility>

#include "reprise/expr/calculus.h"

namespace reprise::train {
namespace {

using expr::Expr;
using expr::Field;
using Column = std::vector<double>;

/// The field as a derivative by the network's inputs, which are scaled.
network::Partial term_of(const Field& field, const problem::Scales& scales) {
  network::Partial term{field.orders, 1};
  for (std::size_t axis = 0; axis < scales.radius.size(); ++axis) {
    term.factor /= std::pow(scales.radius[axis], field.orders[axis]);
  }
  return term;
}

/// Whether a field enters as itself times a coefficient free of fields.
bool enters_linearly(const Expr& formula, const Field& field) {
  const auto alone = [&](const Field& other) {
    return other == field ? Expr::field(field) : Expr::variable(0);
  };
  return !partial(formula, field).has_fields() && is_linear(replace_fields(formula, alone));
}

/// The number r for which b = r a at every point, up to rounding.
std::optional<double> common_ratio(const Column& a, const Column& b) {
  const auto peak = std::ranges::max_element(a, {}, [](double x) { return std::abs(x); });
  const double ratio = b[peak - a.begin()] / *peak;
  const auto agree = [&](double x, double y) {
    return std::abs(y - ratio * x) <= 1e-15 * std::abs(y);
  };
  return std::ranges::equal(a, b, agree) ? std::optional(ratio) : std::nullopt;
}

/// Adds a linear field to the readings, within an earlier channel if their coefficients are
/// proportional, as those of a Laplacian's terms are.
void add_linear(const Field& field, network::Partial term, Column coefficient,
                std::vector<NetworkDerivative>& readings, std::vector<Column>& coefficients) {
  if (std::ranges::all_of(coefficient, [](double x) { return x == 0; })) return;
  for (double& entry : coefficient) entry *= term.factor;
  for (std::size_t i = 0; i < readings.size(); ++i) {
    network::Channel& channel = readings[i].channel;
    if (readings[i].site != field.site || channel.output != field.unknown ||
        order_of(channel.terms) != expr::total(field.orders)) {
      continue;
    }
    if (const std::optional<double> ratio = common_ratio(coefficients[i], coefficient)) {
      channel.terms.push_back({term.orders, *ratio});
      return;
    }
  }
  readings.push_back({field.site, {field.unknown, {{term.orders, 1}}}});
  coefficients.push_back(std::move(coefficient));
}

/// The largest subformulas that vary with the point but hold no field.
std::vector<Expr> fixed_parts(std::span<const Expr> formulas) {
  std::vector<Expr> parts, pending(formulas.begin(), formulas.end());
  std::unordered_set<std::uint64_t> seen;
  while (!pending.empty()) {
    const Expr e = pending.back();
    pending.pop_back();
    if (e.is_constant() || e.op() == expr::Op::field || !seen.insert(e.fingerprint()).second) {
      continue;
    }
    if (!e.has_fields()) {
      parts.push_back(e);
      continue;
    }
    pending.push_back(e.left());
    pending.push_back(e.right());
  }
  return parts;
}

void compile_rest(const Expr& rest, const problem::Scales& scales, Block& block) {
  std::vector<Expr> inputs, outputs{rest};
  for (const Field& field : fields(rest)) {
    block.others.push_back({field.site, {field.unknown, {term_of(field, scales)}}});
    inputs.push_back(Expr::field(field));
    if (block.weight != 0) outputs.push_back(partial(rest, field));
  }
  const std::vector<Expr> parts = fixed_parts(outputs);
  block.columns = evaluate(parts, block.points.list());
  inputs.insert(inputs.end(), parts.begin(), parts.end());
  block.program.emplace(inputs, outputs);
}

/// The term without the rows of the block that hold a number that is not finite.
ResidualTerm regular_part(const ResidualTerm& term, const Block& block) {
  const std::size_t stride = 1 + block.linear.size();
  const auto finite = [](double x) { return std::isfinite(x); };
  std::vector<std::size_t> rows;
  Column targets;
  for (std::size_t row = 0; row < block.rows(); ++row) {
    if (std::ranges::all_of(std::span(block.coefficients).subspan(row * stride, stride), finite) &&
        std::ranges::all_of(block.columns, finite, [&](const Column& c) { return c[row]; })) {
      rows.push_back(row);
      if (!term.targets.empty()) targets.push_back(term.targets[row]);
    }
  }
  return {term.formula, block.points.subset(rows), term.weight, std::move(targets)};
}

}  // namespace

Block make_block(const Model& model, ResidualTerm term) {
  Block block;
  block.points = std::move(term.points);
  block.weight = term.weight;
  if (block.rows() == 0) return block;

  const Expr formula = substitute(term.formula, model.form);
  std::vector<Field> linear = fields(formula);
  if (!is_linear(formula)) {
    std::erase_if(linear, [&](const Field& field) { return !enters_linearly(formula, field); });
  }
  const Expr rest = replace_fields(formula, [&](const Field& field) {
    return std::ranges::binary_search(linear, field) ? Expr(0.0) : Expr::field(field);
  });
  if (rest.has_fields()) compile_rest(rest, model.scales, block);

  std::vector<Expr> formulas{rest.has_fields() ? 0.0 : rest};
  for (const Field& field : linear) formulas.push_back(partial(formula, field));
  std::vector<Column> values = evaluate(formulas, block.points.list()), coefficients;
  for (std::size_t i = 0; i < linear.size(); ++i) {
    add_linear(linear[i], term_of(linear[i], model.scales), std::move(values[1 + i]), block.linear,
               coefficients);
  }
  block.coefficients.reserve(block.rows() * (1 + coefficients.size()));
  for (std::size_t row = 0; row < block.rows(); ++row) {
    block.coefficients.push_back(values[0][row] - (term.targets.empty() ? 0 : term.targets[row]));
    for (const Column& column : coefficients) block.coefficients.push_back(column[row]);
  }
  if (!term.skips_singular) return block;
  ResidualTerm regular = regular_part(term, block);
  return regular.points.size() == block.rows() ? std::move(block)
                                               : make_block(model, std::move(regular));
}

}  // namespace reprise::train
