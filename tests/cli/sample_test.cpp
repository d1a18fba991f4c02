#include <gmock/gmock.h>

#include <cmath>

#include "support.h"

namespace reprise::testing {
namespace {

TEST(Sample, EveryWayOfReuseWorksOnDrawnPointsWithTheSameBitsOnAnyRanks) {
  const Folder folder;
  folder.write("s.toml", R"toml(
    study = { methods = ["penalty"], seeds = 2, epochs = 40 }
    network.hidden = [5]
    [problem.heat]
    unknowns = ["u"]
    domain = ["0 <= x <= 1", "0 <= t <= 1"]
    equations = ["u_t = k*u_xx"]
    conditions = ["u(0, t) = 0", "u(1, t) = 0", "u(x, 0) = sin(pi*x)"]
    exact = "sin(pi*x)*exp(-k*pi^2*t)"
    vary = { k = [0.1, 0.12] }
    sample = { interior = 40, every = 15 }
    [[transfer]]
    sources = "heat"
    targets = "heat[k=0.1]"
    reuse = ["copy", "guarded", "refit", "auto"]
    [sweep]
    "problem.heat.sample.kind" = ["sobol", "random", "adaptive"]
    "optimizer.stages" = [[], [{ name = "cmaes", epochs = 10 }, { name = "ssbroyden" }]])toml");
  const Outcome alone = folder.run({"run", "s.toml", "-o", "alone.h5"});
  ASSERT_EQ(alone.status, 0) << alone.err;
  ASSERT_EQ(folder.run({"run", "s.toml", "-o", "ranks.h5"}, 2).status, 0);
  EXPECT_THAT(folder.differences("alone.h5", "ranks.h5"), ::testing::IsEmpty());
  EXPECT_THAT(folder.numbers("alone.h5", "final_rms"), ::testing::Each(::testing::Lt(HUGE_VAL)));
  EXPECT_THAT(folder.numbers("alone.h5", "sample_code"),
              ::testing::ElementsAre(0, 0, 1, 1, 2, 2, 0, 0, 1, 1, 2, 2));
  EXPECT_THAT(folder.numbers("alone.h5", "sample_boundary"), ::testing::Each(10));
}

}  // namespace
}  // namespace reprise::testing
