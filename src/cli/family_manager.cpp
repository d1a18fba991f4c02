#include "family_manager.h"

#include <fmt/format.h>

#include "commands.h"
#include "family_messages.h"
#include "reprise/base/spelling.h"
#include "reprise/farm/signals.h"
#include "reprise/problem/notation.h"
#include "reprise/store/member.h"

namespace reprise::cli {

using solve::FamilyJob;

FamilyManager::FamilyManager(const SolveRequest& request, const SolveInput& input,
                             store::SolutionFile& file, int ranks)
    : request_(request), input_(input), file_(file), ranks_(ranks) {
  std::map<std::string_view, std::vector<int>> by_name;
  for (const int target : input.targets)
    by_name[family_of(input.problem(target))].push_back(target);
  const train::Basis library = read_libraries(request);
  for (const auto& [name, problems] : by_name) {
    families_.emplace_back(input.study.settings.front().problems, problems,
                           solve::members_for(input.problem(problems[0]), library),
                           request.options.tolerance);
  }
  digests_.resize(families_.size());
  resume();
}

std::optional<farm::Bytes> FamilyManager::next(int rank, int idle) {
  for (int family = 0; family < std::ssize(families_); ++family) {
    solve::FamilySearch& search = families_[family];
    const std::optional<FamilyJob> job = search.next();
    if (!job) continue;
    // A training that waits behind another cannot go to whichever rank falls idle first.
    if (idle == 0 && job->kind >= FamilyJob::Kind::train_member) {
      search.take_back(*job);
      continue;
    }
    ranks_[rank].jobs.emplace_back(family, *job);
    const std::size_t known = std::exchange(ranks_[rank].members[family], search.members().size());
    return pack_family_task(*job, family, std::span(search.members()).subspan(known));
  }
  return std::nullopt;
}

void FamilyManager::take_result(int rank, store::ByteView result) {
  const auto [family, job] = ranks_[rank].jobs.front();
  ranks_[rank].jobs.pop_front();
  file_.keep(key_of(family, job), result);
  note_journal();
  solve::FamilyAnswer answer = unpack_answer(result);
  if (request_.verbose || (answer.trained && request_.seconds() > 1)) {
    fmt::print(stderr, "{:6.2f} s  {}: {}, estimated error {:.1e}\n", request_.seconds(),
               input_.problem(job.problem).name,
               answer.trained ? "trained"
                              : "combines " + counted(double(answer.combined.size()), "network"),
               answer.error);
  }
  families_[family].take(job, std::move(answer));
  replay(family);  // what a damaged journal holds beyond the answer that it lost
}

void FamilyManager::take_back(int rank) {
  for (const auto& [family, job] : std::exchange(ranks_[rank].jobs, {}))
    families_[family].take_back(job);
}

/// A fit names members by their numbers, so it holds only for the very same members.
std::uint64_t FamilyManager::key_of(int family, const FamilyJob& job) {
  const std::uint64_t members = digest_of_members(family);
  return Fingerprint().add(checksum(pack_family_task(job, family, {}))).add(members).value();
}

void FamilyManager::resume() {
  Fingerprint options;
  options.add(checksum(pack_family_setup({}, request_.options)));
  for (int family = 0; family < std::ssize(families_); ++family)
    options.add(digest_of_members(family));
  earlier_ = file_.resume(options.value());
  if (earlier_.empty()) return;
  note_journal();
  const std::size_t held = earlier_.size();
  for (int family = 0; family < std::ssize(families_); ++family) replay(family);
  fmt::print(stderr, "Resuming after {} from the journal of {}.\n",
             counted(double(held - earlier_.size()), "step"), request_.output);
}

/// Answers those of the family's jobs that an earlier start has done.
void FamilyManager::replay(int family) {
  if (earlier_.empty()) return;
  solve::FamilySearch& search = families_[family];
  std::vector<FamilyJob> open;
  while (const std::optional<FamilyJob> job = search.next()) {
    if (const auto found = earlier_.extract(key_of(family, *job))) {
      search.take(*job, unpack_answer(found.mapped()));
    } else {
      open.push_back(*job);
    }
  }
  for (; !open.empty(); open.pop_back()) search.take_back(open.back());
}

void FamilyManager::note_journal() {
  if (std::exchange(has_journal_, true)) return;
  farm::set_exit_message(stop_message(), int(ExitStatus::stopped));
}

std::uint64_t FamilyManager::digest_of_members(int family) {
  const train::Basis& members = families_[family].members();
  auto& [digest, count] = digests_[family];
  for (; count < members.size(); ++count) {
    store::Bytes bytes;
    store::pack_member(bytes, *members[count]);
    digest.add(checksum(bytes));
  }
  return digest.value();
}

/// Until the journal holds something, --force has done nothing.
std::string FamilyManager::stop_message() const {
  return fmt::format("Stopped. To go on, repeat the command{}.\n",
                     request_.force && has_journal_ ? " without --force" : "");
}

}  // namespace reprise::cli
