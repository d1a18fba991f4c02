#pragma once

#include <cstddef>

namespace reprise::simd {

/// Entry (i, k) is data[i * row_stride + k * column_stride], so swapped strides transpose.
template <typename T = double>
struct Strided {
  const T* data;
  std::size_t row_stride, column_stride;
};

/// Entry (i, j) is data[i * stride + j].
template <typename T>
struct ByRows {
  T* data;
  std::size_t stride;
};

enum class Update { assign, add, subtract };

/// C = A B, C += A B or C -= A B, for A of rows x depth and B of depth x columns. Columns are
/// taken in whole vectors, so the rows of B and C must be padded, as those of Matrix are. Each
/// entry is summed in the order of depth, so its bits do not depend on the vector width. Large
/// products use all threads.
void product(std::size_t rows, std::size_t depth, std::size_t columns, Strided<> a,
             ByRows<const double> b, ByRows<double> c, Update update);

/// The same for a C whose first column meets its diagonal in the first row. Entries below the
/// diagonal may or may not change.
void upper_product(std::size_t rows, std::size_t depth, std::size_t columns, Strided<> a,
                   ByRows<const double> b, ByRows<double> c, Update update);

/// Summed in 16 interleaved parts on every instruction set. Needs no padding.
double dot(std::size_t count, const double* x, const double* y);

/// y += factor * x. Needs no padding.
void add_scaled(std::size_t count, double factor, const double* x, double* y);

/// y += a * b, entry by entry. Needs no padding.
void add_products(std::size_t count, const double* a, const double* b, double* y);

}  // namespace reprise::simd
