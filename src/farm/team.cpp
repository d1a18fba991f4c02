#include "reprise/farm/team.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <utility>

#include "hand.h"
#include "reprise/farm/signals.h"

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
  /// The next message from this rank's hand or from another rank, if one comes soon.
  std::optional<Message> listen() {
    std::optional<Message> message = hand ? hand->collect(0us) : std::nullopt;
    if (message) {
      message->rank = post.rank();
    } else if (message = post.receive(); !message) {
      // Polls often while messages flow, and seldom enough otherwise to cost about 1% of a core.
      pause =
          post.size() == 1 ? 100ms : std::min<microseconds>(2 * pause, post.busy() ? 500us : 3ms);
      if (!hand) {
        std::this_thread::sleep_for(pause);
      } else if ((message = hand->collect(pause))) {
        message->rank = post.rank();
      }
    }
    if (message) pause = 100us;
    return message;
  }

  void tell_others(Message::Tag tag, const Bytes& bytes = {}) {
    for (int rank = 1; rank < post.size(); ++rank) post.send({rank, tag, bytes});
  }

  void hand_out(Manager& manager, Loads& loads) {
    for (const int held : {0, 1}) {
      while (!loads.holding(held).empty()) {
        const int rank = *loads.holding(held).begin();
        std::optional<Bytes> task = manager.next(rank, int(loads.holding(0).size()));
        if (!task) return;
        loads.add(rank, 1);
        rank == 0 ? hand->give(std::move(*task))
                  : post.send({rank, Message::task, std::move(*task)});
      }
    }
  }

  /// MPI must not end before every message has arrived.
  void finish_sending() {
    while (post.busy()) listen();
  }

  Post post;
  std::unique_ptr<Hand> hand;
  microseconds pause = 100us;
};

Team::Team() {
  if (launched_rank()) die_with_parent();
  state_ = std::make_unique<State>();
}

Team::~Team() = default;

int Team::rank() const { return state_->post.rank(); }
int Team::size() const { return state_->post.size(); }

void Team::brief(const Bytes& briefing) { state_->tell_others(Message::briefing, briefing); }

bool Team::lead(Manager& manager, Work work) {
  State& state = *state_;
  state.hand = std::make_unique<Hand>(std::move(work));
  Loads loads(size());
  for (state.hand_out(manager, loads); !loads.all_idle(); manager.tick()) {
    if (stop_requested()) {
      state.hand->stop();
      state.tell_others(Message::stop);
      return false;
    }
    const std::optional<Message> message = state.listen();
    if (!message) continue;
    if (message->tag == Message::result) {
      loads.add(message->rank, -1);
      manager.take(message->bytes);
      state.hand_out(manager, loads);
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

void Team::dismiss(int exit_status) {
  State& state = *state_;
  set_last_words("", exit_status);
  state.tell_others(Message::dismissal, {std::byte(exit_status)});
  state.hand.reset();
  for (int present = size() - 1; present > 0;) {
    const std::optional<Message> message = state.listen();
    if (message && message->tag == Message::farewell) --present;
  }
  state.finish_sending();
}

int Team::serve(const std::function<Work(std::span<const std::byte>)>& prepare) {
  State& state = *state_;
  bool stop_passed_on = false;
  while (true) {
    if (stop_requested() && !std::exchange(stop_passed_on, true))
      state.post.send({0, Message::stop, {}});
    std::optional<Message> message = state.listen();
    if (!message) continue;
    switch (message->tag) {
      case Message::briefing: {
        try {
          state.hand = std::make_unique<Hand>(prepare(message->bytes));
        } catch (const std::exception& error) {
          state.post.send(failure_message(error));
        }
        break;
      }
      case Message::task:
        if (state.hand) state.hand->give(std::move(message->bytes));
        break;
      case Message::stop:
        request_stop();
        if (state.hand) state.hand->stop();
        break;
      case Message::dismissal:
        set_last_words("", int(message->bytes.at(0)));
        state.hand.reset();
        state.post.send({0, Message::farewell, {}});
        state.finish_sending();
        return int(message->bytes.at(0));
      default: state.post.send({0, message->tag, std::move(message->bytes)});  // from the hand
    }
  }
}

}  // namespace reprise::farm
