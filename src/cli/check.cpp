#include <stdexcept>

#include "commands.h"

namespace reprise::cli {

Action declare_check(CLI::App& /*command*/) {
  return []() -> ExitStatus { throw std::runtime_error("check is not built yet"); };
}

}  // namespace reprise::cli
