#include "reprise/problem/places.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "problem/orders.h"
#include "problem/shapes/cover.h"
#include "problem/shapes/outline.h"
#include "problem/stand_ins.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Field;
using expr::Region;

/// Relative to the range: two faces that are nearer are one.
constexpr double same_face = 1e-9;

/// The sine of the angle up to which two conditions' coefficients count as proportional.
constexpr double same_direction = 1e-6;

bool lies_on(const Piece& piece, const expr::Site& site) {
  const std::optional<Face>& face = piece.face();
  if (!face || BoundaryPart{site}.codimension() != 1) return false;
  const expr::Interval side = piece.bounds()[face->axis];  // which allows for rounding
  const std::optional<double>& held = site[face->axis];
  return held && side.contains(*held);
}

void add_part(const Piece& piece, const Region& region, std::vector<Piece>& pieces) {
  if (region.is_nowhere()) return;
  if (Piece part = piece.narrowed(region); part.measure() > 0) pieces.push_back(std::move(part));
}

Region covered_by_any(const Piece& piece, std::span<const Condition> conditions) {
  Region any = Region::nowhere();
  for (const Condition& condition : conditions) any = std::move(any) | covered(piece, condition);
  return any;
}

/// A condition's coefficients at a piece's landmarks, by field, where the fields have any values.
std::map<Field, std::vector<double>> coefficients_on(const Piece& piece, const Expr& formula) {
  std::map<Field, std::vector<double>> columns;
  for (const auto& [field, coefficient] : terms_of(formula)) {
    columns[{field.unknown, field.orders}] = expr::evaluate(
        at_any_state(coefficient), piece.landmarks().list(), piece.landmarks().normals());
  }
  return columns;
}

/// Whether one condition's terms in the unknowns are a multiple of the other's all over a piece.
bool are_on_one_quantity(const Condition& first, const Condition& second, const Piece& piece) {
  const auto a = coefficients_on(piece, first.formula), b = coefficients_on(piece, second.formula);
  bool has_evidence = false;
  for (std::size_t i = 0; i < piece.landmarks().size(); ++i) {
    double aa = 0, ab = 0, bb = 0;
    for (const auto& [field, column] : b) bb += column[i] * column[i];
    for (const auto& [field, column] : a) {
      aa += column[i] * column[i];
      if (const auto other = b.find(field); other != b.end()) ab += column[i] * other->second[i];
    }
    if (aa * bb - ab * ab > same_direction * same_direction * aa * bb) return false;
    has_evidence = has_evidence || aa * bb > 0;
  }
  return has_evidence;
}

/// The condition on a face, as if its fields named that; nothing if they drop out there.
std::optional<Condition> on_face(const Condition& condition, const Piece& piece) {
  const Expr formula = piece.specialised(condition.formula);
  if (!formula.has_fields()) return std::nullopt;
  return Condition({formula, condition.text, condition.place});
}

class Placer {
 public:
  explicit Placer(Problem& problem)
      : problem_(problem), frame_(problem.domain.frame()), boundary_(problem.domain.boundary()) {}

  void place(std::span<const StatedCondition> stated) {
    std::vector<Condition> others;
    for (const auto& [statement, placement] : stated) {
      if (placement.rest) continue;
      others.push_back(placement.names_places() ? on_places(statement, placement, {})
                                                : on_site(statement, placement.where));
    }
    auto next = others.begin();
    for (const auto& [statement, placement] : stated) {
      Condition condition = placement.rest ? on_places(statement, placement, others) : *next++;
      if (!yield_to_earlier(condition)) {
        problem_.overruled.push_back(statement);
        continue;
      }
      problem_.conditions.push_back(std::move(condition));
      takes_all_.push_back(placement.boundary || placement.rest);
    }
    for (int axis = 0; axis < frame_.dimension; ++axis) refuse_other_time(axis);
    name_faces();
  }

 private:
  Condition on_places(const Statement& statement, const expr::Placement& placement,
                      std::span<const Condition> others) const {
    std::vector<Region> parts(boundary_.size(), Region::nowhere());
    for (const auto& [region, offset] : placement.edges) {
      const Region smooth = smoothed(region);
      std::vector<Piece> touched;
      for (std::size_t i = 0; i < parts.size(); ++i) {
        Region edge = boundary_[i].on_edge_of(smooth);
        if (touched.empty()) add_part(boundary_[i], edge, touched);
        parts[i] = std::move(parts[i]) | std::move(edge);
      }
      if (!touched.empty()) continue;
      throw expr::error_at(
          {statement.text, statement.place}, offset, "this place touches no part of the boundary",
          "After `on`, a region selects the boundary that lies on the region's edge, and an "
          "equation selects the boundary that satisfies it to nine digits. A hole must also be "
          "removed in `domain`, as in `not hole`. To select the boundary inside a region, write "
          "`on boundary where` and then the region.");
    }
    std::vector<Piece> pieces;
    bool has_place = false;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const Piece& piece = boundary_[i];
      if (piece.bounds_space() && placement.boundary) parts[i] = {};
      if (piece.bounds_space() && placement.rest)
        parts[i] = std::move(parts[i]) | ~covered_by_any(piece, others);
      std::vector<Piece> part;
      add_part(piece, parts[i], part);
      has_place = has_place || !part.empty();
      if (!part.empty()) add_part(part[0], placement.where.value_or(Region()), pieces);
    }
    if (!pieces.empty()) return {statement, std::move(pieces)};
    if (has_place)
      throw touches_nothing(statement,
                            "Correct the test after `where`. It must select a part that is at "
                            "least a millionth of the ranges wide.");
    throw touches_nothing(
        statement,
        std::ranges::any_of(boundary_, &Piece::bounds_space)
            ? "`rest` is the boundary that has no other condition on any unknown, and the others "
              "leave no rest. Name the place of this condition, or write `on boundary`."
            : "`boundary` and `rest` do not include the ends of t, nor those of a variable that no "
              "equation differentiates. Name the end that you mean, as in `on t = 0`.");
  }

  static InputError touches_nothing(const Statement& statement, const std::string& remedy) {
    return {statement.place, fmt::format("`{}` touches no part of the boundary", statement.text),
            remedy};
  }

  /// Whether the domain lies on both sides of a plane anywhere.
  bool cuts_through(const expr::Site& site) const {
    Frame plane = frame_;
    Region both;
    for (int axis = 0; axis < frame_.dimension; ++axis) {
      const std::optional<double> held = site[axis];
      if (!held) continue;
      plane.box[axis] = {*held, *held};
      for (const double side : {-same_face, same_face}) {
        expr::Site moved = site;
        const double value = *(moved[axis] = *held + side * frame_.box[axis].width());
        if (!frame_.box[axis].contains(value)) return false;
        both = std::move(both) & hold(problem_.domain.test(), moved);
      }
    }
    const Interior cut(plane, both);
    // Where a curve leaves the plane at its end, the two sides overlap by a step.
    double whole = 1e3 * same_face;
    for (const expr::Interval& side : plane.box) whole *= side.width() > 0 ? side.width() : 1;
    return cut.measure() > whole;
  }

  Condition on_site(const Statement& statement, const std::optional<Region>& where) const {
    Condition condition(statement);
    const std::set<expr::Site> sites = sites_of(statement);
    BoundaryPart& part = condition.part;
    if (part.codimension() > 1 ||
        std::ranges::any_of(sites, [&](const auto& site) { return cuts_through(site); })) {
      if (where) {
        throw InputError(statement.place,
                         "`where` can restrict only a condition on a face of the boundary, and "
                         "this one holds at a point, on an edge or inside the domain",
                         "Remove `where`, or move the condition to a face.");
      }
      for (const expr::Site& site : sites) {
        if (problem_.domain.landmarks({site}).size() > 0) continue;
        throw InputError(statement.place,
                         fmt::format("`{}` lies outside the domain", statement.text),
                         "Move the condition, or correct the tests in `domain`.");
      }
      return condition;
    }
    // A periodic condition holds where each of its faces belongs to the domain.
    Region shared = where.value_or(Region());
    for (const expr::Site& site : sites) {
      if (site == part.site) continue;
      Region face = Region::nowhere();
      for (const Piece& piece : boundary_) {
        if (lies_on(piece, site)) face = std::move(face) | piece.where();
      }
      shared = std::move(shared) & std::move(face);
    }
    for (const Piece& piece : boundary_) {
      if (lies_on(piece, part.site)) add_part(piece, shared, part.pieces);
    }
    if (!part.pieces.empty()) return condition;
    throw touches_nothing(statement,
                          "The domain has no such face. Name a place after `on`, as in "
                          "u = 0 on boundary, or correct the tests.");
  }

  /// Takes from a condition what earlier ones on its quantity have. False if nothing is left.
  bool yield_to_earlier(Condition& condition) const {
    std::vector<Piece>& pieces = condition.part.pieces;
    if (pieces.empty() || sites_of(condition).size() > 1) return true;
    for (const Condition& earlier : problem_.conditions) {
      if (sites_of(earlier).size() > 1) continue;
      for (const Piece& piece : std::exchange(pieces, {})) {
        const Region both = covered(piece, earlier);
        std::vector<Piece> overlap;
        add_part(piece, both, overlap);
        const bool yields = !overlap.empty() && are_on_one_quantity(earlier, condition, overlap[0]);
        add_part(piece, yields ? ~both : Region(), pieces);
      }
    }
    return !pieces.empty();
  }

  void refuse_other_time(int axis) const {
    const auto is_time = [](const Axis& each) { return each.name == expr::time_name; };
    if (!frame_.is_space[axis] || std::ranges::any_of(problem_.domain, is_time)) return;
    const Condition *takes_end = nullptr, *moves = nullptr;
    std::set<double> ends;
    bool has_start = false;
    for (std::size_t i = 0; i < takes_all_.size(); ++i) {
      const Condition& condition = problem_.conditions[i];
      has_start = has_start || condition.part.fixes(axis);
      for (const Piece& piece : condition.part.pieces) {
        const std::optional<Face>& face = piece.face();
        if (face && face->axis == axis) ends.insert(face->outward);
        if (face && face->axis == axis && takes_all_[i]) takes_end = &condition;
        if (!face && piece.level().depends_on(axis) && condition.formula.has_normal())
          moves = &condition;
      }
    }
    if (ends.size() < 2) takes_end = nullptr;
    if (!has_start) moves = nullptr;
    if ((!takes_end && !moves) || !acts_as_time(problem_, axis)) return;
    const std::string& name = problem_.domain[axis].name;
    const Condition& faulty = takes_end ? *takes_end : *moves;
    throw InputError(
        faulty.place,
        fmt::format("{} acts as time, but `{}` would {}", name, faulty.text,
                    takes_end ? "apply at its start or its end too"
                              : "use a normal that has a component in time"),
        fmt::format("Rename the variable to t{}.",
                    takes_end ? ", or name the places, as in `on x = 0 or x = 1`" : ""));
  }

  void name_faces() {
    const auto is_whole_face = [](const Piece& piece) { return piece.where().is_everywhere(); };
    const bool is_plain = problem_.domain.is_box() &&
                          std::ranges::all_of(problem_.conditions, [&](const Condition& each) {
                            return std::ranges::all_of(each.part.pieces, is_whole_face);
                          });
    for (Condition& condition : std::exchange(problem_.conditions, {})) {
      const std::size_t before = problem_.conditions.size();
      const bool has_site = condition.part.site != expr::Site{};
      std::erase_if(condition.part.pieces, [&](const Piece& piece) {
        const std::optional<Face>& face = piece.face();
        if (has_site || !face || (!is_plain && piece.bounds_space())) return is_plain;
        if (std::optional<Condition> own = on_face(condition, piece)) {
          if (!is_plain) own->part.pieces = {piece};
          problem_.conditions.push_back(std::move(*own));
        }
        return true;
      });
      if (has_site || !condition.part.pieces.empty()) {
        problem_.conditions.push_back(std::move(condition));
      } else if (problem_.conditions.size() == before) {
        throw InputError(
            condition.place,
            fmt::format(R"(the unknowns drop out of "{}" where it holds)", condition.text),
            "Their coefficients are 0 there. Divide the condition by that factor, or remove it.");
      }
    }
  }

  Problem& problem_;
  Frame frame_;
  std::vector<Piece> boundary_;
  std::vector<bool> takes_all_;  // for each condition, whether it names `boundary` or `rest`
};

/// Whether an equation has second derivatives of one sign along this axis and some others.
bool is_elliptic_along(const Problem& problem, int axis) {
  const expr::Point point = problem.domain.scattered(1)[0];
  return std::ranges::any_of(problem.equations, [&](const Statement& equation) {
    std::set<int> axes;
    std::set<bool> signs;
    for (const auto& [field, coefficient] : terms_of(equation.formula)) {
      const auto* const twice = std::ranges::find(field.orders, 2);
      if (twice == field.orders.end() || expr::total(field.orders) != 2) continue;
      axes.insert(int(twice - field.orders.begin()));
      signs.insert(expr::evaluate(at_any_state(coefficient), point) > 0);
    }
    return axes.contains(axis) && axes.size() > 1 && signs.size() == 1;
  });
}

}  // namespace

std::array<bool, expr::max_variables> space_axes(const Problem& problem) {
  std::array<bool, expr::max_variables> is_space{};
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    is_space[axis] =
        problem.domain[axis].name != expr::time_name && highest_order(problem, axis) > 0;
  }
  return is_space;
}

void place_conditions(Problem& problem, std::span<const StatedCondition> conditions) {
  const auto is_plain = [](const StatedCondition& each) {
    return !each.placement.names_places() && !each.placement.where;
  };
  if (!problem.domain.is_box() || !std::ranges::all_of(conditions, is_plain))
    return Placer(problem).place(conditions);
  for (const StatedCondition& each : conditions) problem.conditions.emplace_back(each.statement);
}

Region covered(const Piece& piece, const Condition& condition) {
  const BoundaryPart& part = condition.part;
  const bool is_on_site = part.site != expr::Site{} && piece.face() &&
                          std::ranges::any_of(sites_of(condition), [&](const auto& site) {
                            return lies_on(piece, site);
                          });
  if (part.pieces.empty()) return is_on_site ? Region() : Region::nowhere();
  const bool is_other_face = is_on_site && !lies_on(piece, part.site);
  Region any = Region::nowhere();
  for (const Piece& own : part.pieces) {
    if (!is_other_face && (own.level() != piece.level() || !own.is_near(piece))) continue;
    if (fingerprint(own.where()) == fingerprint(piece.where())) return {};
    any = std::move(any) | own.where();
  }
  return any.is_nowhere() ? any : piece.beside(any, 0);
}

std::vector<Piece> uncovered(const Problem& problem) {
  std::vector<Piece> pieces;
  for (const Piece& piece : problem.domain.boundary()) {
    if (piece.bounds_space()) add_part(piece, ~covered_by_any(piece, problem.conditions), pieces);
  }
  return pieces;
}

std::vector<double> conditions_at(const Problem& problem, const Piece& piece) {
  std::vector<double> counts(piece.landmarks().size());
  for (const Condition& condition : problem.conditions) {
    const Region part = covered(piece, condition);
    if (part.is_nowhere()) continue;
    const double share = 1 / double(sites_of(condition).size());
    for (std::size_t i = 0; const bool holds : contains(part, piece.landmarks().list()))
      counts[i++] += holds ? share : 0;
  }
  return counts;
}

bool acts_as_time(const Problem& problem, int axis) {
  int taken = 0, highest = 0, elsewhere = 0;
  for (int other = 0; other < problem.dimension(); ++other) {
    for (const int order : orders_along(problem, other)) {
      int& most = other == axis ? highest : elsewhere;
      most = std::max(most, order);
      taken += other == axis ? std::max(order, 0) : 0;
    }
  }
  if (highest == 1 && elsewhere > 1) return true;
  return !is_elliptic_along(problem, axis) &&
         std::ranges::any_of(problem.domain.boundary(), [&](const Piece& piece) {
           const std::optional<Face>& face = piece.face();
           return face && face->axis == axis &&
                  std::ranges::max(conditions_at(problem, piece)) >= taken;
         });
}

}  // namespace reprise::problem
