#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "reprise/store/bytes.h"

namespace reprise::store {

/// What a checkpoint says of the unfinished runs whose states it holds.
struct CheckpointHead {
  struct Run {
    std::uint64_t identity = 0;  // of its kind
    std::int64_t seed = 0;
    double done = 0;  // the fraction of its work
  };
  std::vector<Run> runs;
  double seconds = 0;  // of work, over all jobs

  /// Takes the head from a sealed checkpoint, and leaves the states.
  static CheckpointHead unpack(Unpacker& from);
};

/// A checkpoint with its checksum. `pack_states` appends what only its caller can read.
Bytes seal_checkpoint(const CheckpointHead& head, const std::function<void(Bytes&)>& pack_states);

/// The folder of checkpoints beside a result file, which exists only while it holds any.
///
/// It needs no lock. A file gets its name only when it is whole, and runs are deterministic, so a
/// second writer's checkpoint is as good as this one's. Nothing waits for the disk: the checkpoint
/// before the newest is kept, in case the machine fails before the newest is written out.
class Checkpoints {
 public:
  using Key = std::uint64_t;

  explicit Checkpoints(const std::filesystem::path& output);

  const std::filesystem::path& folder() const { return folder_; }
  std::vector<Key> keys() const;

  /// The newest that is intact.
  std::optional<Bytes> read(Key key) const;
  void write(Key key, ByteView sealed) const;
  void remove(Key key) const;

  /// Those that killed writers have left.
  void remove_partial_files() const;

 private:
  std::filesystem::path path_of(Key key, std::string_view suffix) const;

  std::filesystem::path folder_;
};

}  // namespace reprise::store
