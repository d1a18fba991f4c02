#include "train/shallow_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/shallow_rows.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::train::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;

void gather(const Rows& shared, const double* values) {
  const Rows rows = shared;  // a copy that stores cannot alias
  for (std::size_t i = 0; i < rows.other_count * rows.count; ++i) {
    store(load(values + rows.other_offsets[i]), rows.others + i * width);
  }
}

HWY_INLINE void add_other_adjoints(const Rows& rows, double* adjoints) {
  const double* partial = rows.rest + rows.count * width;
  const std::uint32_t* offset = rows.other_offsets;
  for (std::size_t reading = 0; reading < rows.other_count; ++reading) {
    for (std::size_t row = 0; row < rows.count; ++row, partial += width) {
      const auto by_residual = splat(2 * rows.weight) * load(rows.residuals + row * width);
      double* adjoint = adjoints + *offset++;
      store(hn::MulAdd(by_residual, load(partial), load(adjoint)), adjoint);
    }
  }
}

/// With `Count` linear readings, kept in registers; 0 stands for any number.
template <std::size_t Count>
struct Row {
  const double* coefficients;
  const std::uint32_t* offsets;
  std::size_t count;
  Vector kept_coefficients[Count + 1];
  std::size_t kept_offsets[Count + 1];

  HWY_INLINE Row(const Rows& rows, std::size_t row) : count(Count > 0 ? Count : rows.linear_count) {
    coefficients = rows.coefficients + row * (1 + count);
    offsets = rows.linear_offsets + row * count;
    REPRISE_UNROLL
    for (std::size_t k = 0; k != Count; ++k) {
      kept_coefficients[k] = splat(coefficients[1 + k]);
      kept_offsets[k] = offsets[k];
    }
  }

  template <typename Use>
  HWY_INLINE void for_each_reading(const Use& use) const {
    if constexpr (Count > 0) {
      REPRISE_UNROLL
      for (std::size_t k = 0; k < Count; ++k) use(kept_coefficients[k], kept_offsets[k]);
    } else {
      for (std::size_t k = 0; k < count; ++k) use(splat(coefficients[1 + k]), offsets[k]);
    }
  }
};

template <std::size_t Count>
void combine(const Rows& shared, const double* values, double* adjoints) {
  const Rows rows = shared;
  const auto twice_weight = splat(2 * rows.weight);
  if (adjoints != nullptr) {
    for (const std::uint32_t offset : rows.cleared) store(splat(0), adjoints + offset);
  }
  auto squares = splat(0), alternate = splat(0);  // two sums, so that neither waits
  for (std::size_t index = 0; index < rows.count; ++index) {
    const Row<Count> row(rows, index);
    auto residual = splat(row.coefficients[0]);
    if (rows.other_count > 0) residual += load(rows.rest + index * width);
    row.for_each_reading([&](auto coefficient, std::size_t offset) HWY_ATTR {
      residual = hn::MulAdd(coefficient, load(values + offset), residual);
    });
    store(residual, rows.residuals + index * width);
    const auto sum = hn::MulAdd(residual, residual, alternate);
    alternate = squares;
    squares = sum;
    if (adjoints == nullptr) continue;
    const auto by_residual = twice_weight * residual;
    if (rows.first_writer) {
      row.for_each_reading([&](auto coefficient, std::size_t offset)
                               HWY_ATTR { store(coefficient * by_residual, adjoints + offset); });
    } else {
      row.for_each_reading([&](auto coefficient, std::size_t offset) HWY_ATTR {
        store(hn::MulAdd(coefficient, by_residual, load(adjoints + offset)), adjoints + offset);
      });
    }
  }
  store(squares + alternate, rows.sum_of_squares);
  if (adjoints != nullptr && rows.other_count > 0) add_other_adjoints(rows, adjoints);
}

RowLoops target_row_loops(std::size_t linear_count) {
  constexpr decltype(RowLoops::combine) by_count[] = {combine<0>, combine<1>, combine<2>,
                                                      combine<3>, combine<4>};
  return {gather, by_count[linear_count < std::size(by_count) ? linear_count : 0]};
}

}  // namespace reprise::train::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::train {

HWY_EXPORT(target_row_loops);

RowLoops row_loops(std::size_t linear_count) {
  return HWY_DYNAMIC_DISPATCH(target_row_loops)(linear_count);
}

}  // namespace reprise::train
#endif
