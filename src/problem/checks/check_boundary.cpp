#include "problem/checks/check_boundary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <tuple>

#include "problem/complaints.h"
#include "problem/orders.h"
#include "problem/stand_ins.h"
#include "reprise/base/spelling.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/places.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/time_axis.h"

namespace reprise::problem {
namespace {

/// A coefficient that is this part of its size inside has vanished on the boundary.
constexpr double vanished = 1e-6;

/// A flow with no more than this part across the boundary runs along it.
constexpr double grazing = 1e-3;

constexpr auto add_condition =
    "No condition is assumed by default. Add one for that part, such as `u_n = 0 on rest` for zero "
    "flux.";

/// What the equations call for on each piece of the boundary.
class Needs {
 public:
  explicit Needs(const Problem& problem) : problem_(problem) {
    const Points inside = problem.domain.scattered(8);
    for (std::size_t e = 0; e < problem.equations.size(); ++e) {
      for (const auto& [field, coefficient] : terms_of(problem.equations[e].formula)) {
        if (expr::total(field.orders) == 0) continue;
        const expr::Expr known = at_any_state(coefficient);
        terms_.push_back({e, field, known, finite_peak(expr::evaluate(known, inside.list()))});
      }
    }
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      const Axis& range = problem.domain[axis];
      is_time_.push_back(range.name == expr::time_name || acts_as_time(problem, axis));
      for (const double end : {range.low, range.high}) {
        if (is_singular_face(problem, axis, end)) singular_.emplace(axis, end);
      }
    }
  }

  /// False at an end of time, and on a singular face.
  bool takes_conditions(const Piece& piece) const {
    const std::optional<Face>& face = piece.face();
    return piece.bounds_space() &&
           !(face && (is_time_[face->axis] || singular_.contains({face->axis, face->value})));
  }

  std::vector<Piece> bare_pieces() const {
    std::vector<Piece> pieces = uncovered(problem_);
    std::erase_if(pieces, [&](const Piece& piece) { return !takes_conditions(piece); });
    return pieces;
  }

  /// The sum of the unknowns' orders across a piece, at its first landmark.
  int order_across(const Piece& piece) const {
    struct Sum {
      double value = 0, size = 0;
    };
    std::map<std::tuple<std::size_t, int, int>, Sum> sums;  // by equation, unknown and order
    for (const auto& [equation, field, coefficient, size] : terms_) {
      double slant = 1;
      for (int axis = 0; axis < problem_.dimension(); ++axis)
        slant *= std::pow(piece.landmarks().normals()[0][axis], field.orders[axis]);
      Sum& sum = sums[{equation, field.unknown, expr::total(field.orders)}];
      sum.value += slant * expr::evaluate(coefficient, piece.landmarks()[0]);
      sum.size += std::abs(slant) * size;
    }
    std::vector<int> orders(problem_.unknowns.size());
    for (const auto& [term, sum] : sums) {
      const auto [equation, unknown, order] = term;
      if (std::abs(sum.value) > vanished * sum.size)
        orders[unknown] = std::max(orders[unknown], order);
    }
    return std::accumulate(orders.begin(), orders.end(), 0);
  }

 private:
  struct Term {
    std::size_t equation;
    expr::Field field;
    expr::Expr coefficient;
    double size;  // inside
  };

  const Problem& problem_;
  std::vector<Term> terms_;
  std::vector<bool> is_time_;
  std::set<std::pair<int, double>> singular_;  // faces, by axis and value
};

const Place& place_of_conditions(const Problem& problem) {
  return problem.conditions.empty() ? problem.place : problem.conditions.front().place;
}

std::string no_condition_on(const Problem& problem, const Piece& piece) {
  return fmt::format("a part of the boundary has no condition, for example at {}",
                     describe(problem, piece.landmarks()[0]));
}

/// A point without a condition at which a single equation of first order flows in. Without a time
/// it may be followed either way, so it lacks one only if such points lie on both sides.
std::optional<expr::Point> bare_inflow(const Problem& problem, std::span<const Piece> bare) {
  const std::optional<TimeAxis> time = time_axis(problem);
  expr::Expr orientation = 1;
  const std::vector<FieldTerm> terms = terms_of(problem.equations[0].formula);
  bool is_oriented = false;
  for (const auto& [field, coefficient] : terms) {
    if (expr::total(field.orders) == 0) continue;
    if (coefficient.has_fields()) return std::nullopt;
    if (time && field.orders[time->axis] == 1) {
      const double sense = time->start == problem.domain[time->axis].high ? -1 : 1;
      orientation = sense * expr::Expr::apply(expr::Op::sign, coefficient);
      is_oriented = true;
    }
  }
  std::optional<expr::Point> inflow;
  bool has_outflow = false;
  for (const Piece& piece : bare) {
    if (time && piece.level().depends_on(time->axis)) continue;
    expr::Expr outward, size;
    for (const auto& [field, coefficient] : terms) {
      if (expr::total(field.orders) == 0) continue;
      const auto axis = std::ranges::find(field.orders, 1) - field.orders.begin();
      if (!piece.frame().is_space[axis]) continue;
      outward = outward + orientation * coefficient * piece.normal()[axis];
      size = size + expr::Expr::apply(expr::Op::abs, coefficient);
    }
    const std::vector<double> slants = expr::evaluate(outward / size, piece.landmarks().list());
    for (std::size_t i = 0; i < slants.size(); ++i) {
      if (slants[i] < -grazing) inflow = piece.landmarks()[i];
      has_outflow = has_outflow || slants[i] > grazing;
    }
  }
  return is_oriented || has_outflow ? inflow : std::nullopt;
}

}  // namespace

std::optional<std::string> point_without_condition(const Problem& problem) {
  const std::vector<Piece> pieces = Needs(problem).bare_pieces();
  if (pieces.empty()) return std::nullopt;
  return describe(problem, pieces[0].landmarks()[0]);
}

std::optional<IllPosedness> find_missing_condition(const Problem& problem) {
  const auto is_of_higher_order = [](const Statement& each) {
    return total_order(each.formula) > 1;
  };
  const Needs needs(problem);
  if (std::ranges::none_of(problem.equations, is_of_higher_order)) {
    const std::optional<expr::Point> inflow =
        problem.equations.size() == 1 ? bare_inflow(problem, needs.bare_pieces()) : std::nullopt;
    if (!inflow) return std::nullopt;
    return IllPosedness{place_of_conditions(problem),
                        "no condition gives the inflow at " + describe(problem, *inflow),
                        "Give the value of the unknown on the whole inflow boundary.", true};
  }
  for (const Piece& piece : needs.bare_pieces()) {
    if (needs.order_across(piece) < 2) continue;
    return IllPosedness{place_of_conditions(problem),
                        no_condition_on(problem, piece) + ", so there are many solutions",
                        add_condition, true};
  }
  return std::nullopt;
}

Warnings check_boundary(const Problem& problem) {
  const Place& place = place_of_conditions(problem);
  Warnings warnings;
  const Needs needs(problem);
  for (const Piece& piece : needs.bare_pieces()) {
    // What flows out needs none, and a first order cannot tell here which way it flows.
    const bool is_needed = needs.order_across(piece) > 1;
    if (!is_needed && !warnings.empty()) continue;
    warnings = {
        warning(problem, place, no_condition_on(problem, piece),
                is_needed ? add_condition
                          : "That is right only on an outflow boundary, or where the coefficients "
                            "of the highest derivatives vanish. Otherwise add a condition there.")};
    if (is_needed) return warnings;
  }
  for (const Piece& piece : problem.domain.boundary()) {
    if (!needs.takes_conditions(piece)) continue;
    const int order = needs.order_across(piece), least = order / 2, most = order - least;
    const std::vector<double> counts = conditions_at(problem, piece);
    const auto odd = std::ranges::find_if(counts, [&](double count) {
      return count > 0 && (count < least || (count > most && problem.unknowns.size() == 1));
    });
    if (odd == counts.end()) continue;
    warnings.push_back(warning(
        problem, place,
        fmt::format("there are perhaps too {} conditions: the boundary has {:g} at {}, but "
                    "equations of this order usually need {}",
                    *odd < least ? "few" : "many", *odd,
                    describe(problem, piece.landmarks()[odd - counts.begin()]), least),
        *odd < least ? fmt::format("Add what is missing there. `rest` does not include a part that "
                                   "already has a condition, even on another unknown. {}",
                                   periodic_advice)
                     : "Where conditions on different quantities overlap, such as a value and a "
                       "flux, all of them are imposed. To apply one only where no other does, "
                       "write `on rest`."));
    break;
  }
  return warnings;
}

}  // namespace reprise::problem
