// A result file may be extended only with runs that match its own, so every change to a run's bits
// must raise train::numerics_version. After raising it, pin the new bits with
//   REPRISE_REPIN=1 build/tests/test_cli --gtest_filter='PinnedBits.*'

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "reprise/base/fingerprint.h"
#include "reprise/simd/instructions.h"
#include "reprise/study/names.h"
#include "reprise/train/recipe.h"
#include "support.h"

namespace reprise::testing {
namespace {

constexpr int last_released_numerics = 1;
constexpr auto pinned_study = SOURCE_FOLDER "/tests/data/pinned_bits.toml";
constexpr auto pinned_digests = SOURCE_FOLDER "/tests/data/pinned_bits.txt";

/// Each case, as overrides of the study.
std::vector<Arguments> pinned_cases() {
  std::vector<Arguments> cases;
  for (const char* hidden : {"network.hidden=[3]", "network.hidden=[9,5]"}) {
    for (const std::string_view optimizer : study::names<optim::Algorithm>) {
      cases.push_back({hidden, fmt::format("optimizer.name={}", optimizer)});
    }
    cases.push_back({hidden, "network.activation=tanh"});
  }
  cases.push_back({"network.scale=auto", "problem.plate.equations=['u_x = y']",
                   "problem.plate.conditions=['u(0, y) = 0']"});
  for (const std::string_view way : std::span(study::names<reuse::Reuse>).subspan(1)) {
    cases.push_back(
        {fmt::format("transfer={{sources='line',targets='line[k=2]',reuse='{}'}}", way)});
  }
  return cases;
}

std::uint64_t digest_of_runs(const Arguments& overrides) {
  const Folder folder;
  Arguments command{"run", pinned_study, "-o", "out.h5"};
  for (const std::string& each : overrides) command.insert(command.end(), {"--set", each});
  const Outcome outcome = folder.run(command);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  Fingerprint digest;
  for (const char* dataset : {"initial_weights", "final_weights", "rms", "e_de", "e_bc",
                              "final_rms", "final_relative_rms", "final_residual"}) {
    for (const double value : folder.numbers("out.h5", dataset)) {
      if (!std::isnan(value)) digest.add(value);
    }
  }
  return digest.value();
}

TEST(PinnedBits, ChangeOnlyWithTheNumericsVersion) {
  if (!simd::has_fused_multiply_add()) GTEST_SKIP() << "this processor rounds differently";
  std::string found = fmt::format("numerics_version {}\n", train::numerics_version);
  for (const Arguments& overrides : pinned_cases()) {
    found += fmt::format("{:016x} {}\n", digest_of_runs(overrides), fmt::join(overrides, " "));
  }
  if (std::getenv("REPRISE_REPIN") != nullptr) {
    ASSERT_GT(train::numerics_version, last_released_numerics)
        << "The bits of a released version stay as they are. Raise train::numerics_version.";
    std::ofstream(pinned_digests) << found;
  }
  std::ostringstream pinned;
  pinned << std::ifstream(pinned_digests).rdbuf();
  EXPECT_EQ(found, pinned.str()) << "See the top of " __FILE__;
}

}  // namespace
}  // namespace reprise::testing
