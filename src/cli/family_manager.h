#pragma once

#include <deque>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "reprise/base/fingerprint.h"
#include "reprise/farm/team.h"
#include "reprise/solve/family.h"
#include "reprise/store/solution.h"
#include "solve_input.h"

namespace reprise::cli {

/// Hands out the jobs of several families, each of which has a basis of its own. Each answer goes
/// into the journal. A search follows from its answers alone, so replaying those resumes it.
class FamilyManager final : public farm::Manager {
 public:
  FamilyManager(const SolveRequest& request, const SolveInput& input, store::SolutionFile& file,
                int ranks);

  std::optional<farm::Bytes> next(int rank, int idle) override;
  void take_result(int rank, store::ByteView result) override;
  void take_back(int rank) override;
  void take_checkpoint(int /*rank*/, store::ByteView /*checkpoint*/) override {}
  void take_progress(int /*rank*/, double /*done*/) override {}
  void tick() override {}

  const std::vector<solve::FamilySearch>& families() const { return families_; }

  /// Tells the user how to go on after a stop.
  std::string stop_message() const;

 private:
  struct Rank {
    std::deque<std::pair<int, solve::FamilyJob>> jobs;  // with their families
    std::map<int, std::size_t> members;                 // how many it has of each family
  };

  /// Of the first so many members of a family, whose list only grows.
  struct MembersDigest {
    Fingerprint digest;
    std::size_t count = 0;
  };

  std::uint64_t digest_of_members(int family);
  std::uint64_t key_of(int family, const solve::FamilyJob& job);
  void resume();
  void replay(int family);
  void note_journal();

  const SolveRequest& request_;
  const SolveInput& input_;
  store::SolutionFile& file_;
  std::vector<solve::FamilySearch> families_;
  std::vector<Rank> ranks_;
  std::vector<MembersDigest> digests_;    // by family
  store::SolutionFile::Answers earlier_;  // that are yet to be replayed
  bool has_journal_ = false;
};

}  // namespace reprise::cli
