#include <stdexcept>

#include "commands.h"

namespace reprise::cli {

Action declare_eval(CLI::App& /*command*/) {
  return []() -> ExitStatus { throw std::runtime_error("eval is not built yet"); };
}

}  // namespace reprise::cli
