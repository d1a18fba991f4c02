#include "reprise/farm/team.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <utility>

#include "reprise/farm/signals.h"
#include "worker_thread.h"

namespace reprise::farm {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;

/// How many tasks each rank holds. A second one keeps it at work while its result travels.
class Loads {
 public:
  explicit Loads(int ranks) : held_(ranks) {
    for (int rank = 0; rank < ranks; ++rank) holding_[0].insert(rank);
  }

  const std::set<int>& holding(int tasks) const { return holding_[tasks]; }
  bool all_idle() const { return holding_[0].size() == held_.size(); }

  void add(int rank, int tasks) {
    holding_[held_[rank]].erase(rank);
    holding_[held_[rank] += tasks].insert(rank);
  }

 private:
  std::vector<int> held_;
  std::array<std::set<int>, 3> holding_;
};

}  // namespace

struct Team::State {
  /// The next message from this rank's worker or from another rank, if one comes soon.
  std::optional<Message> poll() {
    std::optional<Message> message = worker ? worker->collect(0us) : std::nullopt;
    if (message) {
      message->rank = world.rank();
    } else if (message = world.receive(); !message) {
      // Polls often while messages flow, and seldom enough otherwise to cost about 1% of a core.
      pause =
          world.size() == 1 ? 100ms : std::min<microseconds>(2 * pause, world.busy() ? 500us : 3ms);
      if (!worker) {
        std::this_thread::sleep_for(pause);
      } else if ((message = worker->collect(pause))) {
        message->rank = world.rank();
      }
    }
    if (message) pause = 100us;
    return message;
  }

  void broadcast(Message::Tag tag, const Bytes& bytes = {}) {
    for (int rank = 1; rank < world.size(); ++rank) world.send({rank, tag, bytes});
  }

  void assign_tasks(Manager& manager, Loads& loads) {
    for (const int held : {0, 1}) {
      while (!loads.holding(held).empty()) {
        const int rank = *loads.holding(held).begin();
        std::optional<Bytes> task = manager.next(rank, int(loads.holding(0).size()));
        if (!task) return;
        loads.add(rank, 1);
        rank == 0 ? worker->submit(std::move(*task))
                  : world.send({rank, Message::task, std::move(*task)});
      }
    }
  }

  /// MPI must not end before every message has arrived.
  void finish_sending() {
    while (world.busy()) poll();
  }

  Communicator world;
  std::unique_ptr<WorkerThread> worker;
  microseconds pause = 100us;
};

Team::Team() {
  if (launched_rank()) die_with_parent();
  state_ = std::make_unique<State>();
}

Team::~Team() = default;

int Team::rank() const { return state_->world.rank(); }
int Team::size() const { return state_->world.size(); }

void Team::broadcast_setup(const Bytes& setup) { state_->broadcast(Message::setup, setup); }

bool Team::manage(Manager& manager, Work work) {
  State& state = *state_;
  state.worker = std::make_unique<WorkerThread>(std::move(work));
  Loads loads(size());
  for (state.assign_tasks(manager, loads); !loads.all_idle(); manager.tick()) {
    if (stop_requested()) {
      state.worker->stop();
      state.broadcast(Message::stop);
      return false;
    }
    const std::optional<Message> message = state.poll();
    if (!message) continue;
    if (message->tag == Message::result) {
      loads.add(message->rank, -1);
      manager.take(message->bytes);
      state.assign_tasks(manager, loads);
    } else if (message->tag == Message::stop) {
      request_stop();
    } else {
      const std::string text(reinterpret_cast<const char*>(message->bytes.data()),
                             message->bytes.size());
      throw std::runtime_error(size() == 1 ? text
                                           : fmt::format("{} (on rank {})", text, message->rank));
    }
  }
  return true;
}

void Team::shut_down(int exit_status) {
  State& state = *state_;
  set_exit_message("", exit_status);
  state.broadcast(Message::shutdown, {std::byte(exit_status)});
  state.worker.reset();
  for (int running = size() - 1; running > 0;) {
    const std::optional<Message> message = state.poll();
    if (message && message->tag == Message::shutdown_ack) --running;
  }
  state.finish_sending();
}

int Team::serve(const std::function<Work(std::span<const std::byte>)>& prepare) {
  State& state = *state_;
  bool stop_passed_on = false;
  while (true) {
    if (stop_requested() && !std::exchange(stop_passed_on, true))
      state.world.send({0, Message::stop, {}});
    std::optional<Message> message = state.poll();
    if (!message) continue;
    switch (message->tag) {
      case Message::setup: {
        try {
          state.worker = std::make_unique<WorkerThread>(prepare(message->bytes));
        } catch (const std::exception& error) {
          state.world.send(failure_message(error));
        }
        break;
      }
      case Message::task:
        if (state.worker) state.worker->submit(std::move(message->bytes));
        break;
      case Message::stop:
        request_stop();
        if (state.worker) state.worker->stop();
        break;
      case Message::shutdown:
        set_exit_message("", int(message->bytes.at(0)));
        state.worker.reset();
        state.world.send({0, Message::shutdown_ack, {}});
        state.finish_sending();
        return int(message->bytes.at(0));
      default: state.world.send({0, message->tag, std::move(message->bytes)});  // from the worker
    }
  }
}

}  // namespace reprise::farm
