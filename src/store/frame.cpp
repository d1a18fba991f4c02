#include "frame.h"

#include <cstddef>
#include <cstring>

#include "reprise/base/fingerprint.h"

namespace reprise::store {
namespace {

std::uint64_t checksum_of(ByteView frame) {
  return checksum(frame.subspan(offsetof(FrameHead, type)));
}

}  // namespace

bool FrameHead::plausible() const {
  return format == this_format && size_check == scramble(size) && size >= sizeof(FrameHead);
}

void seal_frame(Bytes& frame) {
  auto head = Unpacker(frame).value<FrameHead>();
  head.size = frame.size();
  head.size_check = scramble(head.size);
  head.checksum = checksum_of(frame);
  std::memcpy(frame.data(), &head, sizeof head);
}

bool is_intact(ByteView frame) {
  return Unpacker(frame).value<FrameHead>().checksum == checksum_of(frame);
}

}  // namespace reprise::store
