#include "reprise/problem/kinks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

#include "problem/complaints.h"
#include "problem/orders.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/enclosure.h"
#include "reprise/expr/program.h"
#include "reprise/expr/subformulas.h"
#include "reprise/problem/features.h"
#include "reprise/problem/notation.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Interval;

/// Enough for a thousand zeros of one formula, each found to the last bit.
constexpr int most_bisections = 120'000;

// Lengths, relative to the range.
constexpr double finest_bisection = 1e-17;
constexpr double same_point = 1e-13;    // a few hundred rounding errors
constexpr double rounded_zero = 1e-6;   // rounding spreads a double zero over the root of that
constexpr double jump_distance = 1e-5;  // beyond such a spread

/// A jump is a difference that stays the same when taken this many times nearer.
constexpr double nearer = 64;

/// A smaller jump, relative to the formula's size, may be rounding.
constexpr double least_jump = 1e-11;

/// A jump is sought on lines through so many points.
constexpr int lines_tried = 5;

/// Nothing tells an unknown's size, so a jump in its values is sought up to each of these, with
/// the other fields at each of those.
constexpr std::array field_ranges{1e-9, 1e-6, 1e-3, 1.0, 1e3, 1e6, 1e9, 1e12};
constexpr std::array other_field_values{0.7, -0.7, 7e6};

/// A formula with more singular values than this is periodic, and a wider range shows nothing new.
constexpr std::size_t most_singular_values = 100;

/// The formulas at whose zeros the given ones are not analytic: those with fields, or the others.
std::vector<Expr> singular_sets(std::span<const Expr> formulas, bool with_fields = false) {
  std::map<std::uint64_t, Expr> sets;
  for (const Expr& part : expr::subformulas(formulas)) {
    const std::optional<Expr> set = expr::singular_set(part);
    if (set && set->has_fields() == with_fields && !set->is_constant())
      sets.emplace(set->fingerprint(), *set);
  }
  std::vector<Expr> list;
  list.reserve(sets.size());
  for (const auto& entry : sets) list.push_back(entry.second);
  return list;
}

bool depends_only_on(const Expr& formula, int axis) {
  for (int other = 0; other < expr::max_variables; ++other) {
    if (formula.depends_on(other) != (other == axis)) return false;
  }
  return true;
}

/// The intervals on which a formula of one variable is 0, by bisection of those that may hold one.
std::vector<Interval> zeros_of(const Expr& formula, int axis, const Axis& range) {
  expr::Enclosure enclosure(formula);
  const auto bound = [&](Interval interval) {
    expr::Box cell;
    cell[axis] = interval;
    return enclosure.on(cell);
  };
  std::vector<Interval> zeros;
  int bisections = 0;
  const auto search = [&](const auto& self, Interval cell, double at_low, double at_high) -> void {
    const expr::Enclosure::Bound here = bound(cell);
    // A change of sign counts even where rounding has made the bound too narrow.
    if (!here.range.contains(0) && !(at_low <= 0 && at_high >= 0) && !(at_low >= 0 && at_high <= 0))
      return;
    if (++bisections > most_bisections) return;
    const double middle = cell.middle();
    if (here.range.magnitude() > 0 && middle > cell.low && middle < cell.high &&
        cell.width() > finest_bisection * range.width()) {
      self(self, {cell.low, middle}, at_low, here.centre);
      self(self, {middle, cell.high}, here.centre, at_high);
    } else if (!zeros.empty() && cell.low - zeros.back().high <= same_point * range.width()) {
      zeros.back().high = cell.high;
    } else {
      zeros.push_back(cell);
    }
  };
  search(search, {range.low, range.high}, bound({range.low, range.low}).centre,
         bound({range.high, range.high}).centre);
  return zeros;
}

/// The first of a formula's singular points on a line at which it jumps.
std::optional<double> jump_among(std::span<const double> points, const Expr& formula, int axis,
                                 const Axis& range) {
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double gap = std::min(points[i] - (i > 0 ? points[i - 1] : range.low),
                                (i + 1 < points.size() ? points[i + 1] : range.high) - points[i]);
    std::vector<expr::Point> sides;
    for (double distance = std::min(jump_distance * range.width(), gap / 4); sides.size() < 8;
         distance /= nearer) {
      for (const double side : {-distance, distance}) sides.emplace_back()[axis] = points[i] + side;
    }
    for (const double x : coordinates(range, 8, GridKind::midpoints))
      sides.emplace_back()[axis] = x;
    const std::vector<double> values = expr::evaluate(formula, sides);
    for (std::size_t k = 0; k < 6; k += 2) {
      const double far = values[k + 1] - values[k], near = values[k + 3] - values[k + 2];
      if (std::abs(near) > least_jump * finite_peak(values) &&
          std::abs(far - near) < std::abs(near) / 16) {
        return points[i];
      }
    }
  }
  return std::nullopt;
}

/// The formula with distinct numbers near `value` for its fields, but the first variable for one.
Expr with_generic_fields(const Expr& formula, double value,
                         const std::optional<expr::Field>& varied = {}) {
  std::map<expr::Field, double> values;
  return expr::replace_fields(formula, [&](const expr::Field& field) {
    if (field == varied) return Expr::variable(0);
    const double next = value + 0.013 * static_cast<double>(values.size() + 1);
    return Expr(values.try_emplace(field, next).first->second);
  });
}

/// The nearest value of the first variable, whatever its size, at which a formula jumps.
std::optional<double> jump_of_any_size(const Expr& formula) {
  for (const double size : field_ranges) {
    const Axis range{"", -1.1 * size, 1.3 * size};  // lopsided, so that no cell ends at 0
    const std::vector<double> points = singular_points({&formula, 1}, 0, range);
    if (const auto jump = jump_among(points, formula, 0, range))
      return std::abs(*jump) < rounded_zero * size ? 0 : *jump;
    if (points.size() > most_singular_values) break;
  }
  return std::nullopt;
}

/// Where a formula jumps as one of its fields changes along an axis: "u = 0".
std::optional<std::string> jump_in_fields(const Problem& problem, const Expr& formula, int axis) {
  std::set<expr::Field> candidates;
  for (const Expr& set : singular_sets({&formula, 1}, true)) {
    for (const expr::Field& field : expr::fields(set)) {
      if (!field.site[axis]) candidates.insert(field);
    }
  }
  if (candidates.empty()) return std::nullopt;
  const Points points = problem.domain.scattered(lines_tried);
  std::set<std::uint64_t> tried;
  for (const expr::Field& field : candidates) {
    for (const expr::Point& point : points.list()) {
      expr::Site site;
      std::ranges::copy(point, site.begin());
      const Expr held = expr::hold(formula, site), varied = Expr::field(field);
      for (const double others : other_field_values) {
        const Expr line = with_generic_fields(held, others, expr::hold(varied, site).field());
        if (!tried.insert(line.fingerprint()).second) continue;
        if (const auto jump = jump_of_any_size(line))
          return fmt::format("{} = {:g}", print(problem, varied), *jump);
      }
    }
  }
  return std::nullopt;
}

/// Where an equation first differentiates the form across a jump: "x = 0.5".
std::optional<std::string> differentiated_jump(const Problem& problem, const Form& form) {
  if (singular_sets(form).empty()) return std::nullopt;
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    const std::vector<int> orders = orders_along(problem, axis);
    for (std::size_t k = 0; k < form.size(); ++k) {
      Expr lower = form[k];
      for (int order = 0; order < orders[k]; ++order) {
        if (order > 0) lower = expr::derivative(lower, axis);
        if (const auto jump = find_jump(problem.domain, lower, axis))
          return fmt::format("{} = {:g}", problem.domain[axis].name, *jump);
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<double> singular_points(std::span<const Expr> formulas, int axis, const Axis& range) {
  std::vector<double> points;
  for (const Expr& set : singular_sets(formulas)) {
    if (!depends_only_on(set, axis)) continue;
    for (const Interval& zero : zeros_of(set, axis, range)) {
      if (zero.width() > rounded_zero * range.width()) {
        points.insert(points.end(), {zero.low, zero.high});
      } else if (zero.low > range.low && zero.high < range.high) {
        points.push_back(zero.middle());
      }
    }
  }
  std::ranges::sort(points);
  const double same = same_point * std::max({range.width(), -range.low, range.high});
  std::vector<double> distinct;
  for (const double x : points) {
    if (x - (distinct.empty() ? range.low : distinct.back()) > same && range.high - x > same)
      distinct.push_back(x);
  }
  return distinct;
}

std::optional<double> find_jump(const Domain& domain, const Expr& formula, int axis) {
  std::vector<Expr> sets = singular_sets({&formula, 1});
  std::erase_if(sets, [&](const Expr& set) { return !set.depends_on(axis); });
  if (sets.empty()) return std::nullopt;
  const Expr plain = with_generic_fields(formula, other_field_values[0]);
  const Points scattered = domain.scattered(domain.dimension() == 1 ? 1 : lines_tried);
  std::vector<expr::Point> through(scattered.list().begin(), scattered.list().end());
  if (domain.dimension() > 1) {  // a small patch lies between such lines
    const Features features = find_features(domain, {&plain, 1});
    const Points inside = points_in_features(domain, features, 64);
    through.insert(through.end(), inside.list().begin(), inside.list().end());
  }
  for (const expr::Point& point : through) {
    expr::Site line;
    std::copy_n(point.begin(), domain.dimension(), line.begin());
    line[axis].reset();
    const Expr along = expr::hold(plain, line);
    std::vector<double> singular = singular_points({&along, 1}, axis, domain[axis]);
    std::erase_if(singular, [&](double x) {
      std::array sides{point, point};
      sides[0][axis] = x - rounded_zero * domain[axis].width();
      sides[1][axis] = x + rounded_zero * domain[axis].width();
      return std::ranges::count(contains(domain.test(), sides), true) < 2;
    });
    if (const auto jump = jump_among(singular, along, axis, domain[axis])) {
      return std::abs(*jump) < same_point * domain[axis].width() ? 0 : *jump;
    }
  }
  return std::nullopt;
}

void check_differentiated(const Problem& problem) {
  const Interfaces& interfaces = problem.interfaces;
  for (const auto& [formula, axis, place, has_step] : problem.differentiated) {
    const std::string& name = problem.domain[axis].name;
    std::optional<double> jump;
    if (interfaces.sides.empty()) jump = find_jump(problem.domain, formula, axis);
    for (const Side& side : interfaces.sides) {
      if (!jump) jump = find_jump(problem.domain, interfaces.on_side(formula, side.signs), axis);
    }
    const std::optional<std::string> where =
        jump ? fmt::format("{} = {:g}", name, *jump) : jump_in_fields(problem, formula, axis);
    if (!where) continue;
    throw refusal(
        problem, place,
        fmt::format("a derivative by {} is taken across a kink or jump at {}, which gives an "
                    "impulse (a delta function) that the residual cannot include",
                    name, *where),
        "If a coefficient jumps at a fixed place, write it with if, heaviside or sign, and keep "
        "any layer thicker than 1e-8 of the ranges. Otherwise make the differentiated term an "
        "unknown of its own, such as a flux or a bending moment, or smooth the kink, for example "
        "with sqrt(x^2 + 1e-8) for abs(x).");
  }
}

void check_smooth(const Problem& problem, Method method, const Form& form) {
  const auto check = [&](const Form& formulas, std::string_view origin, const std::string& remedy) {
    const std::optional<std::string> place = differentiated_jump(problem, formulas);
    if (!place) return;
    throw InputError(problem.place,
                     fmt::format("in problem {}, {} a kink or jump at {}, which no smooth network "
                                 "can remove from the solution",
                                 problem.name, origin, *place),
                     remedy);
  };
  Form guess(problem.unknowns.size());
  std::ranges::transform(problem.guess, guess.begin(), &Statement::formula);
  check(guess, "the guess has", "Give a smooth guess.");
  // On a shape, the trial solution is built of parts that were each found smooth.
  if (method == Method::trial && is_box(problem))
    check(form, "the conditions give the trial solution", use_penalty);
}

}  // namespace reprise::problem
