#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "reprise/base/error.h"

namespace reprise::support {

/// The message of the InputError that a call throws, or "accepted".
template <typename Call>
std::string refusal_of(const Call& call) {
  try {
    call();
  } catch (const InputError& error) {
    EXPECT_NE(error.remedy, "") << error.what();
    return error.what();
  }
  return "accepted";
}

inline void expect_parts(const std::string& message, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) EXPECT_THAT(message, ::testing::HasSubstr(part));
}

}  // namespace reprise::support
