#include "reprise/store/merge.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <memory>

#include "commands.h"
#include "reprise/base/spelling.h"
#include "summariser.h"
#include "warnings.h"

namespace reprise::cli {
namespace {

struct MergeOptions {
  std::vector<std::string> parts;
  std::string output;
  bool force = false;
};

ExitStatus merge(const MergeOptions& options) {
  const std::vector<std::filesystem::path> parts(options.parts.begin(), options.parts.end());
  Summariser summariser;
  const store::Results results =
      store::merge(parts, options.output, options.force, summariser.annotate());
  fmt::print(stderr, "Wrote {} to {}.\n", counted(double(results.rows().size()), "run"),
             options.output);
  if (results.platforms().mixed())
    warn("the parts come from " + describe_mixture(results.platforms()));
  summariser.print(results);
  return ExitStatus::done;
}

}  // namespace

Action declare_merge(CLI::App& command) {
  const auto options = std::make_shared<MergeOptions>();
  command.description("Join the parts that `run --shard` wrote, and print their summary.");
  command.add_option("PART.h5", options->parts, "The result files of all the parts, in any order")
      ->required()
      ->type_name("");
  command.add_option("-o,--output", options->output, "The result file to write")
      ->required()
      ->type_name("OUT.h5");
  command.add_flag("--force", options->force, "Replace whatever OUT.h5 holds");
  command.footer(
      "The result is the same as that of running the whole study at once. The parts are left as "
      "they are.\n\n"
      "Example: reprise merge part-*.h5 -o paper.h5");
  return [options] { return merge(*options); };
}

}  // namespace reprise::cli
