#pragma once

#include <cstddef>
#include <new>
#include <span>
#include <vector>

namespace reprise::simd {

/// Doubles in the widest vector used.
inline constexpr std::size_t max_lanes = 8;

constexpr std::size_t round_up(std::size_t count, std::size_t multiple = max_lanes) {
  return (count + multiple - 1) / multiple * multiple;
}

template <typename T>
struct AlignedAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{max_lanes * sizeof(double)};

  T* allocate(std::size_t n) { return static_cast<T*>(::operator new(n * sizeof(T), alignment)); }
  void deallocate(T* memory, std::size_t /*n*/) { ::operator delete(memory, alignment); }
  bool operator==(const AlignedAllocator&) const = default;
};

/// Numbers aligned for any vector.
template <typename T>
using BufferOf = std::vector<T, AlignedAllocator<T>>;
using Buffer = BufferOf<double>;

/// A matrix by rows, each padded with zeros to whole vectors.
class Matrix {
 public:
  Matrix() = default;

  /// Of zeros. Strides of many whole cache lines are avoided, since they crowd a few cache sets.
  Matrix(std::size_t rows, std::size_t columns)
      : rows_(rows),
        columns_(columns),
        stride_(round_up(columns) + (round_up(columns) % 128 == 0 ? max_lanes : 0)),
        data_(rows * stride_) {}

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  std::size_t stride() const { return stride_; }

  /// The start of a row, so that an entry is matrix[row][column].
  double* operator[](std::size_t row) { return data_.data() + row * stride_; }
  const double* operator[](std::size_t row) const { return data_.data() + row * stride_; }

  void set_zero() { data_.assign(data_.size(), 0); }

 private:
  std::size_t rows_ = 0, columns_ = 0, stride_ = 0;
  Buffer data_;
};

/// One lane of an array whose last index is the lane.
inline std::vector<double> lane_of(std::span<const double> array, std::size_t lane,
                                   std::size_t lanes) {
  std::vector<double> entries(array.size() / lanes);
  for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = array[i * lanes + lane];
  return entries;
}

}  // namespace reprise::simd
