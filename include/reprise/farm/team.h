#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

namespace reprise::farm {

using Bytes = std::vector<std::byte>;

/// Turns a task into its result, on a thread of its own. Once stopped, it may return anything.
/// It must own all that it uses: it can outlive `manage`.
using Work = std::function<Bytes(std::span<const std::byte> task, const std::stop_token& stop)>;

/// Decides the tasks and takes their results, on rank 0.
class Manager {
 public:
  virtual ~Manager() = default;

  /// A task for a rank, which is one of `idle` that have none. With 0, it is at work and will
  /// keep this task for later. Giving none says that there is none for any such rank.
  virtual std::optional<Bytes> next(int rank, int idle) = 0;

  virtual void take(std::span<const std::byte> result) = 0;

  /// Called several times a second.
  virtual void tick() = 0;
};

/// The ranks of a job, or this process alone where no launcher started it. On each rank the main
/// thread passes messages and sleeps, while another works.
class Team {
 public:
  Team();
  ~Team();

  int rank() const;
  int size() const;

  /// On rank 0: gives the others what they need to make their Work.
  void broadcast_setup(const Bytes& setup);

  /// On rank 0, which works too: hands out tasks until there are none, or false if stopped first.
  /// Throws if any rank's Work does.
  bool manage(Manager& manager, Work work);

  /// On rank 0, whatever has happened, and after its last output: a launcher may end the job as
  /// soon as one rank exits.
  void shut_down(int exit_status);

  /// On the other ranks: works until shut down, and returns the exit status.
  int serve(const std::function<Work(std::span<const std::byte> setup)>& prepare);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The rank that a launcher has given this process, known without starting MPI.
std::optional<int> launched_rank();

}  // namespace reprise::farm
