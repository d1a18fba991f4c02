#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <type_traits>

#include "reprise/base/random.h"

namespace reprise {

/// XXH3 of some bytes.
std::uint64_t checksum(std::span<const std::byte> bytes);

/// A 64-bit digest of a sequence of values. Result files store these, so it must never change.
class Fingerprint {
 public:
  template <typename T>
  requires std::integral<T> || std::is_enum_v<T> Fingerprint& add(T value) {
    state_ = scramble(scramble(state_) + static_cast<std::uint64_t>(value) + 1);
    return *this;
  }
  /// Adding 0.0 turns -0 into 0.
  Fingerprint& add(double value) { return add(std::bit_cast<std::uint64_t>(value + 0.0)); }
  Fingerprint& add(std::string_view text) { return add(checksum(std::as_bytes(std::span(text)))); }

  std::uint64_t value() const { return state_; }

 private:
  std::uint64_t state_ = 0x72657072697365;
};

}  // namespace reprise
