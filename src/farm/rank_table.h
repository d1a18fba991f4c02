#pragma once

#include <array>
#include <set>
#include <vector>

namespace reprise::farm {

/// Rank 0's record of how many tasks each rank holds, and of which ranks have fallen silent.
class RankTable {
 public:
  explicit RankTable(int ranks);

  /// The ranks that answer, and hold 0, 1 or 2 tasks. A second task keeps a rank at work while
  /// its result travels.
  const std::set<int>& holding(int tasks) const { return holding_[tasks]; }
  bool all_idle() const { return holding_[1].empty() && holding_[2].empty(); }

  /// A rank that was given up is so until it has finished the tasks that it held.
  bool is_given_up(int rank) const { return ranks_[rank].given_up; }

  void add_tasks(int rank, int count);
  void heard_from(int rank) { ranks_[rank].silent_seconds = 0; }

  /// Counts a second, and gives up and returns the ranks whose silence reaches the timeout.
  /// Counting, unlike a clock, blames no rank for a time in which rank 0 was not listening.
  std::vector<int> count_second(int timeout);

 private:
  struct Rank {
    int tasks = 0;
    int silent_seconds = 0;
    bool given_up = false;
  };
  std::vector<Rank> ranks_;
  std::array<std::set<int>, 3> holding_;
};

}  // namespace reprise::farm
