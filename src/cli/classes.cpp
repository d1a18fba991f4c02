#include "reprise/analysis/classes.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <memory>

#include "commands.h"
#include "reprise/analysis/report.h"
#include "warnings.h"

namespace reprise::cli {

Action declare_classes(CLI::App& command) {
  struct ClassesOptions : analysis::ClassOptions {
    std::string file;
    bool csv = false;
  };
  const auto options = std::make_shared<ClassesOptions>();
  const auto is_count = CLI::Range(1, 1'000'000).description("");
  command.description("Group a study's problems by how well their weights start one another.");
  command.add_option("RESULTS.h5", options->file, "A result file of `run`")
      ->required()
      ->type_name("");
  command.add_flag("--csv", options->csv, "Print a row of CSV for each pair of problems");
  command
      .add_option("--least-gain", options->least_gain,
                  "By how many powers of ten one problem's weights must lower\n"
                  "the early error of another, for that to join its class")
      ->type_name("GAIN")
      ->capture_default_str();
  command
      .add_option("--seeds", options->seeds,
                  "Average over N seeds (default: 25, or fewer in a large study)")
      ->type_name("N")
      ->check(is_count);
  command
      .add_option("--sources", options->most_sources,
                  "Try at most N problems as sources for each other problem,\n"
                  "besides the transfers that the study ran")
      ->type_name("N")
      ->check(is_count)
      ->capture_default_str();
  command
      .add_option("--seconds", options->seconds, "Give up early if it would take longer than this")
      ->type_name("SECONDS")
      ->check(CLI::Range(1e-3, 1e9).description(""));
  command.footer(
      "Each problem is trained briefly from the final weights of each other, and from random "
      "weights.\n"
      "The study needs no [[transfer]] block for this.\n\n"
      "Example: reprise classes paper.h5");

  return [options] {
    if (!std::isfinite(options->least_gain)) {
      throw InputError({}, "--least-gain is not finite", "Give a number such as 0.3.");
    }
    const store::Results results(options->file);
    warn(analysis::completeness_note(results));
    const auto all = analysis::find_similarities(results, *options);
    if (std::ranges::any_of(all, [&](const analysis::Similarities& group) {
          return std::ssize(group.kinds) > options->most_sources;
        })) {
      fmt::print(stderr,
                 "note: only {} problems are tried as sources for each other problem. --sources "
                 "raises that.\n",
                 options->most_sources);
    }
    (options->csv ? analysis::print_classes_csv : analysis::print_classes)(stdout, results, all);
    return ExitStatus::done;
  };
}

}  // namespace reprise::cli
