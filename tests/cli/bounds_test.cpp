#include <fmt/format.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <cmath>

#include "support.h"
#include "support/families.h"

namespace reprise::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class Bounds : public ::testing::Test {
 protected:
  /// A figure that `check` printed, in bytes.
  static double expected(const Outcome& check, const std::string& what) {
    const std::string label = "Expected " + what + ": about ";
    char* unit = nullptr;
    const double number = std::strtod(&check.out.at(check.out.find(label) + label.size()), &unit);
    return number * std::pow(1e3, double(std::string_view("bkMGT").find(unit[1])));
  }

  Folder folder;
};

const std::string paraboloid = R"(
study = { methods = ["penalty"], seeds = 2, epochs = 2 }
[problem.plate]
unknowns = ["u"]
domain = ["0 <= x <= 1", "0 <= y <= 1"]
equations = ["u_xx + u_yy = 4"]
conditions = ["u(0, y) = y^2", "u(1, y) = 1 + y^2", "u(x, 0) = x^2", "u(x, 1) = 1 + x^2"]
exact = "x^2 + y^2"
)";

TEST_F(Bounds, CheckKnowsTheSizeOfTheFile) {
  for (const std::string& study : {paraboloid, support::family + support::every_transfer}) {
    folder.write("s.toml", study);
    ASSERT_EQ(folder.run({"run", "s.toml", "-o", "out.h5", "--force"}).status, 0);
    const auto size = double(std::filesystem::file_size(folder / "out.h5"));
    EXPECT_NEAR(expected(folder.run({"check", "s.toml"}), "size") / size, 1, 0.17);
  }
}

#ifndef __SANITIZE_ADDRESS__  // which replaces the allocator
TEST_F(Bounds, CheckKnowsTheMemoryOfAWideNetworkAndOfAFineGrid) {
  for (const std::string more : {"[network]\nhidden = [4000]", "points = 500"}) {
    folder.write("s.toml", paraboloid + more);
    const Process run = folder.start({"run", "s.toml", "-o", "out.h5", "--force"});
    rusage usage{};
    ASSERT_EQ(wait4(run.id, nullptr, 0, &usage), run.id);
    const double ratio =
        expected(folder.run({"check", "s.toml"}), "memory") / (1024.0 * double(usage.ru_maxrss));
    EXPECT_THAT(ratio, AllOf(::testing::Gt(1 / 1.5), ::testing::Lt(1.5))) << more;
  }
}

TEST_F(Bounds, AStudyPastTheMemoryIsRefusedWithTheKeysToLower) {
  folder.write("s.toml", paraboloid + "points = 1000\n[network]\nhidden = [200000]\n" +
                             "[optimizer]\nname = 'lbfgs'\nhistory = 1000\n");
  rlimit usual{};
  getrlimit(RLIMIT_DATA, &usual);
  const rlimit tight{std::min<rlim_t>(4'000'000'000, usual.rlim_max), usual.rlim_max};
  for (Arguments command : {Arguments{"check"}, {"run", "-o", "out.h5"}}) {
    command.insert(command.end(), {"s.toml", "--set", "study.epochs=5000"});
    setrlimit(RLIMIT_DATA, &tight);
    const Process process = folder.start(command);
    setrlimit(RLIMIT_DATA, &usual);
    const Outcome outcome = process.wait();
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err,
                AllOf(HasSubstr("GB of memory"), HasSubstr("network.hidden"),
                      HasSubstr("problem.plate.points"), HasSubstr("optimizer.history")));
  }
  EXPECT_THAT(folder.list(), ElementsAre("s.toml"));
}
#endif

TEST_F(Bounds, ATrialSolutionThatMultipliesOutIsRefused) {
  std::string conditions;
  for (const char* face : {"0, y, z, w", "1, y, z, w", "x, 0, z, w", "x, 1, z, w", "x, y, 0, w",
                           "x, y, 1, w", "x, y, z, 0", "x, y, z, 1"}) {
    const char across = "xyzw"[std::string_view(face).find_first_of("01") / 3];
    for (const int order : {1, 3, 5, 7})
      conditions += fmt::format("'u_{}({}) = 0', ", std::string(order, across), face);
  }
  folder.write("s.toml", R"([problem.p]
unknowns = ["u"]
domain = ["0 <= x <= 1", "0 <= y <= 1", "0 <= z <= 1", "0 <= w <= 1"]
equations = ["u_xxxxxxxx + u_yyyyyyyy + u_zzzzzzzz + u_wwwwwwww + u = 1"]
conditions = [)" + conditions +
                             "]");
  const Outcome outcome = folder.run({"check", "s.toml", "--set", "study.methods=['trial']"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("over 1000 values"), HasSubstr("penalty")));
}

}  // namespace
}  // namespace reprise::testing
