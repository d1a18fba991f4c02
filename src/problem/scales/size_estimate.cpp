#include "problem/scales/size_estimate.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numbers>
#include <utility>

#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/features.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/samples.h"

// Dimensional analysis. An unknown of size S that varies with wavenumber k along an axis has
// derivatives of size S k^n, which gives every term of a formula a size.

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Field;
using Wavenumbers = expr::Point;

/// A few measurements may miss the peak of an unknown, but hardly by more than this factor.
constexpr double most_beyond_data = 3;

/// Two digits print well, and hide the last bits in which maths libraries differ. Rounding to six
/// first keeps those bits, or an offset in the data, from deciding a tie such as 12.5.
double rounded(double scale) {
  if (!std::isnormal(scale)) return 1;
  for (const int decimals : {5, 1}) {
    const std::string text = fmt::format("{:.{}e}", scale, decimals);
    std::from_chars(text.data(), text.data() + text.size(), scale);
  }
  return scale;
}

double gain(const Field& field, const Wavenumbers& wavenumbers) {
  double product = 1;
  for (int axis = 0; axis < expr::max_variables; ++axis) {
    for (int n = 0; n < field.orders[axis]; ++n) product *= wavenumbers[axis];
  }
  return product;
}

class SizeEstimate {
 public:
  SizeEstimate(const Problem& problem, std::span<const double> centres)
      : problem_(centred(problem, centres)),
        points_(problem.domain.scattered(size_samples)),
        owners_(equation_owners(problem)),
        sizes_(problem.unknowns.size()) {
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      slowest_[axis] = std::numbers::pi / problem.domain[axis].width();
    }
    for (std::size_t k = 0; k < problem_.guess.size(); ++k)
      sizes_[k] = finite_peak(values(problem_.guess[k].formula, points_));
    for (const Condition& condition : problem_.conditions) take_condition(condition);
    std::vector<double> measured(sizes_.size());
    for (int k = 0; k < std::ssize(sizes_); ++k) {
      std::vector<double> values = measured_values(problem, k);
      for (double& value : values) value -= centres[k];
      measured[k] = finite_peak(values);
    }
    // Guesses of constants may be far off, so the data overrule what follows from those.
    const auto take_measured = [&] {
      for (std::size_t k = 0; k < sizes_.size(); ++k) {
        if (measured[k] > 0)
          sizes_[k] = std::clamp(sizes_[k], measured[k], most_beyond_data * measured[k]);
      }
    };
    take_measured();
    // The first round takes the equations' own sources; later ones pass sizes to unknowns that
    // have none yet.
    for (std::size_t round = 0; round <= sizes_.size(); ++round) {
      for (std::size_t e = 0; e < owners_.size(); ++e) {
        if (round == 0 || sizes_[owners_[e]] == 0) take_source(e, round > 0);
      }
      take_measured();
      for (std::size_t k = 0; k < sizes_.size(); ++k) {
        if (sizes_[k] < offset_rounding * std::abs(centres[k])) sizes_[k] = 0;
      }
    }
  }

  void round_sizes() { std::ranges::transform(sizes_, sizes_.begin(), rounded); }

  const Problem& problem() const { return problem_; }
  const std::vector<double>& unknowns() const { return sizes_; }

  /// What a formula misses by when the unknowns are wrong by their own size, in the slowest mode.
  double miss(const Condition& condition) const {
    return miss(condition, size_points(problem_, condition));
  }
  double miss(const Statement& equation) const { return miss(equation, points_); }

 private:
  double miss(const Statement& statement, const Points& at) const {
    double largest = 0;
    for (const FieldTerm& term : terms_of(statement.formula)) {
      largest = std::max(largest, response(term, slowest_, at) * sizes_[term.field.unknown]);
    }
    return rounded(largest);
  }

  Expr at_present_sizes(const Expr& formula) const {
    return expr::replace_fields(formula, [&](const Field& field) {
      return Expr(sizes_[field.unknown] * gain(field, slowest_));
    });
  }
  std::vector<double> values(const Expr& formula, const Points& at) const {
    const Expr plain = at_present_sizes(formula);
    return plain.is_constant() ? std::vector{plain.value()}
                               : expr::evaluate(plain, at.list(), at.normals());
  }
  double rms(const Expr& formula, const Points& at) const {
    return finite_rms(values(formula, at));
  }

  /// A term's size for an unknown of size 1.
  double response(const FieldTerm& term, const Wavenumbers& wavenumbers, const Points& at) const {
    return rms(term.coefficient, at) * gain(term.field, wavenumbers);
  }

  /// The mean of a source over the domain that is due to narrow pulses, which the points miss.
  double pulse(const Expr& source) const {
    if (source.is_constant()) return 0;
    const Points inside =
        points_in_features(problem_.domain, find_features(problem_.domain, {&source, 1}));
    const std::vector<double> heights = expr::evaluate(source, inside.list());
    double volume = 0, integral = 0;
    for (std::size_t i = 0; i < heights.size(); ++i) {
      const double part = inside.weights()[i] * inside.weights()[i];
      volume += part;
      if (std::isfinite(heights[i])) integral += part * heights[i];
    }
    return volume < 0.5 ? std::abs(integral) : 0;  // or else it is a wave, which they do show
  }

  /// How fast a source varies, and so the solution that it drives.
  Wavenumbers wavenumbers_of(const Expr& source, const Points& at) const {
    Wavenumbers result = slowest_;
    const double size = rms(source, at);
    for (int axis = 0; axis < problem_.dimension() && size > 0; ++axis) {
      result[axis] = std::max(result[axis], rms(expr::derivative(source, axis), at) / size);
    }
    return result;
  }

  /// The wavenumber along an axis at which an equation's highest derivative of the unknown
  /// balances its other terms: 20 for u'' + 400 u.
  double natural_wavenumber(int unknown, int axis, const Wavenumbers& others) const {
    double result = slowest_[axis];
    for (const Statement& equation : problem_.equations) {
      std::vector<FieldTerm> terms = terms_of(equation.formula);
      std::erase_if(terms, [&](const FieldTerm& term) { return term.field.unknown != unknown; });
      if (terms.empty()) continue;
      const auto order = [&](const FieldTerm& term) { return term.field.orders[axis]; };
      const FieldTerm highest = std::ranges::max(terms, {}, order);
      Wavenumbers across = others;
      across[axis] = 1;
      for (const FieldTerm& term : terms) {
        if (order(term) == order(highest)) continue;
        const double ratio = response(term, across, points_) / response(highest, across, points_);
        const double balance = std::pow(ratio, 1.0 / (order(highest) - order(term)));
        if (std::isfinite(balance)) result = std::max(result, balance);
      }
    }
    return result;
  }

  /// Raises an unknown's size until its terms match a source.
  void balance(std::span<const FieldTerm> terms, int unknown, double source,
               const Wavenumbers& wavenumbers, const Points& at) {
    const double least = sizes_[unknown];
    const bool linear = std::ranges::none_of(
        terms, [](const FieldTerm& term) { return term.coefficient.has_fields(); });
    for (int step = 0; step < (linear ? 1 : 12); ++step) {
      double total = 0;
      for (const FieldTerm& term : terms) {
        if (term.field.unknown == unknown) total += response(term, wavenumbers, at);
      }
      double& size = sizes_[unknown];
      if (total == 0) {
        if (size == 0 && !linear) size = 1;
        continue;
      }
      // Short steps, since a nonlinear term may grow as fast as an exponential.
      const double wanted = source / total;
      const double factor = std::clamp(std::cbrt(wanted / size), 0.1, 10.0);
      size = std::max(least, linear || size == 0 ? wanted : size * factor);
    }
  }

  /// Of a condition's data off the boundary. Data that vanish on a curve are rounding beside that.
  double size_inside(const Expr& data, const Points& boundary) const {
    std::vector<expr::Point> normals(boundary.normals().empty() ? 0 : points_.size());
    for (std::size_t i = 0; i < normals.size(); ++i)
      normals[i] = boundary.normals()[i % boundary.size()];
    return median_size(values(data, Points(points_).with_normals(std::move(normals))));
  }

  void take_condition(const Condition& condition) {
    const Expr& formula = condition.formula;
    const Points at = size_points(problem_, condition);
    const bool has_site = condition.part.site != expr::Site{};
    const Expr data = expr::without_fields(formula);
    const double size = std::max(finite_peak(values(data, at)), has_site ? pulse(data) : 0);
    if (size == 0 || (!is_box(problem_) && size < offset_rounding * size_inside(data, at))) return;
    const std::vector<FieldTerm> terms = terms_of(formula);
    const Field leading = std::ranges::max(terms, {}, [](const FieldTerm& t) {
                            return expr::total(t.field.orders);
                          }).field;
    Wavenumbers wavenumbers = slowest_;
    if (expr::total(leading.orders) > 0) {
      wavenumbers = wavenumbers_of(data, at);
      for (int axis = 0; axis < problem_.dimension(); ++axis) {
        if (has_site ? !leading.site[axis] : leading.orders[axis] == 0) continue;
        wavenumbers[axis] = natural_wavenumber(leading.unknown, axis, wavenumbers);
      }
    }
    balance(terms, leading.unknown, size, wavenumbers, at);
  }

  /// The size of an unknown's terms in an equation, for an unknown of size 1 in the slowest mode.
  double response(std::size_t equation, int unknown) const {
    double total = 0;
    for (const FieldTerm& term : terms_of(problem_.equations[equation].formula)) {
      if (term.field.unknown == unknown) total += response(term, slowest_, points_);
    }
    return total;
  }

  /// Unknowns that drive each other ring faster than the slowest mode, and so move less: x' = v,
  /// v' = -400 x has the wavenumber 20. This is the factor by which they do.
  double coupling(std::size_t equation) const {
    const int unknown = owners_[equation];
    double loops = 0;
    for (std::size_t other = 0; other < owners_.size(); ++other) {
      if (owners_[other] == unknown) continue;
      const double driven = response(equation, owners_[other]);
      if (driven == 0) continue;
      const double loop = driven * response(other, unknown) /
                          (response(equation, unknown) * response(other, owners_[other]));
      if (std::isfinite(loop)) loops += loop;
    }
    return std::sqrt(1 + loops);
  }

  void take_source(std::size_t equation, bool from_other_unknowns) {
    const int unknown = owners_[equation];
    const Expr& formula = problem_.equations[equation].formula;
    const Expr source = expr::replace_fields(formula, [&](const Field& field) {
      const bool drives = from_other_unknowns && field.unknown != unknown;
      return drives ? at_present_sizes(Expr::field(field)) : 0.0;
    });
    const double size = std::numbers::sqrt2 * rms(source, points_);
    if (size > 0)
      balance(terms_of(formula), unknown, size / coupling(equation),
              wavenumbers_of(source, points_), points_);
    if (const double impulse = from_other_unknowns ? 0 : pulse(source); impulse > 0) {
      balance(terms_of(formula), unknown, impulse / coupling(equation), slowest_, points_);
    }
  }

  Problem problem_;  // in the unknowns less their centres
  Points points_;
  std::vector<int> owners_;
  Wavenumbers slowest_{};  // half a wave across the domain
  std::vector<double> sizes_;
};

}  // namespace

Points size_points(const Problem& problem, const Condition& condition) {
  return is_box(problem) ? problem.domain.scattered(size_samples)
                         : problem.domain.landmarks(condition.part);
}

std::vector<int> equation_owners(const Problem& problem) {
  std::vector<int> owners;
  for (const Statement& equation : problem.equations) {
    const auto claim = [&](const Field& field) {
      return std::pair(std::ranges::count(owners, field.unknown) == 0, expr::total(field.orders));
    };
    const std::vector<Field> fields = expr::fields(equation.formula);
    owners.push_back(fields.empty() ? 0 : std::ranges::max(fields, {}, claim).unknown);
  }
  return owners;
}

std::vector<double> estimate_sizes(const Problem& problem, std::span<const double> centres) {
  return SizeEstimate(problem, centres).unknowns();
}

Scales scales_about(const Problem& problem, std::vector<double> centres) {
  SizeEstimate estimate(problem, centres);
  estimate.round_sizes();
  Scales scales;
  scales.unknown = estimate.unknowns();
  scales.unknown_centre = std::move(centres);
  for (const Statement& equation : estimate.problem().equations) {
    scales.equation.push_back(estimate.miss(equation));
  }
  for (const Condition& condition : estimate.problem().conditions) {
    scales.condition.push_back(estimate.miss(condition));
  }
  return scales;
}

}  // namespace reprise::problem
