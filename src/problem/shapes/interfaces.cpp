// Across an interface, a derivative of something that jumps is an impulse. The conditions say that
// no flux holds one, and that those of each equation cancel.
#include "reprise/problem/interfaces.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "problem/complaints.h"
#include "problem/shapes/cover.h"
#include "problem/shapes/sides.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Field;

/// Factors that differ by less than this part are the same.
constexpr double same_factor = 1e-9;

/// Each has a copy of the output layer, so the work grows with the square of their number.
constexpr std::size_t most_sides = 64;

/// A formula's values where every field is near 1.
std::vector<double> generic_values(const Expr& formula, const Points& points) {
  const auto generic = [](const Field& field) { return Expr(0.9 + 0.013 * field.unknown); };
  return expr::evaluate(expr::replace_fields(formula, generic), points.list());
}

/// The balances on one side of a contact. A symbol is an unknown or a flux, and only derivatives
/// along the axes that cross the interface count toward an order.
class HalfBalances {
 public:
  HalfBalances(const Problem& problem, Balances balances, const Interfaces& interfaces,
               const Contact& contact, int half)
      : balances_(std::move(balances)), level_(contact.level), unknowns_(problem.unknowns.size()) {
    for (std::vector<Expr>* list : {&balances_.equations, &balances_.fluxes}) {
      for (Expr& formula : *list) {
        formula = interfaces.on_side(formula, contact.signs.at(half));
        for (const Field& field : expr::fields(formula)) {
          const int needed = order_of(field) - (list == &balances_.equations ? 1 : 0);
          if (needed > 0) continuous[field.unknown] = std::max(continuous_of(field), needed);
        }
      }
    }
    Expr length;
    for (int axis = 0; axis < problem.dimension(); ++axis)
      length = length + pow(normal_.emplace_back(expr::derivative(level_, axis)), 2);
    for (Expr& component : normal_) component = component / Expr::apply(expr::Op::sqrt, length);
  }

  /// By symbol: how many of its derivatives must be continuous, from its value on.
  std::map<int, int> continuous;

  int continuous_of(const Field& field) const {
    return continuous.contains(field.unknown) ? continuous.at(field.unknown) : 0;
  }

  /// The formula in the unknowns alone.
  Expr expanded(const Expr& formula) const {
    return expr::replace_fields(formula, [&](const Field& field) {
      return field.unknown >= 0
                 ? Expr::field(field)
                 : expr::derivative(expanded(balances_.fluxes[-1 - field.unknown]), field.orders);
    });
  }

  Expr normal_derivative(int symbol, int order) const {
    Expr formula = Expr::field({symbol});
    for (int step = 0; step < order; ++step) {
      formula = expr::replace_fields(formula, [&](const Field& field) {
        Expr sum;
        for (int axis = 0; axis < std::ssize(normal_); ++axis)
          sum = sum + normal_[axis] * expr::derivative(Expr::field(field), axis);
        return sum;
      });
    }
    return expanded(formula);
  }

  /// The fields of an equation that hold an impulse, with their factors.
  std::map<Field, Expr> impulses(std::size_t equation) const {
    std::map<Field, Expr> found;
    for (const auto& [field, factor] : terms_of(balances_.equations[equation])) {
      if (order_of(field) > continuous_of(field)) found.emplace(field, factor);
    }
    return found;
  }

  /// The impulse of a field is the jump of the first of these, times the second.
  std::pair<Expr, Expr> parts_of_impulse(Field field) const {
    int axis = 0;
    while (field.orders[axis] == 0 || !level_.depends_on(axis)) ++axis;
    --field.orders[axis];
    return {expanded(Expr::field(field)), normal_[axis]};
  }

  /// Whether the formula holds a field that may jump.
  bool may_jump(const Expr& formula) const {
    return std::ranges::any_of(expr::fields(formula), [&](const Field& field) {
      return field.unknown < static_cast<int>(unknowns_) && order_of(field) >= continuous_of(field);
    });
  }

  /// The typical size of the factors on derivatives in the fluxes.
  double conductance(const Points& points) const {
    double largest = 0;
    for (const Expr& flux : balances_.fluxes) {
      for (const auto& [field, factor] : terms_of(flux)) {
        if (field.unknown >= 0 && expr::total(field.orders) > 0)
          largest = std::max(largest, median_size(generic_values(factor, points)));
      }
    }
    return largest;
  }

  int crossing_axes() const {
    return static_cast<int>(std::ranges::count_if(normal_, [](const Expr& n) { return !n.is(0); }));
  }

 private:
  int order_of(const Field& field) const {
    int order = 0;
    for (int axis = 0; axis < expr::max_variables; ++axis)
      order += level_.depends_on(axis) ? field.orders[axis] : 0;
    return order;
  }

  Balances balances_;
  Expr level_;
  std::size_t unknowns_;
  std::vector<Expr> normal_;
};

using Halves = std::array<HalfBalances, 2>;
using Quantity = std::array<Expr, 2>;

/// An equation may be multiplied by anything on each side, but a factor that jumps in only some of
/// its terms would multiply an impulse.
bool has_proportional_factors(const Halves& halves, std::size_t equation, const Points& points) {
  std::array<std::vector<std::vector<double>>, 2> values;
  const std::array impulses{halves[0].impulses(equation), halves[1].impulses(equation)};
  if (impulses[0].size() != impulses[1].size()) return false;
  for (const auto& entry : impulses[0]) {
    if (!impulses[1].contains(entry.first)) return false;
    const Expr normal = halves[0].parts_of_impulse(entry.first).second;
    for (const int half : {0, 1}) {
      const Expr& factor = impulses.at(half).at(entry.first);
      if (halves.at(half).may_jump(factor)) return false;
      values.at(half).push_back(generic_values(factor * normal, points));
    }
  }
  for (std::size_t a = 0; a < values[0].size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      for (std::size_t i = 0; i < points.size(); ++i) {
        const double one = values[0][a][i] * values[1][b][i];
        const double other = values[0][b][i] * values[1][a][i];
        if (std::abs(one - other) > same_factor * std::abs(one + other)) return false;
      }
    }
  }
  return true;
}

/// Adds what is continuous across a contact, or else tells why that is not known.
std::optional<std::string> add_quantities(const Halves& halves, std::size_t equations,
                                          const Points& points, std::vector<Quantity>& quantities) {
  if (halves[0].continuous != halves[1].continuous)
    return "the equations are of different orders on its two sides";
  const auto add_normal_derivative = [&](int symbol, int order) {
    quantities.push_back(
        {halves[0].normal_derivative(symbol, order), halves[1].normal_derivative(symbol, order)});
  };
  for (const auto& [symbol, count] : halves[0].continuous) {
    if (symbol < 0 && halves[0].crossing_axes() > 1)
      return "a jump is differentiated twice, and the interface is not perpendicular to an axis";
    for (int order = 0; order < count; ++order) add_normal_derivative(symbol, order);
  }
  for (std::size_t equation = 0; equation < equations; ++equation) {
    const std::map<Field, Expr> impulses = halves[0].impulses(equation);
    if (impulses.empty()) continue;
    if (const Field& first = impulses.begin()->first;
        first.unknown == impulses.rbegin()->first.unknown) {
      add_normal_derivative(first.unknown, halves[0].continuous_of(first));
      continue;
    }
    if (!has_proportional_factors(halves, equation, points))
      return "a factor that jumps stands outside diff() in only some of the highest terms";
    Quantity& quantity = quantities.emplace_back();
    for (const auto& [field, factor] : impulses) {
      for (const int half : {0, 1}) {
        const auto [lower, normal] = halves.at(half).parts_of_impulse(field);
        quantity.at(half) = quantity.at(half) + halves[0].expanded(factor) * normal * lower;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Interfaces find_interfaces(const Problem& problem) {
  Balances balances = problem.balances;
  if (balances.equations.empty()) {
    for (const Statement& equation : problem.equations)
      balances.equations.push_back(equation.formula);
  }
  std::vector<Expr> formulas = balances.equations;
  formulas.insert(formulas.end(), balances.fluxes.begin(), balances.fluxes.end());
  Interfaces interfaces;
  const std::vector<Contact> contacts = find_sides(problem, formulas, interfaces);
  const auto give_up = [&](const std::string& cause, const std::string& remedy) {
    if (balances.fluxes.empty()) return Interfaces();
    throw InputError(problem.equations[0].place, cause, remedy);
  };
  if (interfaces.sides.size() > most_sides) {
    return give_up(fmt::format("the jumps in the coefficients divide the domain into {} parts, "
                               "which is past the limit of {}",
                               interfaces.sides.size(), most_sides),
                   "Replace many thin layers by one material with their mean properties.");
  }
  for (int side = 0; side < std::ssize(interfaces.sides); ++side) {
    const auto touches = [&](const Contact& each) {
      return std::ranges::count(each.sides, side) > 0;
    };
    const auto contact = std::ranges::find_if(contacts, touches);
    const expr::Region inside = problem.domain.test() & interfaces.sides[side].region;
    if (contact == contacts.end() || find_interior(problem.domain.frame(), inside).measure() > 0)
      continue;
    return give_up(fmt::format("the layer next to {} is too thin for points to be placed in it",
                               describe_roughly(problem, contact->points[0])),
                   "A curved or slanted layer must be a millionth of the ranges thick, and about a "
                   "ten-thousandth if it curves in three variables. Make it thicker, and scale its "
                   "coefficient to keep its resistance.");
  }
  std::vector<double> conductances(interfaces.sides.size());
  for (const Contact& contact : contacts) {
    const Halves halves{HalfBalances(problem, balances, interfaces, contact, 0),
                        HalfBalances(problem, balances, interfaces, contact, 1)};
    std::vector<Quantity> quantities;
    std::optional<std::string> fault =
        add_quantities(halves, balances.equations.size(), contact.points, quantities);
    for (const int half : {0, 1}) {
      double& conductance = conductances[contact.sides.at(half)];
      conductance = std::max(conductance, halves.at(half).conductance(contact.points));
    }
    std::set<std::pair<std::uint64_t, std::uint64_t>> known;
    for (const auto& [first, second] : quantities) {
      if (!known.emplace(first.fingerprint(), second.fingerprint()).second) continue;
      if (first.has_fields() || second.has_fields()) {
        interfaces.conditions.push_back({contact.piece,
                                         {{{contact.sides[0], contact.signs[0], first},
                                           {contact.sides[1], contact.signs[1], second}}}});
      } else if (finite_peak(expr::evaluate(first - second, contact.points.list())) >
                 same_factor * finite_peak(expr::evaluate(first, contact.points.list()))) {
        fault = "a given function jumps there under a derivative, and no unknown can balance that";
      }
    }
    if (fault) {
      return give_up(fmt::format("the conditions on the interface through {} cannot be derived "
                                 "from the equations, because {}",
                                 describe(problem, contact.points[0]), *fault),
                     "Write each flux inside one diff(), as in diff(k*u_x, x) + diff(k*u_y, y), or "
                     "make it an unknown of its own.");
    }
  }
  if (conductances.empty()) return interfaces;
  if (const double least = std::ranges::min(conductances); least > 0) {
    for (std::size_t side = 0; side < conductances.size(); ++side)
      interfaces.sides[side].contrast = conductances[side] / least;
  }
  for (InterfaceCondition& condition : interfaces.conditions) {
    auto& [first, second] = condition.halves;
    if (interfaces.sides[first.side].contrast < interfaces.sides[second.side].contrast ||
        !first.quantity.has_fields()) {
      std::swap(first, second);
    }
  }
  return interfaces;
}

}  // namespace reprise::problem
