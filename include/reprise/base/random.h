#pragma once

#include <cmath>
#include <cstdint>
#include <span>

namespace reprise {

/// SplitMix64's scrambling of a word: a bijection in which every bit affects every other.
constexpr std::uint64_t scramble(std::uint64_t word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

/// SplitMix64 (Steele, Lea and Flood, 2014). Unlike the standard library's distributions, it
/// gives the same numbers on every platform.
class Random {
 public:
  explicit constexpr Random(std::uint64_t seed) : state_(scramble(seed)) {}

  constexpr std::uint64_t word() { return scramble(state_ += 0x9e3779b97f4a7c15); }

  /// In [low, high).
  constexpr double uniform(double low, double high) {
    return low + (high - low) * (static_cast<double>(word() >> 11) * 0x1p-53);
  }

  /// In [0, count).
  constexpr std::uint32_t below(std::uint32_t count) { return ((word() >> 32) * count) >> 32; }

 private:
  std::uint64_t state_;
};

/// Marsaglia's polar method.
inline void fill_normal(Random& random, std::span<double> values) {
  for (std::size_t i = 0; i < values.size();) {
    const double x = random.uniform(-1, 1), y = random.uniform(-1, 1), square = x * x + y * y;
    if (square >= 1 || square == 0) continue;
    const double factor = std::sqrt(-2 * std::log(square) / square);
    values[i++] = x * factor;
    if (i < values.size()) values[i++] = y * factor;
  }
}

}  // namespace reprise
