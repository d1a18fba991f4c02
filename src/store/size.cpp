#include "reprise/store/size.h"

#include <algorithm>

#include "fitted_tables.h"
#include "form_text.h"
#include "reprise/store/batch.h"
#include "reprise/train/model.h"

namespace reprise::store {
namespace {

// Measured on files. HDF5 takes about 50 bytes for each short string.
constexpr double header_bytes = 86e3;
constexpr double listed_kind_bytes = 550, unlisted_kind_bytes = 80, start_bytes = 130;
constexpr double problem_bytes = 270, bytes_per_name = 75;

/// The mean length of a model's trial solution as text, from a few that are spread over the plan.
double mean_form_bytes(const study::Study& study, std::span<const study::Kind* const> baselines) {
  constexpr std::size_t sample = 7;
  const std::size_t count = std::min(sample, baselines.size());
  double bytes = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const study::Kind& kind = *baselines[i * baselines.size() / count];
    const train::Recipe& recipe = study.settings[kind.setting].recipe;
    bytes +=
        double(form_to_text(make_model(target_of(study, kind), recipe, kind.method).form).size());
  }
  return bytes / double(count);
}

}  // namespace

double row_bytes(const study::Study& study, std::size_t weights) {
  constexpr double columns = 140, strings = 250;
  const std::size_t arrays =
      padded_layout(study, weights).offset_of(part_count) - sizeof(RecordHead);
  return columns + strings + double(arrays);
}

double result_bytes(const study::Study& study, const study::Plan& plan) {
  std::vector<const study::Kind*> baselines;
  std::vector<bool> is_start(plan.kinds.size());
  std::uint32_t weights = 0;
  for (const study::Kind& kind : std::span(plan.kinds).first(plan.listed)) {
    for (const int source : plan.sources(kind)) is_start[source] = source >= int(plan.listed);
    if (kind.baseline >= 0) continue;
    baselines.push_back(&kind);
    weights = std::max(weights, layout_of(study, kind).weights);
  }
  // The tables of problems have a column for every name in any of them.
  std::size_t names = 0;
  for (const problem::Problem& problem : study.settings.front().problems)
    names = std::max(names,
                     problem.domain.size() + problem.unknowns.size() + problem.parameters.size());
  const auto problems = double(study.settings.size() * study.settings.front().problems.size());
  const auto starts = double(std::ranges::count(is_start, true) * plan.seeds);
  std::size_t text_bytes = study.source.text.size() + study.resolved.size();
  for (const auto& [name, bytes] : study.source.files) text_bytes += bytes.size();
  return header_bytes + double(text_bytes) +
         problems * (problem_bytes + bytes_per_name * double(names)) +
         double(baselines.size()) * mean_form_bytes(study, baselines) +
         double(plan.listed) * listed_kind_bytes +
         double(plan.kinds.size() - plan.listed) * unlisted_kind_bytes +
         double(plan.lists.size() * sizeof(int)) +
         starts * (start_bytes + double(sizeof(double) * weights)) +
         double(plan.run_count()) * row_bytes(study, weights);
}

}  // namespace reprise::store
