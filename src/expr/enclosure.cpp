#include "reprise/expr/enclosure.h"

#include <limits>
#include <map>

#include "reprise/expr/calculus.h"
#include "reprise/expr/subformulas.h"

namespace reprise::expr {
namespace {

// How far an operand may range over a cell. Each limit leaves the operation plain to see at eight
// Gauss nodes, though not yet resolved by them.
constexpr double wave_range = 19;         // three periods
constexpr double exponential_range = 24;  // seven standard deviations of a Gaussian
constexpr double step_range = 12;         // of tanh or erf
constexpr double singular_ratio = 32;     // the range over the distance from a singularity

/// The last three are divided by this for a strict bound, which leaves about six digits to them.
constexpr double strictness = 4;

bool is_polynomial_power(double exponent) {
  return exponent >= 0 && exponent == std::round(exponent);
}

/// The same formula, as operations whose ranges are sharp.
Expr for_intervals(const Expr& e) {
  if (e.op() == Op::fitted) return e.fitted().guess;
  if (e.op() == Op::multiply && e.left() == e.right()) return pow(e.left(), 2);
  if (e.op() != Op::power || e.right().is_constant()) return e;
  return Expr::apply(Op::exp, e.right() * Expr::apply(Op::log, e.left()));
}

int ramp_of(const Expr& e) {
  if (e.op() != Op::add && e.op() != Op::subtract) return 0;
  if (e.right().op() != Op::abs) return 0;
  const Expr& inner = e.right().left();
  return inner != e.left() && inner != -e.left() ? 0 : e.op() == Op::add ? 1 : -1;
}

Interval plain_range(const Expr& given, Interval x) {
  if (given.is_constant()) return {given.value(), given.value()};
  if (given.op() == Op::variable) return x;
  const Interval left = plain_range(given.left(), x);
  if (operand_count(given.op()) == 1) return range_of(given.op(), left);
  if (given.op() == Op::multiply && given.left() == given.right()) {
    return range_of(Op::power, left, {2, 2});
  }
  return range_of(given.op(), left, plain_range(given.right(), x));
}

Interval slope_of(Op op, Interval operand) {
  static const std::map<Op, Expr> derivatives = [] {
    std::map<Op, Expr> all{{Op::negate, -1.0}};
    for (const Function& each : functions()) {
      all[each.op] = derivative(Expr::apply(each.op, Expr::variable(0)), 0);
    }
    return all;
  }();
  return plain_range(derivatives.at(op), operand);
}

bool meets_cut(Interval y, Interval x) { return y.low < 0 && y.high >= 0 && x.low < 0; }

Roughness roughness_of(Op op, Interval a, Interval b, double factor) {
  const auto beyond = [&](double limit) {
    return factor * a.width() > limit ? Roughness::scale : Roughness::none;
  };
  const auto near = [&](Interval operand, double distance) {
    return factor * operand.width() > singular_ratio * std::max(distance, 0.0)
               ? Roughness::singularity
               : Roughness::none;
  };
  switch (op) {
    case Op::abs: return a.low < 0 && a.high > 0 ? Roughness::crossing : Roughness::none;
    case Op::sign: return a.contains(0) && a.width() > 0 ? Roughness::crossing : Roughness::none;
    case Op::sin:
    case Op::cos: return beyond(factor * wave_range);
    case Op::exp:
    case Op::sinh:
    case Op::cosh: return beyond(exponential_range);
    case Op::tanh:
    case Op::erf: return beyond(step_range);
    case Op::atan:
    case Op::asinh: return near(a, std::hypot(a.mignitude(), 1) / 2);
    case Op::tan: return near(a, range_of(Op::cos, a).mignitude());
    case Op::asin:
    case Op::acos:
    case Op::atanh: return near(a, 1 - a.magnitude());
    case Op::acosh: return near(a, a.low - 1);
    case Op::log:
    case Op::sqrt: return near(a, a.mignitude());
    case Op::divide: return near(b, b.mignitude());
    case Op::atan2:
      if (near({0, a.width() + b.width()}, std::hypot(a.mignitude(), b.mignitude())) !=
          Roughness::none) {
        return Roughness::singularity;
      }
      return meets_cut(a, b) ? Roughness::crossing : Roughness::none;
    case Op::power:
      if (!is_polynomial_power(b.low) && near(a, a.mignitude()) != Roughness::none) {
        return Roughness::singularity;
      }
      // A high power is an exponential in the logarithm of its base.
      return std::abs(b.low) * 2 <= exponential_range
                 ? Roughness::none
                 : beyond(exponential_range * a.magnitude() / std::abs(b.low));
    default: return Roughness::none;
  }
}

double carried(double rough, Interval slope) {
  return rough > 0 && slope.magnitude() > 0 ? rough * slope.magnitude() : 0;
}

}  // namespace

std::optional<Expr> singular_set(const Expr& formula) {
  switch (formula.op()) {
    case Op::divide: return formula.right();
    case Op::power:
      if (formula.right().is_constant() && is_polynomial_power(formula.right().value())) break;
      return formula.left();
    case Op::abs:
    case Op::sign:
    case Op::atan2:
    case Op::log:
    case Op::sqrt: return formula.left();
    case Op::tan: return Expr::apply(Op::cos, formula.left());
    case Op::asin:
    case Op::acos:
    case Op::acosh:
    case Op::atanh: return 1 - pow(formula.left(), 2);
    default: break;
  }
  return std::nullopt;
}

Enclosure::Enclosure(const Expr& formula) {
  Walk<int>()(formula, [&](const Expr& given, const auto& index_of) -> int {
    const Expr e = for_intervals(given);
    Node node{e.op()};
    if (e.is_constant()) {
      node.centre = node.range.low = node.range.high = e.value();
    } else if (operand_count(e.op()) == 0) {
      inputs_.push_back(e);
      input_nodes_.push_back(static_cast<int>(nodes_.size()));
    } else {
      node.left = index_of(e.left());
      node.right = index_of(e.right());
      node.operand = e.left().fingerprint();
      node.ramp = ramp_of(e);
    }
    nodes_.push_back(node);
    return static_cast<int>(nodes_.size()) - 1;
  });
}

Enclosure::Bound Enclosure::on(const Box& cell, bool strict) {
  strict_ = strict;
  axes_.clear();
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const int axis = axes_.emplace_back(inputs_[i].axis());
    Node& node = nodes_[input_nodes_[i]];
    node.range = cell[axis];
    node.centre = node.range.middle();
    const double radius = std::max(node.centre - node.range.low, node.range.high - node.centre);
    node.slopes[axis] = {radius, radius};
  }
  return bound();
}

Enclosure::Bound Enclosure::between(std::span<const double> from, std::span<const double> to) {
  strict_ = true;
  axes_ = {0};
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    Node& node = nodes_[input_nodes_[i]];
    node.range = {std::min(from[i], to[i]), std::max(from[i], to[i])};
    node.centre = node.range.middle();
    node.slopes[0] = {(to[i] - from[i]) / 2, (to[i] - from[i]) / 2};
  }
  return bound();
}

void Enclosure::evaluate(Node& node) const {
  const Node &a = nodes_[node.left], &b = nodes_[node.right];
  node.centre = range_of(node.op, {a.centre, a.centre}, {b.centre, b.centre}).low;
  node.range = range_of(node.op, a.range, b.range);
  node.own = roughness_of(node.op, a.range, b.range, strict_ ? strictness : 1);
  node.jumps = a.jumps || b.jumps || (node.op == Op::sign && node.own != Roughness::none) ||
               (node.op == Op::atan2 && meets_cut(a.range, b.range));
  constexpr Interval one{1, 1};
  Interval by_left = one, by_right;
  if (node.ramp != 0) {
    const Interval kept = node.ramp > 0
                              ? Interval{std::max(a.range.low, 0.0), std::max(a.range.high, 0.0)}
                              : Interval{std::min(a.range.low, 0.0), std::min(a.range.high, 0.0)};
    node.range = kept + kept;
  }
  switch (node.op) {
    case Op::add: by_right = one; break;
    case Op::subtract: by_right = {-1, -1}; break;
    case Op::multiply:
      by_left = b.range;
      by_right = a.range;
      break;
    case Op::divide:
      by_left = one / b.range;
      by_right = Interval{} - node.range * by_left;
      break;
    case Op::power: by_left = b.range * range_of(Op::power, a.range, b.range - one); break;
    case Op::atan2: {
      const Interval square =
          range_of(Op::power, a.range, {2, 2}) + range_of(Op::power, b.range, {2, 2});
      by_left = b.range / square;
      by_right = Interval{} - a.range / square;
      break;
    }
    case Op::where:
      by_left = node.range;
      by_right = range_of(Op::where, a.range, one);
      break;
    default: by_left = slope_of(node.op, a.range);
  }
  double radius = 0;
  for (const int axis : axes_) {
    node.slopes[axis] = node.range.width() == 0 && std::isfinite(node.centre)
                            ? Interval{}
                            : by_left * a.slopes[axis] + by_right * b.slopes[axis];
    radius += node.slopes[axis].magnitude();
  }
  // The mean value form is the sharper where a variable occurs several times.
  radius += std::numeric_limits<double>::epsilon() * (radius + std::abs(node.centre));
  if (!node.jumps && radius > 0 && std::isfinite(radius) && node.range.contains(node.centre)) {
    node.range = {std::max(node.range.low, node.centre - radius),
                  std::min(node.range.high, node.centre + radius)};
  }
  judge(node, static_cast<int>(&node - nodes_.data()), by_left, by_right);
}

void Enclosure::judge(Node& node, int index, Interval by_left, Interval by_right) const {
  const Node &a = nodes_[node.left], &b = nodes_[node.right];
  const double from_left = carried(a.rough, by_left), from_right = carried(b.rough, by_right);
  const double own = node.own == Roughness::none ? 0
                     : node.op == Op::abs        ? 2 * std::min(-a.range.low, a.range.high)
                                                 : node.range.width();
  node.rough = std::min(from_left + from_right + own, node.range.width());
  // An operand that has a singularity or a jump makes this operation look rough too.
  const int inherited = from_left >= from_right ? a.cause : b.cause;
  const bool is_cause = own > 0 && (from_left + from_right == 0 || node.own == Roughness::scale ||
                                    own > 2 * (from_left + from_right));
  node.cause = node.rough == 0 ? -1 : is_cause ? index : inherited;
}

Enclosure::Bound Enclosure::bound() {
  Bound result;
  bool only_simple_crossings = true;
  std::vector<std::uint64_t> seen;
  for (int index = 0; index < std::ssize(nodes_); ++index) {
    Node& node = nodes_[index];
    if (node.left < 0) continue;
    evaluate(node);
    if (node.own == Roughness::crossing || node.own == Roughness::singularity) {
      result.singular.push_back(index);
    }
    if (node.op != Op::abs && node.op != Op::sign) {
      only_simple_crossings =
          only_simple_crossings && (node.own == Roughness::none || node.rough == 0);
      continue;
    }
    if (std::ranges::count(seen, node.operand) > 0) continue;
    seen.push_back(node.operand);
    const Node& operand = nodes_[node.left];
    if (operand.centre > 0) result.branch += node.operand;
    if (node.own == Roughness::none) continue;
    result.crossings.push_back(operand.centre > 0 ? -node.operand : node.operand);
    only_simple_crossings = only_simple_crossings && std::ranges::any_of(axes_, [&](int axis) {
                              return operand.slopes[axis].mignitude() > 0;
                            });
  }
  if (!only_simple_crossings) result.crossings.clear();
  const Node& root = nodes_.back();
  result.range = root.range;
  result.centre = root.centre;
  result.rough = root.rough;
  if (root.cause < 0) return result;
  const Node& cause = nodes_[result.operation = root.cause];
  result.roughness = cause.own;
  const Node& operand = nodes_[cause.op == Op::divide ? cause.right : cause.left];
  for (const int axis : axes_) {
    double slope = operand.slopes[axis].magnitude();
    // An angle is singular at a point, and so in both its operands.
    if (cause.op == Op::atan2 && cause.own == Roughness::singularity)
      slope += nodes_[cause.right].slopes[axis].magnitude();
    result.steepness[axis] = std::isnan(slope) ? HUGE_VAL : slope;
  }
  return result;
}

}  // namespace reprise::expr
