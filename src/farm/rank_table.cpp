#include "rank_table.h"

namespace reprise::farm {

RankTable::RankTable(int ranks) : ranks_(ranks) {
  for (int rank = 0; rank < ranks; ++rank) holding_[0].insert(rank);
}

void RankTable::add_tasks(int rank, int count) {
  Rank& entry = ranks_[rank];
  holding_[entry.tasks].erase(rank);
  entry.tasks += count;
  if (entry.tasks == 0) entry.given_up = false;
  if (!entry.given_up) holding_[entry.tasks].insert(rank);
}

std::vector<int> RankTable::count_second(int timeout) {
  std::vector<int> silent;
  for (int rank = 1; rank < std::ssize(ranks_); ++rank) {
    Rank& entry = ranks_[rank];
    if (entry.tasks == 0 || entry.given_up || ++entry.silent_seconds <= timeout) continue;
    entry.given_up = true;
    holding_[entry.tasks].erase(rank);
    silent.push_back(rank);
  }
  return silent;
}

}  // namespace reprise::farm
