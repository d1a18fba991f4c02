#pragma once

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "support.h"

namespace reprise::testing {

/// Expects status 2, no results, and a message with all these parts.
inline void expect_refusal(const Outcome& outcome, const std::vector<std::string>& parts) {
  EXPECT_EQ(outcome.status, 2) << outcome.err;
  EXPECT_EQ(outcome.out, "");
  for (const std::string& part : parts) EXPECT_THAT(outcome.err, ::testing::HasSubstr(part));
}

}  // namespace reprise::testing
