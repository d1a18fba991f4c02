#pragma once

#include <sys/uio.h>

#include <cstdint>
#include <filesystem>
#include <span>

#include "reprise/store/bytes.h"

namespace reprise::store {

/// An open file. Failures throw an error that names it.
class File {
 public:
  /// The flags are those of open(2).
  File(std::filesystem::path path, int flags);
  File(File&& other) noexcept;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  std::uint64_t size() const;

  /// False if the file ends first.
  bool try_read(std::uint64_t offset, std::span<std::byte> into) const;
  void read(std::uint64_t offset, std::span<std::byte> into) const;

  /// Fewer bytes if the file ends first.
  Bytes read_up_to(std::uint64_t offset, std::uint64_t count) const;

  void write(std::uint64_t offset, ByteView bytes) const;

  /// Writes the pieces end to end, and uses them up.
  void write(std::uint64_t offset, std::span<iovec> pieces) const;

  /// Of a file opened with O_APPEND, to which others may append too. Returns the bytes' offset.
  std::uint64_t append(ByteView bytes) const;

  /// Takes the space now, where the file system can, so that a full disk shows now.
  void allocate(std::uint64_t size) const;

  void sync() const;

  /// Sends what has been written on its way to the disk, which shortens a later sync.
  void start_sync() const;

  /// Takes a lock that ends with the process, if the file system has locks. False only if another
  /// process is known to have it.
  bool try_lock() const;

  /// Whether the path still leads to this file.
  bool is_at_path() const;

 private:
  [[noreturn]] void fail(const char* verb) const;

  std::filesystem::path path_;
  int descriptor_;
};

/// Where a path leads, even if no file is there yet.
std::filesystem::path follow_links(std::filesystem::path path);

/// Makes a file's creation or renaming last.
void sync_folder_of(const std::filesystem::path& file);

}  // namespace reprise::store
