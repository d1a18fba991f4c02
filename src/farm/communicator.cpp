#include "communicator.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/mpi/communicator.hpp>
#include <boost/mpi/environment.hpp>
#include <cstdlib>
#include <list>
#include <map>
#include <utility>

#include "reprise/base/error.h"
#include "reprise/farm/launcher.h"

namespace reprise::farm {
namespace {

namespace mpi = boost::mpi;

/// MPI takes no message of 2 GB, and a rank that sends a long one must not seem silent meanwhile.
constexpr std::size_t part_bytes = 64 << 20;

struct PendingMessage {
  Message message;
  mpi::request request{};

  char* data() { return reinterpret_cast<char*>(message.bytes.data()); }
  int size() const { return int(message.bytes.size()); }
};

int count_ranks_on_machine(const mpi::communicator& world) {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  return mpi::communicator(machine, mpi::comm_take_ownership).size();
}

}  // namespace

Message Message::with_text(Tag tag, std::string_view text) {
  const auto bytes = std::as_bytes(std::span(text));
  return {0, tag, Bytes(bytes.begin(), bytes.end())};
}

std::string Message::text() const {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

struct Communicator::State {
  void start_sending(Message message) {
    PendingMessage& sent = outgoing.emplace_back(PendingMessage{std::move(message)});
    sent.request = world.isend(sent.message.rank, sent.message.tag, sent.data(), sent.size());
  }

  void start_receiving() {
    // A probe that finds nothing makes the library look at the network, so the next may find more.
    for (int misses = 0; misses < 2;) {
      const auto status = world.iprobe();
      if (!status) {
        ++misses;
        continue;
      }
      PendingMessage& coming = incoming.emplace_back(PendingMessage{
          {status->source(), Message::Tag(status->tag()), Bytes(*status->count<char>())}});
      coming.request = world.irecv(status->source(), status->tag(), coming.data(), coming.size());
    }
  }

  std::optional<Message> first_arrived() {
    std::vector<int> waited_for;
    for (auto coming = incoming.begin(); coming != incoming.end(); ++coming) {
      if (std::ranges::count(waited_for, coming->message.rank) > 0) continue;
      if (coming->request.test()) {
        Message message = std::move(coming->message);
        incoming.erase(coming);
        return message;
      }
      waited_for.push_back(coming->message.rank);
    }
    return std::nullopt;
  }

  void join_parts(Message& message) {
    if (message.tag != Message::part && !parts.contains(message.rank)) return;
    Bytes& whole = parts[message.rank];
    whole.insert(whole.end(), message.bytes.begin(), message.bytes.end());
    if (message.tag != Message::part)
      message.bytes = std::move(parts.extract(message.rank).mapped());
  }

  mpi::environment environment{mpi::threading::funneled};
  mpi::communicator world;
  int ranks_on_machine = count_ranks_on_machine(world);
  std::list<PendingMessage> outgoing, incoming;
  std::map<int, Bytes> parts;  // by rank
};

Communicator::Communicator() {
  const std::optional<Launch> launch = find_launch();
  if (!launch || launch->size == 1) return;
  state_ = std::make_unique<State>();
  if (launch->size.value_or(size()) == size() && launch->rank < size()) return;
  const int joined = size();
  state_.reset();  // MPI aborts if it ends during an exception
  throw InputError(
      {},
      fmt::format("the launcher started {} tasks, but MPI joined task {} in a job of {}",
                  launch->size ? std::to_string(*launch->size) : "several", launch->rank, joined),
      fmt::format("Use the mpirun of {}, or tell srun its interface: --mpi=pmix for Open MPI,\n"
                  "  --mpi=pmi2 for MPICH and Intel MPI, or --mpi=cray_shasta on a Cray.",
                  mpi_library()));
}

Communicator::~Communicator() = default;

int Communicator::rank() const { return state_ ? state_->world.rank() : 0; }
int Communicator::size() const { return state_ ? state_->world.size() : 1; }
int Communicator::ranks_on_machine() const { return state_ ? state_->ranks_on_machine : 1; }

void Communicator::send(Message message) {
  auto rest = message.bytes.begin();
  for (; std::size_t(message.bytes.end() - rest) > part_bytes; rest += part_bytes) {
    state_->start_sending({message.rank, Message::part, Bytes(rest, rest + part_bytes)});
  }
  if (rest != message.bytes.begin()) message.bytes = Bytes(rest, message.bytes.end());
  state_->start_sending(std::move(message));
}

std::optional<Message> Communicator::receive() {
  if (!state_) return std::nullopt;
  state_->outgoing.remove_if([](PendingMessage& sent) { return sent.request.test().has_value(); });
  state_->start_receiving();
  std::optional<Message> message = state_->first_arrived();
  if (message) state_->join_parts(*message);
  return message;
}

bool Communicator::busy() const {
  return state_ && !(state_->outgoing.empty() && state_->incoming.empty());
}

void Communicator::abort(int exit_status) const {
  state_->world.abort(exit_status);
  std::_Exit(exit_status);
}

}  // namespace reprise::farm
