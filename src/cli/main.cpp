#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <exception>
#include <map>
#include <string>

#include "commands.h"
#include "reprise/base/error.h"

namespace reprise::cli {
namespace {

ExitStatus dispatch(int argc, char** argv) {
  CLI::App app("Parameter studies of weight reuse in neural solvers of differential equations.",
               "reprise");
  app.set_version_flag("--version", "reprise " REPRISE_VERSION);
  app.require_subcommand(1);
  std::map<std::string, Action> actions;
  for (const auto& [name, declare] :
       {std::make_pair("run", declare_run), std::make_pair("check", declare_check),
        std::make_pair("summary", declare_summary), std::make_pair("merge", declare_merge),
        std::make_pair("solve", declare_solve), std::make_pair("eval", declare_eval),
        std::make_pair("classes", declare_classes)}) {
    actions[name] = declare(*app.add_subcommand(name));
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::done : ExitStatus::bad_input;
  }
  return actions.at(app.get_subcommands().front()->get_name())();
}

}  // namespace
}  // namespace reprise::cli

int main(int argc, char** argv) {
  using reprise::cli::ExitStatus;
  try {
    return static_cast<int>(reprise::cli::dispatch(argc, argv));
  } catch (const reprise::InputError& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return static_cast<int>(ExitStatus::bad_input);
  } catch (const std::exception& error) {
    fmt::print(stderr, "error: {}\n", error.what());
    return static_cast<int>(ExitStatus::failure);
  }
}
