#include "reprise/problem/well_posed.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "problem/checks/check_boundary.h"
#include "problem/checks/symbol.h"
#include "problem/complaints.h"
#include "problem/field_values.h"
#include "reprise/base/random.h"
#include "reprise/base/spelling.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/time_axis.h"

// A mode that decays steeply along an axis is fixed only by a condition at the low end, and one
// that grows only by one at the high end. Along time the frequency is Laplace's variable, which
// turns what flows in at a face into a mode that decays from it.
namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Field;
using Verdict = std::optional<IllPosedness>;

/// In waves across the domain. A fault must show at both, so that no large term of low order can
/// be taken for the highest.
constexpr std::array test_frequencies{1e10, 1e6};

/// Points inside, and as many on each face.
constexpr int test_points = 9;

/// The determinant's work doubles with each unknown.
constexpr std::size_t most_unknowns = 10;

/// A coefficient this many times smaller or larger on a face than inside vanishes or has a pole.
constexpr double singular_coefficient = 1e12;

/// Without a solution, the fields take random values of either sign, within so many decades of 1.
constexpr int random_states = 24;
constexpr double state_decades = 6;

/// A solution is also tried shifted by this part of its size either way, since a coefficient that
/// vanishes with it would otherwise take the sign of its error.
constexpr double state_shift = 0.02;

/// A field's values at some points.
using State = std::function<std::vector<double>(const Field&, const Points&)>;

/// The conditions that hold one variable alone.
struct AxisConditions {
  int total = 0;
  int low = 0, high = 0;  // that read each end; a periodic one reads both
  bool is_periodic = false;
  std::set<int> unknowns;
  Place place;
};

AxisConditions conditions_along(const Problem& problem, int axis) {
  AxisConditions found{.unknowns = {}, .place = problem.place};
  for (const Condition& condition : problem.conditions) {
    if (!condition.part.fixes(axis) || condition.part.codimension() > 1) continue;
    std::set<std::optional<double>> places;
    for (const Field& field : expr::fields(condition.formula)) {
      places.insert(field.site[axis]);
      found.unknowns.insert(field.unknown);
    }
    ++found.total;
    found.low += static_cast<int>(places.count(problem.domain[axis].low));
    found.high += static_cast<int>(places.count(problem.domain[axis].high));
    found.is_periodic = found.is_periodic || places.size() > 1;
    found.place = condition.place;
  }
  return found;
}

/// Whether it is a mere value, or the equation has a derivative of it with a known coefficient.
bool is_of_low_order(const Field& field, std::span<const FieldTerm> terms) {
  return expr::total(field.orders) == 0 || std::ranges::any_of(terms, [&](const FieldTerm& term) {
           return term.field.unknown == field.unknown && !term.coefficient.has_fields() &&
                  std::ranges::equal(field.orders, term.field.orders, std::less_equal());
         });
}

class Analysis {
 public:
  explicit Analysis(const Problem& problem) : problem_(problem) {
    const Points inside = problem.domain.scattered(test_points);
    std::vector<expr::Point> all(inside.list().begin(), inside.list().end());
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      conditions_.push_back(conditions_along(problem, axis));
      inputs_.push_back(Expr::variable(axis));
      for (const double end : {problem.domain[axis].low, problem.domain[axis].high}) {
        // On a shape, the points inside stand for those at the ends of time.
        for (const expr::Point& point : inside.list())
          all.emplace_back(point)[axis] = problem.domain.is_box() ? end : point[axis];
      }
    }
    points_ = Points(std::move(all));
    std::set<Field> read;
    for (int e = 0; e < std::ssize(problem.equations); ++e) {
      const std::vector<FieldTerm> terms = terms_of(problem.equations[e].formula);
      for (const auto& [field, coefficient] : terms) {
        double unit = 1;
        for (int axis = 0; axis < problem.dimension(); ++axis)
          unit *= std::pow(problem.domain[axis].width(), field.orders[axis]);
        entries_.push_back({e, field, 0});
        coefficients_.push_back(coefficient / unit);
        for (const Field& each : expr::fields(coefficient)) read.insert(each);
        depends_on_state_ =
            depends_on_state_ || (coefficient.has_fields() && !is_of_low_order(field, terms));
      }
    }
    for (const Field& field : read) inputs_.push_back(Expr::field(field));
  }

  bool depends_on_state() const { return depends_on_state_; }

  /// False if the coefficients are not finite inside at that state.
  bool freeze(const State& state) {
    std::vector<std::vector<double>> columns;
    for (const Expr& input : inputs_) {
      columns.push_back(input.has_fields() ? state(input.field(), points_)
                                           : expr::evaluate(input, points_.list()));
    }
    std::vector values(coefficients_.size(), std::vector<double>(points_.size()));
    std::vector<const double*> in(columns.size());
    std::vector<double*> out(values.size());
    std::ranges::transform(columns, in.begin(), [](auto& column) { return column.data(); });
    std::ranges::transform(values, out.begin(), [](auto& column) { return column.data(); });
    expr::Program(inputs_, coefficients_).run(points_.size(), in, out);
    symbols_.assign(points_.size(), Symbol{static_cast<int>(problem_.unknowns.size()), entries_});
    for (std::size_t i = 0; i < points_.size(); ++i) {
      for (std::size_t term = 0; term < values.size() && symbols_[i]; ++term) {
        const double value = values[term][i],
                     inside = finite_peak(std::span(values[term]).first(test_points));
        symbols_[i]->entries[term].coefficient =
            singular_coefficient * std::abs(value) < inside ? 0 : value;
        if (!std::isfinite(value) ||
            (inside > 0 && std::abs(value) > singular_coefficient * inside))
          symbols_[i].reset();
      }
    }
    return std::all_of(symbols_.begin(), symbols_.begin() + test_points,
                       [](const auto& symbol) { return symbol.has_value(); });
  }

  Verdict verdict() {
    Verdict verdict;
    for (const double frequency : test_frequencies) {
      frequency_ = frequency;
      if (!(verdict = verdict_at_frequency())) break;
    }
    return verdict;
  }

 private:
  bool has_constant_coefficients() const {
    return std::ranges::all_of(coefficients_, &Expr::is_constant);
  }

  /// Whether the conditions along an axis lie on its two ends, as on a shape only those of time do.
  bool has_faces(int axis) const {
    return is_box(problem_) || problem_.domain[axis].name == expr::time_name;
  }

  /// The problem is well posed if any variable can serve as its time.
  Verdict verdict_at_frequency() {
    Verdict verdict;
    for (int axis = 0; axis < problem_.dimension(); ++axis) {
      const std::optional<double> start = start_along(problem_, axis);
      if (!start) continue;
      const int degree = modes(0, axis, waves(axis)[0]).degree;
      if (degree < 1 || conditions_[axis].total < degree) continue;
      Verdict own = of_evolution({axis, *start});
      if (!own) return own;
      if (!verdict || problem_.domain[time_].name != "t")
        std::tie(verdict, time_) = std::pair(std::move(own), axis);
    }
    for (int axis = problem_.dimension(); axis-- > 0 && !verdict;) {
      if (!has_faces(axis)) continue;
      for (const Direction& direction : waves(axis)) {
        if (!verdict) verdict = of_faces(axis, direction, false);
        if (!verdict) verdict = of_oscillation(axis, direction);
      }
    }
    return verdict;
  }

  /// Points with the same coefficients, as all have in most problems, are analysed once.
  ModeCounts modes(int point, int axis, const Direction& direction) {
    const std::optional<Symbol>& symbol = symbols_[point];
    if (!symbol) return {};
    std::vector<double> key{frequency_, double(axis)};
    for (const std::complex<double> s : direction) key.insert(key.end(), {s.real(), s.imag()});
    for (const Symbol::Entry& entry : symbol->entries) key.push_back(entry.coefficient);
    const auto [known, fresh] = known_.try_emplace(std::move(key));
    if (fresh) known->second = count_modes(*symbol, axis, direction, frequency_);
    return known->second;
  }

  /// Waves along all the other axes at once, and along each alone.
  std::vector<Direction> waves(int axis) const {
    std::vector<Direction> directions(1);
    for (int other = 0; other < problem_.dimension(); ++other) {
      if (other == axis) continue;
      directions[0][other] = {0, std::pow(std::numbers::phi, -other)};
      if (problem_.dimension() > 2) directions.emplace_back()[other] = {0, 1};
    }
    return directions;
  }

  Verdict of_evolution(TimeAxis time) {
    const Axis& range = problem_.domain[time.axis];
    for (const Direction& direction : waves(time.axis)) {
      for (int point = 0; point < test_points; ++point) {
        const ModeCounts counts = modes(point, time.axis, direction);
        const bool forward = time.start == range.low ||
                             (time.start < range.high && points_[point][time.axis] > time.start);
        const bool both_ways = range.low < time.start && time.start < range.high && point == 0;
        if ((forward ? counts.growing : counts.decaying) > 0 ||
            (both_ways && counts.growing + counts.decaying > 0))
          return unstable(time, counts);
      }
    }
    for (int axis = 0; axis < problem_.dimension(); ++axis) {
      if (!has_faces(axis)) continue;
      for (const int sense : {1, -1}) {
        if (axis == time.axis || time.start == (sense > 0 ? range.high : range.low)) continue;
        Direction laplace{};
        laplace[time.axis] = sense;
        if (Verdict verdict = of_faces(axis, laplace, true)) return verdict;
      }
    }
    return std::nullopt;
  }

  IllPosedness unstable(TimeAxis time, const ModeCounts& counts) const {
    const std::string& name = problem_.domain[time.axis].name;
    const Place& place = conditions_[time.axis].place;
    if (counts.growing > 0 && counts.decaying > 0) {
      return {place,
              fmt::format(
                  "all its conditions along {0} lie at {0} = {1:g}, as Cauchy data, but the "
                  "equations do not evolve in {0}, so short waves in the data grow without bound",
                  name, time.start),
              fmt::format("Give conditions at both ends of {}.", name)};
    }
    return {
        place,
        fmt::format(
            "diffusion runs backward from {} = {:g}, so short waves in the data grow without bound",
            name, time.start),
        fmt::format(
            "Check the sign of the diffusion term, or give the data at the other end of {}.",
            name)};
  }

  Verdict of_faces(int axis, const Direction& direction, bool evolves) {
    const AxisConditions& given = conditions_[axis];
    const Axis& range = problem_.domain[axis];
    for (int point = 0; point < test_points; ++point) {
      const int degree = modes(point, axis, direction).degree;
      const ModeCounts low = modes(point + (2 * axis + 1) * test_points, axis, direction);
      const ModeCounts high = modes(point + (2 * axis + 2) * test_points, axis, direction);
      // Being finite at a singular face stands in for conditions there.
      const int at_low = low.degree == degree ? low.decaying : 0;
      const int at_high = high.degree == degree ? high.growing : 0;
      const bool rings =
          degree > 1 && low.degree == degree && high.degree == degree && low.oscillating == degree;
      // A first order needs no condition if the flow leaves by every face, which a uniform one
      // cannot.
      const bool is_uniform_flow = degree == 1 && !evolves && has_constant_coefficients();
      const int needed = rings || is_uniform_flow ? degree : at_low + at_high;
      if (given.total < needed) {
        return IllPosedness{
            given.place,
            fmt::format(
                "its equations call for {} along {}, and it has {}, so there are many solutions",
                counted(needed, "condition"), range.name, given.total),
            fmt::format("Add the missing conditions. {}", periodic_advice), true};
      }
      if (given.low >= at_low && given.high >= at_high) continue;
      const bool at_start = given.low < at_low;
      const double end = at_start ? range.low : range.high;
      if (evolves && degree == 1) {
        return IllPosedness{given.place,
                            fmt::format("its condition along {0} is on the outflow side, and "
                                        "nothing gives the inflow at {0} = {1:g}",
                                        range.name, end),
                            fmt::format("Give the condition at {} = {:g}.", range.name, end)};
      }
      return IllPosedness{
          given.place,
          fmt::format("its equations call for {} at {} = {:g}, and it has {} there",
                      counted(at_start ? at_low : at_high, "condition"), range.name, end,
                      at_start ? given.low : given.high),
          fmt::format("Move a condition to {} = {:g}. One at another place cannot replace it.",
                      range.name, end)};
    }
    return std::nullopt;
  }

  /// Waves of every length pass along the axis, and some nearly fit between its two ends. That is
  /// let through where another variable is periodic, since it may be the time of a forced
  /// vibration.
  Verdict of_oscillation(int axis, const Direction& direction) {
    const AxisConditions& given = conditions_[axis];
    const std::string& name = problem_.domain[axis].name;
    if (given.is_periodic || given.unknowns.size() != 1 || start_along(problem_, axis)) return {};
    if (name != "t" && std::ranges::any_of(conditions_, &AxisConditions::is_periodic)) return {};
    for (int point = 0; point < test_points; ++point) {
      const ModeCounts counts = modes(point, axis, direction);
      if (counts.degree < 2 || counts.oscillating < counts.degree || counts.has_double_root)
        return {};
    }
    return IllPosedness{
        given.place,
        fmt::format("a wave equation has conditions at both ends of {}, so short waves that nearly "
                    "vanish at both ends can be added to any solution",
                    name),
        fmt::format("Give the value and its derivative by {} at one end.", name)};
  }

  const Problem& problem_;
  std::vector<AxisConditions> conditions_;
  Points points_;  // inside, and then on the low and the high face of each axis
  std::vector<Symbol::Entry> entries_;
  std::vector<Expr> coefficients_, inputs_;
  bool depends_on_state_ = false;

  std::vector<std::optional<Symbol>> symbols_;  // at each point, unless it is singular
  double frequency_ = 0;
  int time_ = 0;
  std::map<std::vector<double>, ModeCounts> known_;
};

bool can_be_analysed(const Problem& problem) {
  return problem.dimension() > 1 && problem.equations.size() == problem.unknowns.size() &&
         problem.unknowns.size() <= most_unknowns;
}

/// What is amiss at all the states.
Verdict common_verdict(Analysis& analysis, std::span<const State> states) {
  Verdict common;
  for (const State& state : states) {
    if (!analysis.freeze(state)) continue;
    Verdict verdict = analysis.verdict();
    if (!verdict) return verdict;
    if (!common) common = verdict;
  }
  return common;
}

}  // namespace

Verdict find_ill_posedness(const Problem& problem) {
  if (!can_be_analysed(problem)) return std::nullopt;
  Analysis analysis(problem);
  Random random(0);
  std::vector<State> states{
      [](const Field&, const Points& points) { return std::vector(points.size(), 0.7); }};
  if (analysis.depends_on_state()) {
    states.resize(random_states, [&](const Field&, const Points& points) {
      const double size = std::pow(10, random.uniform(-state_decades, state_decades));
      return std::vector(points.size(), random.below(2) == 0 ? size : -size);
    });
  }
  Verdict verdict = common_verdict(analysis, states);
  return verdict || is_box(problem) ? verdict : find_missing_condition(problem);
}

Verdict find_ill_posedness(const Problem& problem, const SolutionValues& solution) {
  if (!can_be_analysed(problem)) return std::nullopt;
  Analysis analysis(problem);
  if (!analysis.depends_on_state()) return std::nullopt;
  std::vector<State> states;
  for (const double shift : {0.0, state_shift, -state_shift}) {
    states.emplace_back([&, shift](const Field& field, const Points& points) {
      std::vector<double> values = field_values(problem.domain, solution, field, points);
      const double size = finite_peak(values);
      for (double& value : values) value += shift * size;
      return values;
    });
  }
  return common_verdict(analysis, states);
}

InputError refusal(const Problem& problem, const IllPosedness& fault) {
  return {fault.place,
          fmt::format("problem {} is ill posed, because {}", problem.name, fault.cause),
          fault.remedy};
}

}  // namespace reprise::problem
