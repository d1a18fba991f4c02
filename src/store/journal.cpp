#include "journal.h"

#include <fcntl.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "frame.h"
#include "reprise/base/fingerprint.h"

namespace reprise::store {
namespace {

constexpr std::chrono::seconds sync_delay(2);
constexpr std::uint64_t block_size = 1 << 16;

ByteView format_mark() { return std::as_bytes(std::span(&FrameHead::this_format, 1)); }

/// Up to a block, of a file of that size.
Bytes read_block(const File& file, std::uint64_t offset, std::uint64_t size) {
  Bytes block(std::min(block_size, size - offset));
  if (!file.try_read(offset, block)) block.clear();
  return block;
}

/// The first place from `offset` on at which a frame may start, or else `size`.
std::uint64_t find_mark(const File& file, std::uint64_t offset, std::uint64_t size) {
  for (; offset < size; offset += block_size - format_mark().size()) {
    const Bytes block = read_block(file, offset, size);
    const ByteView mark = format_mark();
    const auto found = std::search(block.begin(), block.end(), mark.begin(), mark.end());
    if (found != block.end()) return offset + (found - block.begin());
  }
  return size;
}

/// Empty unless an intact frame starts there.
ByteView read_frame(const File& file, std::uint64_t offset, std::uint64_t size, Bytes& buffer) {
  FrameHead head;
  if (!file.try_read(offset, std::as_writable_bytes(std::span(&head, 1))) || !head.plausible() ||
      head.size > size - offset) {
    return {};
  }
  if (buffer.size() < head.size) buffer.resize(head.size);
  const std::span frame(buffer.data(), head.size);
  return file.try_read(offset, frame) && is_intact(frame) ? frame : ByteView();
}

}  // namespace

std::filesystem::path journal_path(const std::filesystem::path& output) {
  return std::filesystem::path(output) += ".journal";
}

JournalScan scan_journal(const File& file,
                         const std::function<void(const Batch&, std::uint64_t)>& take,
                         std::uint64_t limit) {
  const std::uint64_t size = std::min(file.size(), limit);
  JournalScan scan;
  Bytes buffer;
  for (std::uint64_t offset = 0; offset < size;) {
    const ByteView frame = read_frame(file, offset, size, buffer);
    if (frame.empty()) {
      offset = find_mark(file, offset + 1, size);
      continue;
    }
    if (Unpacker from(frame); from.value<FrameHead>().type == FrameHead::Type::study) {
      scan.head = {unpack_source(from), from.value<study::Shard>(), from.value<std::uint64_t>()};
    } else {
      take(Batch(frame), offset);
    }
    scan.damaged += offset - scan.end;
    scan.end = offset += frame.size();
  }
  return scan;
}

bool may_be_journal(const File& file) {
  Bytes start = read_block(file, 0, file.size());
  start.resize(std::min(start.size(), format_mark().size()));
  // A crash can leave zeros in place of what had not reached the disk.
  return std::ranges::equal(start, format_mark().first(start.size())) ||
         start == Bytes(start.size());
}

std::uint64_t stamp_of(const std::filesystem::path& path) {
  Fingerprint digest;
  try {
    const File file(path, O_RDONLY);
    const std::uint64_t size = file.size();
    digest.add(size).add(checksum(read_block(file, 0, size)));
    digest.add(checksum(read_block(file, size - std::min(size, block_size), size)));
  } catch (const std::system_error& error) {
    digest.add(error.code().value());
  }
  return digest.value() | 1;
}

JournalWriter::JournalWriter(const File& file, std::uint64_t end)
    : file_(file), end_(end), sync_(sync_delay, [this] { sync(); }) {
  if (file.size() > end) file.truncate(end);
}

void JournalWriter::append(const JournalHead& head) {
  Bytes frame;
  pack(frame, FrameHead{.type = FrameHead::Type::study});
  pack_source(frame, head.source);
  pack(frame, head.shard);
  pack(frame, head.replaces);
  seal_frame(frame);
  append(frame);
}

std::uint64_t JournalWriter::append(ByteView frame) {
  file_.write(end_, frame);
  sync_.request();
  return std::exchange(end_, end_ + frame.size());
}

void JournalWriter::sync() const {
  file_.sync();
  sync_folder_of(file_.path());
}

}  // namespace reprise::store
