#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <map>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "commands.h"
#include "reprise/base/error.h"
#include "reprise/base/memory.h"
#include "reprise/base/spelling.h"
#include "reprise/farm/launcher.h"
#include "reprise/farm/team.h"
#include "reprise/simd/instructions.h"

namespace reprise::cli {
namespace {

using Actions = std::map<std::string, Action>;

ExitStatus explain(const CLI::App& app, const CLI::ParseError& error, const Actions& actions) {
  if (error.get_exit_code() == 0) {
    app.exit(error);
    return ExitStatus::done;
  }
  if (!app.get_subcommands().empty()) {
    throw InputError(
        {}, error.what(),
        fmt::format("See `reprise {} --help`.", app.get_subcommands().front()->get_name()));
  }
  std::vector<std::string> commands;
  for (const auto& [name, action] : actions) commands.push_back(name);
  const std::vector<std::string> words = app.remaining();
  throw InputError(
      {},
      words.empty() ? "no command was given" : fmt::format("'{}' is not a command", words.front()),
      suggestion(words.empty() ? "" : words.front(), commands, "commands") +
          " See `reprise --help`.");
}

/// Under a launcher every rank has the same command line, and one speaks for all.
ExitStatus run_on_rank_0(const Action& say) {
  farm::Team team;
  if (team.rank() > 0) return ExitStatus(team.serve({}));
  const ExitStatus status = report_errors(say);
  team.shut_down(int(status));
  return status;
}

/// For measuring one instruction set on a processor that has a better one.
void obey_requested_instruction_set() {
  const char* name = std::getenv("REPRISE_SIMD");
  if (name == nullptr) return;
  const std::vector<std::string> available = simd::instruction_sets();
  if (std::ranges::find(available, name) == available.end()) {
    throw InputError(
        {}, fmt::format("REPRISE_SIMD={} is not an instruction set of this processor", name),
        suggestion(name, available, "instruction sets"));
  }
  simd::use_instruction_set(name);
}

ExitStatus dispatch(int argc, char** argv) {
  obey_requested_instruction_set();
  CLI::App app(
      "Trains physics-informed neural networks on differential equations, and measures whether\n"
      "they train faster from the weights that solved a similar problem.",
      "reprise");
  app.set_version_flag("--version", "reprise " REPRISE_VERSION);
  app.add_flag_callback(
         "--mpi-library", [] { throw CLI::CallForVersion(farm::mpi_library(), 0); },
         "Print the name of the MPI library, whose mpirun to use")
      ->trigger_on_parse();
  app.require_subcommand(1);
  Actions actions;
  for (const auto& [name, declare] :
       {std::pair("check", &declare_check), std::pair("tune", &declare_tune),
        std::pair("run", &declare_run), std::pair("merge", &declare_merge),
        std::pair("summary", &declare_summary), std::pair("classes", &declare_classes),
        std::pair("solve", &declare_solve), std::pair("eval", &declare_eval)}) {
    actions[name] = declare(*app.add_subcommand(name));
  }
  // After the commands are added, or they would inherit it.
  app.footer(
      "A study is a TOML file of problems and of how to train them. `reprise check --keys` lists "
      "its\n"
      "keys, and `reprise COMMAND --help` the options of a command. To begin:\n\n"
      "  reprise check STUDY.toml\n"
      "  reprise run STUDY.toml -o OUT.h5");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    const Action say = [&] { return explain(app, error, actions); };
    const bool is_one_job =
        app.get_subcommands().empty() ? error.get_exit_code() != 0 : app.got_subcommand("run");
    return is_one_job ? run_on_rank_0(say) : say();
  }
  return actions.at(app.get_subcommands().front()->get_name())();
}

}  // namespace

ExitStatus report_errors(const Action& action) {
  try {
    const ExitStatus status = action();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
    return status;
  } catch (const std::exception& error) {
    std::clearerr(stdout);
    const bool lacks_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
    std::fprintf(stderr, "error: %s\n", lacks_memory ? "out of memory" : error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? ExitStatus::bad_input
                                                              : ExitStatus::failure;
  }
}

}  // namespace reprise::cli

int main(int argc, char** argv) {
  // A limit on the size of files is to be an error with a message, as a full disk is.
  std::signal(SIGXFSZ, SIG_IGN);
  reprise::keep_freed_memory();
  return int(reprise::cli::report_errors([&] { return reprise::cli::dispatch(argc, argv); }));
}
