#include "reprise/problem/problem.h"

#include <algorithm>
#include <utility>

#include "reprise/base/fingerprint.h"
#include "reprise/expr/calculus.h"

namespace reprise::problem {

namespace {

void identify(const Measurements& quantity, int dimension, Fingerprint& digest) {
  digest.add("data").add(quantity.formula.fingerprint()).add(quantity.weight);
  if (const auto& made_up = quantity.made_up) {
    digest.add(made_up->count).add(made_up->noise).add(made_up->source);
    digest.add(quantity.sigma.value_or(0));
    return;
  }
  const Readings readings = quantity.readings();
  std::vector<double> numbers = readings.sigmas;
  for (std::size_t i = 0; i < readings.values.size(); ++i) {
    numbers.insert(numbers.end(), readings.points[i].begin(),
                   readings.points[i].begin() + dimension);
    numbers.push_back(readings.values[i]);
  }
  digest.add(readings.values.size()).add(checksum(std::as_bytes(std::span(numbers))));
}

}  // namespace

Condition::Condition(Statement statement)
    : Statement(std::move(statement)), part{expr::fields(formula).at(0).site} {}

Condition::Condition(Statement statement, std::vector<Piece> pieces)
    : Statement(std::move(statement)), part{{}, std::move(pieces)} {}

bool is_box(const Problem& problem) {
  return problem.domain.is_box() &&
         std::ranges::all_of(problem.conditions,
                             [](const Condition& each) { return each.part.pieces.empty(); });
}

std::vector<const Statement*> statements_of(const Problem& problem) {
  std::vector<const Statement*> statements;
  statements.reserve(problem.equations.size() + problem.conditions.size());
  for (const Statement& equation : problem.equations) statements.push_back(&equation);
  for (const Condition& condition : problem.conditions) statements.push_back(&condition);
  return statements;
}

std::set<expr::Site> sites_of(const Statement& statement) {
  std::set<expr::Site> sites;
  for (const expr::Field& field : expr::fields(statement.formula)) sites.insert(field.site);
  return sites;
}

bool has_derivative(const Statement& statement) {
  return std::ranges::any_of(expr::fields(statement.formula), [](const expr::Field& field) {
    return expr::total(field.orders) > 0;
  });
}

std::uint64_t fingerprint(const Problem& problem) {
  Fingerprint digest;
  digest.add(problem.domain.size()).add(problem.unknowns.size()).add(problem.grid);
  for (const Axis& axis : problem.domain) digest.add(axis.low).add(axis.high);
  for (const int count : problem.points) digest.add(count);
  if (const std::optional<Sample>& sample = problem.sample) {
    digest.add(sample->kind).add(sample->interior).add(sample->boundary).add(sample->initial);
    digest.add(sample->every);
  }
  const auto add = [&](const auto& list) {
    digest.add(list.size());
    for (const Statement& statement : list) digest.add(statement.formula.fingerprint());
  };
  add(problem.equations);
  add(problem.conditions);
  add(problem.exact);
  add(problem.guess);
  if (problem.reference) digest.add(problem.reference->fingerprint());
  for (const auto* list : {&problem.balances.equations, &problem.balances.fluxes}) {
    for (const expr::Expr& formula : *list) digest.add(formula.fingerprint());
  }
  if (!is_box(problem)) {
    digest.add(fingerprint(problem.domain.test()));
    for (const Condition& condition : problem.conditions) digest.add(fingerprint(condition.part));
  }
  for (const FittedConstant& constant : problem.fitted) {
    digest.add("fit").add(constant.guess).add(constant.low).add(constant.high);
    digest.add(constant.truth.has_value()).add(constant.truth.value_or(0));
  }
  for (const Measurements& quantity : problem.data) identify(quantity, problem.dimension(), digest);
  return digest.value();
}

bool is_linear(const Problem& problem) {
  const auto linear = [](const Statement& statement) { return expr::is_linear(statement.formula); };
  return std::ranges::all_of(problem.equations, linear) &&
         std::ranges::all_of(problem.conditions, linear);
}

}  // namespace reprise::problem
