#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "deferred.h"
#include "file.h"
#include "reprise/store/batch.h"

namespace reprise::store {

/// What a pass over a journal found.
struct JournalScan {
  Bytes scope;  // of the last study that was run into it, as pack_scope gives; empty if none

  /// After --force, the stamp of the file that is to be replaced unread; otherwise 0.
  std::uint64_t replaces = 0;

  std::vector<Bytes> answers;  // that `solve` has found for a family, as SolutionFile packs them

  std::uint64_t end = 0;      // of the last intact frame
  std::uint64_t damaged = 0;  // bytes in no intact frame, but for those that a kill tore
};

std::filesystem::path journal_path(const std::filesystem::path& output);

using TakeBatch = std::function<void(const Batch&, std::uint64_t offset)>;

/// Passes each intact batch, with its offset, and skips whatever is torn or damaged.
JournalScan scan_journal(const File& file, const TakeBatch& take, std::uint64_t limit = UINT64_MAX);

/// Whether a file without an intact frame may still be the start of a journal.
bool may_be_journal(const File& file);

/// A digest of a file's size and ends, never 0: enough to see that it is still the same file.
std::uint64_t stamp_of(const std::filesystem::path& path);

/// A sentence for whoever has begun to replace that output with --force.
std::string how_to_undo_force(const std::filesystem::path& output);

/// Appends frames. They reach the kernel at once, and the disk within seconds.
class JournalWriter {
 public:
  /// The file must outlive this.
  explicit JournalWriter(const File& file);

  /// Says what the batches that follow are for. The arguments are as in JournalScan.
  void begin(const JournalScan& before, ByteView scope, std::uint64_t replaces);
  void set_replaces(std::uint64_t replaces);

  /// Returns the frame's offset.
  std::uint64_t append(ByteView frame);

  void sync() const;

 private:
  const File& file_;
  Deferred sync_;
};

}  // namespace reprise::store
