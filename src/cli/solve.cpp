#include <stdexcept>

#include "commands.h"

namespace reprise::cli {

Action declare_solve(CLI::App& /*command*/) {
  return []() -> ExitStatus { throw std::runtime_error("solve is not built yet"); };
}

}  // namespace reprise::cli
