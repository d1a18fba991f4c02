#include "problem/trial/patch_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "problem/complaints.h"
#include "problem/trial/extension.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/samples.h"

namespace reprise::problem {
namespace {

using expr::Expr;

/// Patches that share one formula.
struct ValueSource {
  PatchConditions conditions;
  Expr data;
};

Expr value_of(const PatchCondition& condition) {
  const Expr formula = expr::with_normal(condition.formula, condition.pieces.front().normal());
  return -expr::without_fields(formula) / terms_of(formula).front().coefficient;
}

std::vector<Piece> pieces_of(std::span<const PatchCondition* const> conditions) {
  std::vector<Piece> pieces;
  for (const PatchCondition* condition : conditions)
    pieces.insert(pieces.end(), condition->pieces.begin(), condition->pieces.end());
  return pieces;
}

Expr product_of_factors(const LevelSets& sets, const PatchConditions& conditions) {
  Expr product = 1.0;
  for (const PatchCondition* condition : conditions) product = product * condition->patch.factor;
  return 1 / sets.peak(product) * product;
}

/// Whether two patches meet. Throws if their values differ there.
bool meet_and_agree(const Problem& problem, const LevelSets& sets, const PatchCondition& a,
                    const PatchCondition& b) {
  const std::vector<expr::Point> points = meeting_points(sets, a.patch, b.patch);
  const std::array data{value_of(a), value_of(b)};
  std::vector<double> own = expr::evaluate(data[0], a.patch.points.list());
  std::ranges::copy(expr::evaluate(data[1], b.patch.points.list()), std::back_inserter(own));
  const double allowed = corner_tolerance * finite_range(own) + offset_rounding * finite_peak(own);
  const std::vector<std::vector<double>> values = expr::evaluate(data, points);
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!(std::abs(values[0][i] - values[1][i]) > allowed)) continue;
    throw no_trial_solution(
        problem, b.source->place,
        fmt::format("the conditions disagree where they meet at {}: `{}` gives {:.10g} there, but "
                    "`{}` gives {:.10g}, so no trial solution meets both",
                    describe_roughly(problem, points[i]), a.source->text, values[0][i] + 0.0,
                    b.source->text, values[1][i] + 0.0));
  }
  return !points.empty();
}

/// One smooth formula for all the conditions: one of theirs, or perhaps a polynomial.
std::optional<Expr> shared_formula(const LevelSets& sets, const PatchConditions& conditions,
                                   bool may_fit) {
  std::vector<Expr> given;
  for (const PatchCondition* condition : conditions) {
    const Expr data = value_of(*condition);
    if (std::ranges::count(given, data) == 0) given.push_back(data);
  }
  const Expr vanishing = product_of_factors(sets, conditions);
  if (given.size() == 1 && !rough_point(sets, given.front(), vanishing)) return given.front();
  BoundaryValues values;
  for (const PatchCondition* condition : conditions)
    values.add(condition->pieces, value_of(*condition), sets.domain().dimension());
  for (const Expr& data : given) {
    if (values.agree_with(data) && !rough_point(sets, data, vanishing)) return data;
  }
  return may_fit ? polynomial_through(sets, values) : std::nullopt;
}

std::vector<ValueSource> value_sources(const Problem& problem, const LevelSets& sets,
                                       const PatchConditions& conditions) {
  if (const auto data = shared_formula(sets, conditions, false)) return {{conditions, *data}};
  std::vector<ValueSource> sources;
  const auto add = [](std::vector<ValueSource>& list, const PatchConditions& group,
                      const Expr& data) {
    const auto same = std::ranges::find(list, data, &ValueSource::data);
    PatchConditions& own =
        (same == list.end() ? list.emplace_back(ValueSource{{}, data}) : *same).conditions;
    own.insert(own.end(), group.begin(), group.end());
  };
  const auto meet = [&](const PatchCondition& a, const PatchCondition& b) {
    return meet_and_agree(problem, sets, a, b);
  };
  for (const PatchConditions& group : linked_groups(conditions, meet)) {
    if (const auto data = shared_formula(sets, group, group.size() > 1)) {
      add(sources, group, *data);
      continue;
    }
    std::vector<ValueSource> alike;
    for (const PatchCondition* condition : group) add(alike, {condition}, value_of(*condition));
    for (const auto& [own, data] : alike) {
      try {
        add(sources, own,
            smooth_extension(sets, data, pieces_of(own), product_of_factors(sets, own)));
      } catch (const NotSmooth& fault) {
        throw fault.error(problem, *own.front()->source, "formula");
      }
    }
  }
  return sources;
}

/// The weights are inverse distances, multiplied out so that none is infinite on its own patch.
Expr weighted_mean(const LevelSets& sets, std::span<const ValueSource> sources,
                   bool keeps_symmetry) {
  if (sources.size() == 1) return sources.front().data;
  std::vector<Expr> distances;
  distances.reserve(sources.size());
  for (const ValueSource& source : sources)
    distances.push_back(product_of_factors(sets, source.conditions) + tiny_distance);
  std::vector<Expr> weights(sources.size(), 1.0);
  for (std::size_t i = 0; i < sources.size(); ++i) {
    for (std::size_t j = 0; j < sources.size(); ++j) {
      if (j != i) weights[i] = weights[i] * distances[j];
    }
  }
  if (!keeps_symmetry) weights = summing_to_one(sets, weights);
  Expr sum, total;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    sum = sum + weights[i] * (sources[i].data - sources.front().data);
    total = total + weights[i];
  }
  return sources.front().data + sum / total;
}

}  // namespace

bool is_value_condition(const Expr& formula) {
  const std::vector<expr::Field> fields = expr::fields(formula);
  return fields.size() == 1 && expr::total(fields.front().orders) == 0;
}

PatchValues::PatchValues(const Problem& problem, const LevelSets& sets,
                         std::span<const PatchCondition* const> conditions,
                         std::span<const PatchCondition* const> clamped, bool keeps_symmetry) {
  if (conditions.empty()) return;
  extension = weighted_mean(
      sets, value_sources(problem, sets, PatchConditions(conditions.begin(), conditions.end())),
      keeps_symmetry);
  // Two conditions that share a surface may leave no part of it to trim off.
  std::vector<Patch> patches;
  std::vector<int> powers;
  std::vector<PatchConditions> surfaces;
  for (const PatchCondition* condition : conditions) {
    const int power = 1 + int(std::ranges::count(clamped, condition));
    std::size_t i = 0;
    while (i < surfaces.size() &&
           (powers[i] != power || !on_one_surface(surfaces[i][0]->pieces[0], condition->pieces[0])))
      ++i;
    if (i == surfaces.size()) {
      surfaces.emplace_back();
      powers.push_back(power);
    }
    surfaces[i].push_back(condition);
  }
  patches.reserve(surfaces.size());
  for (const PatchConditions& surface : surfaces)
    patches.push_back(surface.size() == 1 ? surface[0]->patch : Patch(sets, pieces_of(surface)));
  factor = common_factor(problem, sets, patches, powers);
}

}  // namespace reprise::problem
