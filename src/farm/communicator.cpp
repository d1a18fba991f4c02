#include "communicator.h"

#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>
#include <climits>
#include <cstdlib>
#include <deque>
#include <list>
#include <stdexcept>

namespace reprise::farm {
namespace {

namespace mpi = boost::mpi;

std::optional<int> environment_number(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name)) return std::atoi(value);
  }
  return std::nullopt;
}

struct PendingMessage {
  Message message;
  mpi::request request;

  char* data() { return reinterpret_cast<char*>(message.bytes.data()); }
  int size() const { return int(message.bytes.size()); }
};

}  // namespace

std::optional<int> launched_rank() {
  return environment_number({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
}

struct Communicator::State {
  mpi::environment environment{mpi::threading::funneled};
  mpi::communicator world;
  std::list<PendingMessage> outgoing;
  std::deque<PendingMessage> incoming;
};

Communicator::Communicator() {
  if (launched_rank() && environment_number({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) != 1) {
    state_ = std::make_unique<State>();
  }
}

Communicator::~Communicator() = default;

int Communicator::rank() const { return state_ ? state_->world.rank() : 0; }
int Communicator::size() const { return state_ ? state_->world.size() : 1; }

void Communicator::send(Message message) {
  if (message.bytes.size() > INT_MAX)
    throw std::length_error("a message exceeds MPI's limit of 2 GB");
  PendingMessage& sent = state_->outgoing.emplace_back(PendingMessage{std::move(message), {}});
  sent.request = state_->world.isend(sent.message.rank, sent.message.tag, sent.data(), sent.size());
}

std::optional<Message> Communicator::receive() {
  if (!state_) return std::nullopt;
  state_->outgoing.remove_if([](PendingMessage& sent) { return sent.request.test().has_value(); });
  // A probe that finds nothing makes the library look at the network, so the next may find more.
  for (int misses = 0; misses < 2;) {
    const auto status = state_->world.iprobe();
    if (!status) {
      ++misses;
      continue;
    }
    PendingMessage& coming = state_->incoming.emplace_back(PendingMessage{
        {status->source(), Message::Tag(status->tag()), Bytes(*status->count<char>())}, {}});
    coming.request =
        state_->world.irecv(status->source(), status->tag(), coming.data(), coming.size());
  }
  if (state_->incoming.empty() || !state_->incoming.front().request.test()) return std::nullopt;
  Message message = std::move(state_->incoming.front().message);
  state_->incoming.pop_front();
  return message;
}

bool Communicator::busy() const {
  return state_ && !(state_->outgoing.empty() && state_->incoming.empty());
}

}  // namespace reprise::farm
