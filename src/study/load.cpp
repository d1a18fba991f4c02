#include "reprise/study/study.h"
#include "study/block_recipes.h"
#include "study/idle_keys.h"
#include "study/keys.h"
#include "study/layout.h"
#include "study/methods.h"
#include "study/recipe_checks.h"
#include "study/sweep.h"
#include "study/syntax_hints.h"
#include "study/transfers.h"

namespace reprise::study {

Study load(const Source& source, const ProblemsInFile& problems_in_file) {
  Value document = parse_document(source);
  check_layout(document);
  const Value* section = document.find("study");
  const bool names_methods = section != nullptr && section->find("methods") != nullptr;
  fill_defaults(document);
  if (document.find("problem")->items.empty()) {
    throw InputError(
        {source.file}, "the study has no problem",
        "Add a [problem.NAME] table with `unknowns`, `domain`, `equations` and `conditions`.");
  }
  Study study;
  study.source = source;
  read_sections(study_keys(), document, study);
  const Catalogue catalogue = read_settings(document, study);
  for (Value& block : document.item("transfer", document.place).items) {
    study.transfers.push_back(read_transfer(block, catalogue, study, problems_in_file));
  }
  for (Setting& setting : study.settings)
    read_block_recipes(document, study.schedule.epochs, setting);
  check_recipes(study, document);
  study.skipped = catalogue.skipped;
  if (!names_methods) drop_impossible_trial(study, catalogue, document);
  warn_of_idle_keys(document, study);
  for (const Value& table : document.find("problem")->items) {
    if (const Value* vary = table.find("vary")) warn_of_decimal_commas(*vary, study.warnings);
  }
  if (const Value* sweep = document.find("sweep")) warn_of_decimal_commas(*sweep, study.warnings);
  study.resolved = to_document(document);
  return study;
}

}  // namespace reprise::study
