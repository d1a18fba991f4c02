#include "problem/trial/interpolation.h"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <bit>
#include <cmath>
#include <set>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"

namespace reprise::problem {
namespace {

using Eigen::MatrixXd;
using expr::Expr;
using expr::Field;

/// A sum of fields with constant coefficients, and no derivative along the face.
using Functional = std::vector<std::pair<Field, double>>;

/// The field without its derivatives along the face.
Field trace_of(Field field) {
  for (int axis = 0; axis < expr::max_variables; ++axis) {
    if (!field.site[axis]) field.orders[axis] = 0;
  }
  return field;
}

/// Divides a condition by the coefficient of its highest derivative across the face, among those
/// that keep their sign, so that the condition can be solved for that term.
void normalise(const Problem& problem, LinearCondition& condition) {
  if (std::ranges::none_of(condition.terms, varies_along_face)) return;
  const Points points = problem.domain.scattered(256);
  const FieldTerm* leading = nullptr;
  for (const FieldTerm& term : condition.terms) {
    if (term.field != trace_of(term.field)) continue;
    const auto [low, high] = std::ranges::minmax(expr::evaluate(term.coefficient, points.list()));
    const bool keeps_sign = low > 0.01 * high || high < 0.01 * low;
    if (keeps_sign && low * high > 0 &&
        (!leading || expr::total(term.field.orders) > expr::total(leading->field.orders))) {
      leading = &term;
    }
  }
  if (!leading) return;
  const Expr divisor = leading->coefficient;
  for (FieldTerm& term : condition.terms) {
    term.coefficient = term.coefficient == divisor ? 1.0 : term.coefficient / divisor;
  }
  condition.left = condition.left / divisor;
  condition.data = condition.data / divisor;
}

/// The constant part of each condition, then each trace on which a varying term acts. Polynomials
/// that vanish on those traces do not feel the varying terms.
std::vector<Functional> functionals_of(std::span<const LinearCondition> conditions) {
  std::set<Field> avoided;
  std::vector<Functional> functionals;
  for (const LinearCondition& condition : conditions) {
    Functional& constant = functionals.emplace_back();
    for (const FieldTerm& term : condition.terms) {
      if (varies_along_face(term)) {
        avoided.insert(trace_of(term.field));
      } else {
        constant.emplace_back(term.field, term.coefficient.value());
      }
    }
  }
  for (const Field& trace : avoided) functionals.push_back({{trace, 1.0}});
  return functionals;
}

/// The products of powers of x - low in the held variables, of one degree. Each has a peak of 1.
std::vector<Expr> monomials(const Problem& problem, unsigned held, int degree, int axis = 0) {
  if (axis == problem.dimension())
    return degree == 0 ? std::vector<Expr>{1.0} : std::vector<Expr>{};
  const Axis& range = problem.domain[axis];
  std::vector<Expr> result;
  for (int power = (held >> axis & 1U) != 0 ? degree : 0; power >= 0; --power) {
    const Expr factor =
        std::pow(range.width(), -power) * pow(Expr::variable(axis) - range.low, power);
    for (const Expr& rest : monomials(problem, held, degree - power, axis + 1)) {
      result.push_back(factor * rest);
    }
  }
  return result;
}

/// The size of a functional on functions of order 1 across the domain.
double size_of(const Problem& problem, const Functional& functional) {
  double size = 0;
  for (auto [field, coefficient] : functional) {
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      coefficient /= std::pow(problem.domain[axis].width(), field.orders[axis]);
    }
    size = std::max(size, std::abs(coefficient));
  }
  return size > 0 ? size : 1;
}

/// NaN where the result is not a constant.
double value_on(const Functional& functional, const Form& form) {
  Expr sum;
  for (const auto& [field, coefficient] : functional) {
    sum = sum + coefficient * expr::substitute(Expr::field(field), form);
  }
  return sum.is_constant() ? sum.value() : std::nan("");
}

/// The columns, in order, that stand out of the span of those taken before by over `margin`.
std::vector<int> independent_columns(MatrixXd matrix, double margin) {
  std::vector<int> taken;
  for (int column = 0; column < matrix.cols() && std::ssize(taken) < matrix.rows(); ++column) {
    if (!(matrix.col(column).norm() > margin)) continue;
    taken.push_back(column);
    const Eigen::VectorXd unit = matrix.col(column).normalized();
    for (int later = column + 1; later < matrix.cols(); ++later) {
      matrix.col(later) -= unit.dot(matrix.col(later)) * unit;
    }
  }
  return taken;
}

/// Polynomials in rising degree, and the scaled functionals' values on them as [functional][form].
struct Candidates {
  std::vector<Form> forms;
  MatrixXd values;
};

constexpr double dependent = 1e-11;

/// Nearly dependent polynomials, such as {1, x} for two weak Robin ends, give huge cardinals.
constexpr double comfortable = 1e-2;

Candidates candidates_for(const Problem& problem, std::span<const Functional> functionals,
                          unsigned held, std::span<const Interpolation* const> kept) {
  std::set<int> unknowns;
  int highest_degree = kept.empty() ? 0 : 8;
  for (const Functional& functional : functionals) {
    for (const auto& [field, coefficient] : functional) {
      unknowns.insert(field.unknown);
      highest_degree += 1 + expr::total(field.orders);
    }
  }
  // In several variables each degree brings many monomials.
  if (std::popcount(held) > 1) highest_degree = std::min(highest_degree, 10);
  Candidates result{{}, MatrixXd(functionals.size(), 0)};
  for (int degree = 0; degree < highest_degree; ++degree) {
    for (const Expr& monomial : monomials(problem, held, degree)) {
      for (const int unknown : unknowns) {
        Form form(problem.unknowns.size());
        form[unknown] = monomial;
        for (const Interpolation* step : kept) step->impose_zero(form);
        Eigen::VectorXd column(functionals.size());
        for (int row = 0; row < column.size(); ++row) {
          column[row] = value_on(functionals[row], form) / size_of(problem, functionals[row]);
        }
        if (!column.allFinite()) continue;
        result.forms.push_back(std::move(form));
        result.values.conservativeResize(Eigen::NoChange, std::ssize(result.forms));
        result.values.rightCols<1>() = column;
      }
    }
    if (independent_columns(result.values, comfortable).size() == functionals.size()) break;
  }
  return result;
}

/// Rounding must not leave a term that should be absent, nor 0.9999999999999999 for 1.
double tidy(double weight) {
  const double whole = std::round(weight);
  return std::abs(weight - whole) < 1e-14 ? whole : weight;
}

}  // namespace

bool varies_along_face(const FieldTerm& term) {
  return !term.coefficient.is_constant() || term.field != trace_of(term.field);
}

LinearCondition::LinearCondition(const Statement& condition)
    : statement(&condition),
      terms(terms_of(condition.formula)),
      data(-expr::without_fields(condition.formula)) {
  for (const FieldTerm& term : terms) left = left + term.coefficient * Expr::field(term.field);
  for (int axis = 0; axis < expr::max_variables; ++axis) {
    if (terms.at(0).field.site[axis]) held |= 1U << axis;
  }
}

Interpolation::Interpolation(const Problem& problem, std::vector<LinearCondition> conditions,
                             std::span<const Interpolation> earlier) {
  const unsigned held = conditions.front().held;
  std::vector<const Interpolation*> kept;
  for (const Interpolation& step : earlier) {
    if (!step.conditions_.empty() && (step.conditions_[0].held & ~held) == 0) kept.push_back(&step);
  }
  for (LinearCondition& condition : conditions) normalise(problem, condition);
  const std::vector<Functional> functionals = functionals_of(conditions);
  const Candidates candidates = candidates_for(problem, functionals, held, kept);

  const std::vector<int> rows = independent_columns(candidates.values.transpose(), dependent);
  const MatrixXd values = candidates.values(rows, Eigen::indexing::all);
  std::vector<int> columns = independent_columns(values, comfortable);
  if (columns.size() < rows.size()) columns = independent_columns(values, dependent);
  if (rows.empty() || columns.size() < rows.size()) return;
  const MatrixXd weights = MatrixXd(values(Eigen::indexing::all, columns)).partialPivLu().inverse();

  for (int j = 0; j < std::ssize(rows) && rows[j] < std::ssize(conditions); ++j) {
    conditions_.push_back(conditions[rows[j]]);
    Form& cardinal = cardinals_.emplace_back(problem.unknowns.size());
    const double size = size_of(problem, functionals[rows[j]]);
    for (int m = 0; m < std::ssize(columns); ++m) {
      const double weight = tidy(weights(m, j)) / size;
      for (std::size_t k = 0; k < cardinal.size(); ++k) {
        const Expr term = std::abs(weight) * candidates.forms[columns[m]][k];
        cardinal[k] = weight < 0 ? cardinal[k] - term : cardinal[k] + term;
      }
    }
  }
  // A varying term may act on a trace that another condition sets, which must be met first.
  const std::size_t avoided = functionals.size() - conditions.size();
  if (rows.size() - conditions_.size() < avoided) passes_ = 2;
}

void Interpolation::correct(Form& form, bool with_data) const {
  for (int pass = 0; pass < passes_; ++pass) {
    const Form before = form;
    for (std::size_t j = 0; j < conditions_.size(); ++j) {
      const Expr wanted = with_data ? conditions_[j].data : 0.0;
      const Expr lack = wanted - expr::substitute(conditions_[j].left, before);
      for (std::size_t k = 0; k < form.size(); ++k) form[k] = form[k] + cardinals_[j][k] * lack;
    }
  }
}

}  // namespace reprise::problem
