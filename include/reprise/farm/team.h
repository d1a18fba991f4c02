#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "reprise/farm/task_monitor.h"

namespace reprise::farm {

/// Decides the tasks and takes their results, on rank 0. A rank works on its tasks in the order in
/// which it got them, and all that it sends is about the first that it has not finished.
class Manager {
 public:
  virtual ~Manager() = default;

  /// A task for a rank, which is one of `idle` that have none. With 0, it is at work and will
  /// keep this task for later. Giving none says that there is none for any such rank.
  virtual std::optional<Bytes> next(int rank, int idle) = 0;

  virtual void take_result(int rank, std::span<const std::byte> result) = 0;
  virtual void take_checkpoint(int rank, std::span<const std::byte> checkpoint) = 0;
  virtual void take_progress(int rank, double done) = 0;

  /// The rank has fallen silent. Nothing more will come of its tasks, so others must get them.
  virtual void take_back(int rank) = 0;

  /// Called several times a second.
  virtual void tick() = 0;
};

/// In seconds. All ranks must be given the same.
struct Intervals {
  double checkpoint = 180;  // between those of a task that rank 0 gets
  int rank_timeout = 30;    // of silence, after which a rank loses its tasks
};

/// The ranks of a job, or this process alone where no launcher started it. On each rank the main
/// thread passes messages and sleeps, while another works.
class Team {
 public:
  /// Throws InputError, on every rank, if MPI has not joined all that the launcher started.
  explicit Team(Intervals intervals = {});
  ~Team();

  int rank() const;
  int size() const;

  /// Those that share this rank's memory, with itself.
  int ranks_on_machine() const;

  /// On rank 0: gives the others what they need to make their Work.
  void broadcast_setup(const Bytes& setup);

  /// On rank 0, which works too: hands out tasks until there are none. If stopped first, it gathers
  /// the checkpoints of the tasks in progress and gives false. Throws if any rank's Work does.
  bool manage(Manager& manager, Work work);

  /// On rank 0, whatever has happened, and after its last output: a launcher may end the job as
  /// soon as one rank exits. If a rank does not answer, this aborts the job with that status.
  void shut_down(int exit_status);

  /// On the other ranks: works until shut down, and returns the exit status.
  int serve(const std::function<Work(std::span<const std::byte> setup)>& prepare);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reprise::farm
