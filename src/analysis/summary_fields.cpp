#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "constants.h"
#include "reprise/analysis/report.h"
#include "reprise/study/names.h"
#include "writer.h"

namespace reprise::analysis {
namespace {

/// A column of numbers, or else of words.
struct Field {
  std::string name;
  std::string description;
  std::function<double(const KindSummary&)> number;
  std::function<std::string_view(const KindSummary&)> word = {};
};

void add_interval(std::vector<Field>& fields,
                  const std::function<Interval(const KindSummary&)>& interval) {
  const std::string name = fields.back().name;
  fields.push_back({name + "_low", "95% bootstrap interval: lower end",
                    [=](const KindSummary& kind) { return interval(kind).low; }});
  fields.push_back({name + "_high", "95% bootstrap interval: upper end",
                    [=](const KindSummary& kind) { return interval(kind).high; }});
}

void add_speed_up(std::vector<Field>& fields, Goal goal, const std::string& name) {
  const auto part = [goal](auto member) {
    return [=](const KindSummary& kind) { return kind.comparison.speed_ups[goal].*member; };
  };
  fields.push_back({name + "_speedup", "Scratch's median cost over this kind's, set-up included",
                    part(&SpeedUp::value)});
  add_interval(fields, part(&SpeedUp::interval));
  fields.push_back({name + "_speedup_bound",
                    "0 if the speed-up is exact, 1 if the true one is larger, -1 if smaller",
                    [goal](const KindSummary& kind) {
                      const SpeedUp& speed_up = kind.comparison.speed_ups[goal];
                      if (std::isnan(speed_up.value)) return unmeasured;
                      return speed_up.bound == Bound::exact      ? 0.0
                             : speed_up.bound == Bound::at_least ? 1.0
                                                                 : -1.0;
                    }});
  fields.push_back(
      {name + "_level", "The RMS at which the speed-up is taken", part(&SpeedUp::error)});
  fields.push_back(
      {name + "_cost",
       "Median work, in scratch's epochs, to stay at or under that RMS, set-up included",
       part(&SpeedUp::cost)});
}

Field verdict_field(std::string name, std::string description, Verdict KindSummary::*member) {
  return {std::move(name), std::move(description), nullptr,
          [member](const KindSummary& kind) { return name_of(kind.*member); }};
}

/// Repeats the fields that compare, for the comparison with a block's control.
void add_control_fields(std::vector<Field>& fields, const Summary& summary) {
  constexpr std::array compared{"early_", "final_", "target_", "gain", "error_ratio", "verdict"};
  for (const Field& field : std::vector(fields)) {
    if (std::ranges::none_of(compared,
                             [&](const char* start) { return field.name.starts_with(start); }))
      continue;
    const auto of_control = [&summary](auto get, auto absent) -> decltype(get) {
      if (!get) return nullptr;
      return [=, &summary](const KindSummary& kind) {
        const KindSummary* again = summary.against_control(kind.kind);
        return again == nullptr ? absent : get(*again);
      };
    };
    fields.push_back(
        {"control_" + field.name, "As " + field.name + ", but against the block's control",
         of_control(field.number, unmeasured), of_control(field.word, std::string_view())});
  }
  fields.push_back(
      {"epoch_cost", "Counted work of an epoch over scratch's", &KindSummary::epoch_cost});
}

void add_constant_fields(std::vector<Field>& fields, const Summary& summary) {
  for (const std::string& name : constant_names(summary)) {
    const auto own = [name](const KindSummary& kind) {
      const ConstantSummary* found = find_constant(kind, name);
      return found == nullptr ? ConstantSummary() : *found;
    };
    const auto add = [&](const char* statistic, const char* description, auto of) {
      fields.push_back({fmt::format("fitted_{}_{}", statistic, name), description,
                        [=](const KindSummary& kind) { return std::invoke(of, own(kind)); }});
    };
    add("mean", "Mean of the fitted constant", &ConstantSummary::mean);
    add("bias", "That less the true value", &ConstantSummary::bias);
    add("spread", "Its standard deviation", &ConstantSummary::spread);
    add("ratio", "Its median error over scratch's", &ConstantSummary::error_ratio);
    add("p", "Holm-adjusted p-value of the signed-rank test of its errors",
        [](const ConstantSummary& of) { return std::abs(of.p); });
    fields.push_back({"fitted_verdict_" + name, "Whether reuse helps to find it", nullptr,
                      [=](const KindSummary& kind) { return name_of(own(kind).verdict); }});
  }
}

std::vector<Field> fields_of(const Summary& summary) {
  using Kind = KindSummary;
  std::vector<Field> fields{
      {"seeds", "Runs of this kind", &Kind::seeds},
      {"diverged", "Runs that diverged; each counts as an infinite error", &Kind::diverged},
      {"no_gradient", "Runs that stood still, since their gradient was not finite",
       &Kind::no_gradient},
      {"other_branch", "Runs that solve the problem, but far from the reference",
       &Kind::other_branch},
      {"median_final_rms", "Median of final_rms", &Kind::median_rms},
      {"mean_final_rms", "Mean of final_rms", &Kind::mean_rms},
      {"relative_error", "Median final relative RMS", &Kind::relative_rms},
      {"median_final_residual", "Median residual on unseen points", &Kind::residual},
      {"residual_ratio", "That over the median residual on the training points",
       &Kind::residual_ratio},
      {"steepness", "Median steepness of the steepest unit, in grid spacings", &Kind::steepness},
      {"below_reference", "1 if the reference cannot resolve the RMS", &Kind::below_reference},
      {"setup_epochs", "Median of setup_epochs", &Kind::setup_epochs},
      {"fell_back", "Runs that rejected every source", &Kind::fell_back},
      {"chosen_source", "The source that auto chose most often", nullptr, &Kind::chosen},
      {"pairs", "Runs compared with their baseline", &Kind::pairs}};
  add_speed_up(fields, early_goal, "early");
  add_speed_up(fields, final_goal, "final");
  if (summary.target_error) add_speed_up(fields, user_goal, "target");
  fields.push_back({"gain", "Mean log10(scratch RMS / RMS) over the first 10% of the epochs",
                    [](const Kind& kind) { return kind.comparison.gain; }});
  add_interval(fields, [](const Kind& kind) { return kind.comparison.gain_interval; });
  fields.push_back({"error_ratio", "Median final RMS over scratch's; without a reference, residual",
                    [](const Kind& kind) { return kind.comparison.error_ratio; }});
  add_interval(fields, [](const Kind& kind) { return kind.comparison.error_ratio_interval; });
  fields.insert(
      fields.end(),
      {{"library_epochs", "Cost of the sources, of earlier links and of evolving",
        &Kind::library_epochs},
       {"repay_targets", "Targets whose savings repay that cost", &Kind::repay_targets},
       {"early_p", "Holm-adjusted p-value of the signed-rank test of the gain",
        [](const Kind& kind) { return std::abs(kind.comparison.gain_p); }},
       {"final_p", "Holm-adjusted p-value of the signed-rank test of the final errors",
        [](const Kind& kind) { return std::abs(kind.comparison.error_p); }},
       verdict_field("early_verdict", "By the gain and the early speed-up", &Kind::early_verdict),
       verdict_field("final_verdict", "By the final errors", &Kind::final_verdict),
       verdict_field("verdict",
                     "helps, harms, either of them early, unclear, not solved, under-resolved or "
                     "other branch",
                     &Kind::verdict),
       {"diagnosis", "What went wrong and what to change, unless the baseline's says the same",
        nullptr, [](const Kind& kind) { return std::string_view(kind.diagnosis); }}});
  if (!summary.against_controls.empty()) add_control_fields(fields, summary);
  add_constant_fields(fields, summary);
  return fields;
}

template <typename Value, typename Getter>
std::vector<Value> by_kind(const Summary& summary, std::size_t kinds, const Getter& get,
                           Value absent) {
  std::vector<Value> values(kinds, absent);
  for (const KindSummary& kind : summary.kinds) values[kind.kind] = get(kind);
  return values;
}

}  // namespace

store::Table summary_table(const store::Results& results, const Summary& summary) {
  const std::size_t kinds = results.plan().listed;
  store::Table table{"kinds", {}};
  for (const Field& field : fields_of(summary)) {
    const auto make_values = [&summary, kinds, field]() -> store::Column::Values {
      if (field.number) return by_kind(summary, kinds, field.number, unmeasured);
      return by_kind(summary, kinds, field.word, std::string());
    };
    table.columns.push_back({"summary_" + field.name, field.description, make_values});
  }
  return table;
}

void print_csv(std::FILE* out, const store::Results& results, const Summary& summary) {
  const std::vector<Field> fields = fields_of(summary);
  CsvWriter csv(out);
  for (const char* name :
       {"setting", "method", "target", "source", "reuse", "block", "name", "training"})
    csv.add(name);
  for (const Field& field : fields) csv.add(field.name);
  csv.end_row();
  const study::Study& study = results.study();
  for (const KindSummary& row : summary.kinds) {
    const study::Kind& kind = results.plan().kinds[row.kind];
    csv.add(study.settings[kind.setting].name);
    csv.add(study::name_of(kind.method));
    csv.add(study::target_of(study, kind).name);
    csv.add(study::source_name(study, kind));
    csv.add(study::name_of(kind.reuse));
    csv.add(kind.block);
    csv.add(block_name(study, kind));
    csv.add(training_text(study, kind));
    for (const Field& field : fields) {
      field.number ? csv.add(field.number(row)) : csv.add(field.word(row));
    }
    csv.end_row();
  }
}

}  // namespace reprise::analysis
