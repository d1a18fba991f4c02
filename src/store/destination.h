#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "file.h"

namespace reprise::store {

/// The sole right to write an output path.
///
/// A lock on the journal turns a second writer away, but locks may be missing or reach only one
/// node. So each writer also has a folder of its own in OUT.partial, and a new writer removes the
/// folders of all others before it trusts what it has read. The output is only ever renamed out of
/// such a folder, and the journal only into one, so a writer that was displaced can change neither.
/// It can still append to the journal, which harms nothing that is there.
class Destination {
 public:
  /// Changes nothing. Throws InputError if the path is one of the inputs, or is being written.
  Destination(const std::filesystem::path& given, std::span<const std::filesystem::path> inputs);

  /// Removes the partial file, and the journal if it is empty.
  ~Destination();

  /// As the user gave it.
  const std::filesystem::path& name() const { return name_; }

  /// Null if there is none. `claim` makes one.
  const File* journal() const { return journal_ ? &*journal_ : nullptr; }

  /// Whether there is a file that holds anything.
  bool occupied() const;

  /// Takes the path over, unless `inspect` throws on reading what it holds. That is called again if
  /// a displaced writer changed anything meanwhile. All that follows needs the claim.
  void claim(const std::function<void()>& inspect);

  bool is_claimed() const;
  void require_claim() const;

  /// Throws InputError unless so many more bytes fit on the disk.
  void require_space(double bytes) const;

  /// Makes an empty file in which to write the output until it is whole.
  std::filesystem::path make_partial() const;

  /// Renames the partial file, which has been synced, to be the output.
  void publish();

  /// Publishes, and removes the journal.
  void commit();

  void remove_journal();
  void empty_journal();

 private:
  /// Changes whenever the journal grows or the output is replaced.
  using Snapshot = std::array<std::int64_t, 4>;
  Snapshot snapshot() const;

  void open_journal(bool create);
  void displace_others();
  void copy_access(const std::filesystem::path& to, bool writable) const;
  std::filesystem::path writers() const;

  std::filesystem::path name_, path_;
  std::filesystem::path folder_;  // this writer's own
  std::optional<File> journal_;
  Snapshot first_seen_{};
};

/// The refusal to replace what an output path holds.
InputError occupied_error(const Destination& destination, const std::string& cause);

}  // namespace reprise::store
