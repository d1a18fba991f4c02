#include "reprise/farm/team.h"

#include <gmock/gmock.h>

#include <csignal>
#include <numeric>
#include <thread>

#include "reprise/farm/signals.h"

namespace reprise::farm {
namespace {

using namespace std::chrono_literals;
using ::testing::ExitedWithCode;

/// Hands out the numbers below `count`, each as a task of one byte.
struct Counter : Manager {
  explicit Counter(int count) : count(count) {}

  std::optional<Bytes> next(int /*rank*/, int /*idle*/) override {
    if (given == count) return std::nullopt;
    most_held = std::max(most_held, given + 1 - int(results.size()));
    return Bytes{std::byte(given++)};
  }
  void take_result(int /*rank*/, std::span<const std::byte> result) override {
    results.push_back(int(result[0]));
  }
  void take_checkpoint(int /*rank*/, std::span<const std::byte> checkpoint) override {
    checkpoints.push_back(int(checkpoint[0]));
  }
  void take_progress(int /*rank*/, double done) override { progress = done; }
  void take_back(int /*rank*/) override {}
  void tick() override {}

  int count, given = 0, most_held = 0;
  std::vector<int> results, checkpoints;
  std::atomic<double> progress = 0;
};

Bytes increment(std::span<const std::byte> task, TaskMonitor& /*monitor*/) {
  return {std::byte(int(task[0]) + 1)};
}

TEST(Team, AloneItWorksThroughEveryTaskInOrderWithOneInReserve) {
  Team team;
  EXPECT_EQ(team.size(), 1);
  Counter counter(100);
  EXPECT_TRUE(team.manage(counter, increment));
  std::vector<int> expected(100);
  std::iota(expected.begin(), expected.end(), 1);
  EXPECT_EQ(counter.results, expected);
  EXPECT_EQ(counter.most_held, 2);
}

TEST(Team, AFailedTaskEndsTheWorkWithItsMessage) {
  Team team;
  Counter counter(10);
  const Work fails_at_3 = [](std::span<const std::byte> task, TaskMonitor& monitor) {
    if (int(task[0]) == 3) throw std::runtime_error("no such run");
    return increment(task, monitor);
  };
  EXPECT_THAT([&] { team.manage(counter, fails_at_3); },
              ::testing::ThrowsMessage<std::runtime_error>("no such run"));
  EXPECT_THAT(counter.results, ::testing::ElementsAre(1, 2, 3));
}

/// Exits with 75 if the signal reaches a task in progress, and its result is dropped.
[[noreturn]] void stop_during_a_task(int signal) {
  catch_stop_signals(30);
  Team team;
  Counter counter(10);
  const bool finished =
      team.manage(counter, [&](std::span<const std::byte> task, TaskMonitor& monitor) {
        if (int(task[0]) == 0) kill(getpid(), signal);
        while (!monitor.stop().stop_requested()) std::this_thread::sleep_for(1ms);
        return Bytes{};
      });
  team.shut_down(75);
  std::exit(!finished && counter.results.empty() ? 75 : 0);
}

TEST(TeamDeathTest, EachStopSignalReachesTheTaskInProgress) {
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) {
    EXPECT_EXIT(stop_during_a_task(signal), ExitedWithCode(75), "");
  }
}

/// Exits with 75 if a stop delivers the checkpoint of a task whose next step never ends.
[[noreturn]] void stop_during_an_endless_step() {
  catch_stop_signals(30);
  Team team;
  Counter counter(1);
  team.manage(counter, [&](std::span<const std::byte>, TaskMonitor& monitor) -> Bytes {
    for (bool saved = false; !saved || counter.progress != 0.4; std::this_thread::sleep_for(1ms)) {
      monitor.update(0.4, [&] {
        saved = true;
        return Bytes{std::byte(9)};
      });
    }
    request_stop();
    while (true) pause();
  });
  std::_Exit(counter.checkpoints == std::vector{9} ? 75 : 0);
}

TEST(TeamDeathTest, ProgressArrivesAndAStopDoesNotWaitForALongStep) {
  EXPECT_EXIT(stop_during_an_endless_step(), ExitedWithCode(75), "");
}

[[noreturn]] void ignore_a_stop() {
  catch_stop_signals(1);
  set_exit_message("out of time\n", 42);
  request_stop();
  while (true) pause();
}

TEST(TeamDeathTest, AProcessThatIgnoresAStopExitsWithItsMessage) {
  EXPECT_EXIT(ignore_a_stop(), ExitedWithCode(42), "out of time");
}

}  // namespace
}  // namespace reprise::farm
