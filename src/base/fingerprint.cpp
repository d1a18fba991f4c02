#include "reprise/base/fingerprint.h"

#include <xxhash.h>

namespace reprise {

std::uint64_t checksum(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

}  // namespace reprise
