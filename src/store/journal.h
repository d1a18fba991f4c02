#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "deferred.h"
#include "file.h"
#include "reprise/store/batch.h"

namespace reprise::store {

/// What the journal is for. It may hold several of these, and the last counts.
struct JournalHead {
  study::Source source;
  study::Shard shard;

  /// After --force, the stamp of the file that is to be replaced unread; otherwise 0.
  std::uint64_t replaces = 0;
};

/// What a pass over a journal found.
struct JournalScan {
  std::optional<JournalHead> head;
  std::uint64_t end = 0;      // of the last intact frame
  std::uint64_t damaged = 0;  // bytes before that, in no intact frame
};

std::filesystem::path journal_path(const std::filesystem::path& output);

/// Passes each intact batch, with its offset, and skips whatever is torn or damaged.
JournalScan scan_journal(const File& file,
                         const std::function<void(const Batch&, std::uint64_t)>& take,
                         std::uint64_t limit = UINT64_MAX);

/// Whether a file without an intact frame may still be the start of a journal.
bool may_be_journal(const File& file);

/// A digest of a file's size and ends, never 0: enough to see that it is still the same file.
std::uint64_t stamp_of(const std::filesystem::path& path);

/// Appends frames. They reach the kernel at once, and the disk within seconds.
class JournalWriter {
 public:
  /// Drops what follows `end`. The file must outlive this.
  JournalWriter(const File& file, std::uint64_t end);

  void append(const JournalHead& head);

  /// Returns the frame's offset.
  std::uint64_t append(ByteView frame);

  void sync() const;

 private:
  const File& file_;
  std::uint64_t end_;
  Deferred sync_;
};

}  // namespace reprise::store
