#include "file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <system_error>
#include <utility>

namespace reprise::store {

File::File(std::filesystem::path path, int flags)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail("open");
}

File::File(File&& other) noexcept
    : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void File::fail(const char* verb) const {
  const int error = errno;
  throw std::system_error(error, std::generic_category(),
                          fmt::format("cannot {} {}", verb, path_.string()));
}

std::uint64_t File::size() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0) fail("read");
  return status.st_size;
}

bool File::try_read(std::uint64_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor_, into.data(), into.size(), offset));
    if (count < 0) fail("read");
    if (count == 0) return false;
    offset += count;
    into = into.subspan(count);
  }
  return true;
}

void File::read(std::uint64_t offset, std::span<std::byte> into) const {
  if (!try_read(offset, into)) throw std::runtime_error(path_.string() + " ends too soon");
}

Bytes File::read_up_to(std::uint64_t offset, std::uint64_t count) const {
  Bytes bytes(std::min(count, std::max(size(), offset) - offset));
  if (!try_read(offset, bytes)) bytes.clear();
  return bytes;
}

void File::write(std::uint64_t offset, ByteView bytes) const {
  iovec piece{const_cast<std::byte*>(bytes.data()), bytes.size()};
  write(offset, std::span(&piece, 1));
}

void File::write(std::uint64_t offset, std::span<iovec> pieces) const {
  while (!pieces.empty()) {
    const int at_once = std::min<std::size_t>(pieces.size(), IOV_MAX);
    const ssize_t count = TEMP_FAILURE_RETRY(pwritev(descriptor_, pieces.data(), at_once, offset));
    if (count < 0) fail("write");
    offset += count;
    std::size_t left = count;
    for (; !pieces.empty() && left >= pieces[0].iov_len; pieces = pieces.subspan(1)) {
      left -= pieces[0].iov_len;
    }
    if (left > 0)
      pieces[0] = {static_cast<char*>(pieces[0].iov_base) + left, pieces[0].iov_len - left};
  }
}

std::uint64_t File::append(ByteView bytes) const {
  for (ByteView rest = bytes; !rest.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, rest.data(), rest.size()));
    if (count < 0) fail("write");
    rest = rest.subspan(count);
  }
  const off_t end = lseek(descriptor_, 0, SEEK_CUR);
  if (end < 0) fail("write");
  return end - bytes.size();
}

void File::allocate(std::uint64_t size) const {
  // Not posix_fallocate, which writes every block where the file system lacks the call.
  if (TEMP_FAILURE_RETRY(fallocate(descriptor_, 0, 0, size)) != 0 && errno != EOPNOTSUPP) {
    fail("make room for");
  }
}

void File::sync() const {
  // EINVAL: some file systems cannot sync a folder.
  if (TEMP_FAILURE_RETRY(fsync(descriptor_)) != 0 && errno != EINVAL) fail("write");
}

void File::start_sync() const { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

bool File::try_lock() const {
  // On GPFS this kind of lock reaches other nodes, and flock(2) does not.
  struct flock whole {};
  whole.l_type = F_WRLCK;
  return fcntl(descriptor_, F_OFD_SETLK, &whole) == 0 || (errno != EAGAIN && errno != EACCES);
}

bool File::is_at_path() const {
  struct stat held {
  }, named{};
  return fstat(descriptor_, &held) == 0 && stat(path_.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int link = 0; link < most_links && is_symlink(path, ignored); ++link) {
    path = path.parent_path() / read_symlink(path);
  }
  return path;
}

void sync_folder_of(const std::filesystem::path& file) {
  File(std::filesystem::absolute(file).parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

}  // namespace reprise::store
