#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace reprise::simd {

/// The instruction sets that both this program and this processor have, best first, in Highway's
/// names: "AVX3" is AVX-512. Those with fused multiply-add all give the same bits.
std::vector<std::string> instruction_sets();

/// Uses one of those in place of the best. Objects made before the call must not be used after it.
void use_instruction_set(std::string_view name);

/// Doubles in a vector of the set in use.
std::size_t lanes();

/// Whether the set in use rounds a * b + c once.
bool has_fused_multiply_add();

}  // namespace reprise::simd
