#include "train/rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "train/rows.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::train::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;

template <typename D>
void gather(const Rows& shared, const double* values) {
  const D d;
  const Rows rows = shared;  // a copy that stores cannot alias
  for (std::size_t i = 0; i < rows.other_count * rows.count; ++i) {
    hn::StoreU(hn::LoadU(d, values + rows.other_offsets[i]), d, rows.others + i * hn::Lanes(d));
  }
}

template <typename D>
HWY_INLINE void pull_others(const Rows& rows, double* adjoints) {
  const D d;
  const std::size_t lanes = hn::Lanes(d);
  const double* partial = rows.rest + rows.count * lanes;
  const std::uint32_t* offset = rows.other_offsets;
  for (std::size_t reading = 0; reading < rows.other_count; ++reading) {
    for (std::size_t row = 0; row < rows.count; ++row, partial += lanes) {
      auto pull = hn::Set(d, 2 * rows.weight) * hn::LoadU(d, rows.residuals + row * lanes);
      if (rows.point_weights != nullptr) pull *= hn::Set(d, rows.point_weights[row]);
      double* adjoint = adjoints + *offset++;
      hn::StoreU(hn::MulAdd(pull, hn::LoadU(d, partial), hn::LoadU(d, adjoint)), d, adjoint);
    }
  }
}

/// With `Count` linear readings, kept in registers; 0 stands for any number.
template <typename D, std::size_t Count>
struct Row {
  const double* coefficients;
  const std::uint32_t* offsets;
  std::size_t count;
  hn::Vec<D> kept_coefficients[Count + 1];
  std::size_t kept_offsets[Count + 1];

  HWY_INLINE Row(const Rows& rows, std::size_t row) : count(Count > 0 ? Count : rows.linear_count) {
    coefficients = rows.coefficients + row * (1 + count);
    offsets = rows.linear_offsets + row * count;
    REPRISE_UNROLL
    for (std::size_t k = 0; k != Count; ++k) {
      kept_coefficients[k] = hn::Set(D(), coefficients[1 + k]);
      kept_offsets[k] = offsets[k];
    }
  }

  template <typename Use>
  HWY_INLINE void for_each_reading(const Use& use) const {
    if constexpr (Count > 0) {
      REPRISE_UNROLL
      for (std::size_t k = 0; k < Count; ++k) use(kept_coefficients[k], kept_offsets[k]);
    } else {
      for (std::size_t k = 0; k < count; ++k) use(hn::Set(D(), coefficients[1 + k]), offsets[k]);
    }
  }
};

template <typename D, std::size_t Count>
void combine(const Rows& shared, const double* values, double* adjoints) {
  const D d;
  const Rows rows = shared;
  const std::size_t lanes = hn::Lanes(d);
  const auto twice_weight = hn::Set(d, 2 * rows.weight);
  if (adjoints != nullptr) {
    for (const std::uint32_t offset : rows.cleared) hn::StoreU(hn::Zero(d), d, adjoints + offset);
  }
  auto squares = hn::Zero(d), alternate = hn::Zero(d);  // two sums, so that neither waits
  for (std::size_t index = 0; index < rows.count; ++index) {
    const Row<D, Count> row(rows, index);
    auto residual = hn::Set(d, row.coefficients[0]);
    if (rows.other_count > 0) residual += hn::LoadU(d, rows.rest + index * lanes);
    row.for_each_reading([&](auto coefficient, std::size_t offset) HWY_ATTR {
      residual = hn::MulAdd(coefficient, hn::LoadU(d, values + offset), residual);
    });
    const bool weighted = Count == 0 && rows.point_weights != nullptr;
    if (weighted) residual *= hn::Set(d, rows.point_weights[index]);
    hn::StoreU(residual, d, rows.residuals + index * lanes);
    const auto sum = hn::MulAdd(residual, residual, alternate);
    alternate = squares;
    squares = sum;
    if (adjoints == nullptr) continue;
    auto pull = twice_weight * residual;
    if (weighted) pull *= hn::Set(d, rows.point_weights[index]);
    if (rows.first_writer) {
      row.for_each_reading([&](auto coefficient, std::size_t offset)
                               HWY_ATTR { hn::StoreU(coefficient * pull, d, adjoints + offset); });
    } else {
      row.for_each_reading([&](auto coefficient, std::size_t offset) HWY_ATTR {
        hn::StoreU(hn::MulAdd(coefficient, pull, hn::LoadU(d, adjoints + offset)), d,
                   adjoints + offset);
      });
    }
  }
  hn::StoreU(squares + alternate, d, rows.sum_of_squares);
  if (adjoints != nullptr && rows.other_count > 0) pull_others<D>(rows, adjoints);
}

RowLoops target_row_loops(std::size_t lanes, std::size_t linear_count) {
  using One = hn::CappedTag<double, 1>;
  if (lanes == 1) return {gather<One>, combine<One, 0>};
  constexpr decltype(RowLoops::combine) by_count[] = {
      combine<Tag, 0>, combine<Tag, 1>, combine<Tag, 2>, combine<Tag, 3>, combine<Tag, 4>};
  return {gather<Tag>, by_count[linear_count < std::size(by_count) ? linear_count : 0]};
}

}  // namespace reprise::train::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::train {

HWY_EXPORT(target_row_loops);

RowLoops row_loops(std::size_t lanes, const Rows& rows) {
  const std::size_t linear_count = rows.point_weights == nullptr ? rows.linear_count : 0;
  return HWY_DYNAMIC_DISPATCH(target_row_loops)(lanes, linear_count);
}

}  // namespace reprise::train
#endif
