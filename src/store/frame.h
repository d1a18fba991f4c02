#pragma once

#include <cstdint>
#include <functional>

#include "file.h"
#include "reprise/store/bytes.h"

namespace reprise::store {

/// The journal is a sequence of frames, each of which can be found and checked without the others.
struct FrameHead {
  /// "reprise", and the version of the layout of everything in the journal.
  static constexpr std::uint64_t this_format = 0x02'65'73'69'72'70'65'72;
  enum class Type : std::uint64_t { study, batch, writer, answer };

  std::uint64_t format = this_format;
  std::uint64_t size = 0;        // of the whole frame
  std::uint64_t size_check = 0;  // so that a damaged size is never acted on
  std::uint64_t checksum = 0;    // of all that follows it
  Type type = Type::batch;
};

/// Fills in the size and checksums of bytes that start with a FrameHead.
void seal_frame(Bytes& frame);

Bytes make_frame(FrameHead::Type type, ByteView contents);

/// Passes each intact frame of that format that ends by `limit`, with its offset.
void scan_frames(const File& file, std::uint64_t format, std::uint64_t limit,
                 const std::function<void(ByteView, std::uint64_t)>& take);

}  // namespace reprise::store
