#pragma once

#include <memory>
#include <optional>

#include "reprise/farm/team.h"

namespace reprise::farm {

struct Message {
  enum Tag { setup, task, result, failure, stop, shutdown, shutdown_ack };

  int rank = 0;  // the other one
  Tag tag = task;
  Bytes bytes;
};

/// MPI without a call that blocks, since those burn a core while they wait. Messages between two
/// ranks keep their order.
class Communicator {
 public:
  /// Starts MPI only if a launcher has started several processes.
  Communicator();
  ~Communicator();

  int rank() const;
  int size() const;

  void send(Message message);
  std::optional<Message> receive();

  /// Whether a message is on its way, and needs calls of `receive` to get on.
  bool busy() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reprise::farm
