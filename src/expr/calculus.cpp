#include "reprise/expr/calculus.h"

#include <algorithm>
#include <numbers>
#include <stdexcept>

#include "reprise/expr/subformulas.h"

namespace reprise::expr {
namespace {

/// Maps formulas bottom-up. `direct` gives the image of a leaf, or of anything not worth entering;
/// `combine` that of the rest, from its operands'.
template <typename Direct, typename Combine>
std::vector<Expr> transform_all(std::span<const Expr> roots, const Direct& direct,
                                const Combine& combine) {
  const auto visit = [&](const Expr& e, const auto& image_of) -> Expr {
    if (std::optional<Expr> image = direct(e)) return *std::move(image);
    const Expr left = image_of(e.left());
    return combine(e, left, operand_count(e.op()) == 2 ? image_of(e.right()) : left);
  };
  Walk<Expr> walk;
  std::vector<Expr> results;
  results.reserve(roots.size());
  for (const Expr& root : roots) results.push_back(walk(root, visit));
  return results;
}

template <typename Direct, typename Combine>
Expr transform(const Expr& root, const Direct& direct, const Combine& combine) {
  return transform_all({&root, 1}, direct, combine).front();
}

Expr rebuild(const Expr& e, const Expr& left, const Expr& right) {
  return left == e.left() && right == e.right() ? e : Expr::apply(e.op(), left, right);
}

/// f'(a), for e = f(a).
Expr outer_derivative(const Expr& e) {
  const Expr& a = e.left();
  const auto call = [](Op op, const Expr& operand) { return Expr::apply(op, operand); };
  switch (e.op()) {
    case Op::negate: return -1.0;
    case Op::sin: return call(Op::cos, a);
    case Op::cos: return -call(Op::sin, a);
    case Op::tan: return 1 + e * e;
    case Op::asin: return 1 / call(Op::sqrt, 1 - a * a);
    case Op::acos: return -1 / call(Op::sqrt, 1 - a * a);
    case Op::atan: return 1 / (1 + a * a);
    case Op::sinh: return call(Op::cosh, a);
    case Op::cosh: return call(Op::sinh, a);
    case Op::tanh: return 1 - e * e;
    case Op::asinh: return 1 / call(Op::sqrt, a * a + 1);
    case Op::acosh: return 1 / call(Op::sqrt, a * a - 1);
    case Op::atanh: return 1 / (1 - a * a);
    case Op::exp: return e;
    case Op::log: return 1 / a;
    case Op::sqrt: return 0.5 / e;
    case Op::abs: return call(Op::sign, a);
    case Op::sign: return 0.0;
    case Op::erf: return 2 * std::numbers::inv_sqrtpi * call(Op::exp, -(a * a));
    default: throw std::logic_error("not a function of one operand");
  }
}

/// The rest of a product, if it has that factor.
std::optional<Expr> cofactor(const Expr& product, const Expr& factor) {
  if (product == factor) return 1.0;
  if (product.op() != Op::negate && product.op() != Op::multiply) return std::nullopt;
  if (const auto rest = cofactor(product.left(), factor)) {
    return product.op() == Op::negate ? -*rest : *rest * product.right();
  }
  const auto rest = product.op() == Op::multiply ? cofactor(product.right(), factor) : std::nullopt;
  return rest ? std::optional(product.left() * *rest) : std::nullopt;
}

/// b'/b for b = c + exp(g), in a form that stays finite where a steep logistic step overflows.
std::optional<Expr> logistic_rate(const Expr& b, const Expr& db) {
  if (b.op() != Op::add) return std::nullopt;
  const bool constant_first = b.left().is_constant();
  const Expr &c = constant_first ? b.left() : b.right(),
             &power = constant_first ? b.right() : b.left();
  if (!c.is_constant() || power.op() != Op::exp) return std::nullopt;
  const std::optional<Expr> slope = cofactor(db, power);
  return slope ? std::optional(*slope * (1 - c / b)) : std::nullopt;
}

/// The derivative of e, given those of its operands.
Expr chain_rule(const Expr& e, const Expr& da, const Expr& db) {
  const Expr& a = e.left();
  const Expr& b = e.right();
  switch (e.op()) {
    case Op::add: return da + db;
    case Op::subtract: return da - db;
    case Op::multiply: return da * b + a * db;
    case Op::divide:
      if (const auto rate = logistic_rate(b, db)) return da / b - e * *rate;
      return (da - e * db) / b;
    case Op::power:
      if (db.is(0)) return da.is(0) ? da : b * pow(a, b - 1) * da;
      return e * (db * Expr::apply(Op::log, a) + b * da / a);
    case Op::atan2: return (b * da - a * db) / (a * a + b * b);
    case Op::where: return Expr::apply(Op::where, a, db);
    default: return outer_derivative(e) * da;
  }
}

/// Whether the chosen fields enter only as terms with coefficients free of all fields. This reads
/// the structure alone, since terms can cancel under any values put in for the other fields.
template <typename Chosen>
bool is_linear_in(const Expr& formula, const Chosen& chosen) {
  constexpr double no_fields = 0, other_fields = 1, linear = 2, nonlinear = 3;
  const auto direct = [&](const Expr& e) -> std::optional<Expr> {
    if (!e.has_fields()) return no_fields;
    if (e.op() == Op::field) return chosen(e.field()) ? linear : other_fields;
    return std::nullopt;
  };
  const auto combine = [](const Expr& e, const Expr& a, const Expr& b) -> Expr {
    const bool keeps_linear = e.op() == Op::add || e.op() == Op::subtract || e.op() == Op::negate ||
                              (e.op() == Op::multiply && (a.is(no_fields) || b.is(no_fields))) ||
                              (e.op() == Op::divide && b.is(no_fields)) || e.op() == Op::where;
    const double worse = std::max(a.value(), b.value());
    return keeps_linear || worse < linear ? worse : nonlinear;
  };
  return !transform(formula, direct, combine).is(nonlinear);
}

}  // namespace

Expr derivative(const Expr& formula, int axis) { return derivatives({&formula, 1}, axis).front(); }

std::vector<Expr> derivatives(std::span<const Expr> formulas, int axis) {
  const auto direct = [&](const Expr& e) -> std::optional<Expr> {
    if (!e.depends_on(axis)) return 0.0;
    if (e.op() == Op::variable) return 1.0;
    if (e.op() != Op::field) return std::nullopt;
    Field raised = e.field();
    ++raised.orders[axis];
    return Expr::field(raised);
  };
  return transform_all(formulas, direct, chain_rule);
}

Expr derivative(const Expr& formula, const Orders& orders) {
  Expr result = formula;
  for (int axis = 0; axis < max_variables; ++axis) {
    for (int times = 0; times < orders[axis]; ++times) result = derivative(result, axis);
  }
  return result;
}

Expr partial(const Expr& formula, const Field& field) {
  const auto direct = [&](const Expr& e) -> std::optional<Expr> {
    if (!e.has_fields()) return 0.0;
    if (e.op() == Op::field) return e.field() == field ? 1.0 : 0.0;
    return std::nullopt;
  };
  return transform(formula, direct, chain_rule);
}

Expr hold(const Expr& formula, const Site& site) {
  if (site == Site{}) return formula;
  const auto direct = [&](const Expr& e) -> std::optional<Expr> {
    if (operand_count(e.op()) > 0) return std::nullopt;
    if (e.op() == Op::variable && site[e.axis()]) return *site[e.axis()];
    if (e.op() != Op::field) return e;
    Field held = e.field();
    for (int axis = 0; axis < max_variables; ++axis) {
      if (!held.site[axis]) held.site[axis] = site[axis];
    }
    return Expr::field(held);
  };
  return transform(formula, direct, rebuild);
}

Expr replace_fields(const Expr& formula, const std::function<Expr(const Field&)>& replacement) {
  const auto direct = [&](const Expr& e) -> std::optional<Expr> {
    if (!e.has_fields()) return e;
    if (e.op() == Op::field) return replacement(e.field());
    return std::nullopt;
  };
  return transform(formula, direct, rebuild);
}

Expr replace_fitted(const Expr& formula, const std::function<Expr(int)>& replacement) {
  const auto direct = [&](const Expr& e) -> std::optional<Expr> {
    if (!e.has_fitted()) return e;
    if (e.op() == Op::fitted) return replacement(e.fitted().index);
    return std::nullopt;
  };
  return transform(formula, direct, rebuild);
}

Expr substitute(const Expr& formula, std::span<const Expr> solutions) {
  return replace_fields(formula, [&](const Field& field) {
    return hold(derivative(solutions[field.unknown], field.orders), field.site);
  });
}

Expr with_normal(const Expr& formula, std::span<const Expr> normal) {
  const auto direct = [&](const Expr& e) -> std::optional<Expr> {
    if (!e.has_normal()) return e;
    if (e.op() == Op::normal) return normal[e.axis()];
    return std::nullopt;
  };
  return transform(formula, direct, rebuild);
}

Expr replace_variables(const Expr& formula, std::span<const Expr> values) {
  const auto direct = [&](const Expr& e) -> std::optional<Expr> {
    if (operand_count(e.op()) > 0) return std::nullopt;
    return e.op() == Op::variable ? values[e.axis()] : e;
  };
  return transform(formula, direct, rebuild);
}

std::vector<Expr> jump_levels(const Expr& formula) {
  std::vector<Expr> levels;
  for (const Expr& part : subformulas({&formula, 1})) {
    if (part.op() == Op::sign) levels.push_back(part.left());
  }
  return levels;
}

Expr on_side(const Expr& formula, const Expr& level, int sign) {
  const auto direct = [&](const Expr& e) -> std::optional<Expr> {
    if (operand_count(e.op()) == 0) return e;
    if (e.op() == Op::sign && e.left() == level) return sign;
    if (e.op() == Op::abs && e.left() == level) return sign * level;
    return std::nullopt;
  };
  return transform(formula, direct, rebuild);
}

std::vector<Field> fields(const Expr& formula) {
  std::vector<Field> found;
  for (const Expr& part : subformulas_around_fields({&formula, 1})) {
    if (part.op() == Op::field) found.push_back(part.field());
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());  // -0.0 and 0.0 are one site
  return found;
}

bool is_linear(const Expr& formula) {
  return is_linear_in(formula, [](const Field&) { return true; });
}

bool enters_linearly(const Expr& formula, const Field& field) {
  return is_linear_in(formula, [&](const Field& other) { return other == field; });
}

Expr without_fields(const Expr& formula) {
  return replace_fields(formula, [](const Field&) { return Expr(0.0); });
}

}  // namespace reprise::expr
