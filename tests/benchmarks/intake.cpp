// Measures how many finished runs rank 0 takes in a second, from workers that skip training.
// Usage: mpirun -n RANKS intake STUDY OUT.h5 [KEY=VALUE...]

#include <fmt/format.h>

#include <chrono>
#include <ctime>
#include <exception>

#include "reprise/base/memory.h"
#include "reprise/campaign/campaign.h"
#include "reprise/campaign/task.h"

namespace reprise {
namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return double(time.tv_sec) + 1e-9 * double(time.tv_nsec);
}

/// Gives records of the right size, full of zeros.
farm::Work make_null_worker(study::Study study) {
  return [study = std::move(study)](store::ByteView bytes, farm::TaskMonitor&) {
    const campaign::Task task = campaign::unpack_task(bytes);
    const store::RecordHead layout = store::layout_of(study, task.runs.front().kind);
    const store::Bytes weights(layout.size_of(store::final_weights)),
        curve(layout.size_of(store::rms));
    store::BatchBuilder batch({task.model, store::ModelFacts(), 1e-9},
                              task.runs.size() * layout.offset_of(store::part_count));
    for (const campaign::RunSpec& spec : task.runs) {
      batch.add({spec.kind.identity, spec.seed, 0, 0, {}}, {weights, weights, curve, curve, curve});
    }
    return std::move(batch).seal();
  };
}

void measure(const campaign::Request& request) {
  farm::Team team;
  if (team.rank() > 0) {
    campaign::serve(team, make_null_worker);
    return;
  }
  // Training starts when rank 0 makes its own worker, and ends with the last result it takes.
  double wall = 0, busy = 0;
  campaign::Hooks hooks;
  hooks.make_worker = [&](study::Study study) {
    wall = -seconds_on(CLOCK_MONOTONIC);
    busy = -seconds_on(CLOCK_THREAD_CPUTIME_ID);
    return make_null_worker(std::move(study));
  };
  hooks.trained = [&] {
    wall += seconds_on(CLOCK_MONOTONIC);
    busy += seconds_on(CLOCK_THREAD_CPUTIME_ID);
  };
  const double runs = double(campaign::manage(team, request, hooks).value().rows().size());
  fmt::print(
      "{:.0f} runs from {} ranks: {:.0f} a second, and {:.2f} us of rank 0's main thread each\n",
      runs, team.size(), runs / wall, busy / runs * 1e6);
  team.shut_down(0);
}

}  // namespace
}  // namespace reprise

int main(int argc, char** argv) {
  reprise::keep_freed_memory();
  try {
    if (argc < 3) throw std::invalid_argument("usage: intake STUDY OUT.h5 [KEY=VALUE...]");
    reprise::measure({argv[1], argv[2], {argv + 3, argv + argc}, {}, true});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
