#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <algorithm>

#include "records.h"
#include "reprise/store/results.h"
#include "reprise/study/names.h"
#include "support.h"

namespace reprise::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string decays = R"toml(
study = { methods = "trial", seeds = 2, epochs = 12 }
network = { hidden = [5, 4, 4], activation = "tanh" }
[problem.decay]
unknowns = "u"
domain = "0 <= t <= 1"
equations = "u_t = -k*u"
conditions = "u(0) = 1"
exact = "exp(-k*t)"
vary.k = [1, 1.2]
[[transfer]]
sources = "decay[k=1]"
targets = "decay[k=1.2]"
)toml";

class FineTuning : public ::testing::Test {
 protected:
  store::Results run(const std::string& keys, const Arguments& overrides = {}) {
    folder.write("s.toml", decays + keys);
    Arguments command{"run", "s.toml", "-o", "out.h5", "--force"};
    for (const std::string& each : overrides) command.insert(command.end(), {"--set", each});
    const Outcome outcome = folder.run(command);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return store::Results(folder / "out.h5");
  }

  std::vector<Record> summary(const Arguments& more = {}) const {
    Arguments command{"summary", "out.h5", "--csv"};
    command.insert(command.end(), more.begin(), more.end());
    return records_of(folder.run(command).out);
  }

  /// Calls `use` with the weights that each transfer was offered, and those that it ended with.
  template <typename Use>
  static void for_each_transfer(const store::Results& results, const Use& use) {
    int count = 0;
    for (std::size_t row = 0; row < results.rows().size(); ++row) {
      const store::Row& run = results.rows()[row];
      if (run.source_run < 0) continue;
      const study::Kind& kind = results.plan().kinds[run.kind];
      SCOPED_TRACE(describe(results.study(), kind));
      use(results.model(run.kind).shape, results.final_weights(run.source_run),
          results.final_weights(row));
      ++count;
    }
    EXPECT_GE(count, 4 * optim::algorithms.size());
  }

  const std::string every_way_and_optimiser = fmt::format(
      "reuse = ['copy', 'guarded', 'refit', 'auto']\n[sweep]\n'transfer.optimizer.name' = ['{}']\n",
      fmt::join(study::names<optim::Algorithm>, "', '"));
  Folder folder;
};

TEST_F(FineTuning, FrozenWeightsKeepTheirBits) {
  for (const auto& [hidden, frozen] : {std::pair("[5]", std::vector{0}), {"[5,4,4]", {0, 2}}}) {
    const auto results =
        run(fmt::format("freeze = [{}]\n", fmt::join(frozen, ",")) + every_way_and_optimiser,
            {fmt::format("network.hidden={}", hidden)});
    for_each_transfer(results, [&, &layers = frozen](const network::Shape& shape, const auto& from,
                                                     const auto& to) {
      for (int layer = 0; layer <= std::ssize(shape.hidden); ++layer) {
        const optim::Mask block = shape.layer(layer).all();
        EXPECT_EQ(block.gather(from) == block.gather(to), std::ranges::count(layers, layer) > 0)
            << layer;
      }
    });
  }
}

TEST_F(FineTuning, LoraChangesEachInnerMatrixByItsRank) {
  // From a close fit RPROP may undo each of its steps, and so leave a matrix as it was.
  int matrices = 0, changed = 0;
  for_each_transfer(run("lora = 1\n" + every_way_and_optimiser),
                    [&](const network::Shape& shape, const auto& from, const auto& to) {
                      const optim::Mask first = shape.layer(0).matrix(),
                                        biases = shape.layer(0).biases();
                      EXPECT_EQ(first.gather(from), first.gather(to));
                      EXPECT_NE(biases.gather(from), biases.gather(to));
                      for (const network::Layer& layer : {shape.layer(1), shape.layer(2)}) {
                        const auto change = [&](std::size_t i, std::size_t j) {
                          return layer.row(i).of(to)[j] - layer.row(i).of(from)[j];
                        };
                        // The squared singular values of a change D add up to the trace of D D',
                        // and their squares to its squared norm. So the two agree only up to
                        // rank 1.
                        double trace = 0, squares = 0;
                        for (std::size_t i = 0; i < layer.units; ++i) {
                          for (std::size_t k = 0; k < layer.units; ++k) {
                            double product = 0;
                            for (std::size_t j = 0; j < layer.inputs; ++j)
                              product += change(i, j) * change(k, j);
                            trace += i == k ? product : 0;
                            squares += product * product;
                          }
                        }
                        EXPECT_NEAR(squares, trace * trace, 1e-9 * squares);
                        ++matrices;
                        changed += trace > 0 ? 1 : 0;
                      }
                    });
  EXPECT_GT(changed, 0.8 * matrices);
}

TEST_F(FineTuning, AControlIsScratchUnderTheBlocksOptimiser) {
  const network::Weights scratch = run("", {"optimizer.name=lbfgs"}).final_weights(3);
  const store::Results results = run("optimizer.name = 'lbfgs'\nname = 'mine'");
  const store::Row& transfer = results.rows().back();
  EXPECT_EQ(transfer.baseline_run, 3);
  EXPECT_EQ(results.final_weights(transfer.control_run), scratch);
  EXPECT_EQ(folder.strings("out.h5", "source")[transfer.control_run], "scratch");
  EXPECT_EQ(folder.strings("out.h5", "reuse")[transfer.control_run], "copy");
  EXPECT_EQ(folder.strings("out.h5", "name")[transfer.control_run], "mine");
}

TEST_F(FineTuning, TheWeightsGetNoCreditForABetterOptimiser) {
  // An untrained source is no better than the seed's weights: it is the same.
  run("optimizer.name = 'lm'\nsource_epochs = 0", {"study.seeds=12", "study.epochs=40"});
  const std::vector<Record> rows = summary();
  EXPECT_EQ(rows[2].at("final_verdict"), "helps");
  EXPECT_LT(std::stod(rows[3].at("error_ratio_high")), 0.1);
  EXPECT_EQ(rows[3].at("control_error_ratio"), "1");
  EXPECT_EQ(rows[3].at("verdict"), "unclear");
  EXPECT_THAT(folder.run({"summary", "out.h5"}).out, HasSubstr("Against the control"));
}

TEST_F(FineTuning, CostsGoByTheCountedWorkOfEachStage) {
  const store::Results results =
      run("source_epochs = 0\noptimizer.stages = [{ name = 'adam', epochs = 5 }, { name = 'lm' }]",
          {"study.seeds=1", "study.epochs=30"});
  const std::vector<float> curve = results.curves(store::Curve::rms, {3, 4});
  constexpr double level = 1e-3;
  int epoch = 30;
  while (curve[epoch - 1] <= level) --epoch;
  ASSERT_GT(epoch, 5);
  const std::vector<train::StageCost>& stages = results.facts(3).stages;
  ASSERT_EQ(stages.size(), 2);
  EXPECT_GT(stages[1].operations, 2 * stages[0].operations);
  const double work = 6 * stages[0].operations + (epoch - 5) * stages[1].operations;
  EXPECT_NEAR(std::stod(summary({"--target-error", "1e-3"})[3].at("target_cost")),
              work / results.facts(1).epoch_operations, 1e-3);
}

TEST_F(FineTuning, ShardsAndRanksGiveTheSameFile) {
  run("lora = 2\nreuse = ['guarded', 'evolve']\n[[transfer]]\nchain = ['decay', 'decay[k=1]']\n"
      "freeze = 0\nsource_method = 'penalty'\n[sweep]\n'transfer.1.optimizer.name' = ['adam', "
      "'lm']\n");
  for (const std::string part : {"0", "1", "2"})
    ASSERT_EQ(
        folder
            .run({"run", "s.toml", "-o", part + ".h5", "--shard", part + "/3"}, part == "0" ? 2 : 0)
            .status,
        0);
  ASSERT_EQ(folder.run({"merge", "0.h5", "1.h5", "2.h5", "-o", "merged.h5"}).status, 0);
  EXPECT_THAT(folder.differences("out.h5", "merged.h5"), IsEmpty());
  EXPECT_EQ(folder.run({"check", "s.toml"}).status, 0);
  EXPECT_EQ(folder.run({"classes", "out.h5"}).status, 0);
}

}  // namespace
}  // namespace reprise::testing
