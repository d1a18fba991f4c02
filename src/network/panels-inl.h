// The deep kernel's products of panels: with weights, and with each other.
#if defined(REPRISE_NETWORK_PANELS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_NETWORK_PANELS_INL_H
#undef REPRISE_NETWORK_PANELS_INL_H
#else
#define REPRISE_NETWORK_PANELS_INL_H
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "network/sweep.h"
#include "simd/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;
using std::size_t;

/// Points in a row of a panel.
template <typename T>
inline constexpr size_t row_length = row_bytes / sizeof(T);

/// Some panels of one layer, a fixed distance apart.
template <typename T>
struct Panels {
  const T* first;
  size_t stride;
};

/// Splits `count` into as few parts of at most `most` as can be, and as equal, and calls `use` with
/// the start and the size of each.
template <typename Use>
HWY_INLINE void for_each_part(size_t count, size_t most, const Use& use) {
  const std::uint32_t parts = (count + most - 1) / most, small = std::uint32_t(count) / parts;
  const size_t end_of_large = (count - small * parts) * (small + 1);
  for (size_t first = 0; first < count;) {
    const size_t size = first < end_of_large ? small + 1 : small;
    use(first, size);
    first += size;
  }
}

/// out = W in + biases, for a matrix of `rows` x `depth`. The biases may be null.
template <typename T>
HWY_NOINLINE HWY_FLATTEN void multiply(size_t rows, size_t depth, simd::Strided<T> matrix,
                                       const T* biases, const T* in, T* out) {
  constexpr int vectors = simd::HWY_NAMESPACE::block_vectors;
  static constexpr T zeros[6] = {};
  for_each_part(rows, std::size(zeros), [&](size_t first, size_t size) HWY_ATTR {
    const T* start = biases == nullptr ? zeros : biases + first;
    with_constant<std::size(zeros)>(size, [&](auto count) HWY_ATTR {
      for (size_t p = 0; p < row_length<T>; p += vectors * width_of<T>) {
        T* const corner = out + first * row_length<T> + p;
        simd::HWY_NAMESPACE::multiply_block<count, vectors, T>(
            depth,
            {matrix.data + first * matrix.row_stride, matrix.row_stride, matrix.column_stride},
            {in + p, row_length<T>}, [&](int i, int) HWY_ATTR { return splat<T>(start[i]); },
            [&](int i, int j, auto sum)
                HWY_ATTR { store(sum, corner + i * row_length<T> + j * width_of<T>); });
      }
    });
  });
}

/// Adds a vector to as many doubles.
template <typename T>
HWY_INLINE void add_to(VectorOf<T> vector, double* to) {
  if constexpr (std::is_same_v<T, double>) {
    store(load(to) + vector, to);
  } else {
    HWY_ALIGN T entries[width_of<T>];
    store(vector, entries);
    REPRISE_UNROLL
    for (size_t i = 0; i < width_of<T>; i += width)
      store(load(to + i) + load_as_double(entries + i), to + i);
  }
}

/// Sums each of the first `Count` vectors over its lanes, neighbours first. The sums end up side by
/// side in the first few vectors, with zeros after them.
template <typename T, size_t Count, size_t Lanes = width_of<T>, size_t Size>
HWY_INLINE void sum_lanes(VectorOf<T> (&vectors)[Size]) {
  if constexpr (Lanes > 1) {
    REPRISE_UNROLL
    for (size_t i = 0; i < Count; i += 2) {
      const auto next = i + 1 < Count ? vectors[std::min(i + 1, Size - 1)] : splat<T>(0);
      vectors[i / 2] = even_lanes(vectors[i], next) + odd_lanes(vectors[i], next);
    }
    sum_lanes<T, (Count + 1) / 2, Lanes / 2>(vectors);
  }
}

/// A block of dot products, its rows and one more vector fill the registers.
inline constexpr size_t dot_rows = width == 8 ? 5 : 3, dot_columns = width == 8 ? 5 : 4;

/// Adds to `sums`, as [row][column], the dot products over `count` panels of some rows of `left`
/// with some of `right`. They are summed in as many interleaved parts as the widest vector has
/// lanes, whatever the vector in use, and then pairwise.
template <size_t Rows, size_t Columns, typename T>
HWY_NOINLINE void add_dot_block(size_t count, Panels<T> left, Panels<T> right, double* sums) {
  constexpr size_t lanes = width_of<T>, widest = simd::max_lanes * sizeof(double) / sizeof(T);
  constexpr size_t passes = widest / lanes, results = (Rows * Columns + lanes - 1) / lanes;
  VectorOf<T> partial[passes][results];
  for (size_t pass = 0; pass < passes; ++pass) {
    VectorOf<T> block[Rows * Columns];
    REPRISE_UNROLL
    for (auto& sum : block) sum = splat<T>(0);
    const T *x = left.first + pass * lanes, *y = right.first + pass * lanes;
    for (size_t panel = count; panel > 0; --panel, x += left.stride, y += right.stride) {
      for (size_t p = 0; p < row_length<T>; p += widest) {
        VectorOf<T> rows[Rows];
        REPRISE_UNROLL
        for (size_t i = 0; i < Rows; ++i) rows[i] = load(x + i * row_length<T> + p);
        REPRISE_UNROLL
        for (size_t j = 0; j < Columns; ++j) {
          const VectorOf<T> column = load(y + j * row_length<T> + p);
          REPRISE_UNROLL
          for (size_t i = 0; i < Rows; ++i)
            block[i * Columns + j] = hn::MulAdd(rows[i], column, block[i * Columns + j]);
        }
      }
    }
    sum_lanes<T, Rows * Columns>(block);
    REPRISE_UNROLL
    for (size_t r = 0; r < results; ++r) partial[pass][r] = block[r];
  }
  REPRISE_UNROLL
  for (size_t r = 0; r < results; ++r) {
    for (size_t step = 1; step < passes; step *= 2) {
      for (size_t pass = 0; pass < passes; pass += 2 * step)
        partial[pass][r] += partial[pass + step][r];
    }
    add_to<T>(partial[0][r], sums + r * lanes);
  }
}

/// Calls `use` with the first row and column of each block of a packed matrix, and with its size.
template <typename Use>
HWY_INLINE void for_each_dot_block(size_t rows, size_t columns, const Use& use) {
  for_each_part(rows, dot_rows, [&](size_t row, size_t height) HWY_ATTR {
    for_each_part(columns, dot_columns,
                  [&](size_t column, size_t length) HWY_ATTR { use(row, column, height, length); });
  });
}

/// Adds the dot products of all `rows` of `left` with all `columns` of `right` to a packed matrix.
template <typename T>
void add_dots(size_t rows, size_t columns, size_t count, Panels<T> left, Panels<T> right,
              double* packed) {
  for_each_dot_block(rows, columns, [&](size_t i, size_t j, size_t height, size_t length) HWY_ATTR {
    with_constant<dot_rows>(height, [&](auto fixed_height) HWY_ATTR {
      with_constant<dot_columns>(length, [&](auto fixed_length) HWY_ATTR {
        add_dot_block<decltype(fixed_height)::value, fixed_length, T>(
            count, {left.first + i * row_length<T>, left.stride},
            {right.first + j * row_length<T>, right.stride}, packed);
      });
    });
    packed += height * length;
  });
}

inline void unpack_dots(size_t rows, size_t columns, const double* packed, double* matrix) {
  for_each_dot_block(rows, columns, [&](size_t i, size_t j, size_t height, size_t length) HWY_ATTR {
    for (size_t row = i; row < i + height; ++row) {
      with_constant<dot_columns>(length, [&](auto fixed) HWY_ATTR {
        REPRISE_UNROLL
        for (size_t k = 0; k < decltype(fixed)::value; ++k)
          matrix[row * columns + j + k] = *packed++;
      });
    }
  });
}

template <typename T, size_t Rounds = width_of<T>>
HWY_INLINE void transpose(VectorOf<T> (&vectors)[width_of<T>]) {
  if constexpr (Rounds > 1) {
    constexpr size_t half = width_of<T> / 2;
    VectorOf<T> next[2 * half];
    REPRISE_UNROLL
    for (size_t i = 0; i < half; ++i) {
      next[i] = even_lanes(vectors[2 * i], vectors[2 * i + 1]);
      next[half + i] = odd_lanes(vectors[2 * i], vectors[2 * i + 1]);
    }
    REPRISE_UNROLL
    for (size_t i = 0; i < 2 * half; ++i) vectors[i] = next[i];
    transpose<T, Rounds / 2>(vectors);
  }
}

/// The same products as add_dots, not summed over the points: for each of a group's first `points`,
/// adds some entries of the matrix, which has so many `columns`, to a row of `rows`.
template <typename T>
HWY_NOINLINE void add_point_products(optim::Block entries, size_t columns, size_t count,
                                     Panels<T> left, Panels<T> right, size_t points,
                                     simd::ByRows<double> rows) {
  constexpr size_t lanes = width_of<T>;
  size_t row = entries.first / columns, column = entries.first % columns;
  for (size_t done = 0; done < entries.count; done += lanes) {
    const size_t taken = std::min(lanes, entries.count - done);
    size_t in_left[lanes] = {}, in_right[lanes] = {};
    for (size_t i = 0; i < taken; ++i) {
      in_left[i] = row * row_length<T>;
      in_right[i] = column * row_length<T>;
      if (++column == columns) column = 0, ++row;
    }
    for (size_t p = 0; p < points; p += lanes) {
      VectorOf<T> block[lanes];
      REPRISE_UNROLL
      for (auto& sum : block) sum = splat<T>(0);
      const T *x = left.first + p, *y = right.first + p;
      for (size_t panel = count; panel > 0; --panel, x += left.stride, y += right.stride) {
        REPRISE_UNROLL
        for (size_t i = 0; i < lanes; ++i)
          block[i] = hn::MulAdd(load(x + in_left[i]), load(y + in_right[i]), block[i]);
      }
      transpose<T>(block);
      double* const corner = rows.data + p * rows.stride + done;
      if (taken == lanes && p + lanes <= points) {
        REPRISE_UNROLL
        for (size_t i = 0; i < lanes; ++i) add_to<T>(block[i], corner + i * rows.stride);
        continue;
      }
      T edge[lanes][lanes];
      REPRISE_UNROLL
      for (size_t i = 0; i < lanes; ++i) store(block[i], edge[i]);
      for (size_t i = 0; i < std::min(lanes, points - p); ++i) {
        for (size_t j = 0; j < taken; ++j) corner[i * rows.stride + j] += edge[i][j];
      }
    }
  }
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
