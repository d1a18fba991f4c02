// The vector types of code that is built once for each instruction set. Include it after
// hwy/foreach_target.h. The guard toggles, as Highway's re-inclusion needs.
#if defined(REPRISE_SIMD_VECTOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_SIMD_VECTOR_INL_H
#undef REPRISE_SIMD_VECTOR_INL_H
#else
#define REPRISE_SIMD_VECTOR_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>
#include <type_traits>

#include "reprise/simd/buffer.h"

// Loops over a few vectors must unroll fully, or their arrays leave the registers.
#define REPRISE_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace reprise::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using TagOf = hn::CappedTag<T, simd::max_lanes * sizeof(double) / sizeof(T)>;
template <typename T>
using VectorOf = hn::Vec<TagOf<T>>;
template <typename T>
inline constexpr std::size_t width_of = hn::MaxLanes(TagOf<T>());

using Tag = TagOf<double>;
using Vector = VectorOf<double>;
inline constexpr std::size_t width = width_of<double>;

template <typename T = double>
HWY_INLINE VectorOf<T> splat(double value) {
  return hn::Set(TagOf<T>(), static_cast<T>(value));
}
template <typename T>
HWY_INLINE VectorOf<T> load(const T* from) {
  return hn::LoadU(TagOf<T>(), from);
}
template <typename T>
HWY_INLINE void store(VectorOf<T> value, T* to) {
  hn::StoreU(value, TagOf<T>(), to);
}

// As many floats or doubles as a vector has doubles.
template <typename T>
HWY_INLINE Vector load_as_double(const T* from) {
  if constexpr (std::is_same_v<T, double>) {
    return load(from);
  } else {
    return hn::PromoteTo(Tag(), hn::LoadU(hn::Rebind<T, Tag>(), from));
  }
}
template <typename T>
HWY_INLINE void store_rounded(Vector value, T* to) {
  if constexpr (std::is_same_v<T, double>) {
    store(value, to);
  } else {
    hn::StoreU(hn::DemoteTo(hn::Rebind<T, Tag>(), value), hn::Rebind<T, Tag>(), to);
  }
}

/// to = factor * from, in double precision.
template <typename From, typename To>
HWY_INLINE void convert(std::size_t count, double factor, const From* from, To* to) {
  const std::size_t whole = count / width * width;
  for (std::size_t i = 0; i < whole; i += width)
    store_rounded(splat(factor) * load_as_double(from + i), to + i);
  for (std::size_t i = whole; i < count; ++i) to[i] = static_cast<To>(factor * from[i]);
}

// Every other lane of one vector, and then of another. Highway has none for a single lane.
#if HWY_TARGET != HWY_SCALAR
template <typename V>
HWY_INLINE V even_lanes(V first, V second) {
  return hn::ConcatEven(hn::DFromV<V>(), second, first);
}
template <typename V>
HWY_INLINE V odd_lanes(V first, V second) {
  return hn::ConcatOdd(hn::DFromV<V>(), second, first);
}
#endif

/// Calls `use` with a number from 1 to `Most` as a constant, so that loops over it unroll.
template <std::size_t Most, typename Use>
HWY_INLINE void with_constant(std::size_t number, const Use& use) {
  if constexpr (Most > 1) {
    if (number < Most) return with_constant<Most - 1>(number, use);
  }
  use(std::integral_constant<std::size_t, Most>());
}

}  // namespace reprise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
