#include "reprise/simd/instructions.h"

#include <stdexcept>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/instructions.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::simd::HWY_NAMESPACE {

std::size_t target_lanes() { return reprise::HWY_NAMESPACE::width; }
bool target_fuses() { return HWY_NATIVE_FMA != 0; }

}  // namespace reprise::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::simd {
namespace {

HWY_EXPORT(target_lanes);
HWY_EXPORT(target_fuses);

/// Asked once, since Highway forgets the others when one is chosen.
const std::vector<std::int64_t>& targets() {
  static const std::vector<std::int64_t> all = hwy::SupportedAndGeneratedTargets();
  return all;
}

}  // namespace

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const std::int64_t target : targets()) names.emplace_back(hwy::TargetName(target));
  return names;
}

void use_instruction_set(std::string_view name) {
  for (const std::int64_t target : targets()) {
    if (name == hwy::TargetName(target)) return hwy::SetSupportedTargetsForTest(target);
  }
  throw std::invalid_argument("this processor has no instruction set named " + std::string(name));
}

std::size_t lanes() { return HWY_DYNAMIC_DISPATCH(target_lanes)(); }
bool has_fused_multiply_add() { return HWY_DYNAMIC_DISPATCH(target_fuses)(); }

}  // namespace reprise::simd
#endif
