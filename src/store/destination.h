#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "file.h"

namespace reprise::store {

/// The sole right to write an output path, held as a lock on its journal. Making one changes
/// nothing that exists.
class Destination {
 public:
  /// Throws InputError if the path is one of the inputs, cannot be written, or is being written.
  Destination(const std::filesystem::path& given, std::span<const std::filesystem::path> inputs);

  /// Removes the partial file, and the journal if it is empty.
  ~Destination();

  /// As the user gave it.
  const std::filesystem::path& name() const { return name_; }
  const File& journal() const { return *journal_; }

  /// Where to write the file until it is whole.
  std::filesystem::path partial() const;

  /// Whether there is a file that holds anything.
  bool occupied() const;

  /// Throws InputError unless so many more bytes fit on the disk.
  void require_space(double bytes) const;

  /// Renames the partial file, which has been synced, and removes the journal.
  void commit();
  void remove_journal();

 private:
  void lock();

  std::filesystem::path name_, path_;
  std::optional<File> journal_;
};

/// The refusal to replace what an output path holds.
InputError occupied_error(const Destination& destination, const std::string& cause);

}  // namespace reprise::store
