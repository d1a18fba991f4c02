#pragma once

#include <gtest/gtest.h>

#include <string>

#include "reprise/simd/instructions.h"

namespace reprise::support {

/// Runs a check under each instruction set that this processor has.
template <typename Check>
void for_each_instruction_set(const Check& check) {
  for (const std::string& name : simd::instruction_sets()) {
    SCOPED_TRACE(name);
    simd::use_instruction_set(name);
    check();
  }
  simd::use_instruction_set(simd::instruction_sets().front());
}

}  // namespace reprise::support
