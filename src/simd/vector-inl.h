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

#include "reprise/simd/buffer.h"

// Loops over a few vectors must unroll fully, or their arrays leave the registers.
#define REPRISE_UNROLL _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace reprise::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, simd::max_lanes>;
using Vector = hn::Vec<Tag>;
inline constexpr std::size_t width = hn::MaxLanes(Tag());

HWY_INLINE Vector splat(double value) { return hn::Set(Tag(), value); }
HWY_INLINE Vector load(const double* from) { return hn::LoadU(Tag(), from); }
HWY_INLINE void store(Vector value, double* to) { hn::StoreU(value, Tag(), to); }

}  // namespace reprise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
