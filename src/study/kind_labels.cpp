#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

#include "reprise/study/names.h"
#include "reprise/study/plan.h"
#include "study/optimizer_keys.h"

namespace reprise::study {
namespace {

/// As in "adam at 0.001 then lbfgs".
std::string optimizer_text(const optim::Settings& settings) {
  std::string text;
  for (const optim::Settings& stage : stages_of(settings)) {
    text += fmt::format("{}{}", text.empty() ? "" : " then ", name_of(stage.algorithm));
    if (stage.algorithm == optim::Algorithm::adam)
      text += fmt::format(" at {:g}", stage.learning_rate);
  }
  return text;
}

}  // namespace

std::string_view source_name(const Study& study, const Kind& kind) {
  if (kind.source >= 0) return study.settings[kind.setting].problems[kind.source].name;
  if (kind.imported >= 0) return study.transfers[kind.block].imported[kind.imported];
  return name_of(takes_many(kind.reuse) && !kind.is_control() ? kind.reuse : reuse::Reuse::scratch);
}

const std::string& block_name(const Study& study, const Kind& kind) {
  static const std::string none;
  return kind.block < 0 ? none : study.transfers[kind.block].name;
}

std::string training_text(const Study& study, const Kind& kind) {
  if (kind.control < 0) return "";
  const train::Recipe& own = recipe_of(study, kind);
  std::vector<std::string> parts;
  if (!own.frozen.empty()) parts.push_back(fmt::format("freeze {}", fmt::join(own.frozen, " ")));
  if (own.lora_rank > 0) parts.push_back(fmt::format("lora {}", own.lora_rank));
  const optim::Settings& usual = study.settings[kind.setting].recipe.optimizer;
  if (identity_of(own.optimizer) != identity_of(usual))
    parts.push_back(optimizer_text(own.optimizer));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string describe(const Study& study, const Kind& kind) {
  std::string details(name_of(kind.method));
  if (kind.reuse != reuse::Reuse::scratch) details += fmt::format(", {}", name_of(kind.reuse));
  const std::string& name = block_name(study, kind);
  for (const std::string& part :
       {name.empty() ? training_text(study, kind) : name, study.settings[kind.setting].name}) {
    if (!part.empty()) details += ", " + part;
  }
  return fmt::format("{} -> {} ({})", source_name(study, kind), target_of(study, kind).name,
                     details);
}

}  // namespace reprise::study
