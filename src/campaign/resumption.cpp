#include "resumption.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "reprise/base/spelling.h"

namespace reprise::campaign {
namespace {

/// A mistyped option must not cost more work than this.
constexpr double disposable_seconds = 300;

std::optional<store::CheckpointHead> read_head(const store::Checkpoints& checkpoints,
                                               store::Checkpoints::Key key) {
  const std::optional<store::Bytes> bytes = checkpoints.read(key);
  if (!bytes) return std::nullopt;
  store::Unpacker from(*bytes);
  return store::CheckpointHead::unpack(from);
}

std::size_t foreign_runs(const store::CheckpointHead& head, const store::Catalog& catalog) {
  return std::ranges::count_if(head.runs, [&](const store::CheckpointHead::Run& run) {
    return !catalog.run_of(run.identity, run.seed);
  });
}

}  // namespace

std::vector<Assignment> resumable_tasks(const store::Checkpoints& checkpoints,
                                        const store::Catalog& catalog,
                                        const std::function<bool(std::uint32_t)>& is_finished) {
  checkpoints.remove_partial_files();
  std::vector<std::pair<store::Checkpoints::Key, store::CheckpointHead>> heads;
  for (const store::Checkpoints::Key key : checkpoints.keys()) {
    if (std::optional<store::CheckpointHead> head = read_head(checkpoints, key)) {
      heads.emplace_back(key, std::move(*head));
    } else {
      fmt::print(stderr, "warning: a checkpoint in {} is damaged, so its runs start again\n",
                 checkpoints.folder().string());
      checkpoints.remove(key);
    }
  }
  std::ranges::stable_sort(heads, std::greater(),
                           [](const auto& entry) { return entry.second.runs.front().done; });

  std::vector<Assignment> tasks;
  std::unordered_set<std::uint32_t> taken;
  std::size_t foreign = 0;
  for (const auto& [key, head] : heads) {
    Assignment task{.runs = {}, .checkpoint = key, .resumed = true};
    for (const store::CheckpointHead::Run& saved : head.runs) {
      const std::optional<std::uint32_t> run = catalog.run_of(saved.identity, saved.seed);
      if (!run || is_finished(*run) || !taken.insert(*run).second) continue;
      task.runs.push_back(*run);
      task.saved += saved.done;
    }
    foreign += foreign_runs(head, catalog);
    if (!task.runs.empty()) {
      std::ranges::sort(task.runs);
      task.done = task.saved /= double(task.runs.size());
      tasks.push_back(std::move(task));
    } else if (foreign_runs(head, catalog) == 0) {
      checkpoints.remove(key);
    }
  }
  if (foreign > 0) {
    fmt::print(stderr, "warning: {} holds {} that this study does not have\n",
               checkpoints.folder().string(), counted(double(foreign), "unfinished run"));
  }
  return tasks;
}

void remove_checkpoints(const store::Checkpoints& checkpoints, const store::Catalog& catalog) {
  checkpoints.remove_partial_files();
  std::size_t kept = 0;
  for (const store::Checkpoints::Key key : checkpoints.keys()) {
    const std::optional<store::CheckpointHead> head = read_head(checkpoints, key);
    if (head && head->seconds > disposable_seconds && foreign_runs(*head, catalog) > 0) {
      kept += foreign_runs(*head, catalog);
    } else {
      checkpoints.remove(key);
    }
  }
  if (kept == 0) return;
  fmt::print(stderr,
             "warning: {} keeps long work on {} of another study\n"
             "  To go on with that study, move the result file away first. Otherwise delete the "
             "folder.\n",
             checkpoints.folder().string(), counted(double(kept), "run"));
}

}  // namespace reprise::campaign
