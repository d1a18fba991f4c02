#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <ctime>
#include <memory>

#include "commands.h"
#include "reprise/analysis/report.h"
#include "reprise/base/spelling.h"
#include "reprise/campaign/estimate.h"
#include "reprise/store/imports.h"
#include "reprise/store/size.h"
#include "reprise/study/plan.h"
#include "study_description.h"
#include "warnings.h"

namespace reprise::cli {
namespace {

struct CheckOptions {
  std::string study;
  std::vector<std::string> overrides;
  bool all = false;
  bool resolved = false;
  bool keys = false;
};

/// Says how the runs come about, leaving out transfers and a sweep if there are none.
void print_run_count(const study::Study& study, const study::Plan& plan) {
  std::string causes = counted(double(study.settings.front().problems.size()), "problem");
  if (!study.transfers.empty())
    causes += ", " + counted(double(study.transfers.size()), "[[transfer]] block");
  if (study.settings.size() > 1)
    causes += ", " + counted(double(study.settings.size()), "swept setting");
  fmt::print("{} run{} of {} will be trained, from {}, {} and {}.\n", plan.run_count(),
             plan.run_count() == 1 ? "" : "s", counted(study.schedule.epochs, "epoch"), causes,
             counted(double(study.methods.size()), "method"),
             counted(double(study.seeds.size()), "seed"));
}

ExitStatus check(const CheckOptions& options) {
  if (options.keys) {
    fmt::print("{}", study::key_reference());
    return ExitStatus::done;
  }
  if (options.study.empty())
    throw InputError({}, "no study is given", "Write reprise check STUDY.toml.");
  const store::Imports imports(study::read_source(options.study, options.overrides));
  const study::Study& study = imports.catalog()->study;
  const study::Plan& plan = imports.catalog()->plan;
  for (const auto& warnings : {study::validate(study), imports.warnings()}) {
    for (const std::string& warning : warnings) warn(warning);
  }
  warn(analysis::seeds_warning(plan));
  if (options.resolved) {
    fmt::print("{}", study.resolved);
    return ExitStatus::done;
  }
  // A run of the study loads and checks it too.
  const double loading = double(std::clock()) / CLOCKS_PER_SEC;
  print_description(study, options.all);
  print_run_count(study, plan);
  fmt::print(
      "\nExpected size: about {} for the result file, and as much again while the study runs\n",
      in_bytes(store::result_bytes(study, plan)));
  const campaign::MemoryNeed memory = campaign::memory_need(study, plan);
  fmt::print("Expected memory: about {} for the first process, and {} for each further MPI rank\n",
             in_bytes(memory.rank_0), in_bytes(memory.rank));
  fmt::print("Expected core time: roughly {} on one core, which MPI ranks share among them\n",
             in_time(loading + campaign::core_seconds(study, plan)));
  std::fflush(stdout);
  campaign::require_memory(study, plan, memory, 1);
  return ExitStatus::done;
}

}  // namespace

Action declare_check(CLI::App& command) {
  const auto options = std::make_shared<CheckOptions>();
  command.description("Look for mistakes in a study, and show what it will train and cost.");
  command.add_option("STUDY.toml", options->study, "The study file")->type_name("");
  command.add_option("--set", options->overrides, "Change a key of the study; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--all", options->all, "Print every problem, and every trial solution in full");
  command.add_flag("--resolved", options->resolved,
                   "Print only the study, with its defaults and --set filled in");
  command.add_flag("--keys", options->keys,
                   "Print only the list of all keys of a study, and limits");
  command.footer(
      R"(This describes each problem and the network, counts the runs, and estimates the size of the result
file, the memory and the time. It writes nothing. The exit status is 2 if the study has a mistake,
or needs more memory than this machine has.

Examples:
  reprise check studies/paper.toml
  reprise check studies/paper.toml --set study.seeds=1000 --set output.record=log)");
  return [options] { return check(*options); };
}

}  // namespace reprise::cli
