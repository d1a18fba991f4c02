#include <stdexcept>

#include "commands.h"

namespace reprise::cli {

Action declare_classes(CLI::App& /*command*/) {
  return []() -> ExitStatus { throw std::runtime_error("classes is not built yet"); };
}

}  // namespace reprise::cli
