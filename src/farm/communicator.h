#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "reprise/farm/task_monitor.h"

namespace reprise::farm {

struct Message {
  enum Tag {
    host_name,
    setup,
    task,
    heartbeat,  // with the fraction of the task that is done
    checkpoint,
    result,
    failure,
    stop,
    stop_ack,  // follows the rank's last checkpoint
    shutdown,
    shutdown_ack,
    part,  // of a long message, which follows whole
  };

  int rank = 0;  // the other one
  Tag tag = task;
  Bytes bytes{};

  static Message with_text(Tag tag, std::string_view text);
  std::string text() const;
};

/// MPI without a call that blocks, since those burn a core while they wait. Messages between two
/// ranks keep their order, and a rank that hangs holds up no other's.
class Communicator {
 public:
  /// Starts MPI only if a launcher has started several processes.
  Communicator();
  ~Communicator();

  int rank() const;
  int size() const;
  int ranks_on_machine() const;

  void send(Message message);
  std::optional<Message> receive();

  /// Whether a message is on its way, and needs calls of `receive` to get on.
  bool busy() const;

  /// Ends every rank.
  [[noreturn]] void abort(int exit_status) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reprise::farm
