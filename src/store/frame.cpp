#include "frame.h"

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "reprise/base/fingerprint.h"

namespace reprise::store {
namespace {

std::uint64_t frame_checksum(ByteView frame) {
  return checksum(frame.subspan(offsetof(FrameHead, type)));
}

/// The first place from `offset` on at which a frame may start, or else `size`.
std::uint64_t find_mark(const File& file, std::uint64_t format, std::uint64_t offset,
                        std::uint64_t size) {
  constexpr std::uint64_t block_size = 1 << 16;
  const ByteView mark = std::as_bytes(std::span(&format, 1));
  for (; offset < size; offset += block_size - mark.size()) {
    const Bytes block = file.read_up_to(offset, block_size);
    const auto found = std::search(block.begin(), block.end(), mark.begin(), mark.end());
    if (found != block.end()) return offset + (found - block.begin());
  }
  return size;
}

/// Empty unless an intact frame starts there.
ByteView read_frame(const File& file, std::uint64_t format, std::uint64_t offset,
                    std::uint64_t size, Bytes& buffer) {
  FrameHead head;
  if (!file.try_read(offset, std::as_writable_bytes(std::span(&head, 1))) ||
      head.format != format || head.size_check != scramble(head.size) || head.size < sizeof head ||
      head.size > size - offset) {
    return {};
  }
  if (buffer.size() < head.size) buffer.resize(head.size);
  const std::span frame(buffer.data(), head.size);
  return file.try_read(offset, frame) && head.checksum == frame_checksum(frame) ? frame
                                                                                : ByteView();
}

}  // namespace

void seal_frame(Bytes& frame) {
  auto head = Unpacker(frame).value<FrameHead>();
  head.size = frame.size();
  head.size_check = scramble(head.size);
  head.checksum = frame_checksum(frame);
  std::memcpy(frame.data(), &head, sizeof head);
}

Bytes make_frame(FrameHead::Type type, ByteView contents) {
  Bytes frame;
  pack(frame, FrameHead{.type = type});
  append(frame, contents);
  seal_frame(frame);
  return frame;
}

void scan_frames(const File& file, std::uint64_t format, std::uint64_t limit,
                 const std::function<void(ByteView, std::uint64_t)>& take) {
  const std::uint64_t size = std::min(file.size(), limit);
  Bytes buffer;
  for (std::uint64_t offset = 0; offset < size;) {
    const ByteView frame = read_frame(file, format, offset, size, buffer);
    if (frame.empty()) {
      offset = find_mark(file, format, offset + 1, size);
    } else {
      take(frame, offset);
      offset += frame.size();
    }
  }
}

}  // namespace reprise::store
