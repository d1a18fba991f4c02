#include "reprise/farm/team.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/mpi/environment.hpp>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "rank_table.h"
#include "reprise/farm/launcher.h"
#include "reprise/farm/signals.h"
#include "worker_thread.h"

namespace reprise::farm {
namespace {

using namespace std::chrono_literals;
using std::chrono::microseconds;

/// After a stop, gathering the checkpoints may take so long: less than the minute's warning that
/// the job script asks Slurm for. It ends sooner if no rank is heard for `longest_pause`.
constexpr int gathering_seconds = 50;
constexpr auto longest_pause = 3s;

}  // namespace

struct Team::State {
  explicit State(Intervals intervals)
      : intervals(intervals), ranks(world.rank() == 0 ? world.size() : 0), hosts(world.size()) {}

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
    if (message && message->tag != Message::heartbeat) pause = 100us;
    if (message && message->tag == Message::host_name) hosts[message->rank] = message->text();
    return message;
  }

  void start_worker(Work work) {
    worker = std::make_unique<WorkerThread>(std::move(work), Seconds(intervals.checkpoint));
  }

  /// Passes on the worker's last messages.
  void stop_worker(const std::function<void(Message)>& take) {
    if (!worker) return;
    worker->stop();
    while (std::optional<Message> message = worker->collect(0us)) take(std::move(*message));
  }

  void broadcast(Message::Tag tag, const Bytes& bytes = {}) {
    for (int rank = 1; rank < world.size(); ++rank) world.send({rank, tag, bytes});
  }

  void assign_tasks(Manager& manager) {
    for (const int held : {0, 1}) {
      while (!ranks.holding(held).empty()) {
        const int rank = *ranks.holding(held).begin();
        std::optional<Bytes> task = manager.next(rank, int(ranks.holding(0).size()));
        if (!task) return;
        ranks.add_tasks(rank, 1);
        rank == 0 ? worker->submit(std::move(*task))
                  : world.send({rank, Message::task, std::move(*task)});
      }
    }
  }

  void deliver(const Message& message, Manager& manager) {
    const int rank = message.rank;
    ranks.heard_from(rank);
    const bool given_up = ranks.is_given_up(rank);
    if (message.tag == Message::result) ranks.add_tasks(rank, -1);
    if (message.tag == Message::stop) request_stop();
    if (message.tag == Message::failure) {
      throw std::runtime_error((world.size() > 1 ? "on " + name(rank) + ": " : "") +
                               message.text());
    }
    if (given_up) return;
    if (message.tag == Message::result) manager.take_result(rank, message.bytes);
    if (message.tag == Message::checkpoint) manager.take_checkpoint(rank, message.bytes);
    if (message.tag == Message::heartbeat) {
      double done = 0;
      std::memcpy(&done, message.bytes.data(), sizeof done);
      manager.take_progress(rank, done);
    }
  }

  void give_up_silent_ranks(Manager& manager) {
    if (Clock::now() < next_second) return;
    next_second = Clock::now() + 1s;
    for (const int rank : ranks.count_second(intervals.rank_timeout)) {
      fmt::print(stderr, "warning: {} has been silent for {} s, so other ranks take its work\n",
                 name(rank), intervals.rank_timeout);
      manager.take_back(rank);
      assign_tasks(manager);
    }
  }

  /// Takes messages until all these ranks have sent one with the tag, or none is heard for a time.
  void await(std::set<int>& awaited, Message::Tag tag, Seconds patience,
             const std::function<void(const Message&)>& take) {
    for (Clock::time_point heard = Clock::now();
         !awaited.empty() && Clock::now() - heard < patience;) {
      const std::optional<Message> message = poll();
      if (!message) continue;
      if (message->tag == tag) awaited.erase(message->rank);
      take(*message);
      heard = Clock::now();
    }
  }

  void gather_checkpoints(Manager& manager) {
    set_exit_deadline(gathering_seconds);
    broadcast(Message::stop);
    const auto take = [&](const Message& message) { deliver(message, manager); };
    stop_worker(take);
    std::set<int> awaited = ranks.holding(1);
    awaited.insert(ranks.holding(2).begin(), ranks.holding(2).end());
    awaited.erase(0);
    await(awaited, Message::stop_ack, longest_pause, take);
  }

  std::string name(int rank) const {
    return fmt::format("rank {}", rank) + (hosts[rank].empty() ? "" : " (" + hosts[rank] + ")");
  }

  /// MPI must not end before every message has arrived.
  void finish_sending() {
    while (world.busy()) poll();
  }

  Intervals intervals;
  Communicator world;
  RankTable ranks;
  std::vector<std::string> hosts;
  std::unique_ptr<WorkerThread> worker;
  microseconds pause = 100us;
  Clock::time_point next_second;
};

Team::Team(Intervals intervals) {
  if (find_launch()) die_with_parent();
  state_ = std::make_unique<State>(intervals);
}

Team::~Team() = default;

int Team::rank() const { return state_->world.rank(); }
int Team::size() const { return state_->world.size(); }
int Team::ranks_on_machine() const { return state_->world.ranks_on_machine(); }

void Team::broadcast_setup(const Bytes& setup) { state_->broadcast(Message::setup, setup); }

bool Team::manage(Manager& manager, Work work) {
  State& state = *state_;
  state.start_worker(std::move(work));
  for (state.assign_tasks(manager); !state.ranks.all_idle(); manager.tick()) {
    if (stop_requested()) {
      state.gather_checkpoints(manager);
      return false;
    }
    if (const std::optional<Message> message = state.poll()) {
      state.deliver(*message, manager);
      if (message->tag == Message::result) state.assign_tasks(manager);
    }
    state.give_up_silent_ranks(manager);
  }
  return true;
}

void Team::shut_down(int exit_status) {
  State& state = *state_;
  set_exit_message("", exit_status);
  if (stop_requested()) set_exit_deadline(2);
  state.broadcast(Message::shutdown, {std::byte(exit_status)});
  state.worker.reset();
  std::set<int> running;
  Seconds patience(state.intervals.rank_timeout);
  for (int rank = 1; rank < size(); ++rank) {
    running.insert(rank);
    if (state.ranks.is_given_up(rank)) patience = longest_pause;
  }
  state.await(running, Message::shutdown_ack, patience, [](const Message&) {});
  if (!running.empty()) {
    fmt::print(stderr, "warning: {} does not answer, so the job is ended by force\n",
               state.name(*running.begin()));
    state.world.abort(exit_status);
  }
  state.finish_sending();
}

int Team::serve(const std::function<Work(std::span<const std::byte>)>& prepare) {
  State& state = *state_;
  const auto send_to_rank_0 = [&](Message message) {
    state.world.send({0, message.tag, std::move(message.bytes)});
  };
  send_to_rank_0(Message::with_text(Message::host_name, boost::mpi::environment::processor_name()));
  for (bool stopped = false;;) {
    if (stop_requested() && !std::exchange(stopped, true)) {
      send_to_rank_0({0, Message::stop});
      state.stop_worker(send_to_rank_0);
      send_to_rank_0({0, Message::stop_ack});
    }
    std::optional<Message> message = state.poll();
    if (!message) continue;
    switch (message->tag) {
      case Message::setup: {
        try {
          state.start_worker(prepare(message->bytes));
        } catch (const std::exception& error) {
          send_to_rank_0(Message::with_text(Message::failure, error.what()));
        }
        break;
      }
      case Message::task:
        if (state.worker && !stopped) state.worker->submit(std::move(message->bytes));
        break;
      case Message::stop:
        request_stop();
        // Rank 0 must be the first to give up, since any rank's exit may end the job.
        set_exit_deadline(gathering_seconds + 2);
        break;
      case Message::shutdown:
        set_exit_message("", int(message->bytes.at(0)));
        if (stopped) set_exit_deadline(3);
        state.worker.reset();
        send_to_rank_0({0, Message::shutdown_ack});
        state.finish_sending();
        return int(message->bytes.at(0));
      case Message::part: break;
      default: send_to_rank_0(std::move(*message));  // from the worker
    }
  }
}

}  // namespace reprise::farm
