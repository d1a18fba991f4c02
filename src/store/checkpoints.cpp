#include "reprise/store/checkpoints.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <map>
#include <random>
#include <system_error>

#include "file.h"
#include "frame.h"

namespace reprise::store {
namespace {

/// Raise this when a saved state changes its layout. Older checkpoints then count as damaged.
constexpr std::uint64_t checkpoint_layout = 1;

constexpr std::string_view newest_suffix = "new", previous_suffix = "old";
constexpr std::size_t key_digits = 16;

/// Each file's name is its key, a dot and a suffix. Any other file is the user's.
std::multimap<Checkpoints::Key, std::filesystem::path> checkpoint_files(
    const std::filesystem::path& folder) {
  std::multimap<Checkpoints::Key, std::filesystem::path> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    const std::string name = entry.path().filename();
    Checkpoints::Key key = 0;
    const char* end = std::from_chars(name.data(), name.data() + name.size(), key, 16).ptr;
    if (end == name.data() + key_digits && *end == '.') files.emplace(key, entry.path());
  }
  return files;
}

std::optional<Bytes> read_checkpoint(const std::filesystem::path& path) {
  std::optional<Bytes> checkpoint;
  try {
    const File file(path, O_RDONLY);
    scan_frames(file, FrameHead::this_format, file.size(), [&](ByteView frame, std::uint64_t) {
      if (Unpacker(frame.subspan(sizeof(FrameHead))).value<std::uint64_t>() == checkpoint_layout)
        checkpoint.emplace(frame.begin(), frame.end());
    });
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
  }
  return checkpoint;
}

}  // namespace

CheckpointHead CheckpointHead::unpack(Unpacker& from) {
  from.bytes(sizeof(FrameHead) + sizeof checkpoint_layout);
  return {from.list<std::vector<Run>>(), from.value<double>()};
}

Bytes seal_checkpoint(const CheckpointHead& head, const std::function<void(Bytes&)>& pack_states) {
  Bytes bytes;
  pack(bytes, FrameHead());
  pack(bytes, checkpoint_layout);
  pack_list(bytes, head.runs);
  pack(bytes, head.seconds);
  pack_states(bytes);
  seal_frame(bytes);
  return bytes;
}

Checkpoints::Checkpoints(const std::filesystem::path& output)
    : folder_(follow_links(output) += ".checkpoints") {}

std::filesystem::path Checkpoints::path_of(Key key, std::string_view suffix) const {
  return folder_ / fmt::format("{:0{}x}.{}", key, key_digits, suffix);
}

std::vector<Checkpoints::Key> Checkpoints::keys() const {
  std::vector<Key> keys;
  for (const auto& [key, path] : checkpoint_files(folder_)) {
    if (keys.empty() || keys.back() != key) keys.push_back(key);
  }
  return keys;
}

std::optional<Bytes> Checkpoints::read(Key key) const {
  if (std::optional<Bytes> newest = read_checkpoint(path_of(key, newest_suffix))) return newest;
  return read_checkpoint(path_of(key, previous_suffix));
}

void Checkpoints::write(Key key, ByteView sealed) const {
  std::filesystem::create_directory(folder_);
  const std::filesystem::path partial = path_of(key, fmt::format("{:08x}", std::random_device()()));
  std::error_code ignored;
  try {
    File(partial, O_WRONLY | O_CREAT | O_EXCL).write(0, sealed);
    std::filesystem::rename(path_of(key, newest_suffix), path_of(key, previous_suffix), ignored);
    std::filesystem::rename(partial, path_of(key, newest_suffix));
  } catch (const std::system_error&) {
    std::filesystem::remove(partial, ignored);
    throw;
  }
}

void Checkpoints::remove(Key key) const {
  std::error_code ignored;
  for (const std::string_view suffix : {newest_suffix, previous_suffix})
    std::filesystem::remove(path_of(key, suffix), ignored);
  rmdir(folder_.c_str());  // fails unless it is empty
}

void Checkpoints::remove_partial_files() const {
  std::error_code ignored;
  for (const auto& [key, path] : checkpoint_files(folder_)) {
    if (path != path_of(key, newest_suffix) && path != path_of(key, previous_suffix))
      std::filesystem::remove(path, ignored);
  }
  rmdir(folder_.c_str());
}

}  // namespace reprise::store
