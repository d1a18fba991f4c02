#include <stdexcept>

#include "commands.h"

namespace reprise::cli {

Action declare_summary(CLI::App& /*command*/) {
  return []() -> ExitStatus { throw std::runtime_error("summary is not built yet"); };
}

}  // namespace reprise::cli
