#pragma once

#include <cstdint>

#include "reprise/store/bytes.h"

namespace reprise::store {

/// The journal is a sequence of frames, each of which can be found and checked without the others.
struct FrameHead {
  /// "reprise", and the version of the layout of everything in the journal.
  static constexpr std::uint64_t this_format = 0x01'65'73'69'72'70'65'72;
  enum class Type : std::uint64_t { study, batch };

  std::uint64_t format = this_format;
  std::uint64_t size = 0;        // of the whole frame
  std::uint64_t size_check = 0;  // so that a damaged size is never acted on
  std::uint64_t checksum = 0;    // of all that follows it
  Type type = Type::batch;

  bool plausible() const;
};

/// Fills in the size and checksums of bytes that start with a FrameHead.
void seal_frame(Bytes& frame);
bool is_intact(ByteView frame);

}  // namespace reprise::store
