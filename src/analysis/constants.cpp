#include "constants.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "pairs.h"

namespace reprise::analysis {
namespace {

/// Of one constant in a run; infinite if it diverged.
double distance_from(double truth, double value) {
  return std::isnan(value) ? infinity : std::abs(value - truth);
}

ConstantSummary spread_of(const problem::FittedConstant& constant, std::vector<double> values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  ConstantSummary summary{constant.name, int(values.size()), constant.truth.value_or(unmeasured)};
  summary.mean = mean(values);
  if (values.size() < 2) return summary;
  double squares = 0;
  for (const double value : values) squares += std::pow(value - summary.mean, 2);
  summary.spread = std::sqrt(squares / double(values.size() - 1));
  return summary;
}

/// Reads each run's constants from the file only once.
class FittedValues {
 public:
  explicit FittedValues(const store::Results& results) : results_(results) {}

  double operator()(std::size_t row, std::size_t constant) {
    const auto [entry, fresh] = by_row_.try_emplace(row);
    if (fresh) entry->second = results_.fitted(row);
    return entry->second[constant];
  }

 private:
  const store::Results& results_;
  std::unordered_map<std::size_t, std::vector<double>> by_row_;
};

/// How near one constant comes to its true value, against other runs with the same seeds and data.
struct ErrorComparison {
  double ratio = unmeasured;
  double p = unmeasured;
};

ErrorComparison compare_errors(FittedValues& fitted, const Pairs& pairs, std::size_t constant,
                               double truth) {
  if (pairs.reuse.empty() || std::isnan(truth)) return {};
  std::vector<double> errors, others, gains;
  for (std::size_t i = 0; i < pairs.reuse.size(); ++i) {
    errors.push_back(distance_from(truth, fitted(pairs.reuse[i], constant)));
    others.push_back(distance_from(truth, fitted(pairs.scratch[i], constant)));
    gains.push_back(std::log(others.back() / errors.back()));
  }
  return {median(errors) / median(others), signed_rank_test(gains)};
}

Verdict verdict_by_test(double adjusted_p) {
  if (std::isnan(adjusted_p)) return Verdict::none;
  if (std::abs(adjusted_p) > 1 - confidence) return Verdict::unclear;
  return std::signbit(adjusted_p) ? Verdict::harms : Verdict::helps;
}

}  // namespace

void summarise_constants(const store::Results& results, Summary& summary) {
  std::vector<double> p_values;  // of each constant: against scratch, then against any control
  for (KindSummary& kind : summary.kinds) {
    const problem::Problem& problem = target_of(results.study(), results.plan().kinds[kind.kind]);
    if (problem.fitted.empty()) continue;
    const store::Results::Range rows = results.rows_of(kind.kind);
    FittedValues fitted(results);
    const Pairs with_scratch(results, kind.kind);
    const Pairs with_control(results, kind.kind, &store::Row::control_run);
    for (std::size_t j = 0; j < problem.fitted.size(); ++j) {
      std::vector<double> values;
      for (std::size_t row = rows.first; row < rows.last; ++row) values.push_back(fitted(row, j));
      ConstantSummary& constant = kind.constants.emplace_back(spread_of(problem.fitted[j], values));
      const ErrorComparison comparison = compare_errors(fitted, with_scratch, j, constant.truth);
      constant.error_ratio = comparison.ratio;
      p_values.push_back(comparison.p);
      p_values.push_back(compare_errors(fitted, with_control, j, constant.truth).p);
    }
  }
  p_values = holm_adjusted(std::move(p_values));
  auto next = p_values.begin();
  for (KindSummary& kind : summary.kinds) {
    for (ConstantSummary& constant : kind.constants) {
      constant.p = *next++;
      constant.verdict = verdict_by_test(constant.p);
      const Verdict against_control = verdict_by_test(*next++);
      if (constant.verdict == Verdict::helps && against_control != Verdict::none &&
          against_control != Verdict::helps)
        constant.verdict = Verdict::unclear;
    }
  }
}

const ConstantSummary* find_constant(const KindSummary& kind, const std::string& name) {
  const auto found = std::ranges::find(kind.constants, name, &ConstantSummary::name);
  return found == kind.constants.end() ? nullptr : &*found;
}

std::set<std::string> constant_names(const Summary& summary) {
  std::set<std::string> names;
  for (const KindSummary& kind : summary.kinds) {
    for (const ConstantSummary& constant : kind.constants) names.insert(constant.name);
  }
  return names;
}

}  // namespace reprise::analysis
