#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "reprise/store/checkpoints.h"
#include "reprise/store/scope.h"

namespace reprise::campaign {

/// A task as rank 0 knows it.
struct Assignment {
  std::vector<std::uint32_t> runs;
  std::optional<store::Checkpoints::Key> checkpoint{};
  double saved = 0;  // the fraction of its work that the checkpoint holds
  double done = 0;   // the same, as its rank last reported
  bool resumed = false;
};

/// The tasks that checkpoints can take up, with no run in two of them. Removes the checkpoints that
/// are damaged or overtaken, and warns of those of another study.
std::vector<Assignment> resumable_tasks(const store::Checkpoints& checkpoints,
                                        const store::Catalog& catalog,
                                        const std::function<bool(std::uint32_t)>& is_finished);

/// Once the result file is whole. Long work on runs of another study is left, with a warning.
void remove_checkpoints(const store::Checkpoints& checkpoints, const store::Catalog& catalog);

}  // namespace reprise::campaign
