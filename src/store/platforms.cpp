#include "reprise/store/platforms.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gnu/libc-version.h>
#include <sys/utsname.h>

#include <cmath>

#include "reprise/base/fingerprint.h"
#include "reprise/expr/expression.h"
#include "reprise/simd/instructions.h"

namespace reprise::store {
namespace {

/// A vendor's libm may stand in for glibc's, so the name includes a digest of some values.
std::string libm_name() {
  constexpr int samples = 256;  // two libms may differ at only one argument in a hundred
  Fingerprint digest;
  Random random(0);
  for (int sample = 0; sample < samples; ++sample) {
    const double x = random.uniform(0, 2);
    digest.add(std::pow(x, 3 * x));
    for (const expr::Function& function : expr::functions()) {
      if (const double value = function.value(x); !std::isnan(value)) digest.add(value);
    }
  }
  return fmt::format("glibc {} ({:08x})", gnu_get_libc_version(), std::uint32_t(digest.value()));
}

std::string instruction_family() {
  utsname system{};
  uname(&system);
  return fmt::format("{} {} fused multiply-add", system.machine,
                     simd::has_fused_multiply_add() ? "with" : "without");
}

}  // namespace

void Platforms::add(const Platforms& more) {
  libms.insert(more.libms.begin(), more.libms.end());
  instruction_families.insert(more.instruction_families.begin(), more.instruction_families.end());
}

const Platforms& this_platform() {
  static const Platforms here{{libm_name()}, {instruction_family()}};
  return here;
}

std::string describe_mixture(const Platforms& platforms) {
  std::vector<std::string> parts;
  const auto add = [&](const char* what, const std::set<std::string>& names) {
    if (names.size() > 1)
      parts.push_back(fmt::format("more than one {}: {}", what, fmt::join(names, " and ")));
  };
  add("libm", platforms.libms);
  add("family of instructions", platforms.instruction_families);
  return fmt::format(
      "{}. All the runs are valid, but each repeats bit for bit only where it was made.",
      fmt::join(parts, "; and "));
}

}  // namespace reprise::store
