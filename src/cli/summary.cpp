#include "reprise/analysis/summary.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <memory>

#include "commands.h"
#include "reprise/analysis/report.h"
#include "warnings.h"

namespace reprise::cli {

Action declare_summary(CLI::App& command) {
  struct SummaryOptions {
    std::string file;
    bool csv = false;
    std::optional<double> target_error;
  };
  const auto options = std::make_shared<SummaryOptions>();
  command.description("Print a study's errors, and whether reusing weights helped.");
  command.add_option("RESULTS.h5", options->file, "A result file; the study may be unfinished")
      ->required()
      ->type_name("");
  command.add_flag("--csv", options->csv, "Print every statistic as CSV, in place of the tables");
  command
      .add_option(
          "--target-error", options->target_error,
          "Also say how much sooner reuse reaches this RMS error\n(default: study.target_error)")
      ->type_name("RMS");
  command.footer(
      "Each row gathers the runs that differ only in their seed. Runs that reuse weights are "
      "compared\n"
      "with the runs that train the same problem from random weights.\n\n"
      "Example: reprise summary paper.h5 --target-error 1e-3");

  return [options] {
    if (const auto error = options->target_error; error && !(*error > 0 && std::isfinite(*error))) {
      throw InputError({}, fmt::format("--target-error cannot be {}", *error),
                       "Give an RMS error above 0, such as 1e-3.");
    }
    const store::Results results(options->file);
    const analysis::Summary summary = analysis::summarise(
        results, options->target_error ? options->target_error : results.study().target_error);
    if (!options->csv) {
      analysis::print_tables(stdout, results, summary);
      return ExitStatus::done;
    }
    analysis::print_csv(stdout, results, summary);
    warn(analysis::completeness_note(results));
    for (const std::string& note : analysis::notes(results, summary)) {
      fmt::print(stderr, "note: {}\n", note);
    }
    return ExitStatus::done;
  };
}

}  // namespace reprise::cli
