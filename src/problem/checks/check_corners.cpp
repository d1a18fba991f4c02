#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "problem/complaints.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/notation.h"
#include "reprise/problem/samples.h"

// A condition holds all along its face, so its derivatives along the face hold too. At a corner,
// those of two faces fix several derivatives of a smooth solution. Any condition or equation in
// just these must then hold already; if it does not, the solution cannot be smooth there.
namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Field;

/// A statement, or a derivative of it, that must be 0 at one corner.
struct Relation {
  const Statement* origin;
  Expr formula;  // with every variable held
  expr::Site corner;
  double size;  // of its part without unknowns, away from the corner too
};

struct Known {
  double value, size;
  const Statement* origin;
};

struct Conflict {
  Relation relation;
  double miss;
};

/// The corners where faces across two axes meet. Any other variable is held at some inner value.
class Corners {
 public:
  Corners(const Problem& problem, int first, int second)
      : problem_(problem), samples_(problem.domain.scattered(6)) {
    std::copy_n(samples_[0].begin(), problem.dimension(), inner_.begin());
    inner_[first] = inner_[second] = std::nullopt;
    for (const double a : faces_across(first)) {
      for (const double b : faces_across(second)) {
        expr::Site& corner = corners_.emplace_back(inner_);
        corner[first] = a;
        corner[second] = b;
      }
    }
  }

  std::optional<std::string> complaint() {
    if (const auto conflict = first_conflict(condition_relations())) {
      return warning(problem_, conflict->relation.origin->place,
                     "the conditions disagree " + explain(*conflict),
                     "The solution is not smooth at that corner, so a network converges slowly "
                     "near it. If that is intended, use the method `penalty`, since no trial "
                     "solution meets both conditions.");
    }
    std::vector<Relation> relations;
    for (const Statement& equation : problem_.equations)
      add(equation, equation.formula, {}, relations);
    if (const auto conflict = first_conflict(std::move(relations))) {
      return warning(problem_, conflict->relation.origin->place,
                     "the conditions and the equation disagree " + explain(*conflict),
                     "The problem still has a solution, but it is not smooth at that corner. With "
                     "the method `trial`, training may then make some hidden units very steep, and "
                     "such weights transfer badly.");
    }
    return std::nullopt;
  }

 private:
  std::set<double> faces_across(int axis) const {
    std::set<double> faces;
    for (const Condition& condition : problem_.conditions) {
      for (const Field& field : expr::fields(condition.formula)) {
        if (const std::optional<double> held = field.site[axis]) faces.insert(*held);
      }
    }
    return faces;
  }

  /// Adds a formula that holds on a site at each of the corners there.
  void add(const Statement& origin, const Expr& formula, const expr::Site& site,
           std::vector<Relation>& relations) const {
    const Expr rest = expr::without_fields(formula);
    const double size = rest.is(0) ? 0 : finite_peak(expr::evaluate(rest, samples_.list()));
    for (const expr::Site& corner : corners_) {
      const auto reaches = [](const auto& held, const auto& at) { return !held || held == at; };
      if (std::ranges::equal(site, corner, reaches)) {
        relations.push_back({&origin, expr::hold(formula, corner), corner, size});
      }
    }
  }

  /// Those of one field come first, and among them derivatives, so that a conflict is found in
  /// a condition as it was written.
  std::vector<Relation> condition_relations() const {
    expr::Orders highest{};
    for (const Statement* statement : statements_of(problem_)) {
      for (const Field& field : expr::fields(statement->formula)) {
        std::ranges::transform(highest, field.orders, highest.begin(), std::ranges::max);
      }
    }
    std::vector<Relation> relations;
    for (const Condition& condition : problem_.conditions) {
      const expr::Site site = condition.part.site;
      for (int axis = 0; axis < problem_.dimension(); ++axis) {
        Expr formula = condition.formula;
        for (int order = 0; !site[axis] && order < highest[axis]; ++order) {
          formula = expr::derivative(formula, axis);
          add(condition, formula, site, relations);
        }
      }
    }
    for (const Condition& condition : problem_.conditions) {
      add(condition, condition.formula, condition.part.site, relations);
    }
    std::stable_partition(relations.begin(), relations.end(), [](const Relation& relation) {
      return expr::fields(relation.formula).size() == 1;
    });
    return relations;
  }

  Expr with_known(const Expr& formula) const {
    return expr::replace_fields(formula, [&](const Field& field) {
      const auto found = known_.find(field);
      return found == known_.end() ? Expr::field(field) : Expr(found->second.value);
    });
  }

  double size_of(const Relation& relation) const {
    double size = relation.size;
    for (const auto& [field, coefficient] : terms_of(relation.formula)) {
      const auto found = known_.find(field);
      if (found == known_.end()) continue;
      const Expr weight = with_known(coefficient);
      if (weight.is_constant()) size += std::abs(weight.value()) * found->second.size;
    }
    return size;
  }

  /// Solves a relation for its one field that is not yet known, if it is linear in that.
  bool learn(const Relation& relation, const Expr& rest) {
    const std::vector<FieldTerm> terms = terms_of(rest);
    if (terms.size() != 1 || !terms[0].coefficient.is_constant()) return false;
    const double slope = terms[0].coefficient.value();
    const double value = -expr::without_fields(rest).value() / slope + 0.0;
    // A factor that is 0 at the corner, but for rounding, says nothing of its field.
    if (!std::isfinite(value) || !std::isfinite(slope) || std::abs(slope) < 1e-12) return false;
    known_[terms[0].field] = {value, std::abs(value) + size_of(relation) / std::abs(slope),
                              relation.origin};
    return true;
  }

  std::optional<Conflict> first_conflict(std::vector<Relation> waiting) {
    for (std::size_t before = 0; before != waiting.size();) {
      before = waiting.size();
      std::vector<Relation> open;
      for (const Relation& relation : waiting) {
        const Expr rest = with_known(relation.formula);
        if (!rest.is_constant()) {
          if (!learn(relation, rest)) open.push_back(relation);
        } else if (!rest.is(0) && std::isfinite(rest.value()) &&
                   std::abs(rest.value()) > corner_tolerance * size_of(relation) + 1e-12) {
          return Conflict{relation, rest.value()};
        }
      }
      waiting = std::move(open);
    }
    return std::nullopt;
  }

  std::string explain(const Conflict& conflict) const {
    std::vector<std::string> facts;
    for (const Field& field : expr::fields(conflict.relation.formula)) {
      const auto found = known_.find(field);
      if (found == known_.end()) continue;
      const auto& [value, size, origin] = found->second;
      Field shown = field;
      if (field.site == conflict.relation.corner) shown.site = {};
      facts.push_back(fmt::format("`{}` gives {} = {:g}", origin->text,
                                  print(problem_, Expr::field(shown)),
                                  std::abs(value) < 1e-12 * size ? 0 : value));
    }
    return fmt::format("at the corner {}: {}{}`{}` cannot hold there, and misses by {:g}",
                       describe(problem_, conflict.relation.corner), fmt::join(facts, " and "),
                       facts.empty() ? "" : ", so ", conflict.relation.origin->text,
                       std::abs(conflict.miss));
  }

  const Problem& problem_;
  Points samples_;
  expr::Site inner_;
  std::vector<expr::Site> corners_;
  std::map<Field, Known> known_;
};

}  // namespace

Warnings check_corners(const Problem& problem) {
  if (!is_box(problem)) return {};
  for (int second = 1; second < problem.dimension(); ++second) {
    for (int first = 0; first < second; ++first) {
      if (const auto complaint = Corners(problem, first, second).complaint()) return {*complaint};
    }
  }
  return {};
}

}  // namespace reprise::problem
