#include "solve_family.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <deque>
#include <map>
#include <utility>

#include "family_messages.h"
#include "reprise/base/fingerprint.h"
#include "reprise/base/spelling.h"
#include "reprise/farm/signals.h"
#include "reprise/problem/notation.h"
#include "reprise/store/member.h"
#include "solve_output.h"

namespace reprise::cli {
namespace {

using solve::FamilyJob;

/// A list of problems in a report ends after so many.
constexpr std::size_t most_listed = 12;

/// Until the journal holds something, --force has done nothing.
std::string stop_message(const SolveRequest& request, bool has_journal) {
  return fmt::format("Stopped. To go on, repeat the command{}.\n",
                     request.force && has_journal ? " without --force" : "");
}

/// A fingerprint of a list of members that only grows.
class MembersDigest {
 public:
  std::uint64_t of(const train::Basis& members) {
    for (; count_ < members.size(); ++count_) {
      store::Bytes bytes;
      store::pack_member(bytes, *members[count_]);
      digest_.add(checksum(bytes));
    }
    return digest_.value();
  }

 private:
  Fingerprint digest_;
  std::size_t count_ = 0;
};

/// Hands out the jobs of several families, each of which has a basis of its own. Each answer goes
/// into the journal. A search follows from its answers alone, so replaying those resumes it.
class FamilyManager final : public farm::Manager {
 public:
  FamilyManager(const SolveRequest& request, const SolveInput& input, store::SolutionFile& file,
                int ranks)
      : request_(request), input_(input), file_(file), ranks_(ranks) {
    std::map<std::string_view, std::vector<int>> by_name;
    for (const int target : input.targets)
      by_name[family_of(input.problem(target))].push_back(target);
    const train::Basis library = read_libraries(request);
    for (const auto& [name, problems] : by_name) {
      families.emplace_back(input.study.settings.front().problems, problems,
                            solve::members_for(input.problem(problems[0]), library),
                            request.options.tolerance);
    }
    digests_.resize(families.size());
    resume();
  }

  bool has_journal() const { return has_journal_; }

  std::optional<farm::Bytes> next(int rank, int idle) override {
    for (int family = 0; family < std::ssize(families); ++family) {
      solve::FamilySearch& search = families[family];
      const std::optional<FamilyJob> job = search.next();
      if (!job) continue;
      // A training that waits behind another cannot go to whichever rank falls idle first.
      if (idle == 0 && job->kind >= FamilyJob::Kind::train_member) {
        search.take_back(*job);
        continue;
      }
      ranks_[rank].jobs.emplace_back(family, *job);
      const std::size_t known =
          std::exchange(ranks_[rank].members[family], search.members().size());
      return pack_family_task(*job, family, std::span(search.members()).subspan(known));
    }
    return std::nullopt;
  }

  void take_result(int rank, store::ByteView result) override {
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
    families[family].take(job, std::move(answer));
    replay(family);  // what a damaged journal holds beyond the answer that it lost
  }

  void take_back(int rank) override {
    for (const auto& [family, job] : std::exchange(ranks_[rank].jobs, {}))
      families[family].take_back(job);
  }

  void take_checkpoint(int /*rank*/, store::ByteView /*checkpoint*/) override {}
  void take_progress(int /*rank*/, double /*done*/) override {}
  void tick() override {}

  std::vector<solve::FamilySearch> families;

 private:
  struct Rank {
    std::deque<std::pair<int, FamilyJob>> jobs;  // with their families
    std::map<int, std::size_t> members;          // how many it has of each family
  };

  /// A fit names members by their numbers, so it holds only for the very same members.
  std::uint64_t key_of(int family, const FamilyJob& job) {
    const std::uint64_t members = digests_[family].of(families[family].members());
    return Fingerprint().add(checksum(pack_family_task(job, family, {}))).add(members).value();
  }

  void resume() {
    Fingerprint options;
    options.add(checksum(pack_family_setup({}, request_.options)));
    for (std::size_t family = 0; family < families.size(); ++family)
      options.add(digests_[family].of(families[family].members()));
    earlier_ = file_.resume(options.value());
    if (earlier_.empty()) return;
    note_journal();
    const std::size_t held = earlier_.size();
    for (int family = 0; family < std::ssize(families); ++family) replay(family);
    fmt::print(stderr, "Resuming after {} from the journal of {}.\n",
               counted(double(held - earlier_.size()), "step"), request_.output);
  }

  /// Answers those of the family's jobs that an earlier start has done.
  void replay(int family) {
    if (earlier_.empty()) return;
    solve::FamilySearch& search = families[family];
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

  void note_journal() {
    if (std::exchange(has_journal_, true)) return;
    farm::set_exit_message(stop_message(request_, true), int(ExitStatus::stopped));
  }

  const SolveRequest& request_;
  const SolveInput& input_;
  store::SolutionFile& file_;
  std::vector<Rank> ranks_;
  std::vector<MembersDigest> digests_;    // by family
  store::SolutionFile::Answers earlier_;  // that are yet to be replayed
  bool has_journal_ = false;
};

/// What the families have found, in the order of the study.
struct Found {
  std::vector<store::Solved> solutions;
  std::vector<std::string> trained, missed, notes;
};

Found gather(const FamilyManager& manager, const SolveInput& input, double tolerance) {
  std::map<int, std::pair<const solve::FamilySearch*, const solve::FamilyAnswer*>> answers;
  Found found;
  for (const solve::FamilySearch& family : manager.families) {
    for (std::size_t i = 0; i < family.problems().size(); ++i)
      answers[family.problems()[i]] = {&family, &family.answers()[i]};
    if (family.shortfall().empty()) continue;
    found.notes.push_back(
        fmt::format("{}: {}", family_of(input.problem(family.problems()[0])), family.shortfall()));
  }
  for (const auto& [target, entry] : answers) {
    const auto& [family, answer] = entry;
    const problem::Problem& problem = input.problem(target);
    if (!(answer->error <= tolerance)) found.missed.push_back(problem.name);
    if (answer->coefficients.empty()) continue;
    train::Basis basis;
    for (const int member : answer->combined) basis.push_back(family->members()[member]);
    if (answer->trained) {
      basis = {answer->trained};
      found.trained.push_back(problem.name);
    }
    for (const std::string& note : answer->notes) {
      if (found.missed.size() <= most_listed) found.notes.push_back(problem.name + ": " + note);
    }
    found.solutions.push_back({target,
                               {train::combination_model(problem, answer->scales, std::move(basis)),
                                answer->coefficients},
                               answer->run,
                               answer->error});
  }
  return found;
}

std::string listed_names(std::span<const std::string> names) {
  return fmt::format("{}{}", fmt::join(names.first(std::min(names.size(), most_listed)), ", "),
                     names.size() > most_listed ? ", ..." : "");
}

void report_families(const SolveRequest& request, const SolveInput& input, const Found& found) {
  const auto print_worst = [&](const char* name, const char* against, const auto& error_of) {
    const store::Solved& worst = *std::ranges::max_element(found.solutions, {}, error_of);
    if (error_of(worst) < 0) return;
    print_line(name, fmt::format("{:.1e} at worst (relative RMS{}), in {}", error_of(worst),
                                 against, input.problem(worst.target).name));
  };
  print_line("problems", grouped(double(input.targets.size())));
  print_line("trained", found.trained.empty()
                            ? "none"
                            : fmt::format("{}: {}", grouped(double(found.trained.size())),
                                          listed_names(found.trained)));
  print_line("combined", grouped(double(found.solutions.size() - found.trained.size())));
  print_worst("estimated error", "",
              [](const store::Solved& each) { return each.estimated_error; });
  print_worst("true error", ", against `exact`", [](const store::Solved& each) {
    return each.run.reference == reference::Kind::exact ? each.run.errors.relative_rms : -1;
  });
  print_line("tolerance",
             fmt::format("{:g}, {}", request.options.tolerance,
                         found.missed.empty()
                             ? "met by all"
                             : fmt::format("MISSED by {}: {}", grouped(double(found.missed.size())),
                                           listed_names(found.missed))));
  print_line("time", fmt::format("{:.3f} s", request.seconds()));
}

}  // namespace

ExitStatus solve_families(farm::Team& team, const SolveRequest& request, const SolveInput& input,
                          store::SolutionFile& file) {
  FamilyManager manager(request, input, file, team.size());
  const store::Bytes setup = pack_family_setup(input.study.source, request.options);
  team.broadcast_setup(setup);
  const bool is_complete = team.manage(manager, make_family_worker(setup));
  const Found found = gather(manager, input, request.options.tolerance);
  if (found.solutions.empty()) {
    fmt::print(stderr, "{}", stop_message(request, manager.has_journal()));
    return ExitStatus::stopped;
  }
  const std::optional<double> better =
      file.write(stored_study(input.study.source, found.solutions[0].network.model),
                 found.solutions, is_complete);
  report_families(request, input, found);
  report_destination(request, better);
  for (const std::string& note : found.notes) fmt::print(stderr, "note: {}\n", note);
  if (!is_complete) {
    fmt::print(stderr, "{}", stop_message(request, true));
    return ExitStatus::stopped;
  }
  if (better ? *better <= request.options.tolerance : found.missed.empty()) return ExitStatus::done;
  fmt::print(stderr, "error: {} missed the tolerance of {:g}; the best networks are in {}\n",
             counted(double(found.missed.size()), "problem"), request.options.tolerance,
             request.output);
  return ExitStatus::missed_tolerance;
}

}  // namespace reprise::cli
