#include <stdexcept>

#include "commands.h"

namespace reprise::cli {

Action declare_run(CLI::App& /*command*/) {
  return []() -> ExitStatus { throw std::runtime_error("run is not built yet"); };
}

}  // namespace reprise::cli
