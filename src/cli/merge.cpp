#include <stdexcept>

#include "commands.h"

namespace reprise::cli {

Action declare_merge(CLI::App& /*command*/) {
  return []() -> ExitStatus { throw std::runtime_error("merge is not built yet"); };
}

}  // namespace reprise::cli
