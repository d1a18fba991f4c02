#pragma once

#include <string>
#include <utility>
#include <vector>

#include "reprise/study/study.h"

namespace reprise::support {

inline study::Study study_from(std::string toml, std::vector<std::string> overrides = {}) {
  return study::load({"study.toml", std::move(toml), std::move(overrides)});
}

/// From the keys of a [problem.NAME] table, without its header.
inline problem::Problem problem_from(const std::string& keys) {
  return study_from("[problem.p]\n" + keys).settings.front().problems.front();
}

}  // namespace reprise::support
