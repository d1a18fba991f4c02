#include "compare.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "reprise/base/spelling.h"

namespace reprise::store {
namespace {

/// Each line of a TOML text, with the name of its table before it.
std::vector<std::string> keyed_lines(const std::string& toml) {
  std::vector<std::string> lines;
  std::istringstream text(toml);
  for (std::string line, table; std::getline(text, line);) {
    if (line.starts_with('[')) {
      const std::size_t first = line.find_first_not_of('[');
      table = line.substr(first, line.find_last_not_of(']') + 1 - first) + ".";
    } else if (!line.empty()) {
      lines.push_back(table + line);
    }
  }
  return lines;
}

std::string lines_only_in(const std::string& toml, const std::string& other, const char* label) {
  constexpr std::size_t most_lines = 6, most_letters = 150;
  const std::vector<std::string> others = keyed_lines(other);
  const std::set<std::string> known(others.begin(), others.end());
  std::string text;
  std::size_t count = 0;
  for (const std::string& line : keyed_lines(toml)) {
    if (known.contains(line) || ++count > most_lines) continue;
    text += fmt::format("\n    {} {:.{}}{}", label, line, most_letters,
                        line.size() > most_letters ? "..." : "");
  }
  if (count > most_lines) text += fmt::format("\n    {} and {} more", label, count - most_lines);
  return text;
}

std::string name_of(study::Shard shard) {
  return shard.count == 1 ? "a whole study" : fmt::format("shard {}/{}", shard.index, shard.count);
}

void check_shard(const Destination& destination, study::Shard stored, study::Shard wanted) {
  if (stored == wanted) return;
  throw occupied_error(destination,
                       fmt::format("this holds {}, not {}", name_of(stored), name_of(wanted)));
}

/// Counts the stored runs that a scope has no place for.
class Losses {
 public:
  explicit Losses(const Scope& scope) : scope_(scope) {}

  /// The kind is that of the stored study, or -1.
  void check(std::uint64_t identity, std::int64_t seed, int kind) {
    const auto run = scope_.catalog->run_of(identity, seed);
    if ((run && scope_.holds(*run)) || count_++ > 0) return;
    kind_ = kind;
    seed_ = seed;
    in_study_ = run.has_value();
  }

  void refuse_any(const Destination& destination, const Catalog* before) const {
    if (count_ == 0) return;
    std::string cause =
        fmt::format("this holds {} that the study would drop or change", counted(count_, "run"));
    if (before != nullptr && kind_ >= 0) {
      cause += fmt::format(", such as {}, seed {}",
                           describe(before->study, before->plan.kinds[kind_]), seed_);
    }
    const std::string keys =
        before != nullptr ? differing_keys(before->study, scope_.catalog->study) : "";
    if (in_study_) cause += ": it would move to another shard";
    if (keys.empty() && !in_study_ && before != nullptr)
      cause += ": another version of the numerics made it";
    throw occupied_error(destination, cause + keys);
  }

 private:
  const Scope& scope_;
  std::size_t count_ = 0;
  int kind_ = -1;
  std::int64_t seed_ = 0;
  bool in_study_ = false;
};

using RunKeys = std::vector<std::pair<std::uint64_t, std::int64_t>>;

void check_journal(const Destination& destination, const Scope& scope, const JournalScan& scan,
                   const RunKeys& runs) {
  if (scan.end == 0 && !may_be_journal(destination.journal())) {
    throw occupied_error(destination, destination.journal().path().string() +
                                          " is not a journal that this program can read");
  }
  std::optional<Scope> before;
  if (scan.head) {
    check_shard(destination, scan.head->shard, scope.shard);
    before = same_words(scan.head->source, scope.catalog->study.source)
                 ? scope
                 : scope_of(catalog_of(scan.head->source, {}), scope.shard);
  }
  // Runs that only gave starting weights may go.
  const Scope& stored = before ? *before : scope;
  Losses losses(scope);
  for (const auto& [identity, seed] : runs) {
    const auto run = stored.catalog->run_of(identity, seed);
    if (!run || stored.holds(*run)) losses.check(identity, seed, stored.catalog->kind_of(identity));
  }
  losses.refuse_any(destination, before ? before->catalog.get() : nullptr);
}

Results read_and_check_file(const Destination& destination, const Scope& scope) {
  Results file = [&] {
    try {
      return read_result_file(destination.name(), scope.catalog);
    } catch (const InputError& error) {
      throw occupied_error(destination, error.cause);
    }
  }();
  const Results::State& state = file.state();
  if (state.request)
    throw occupied_error(destination, "this holds a solution from `reprise solve`");
  check_shard(destination, file.shard(), scope.shard);
  Losses losses(scope);
  for (const Row& row : file.rows()) {
    losses.check(state.identities[row.kind], file.study().seeds[row.seed_index], row.kind);
  }
  losses.refuse_any(destination, state.scope.catalog.get());
  return file;
}

}  // namespace

std::string differing_keys(const study::Study& before, const study::Study& now) {
  return lines_only_in(before.resolved, now.resolved, "there:") +
         lines_only_in(now.resolved, before.resolved, "here: ");
}

Inheritance inherit(const Destination& destination, const Scope& scope,
                    const std::function<void(const Batch&, std::uint64_t)>& take) {
  Inheritance found;
  RunKeys runs;
  found.journal =
      scan_journal(destination.journal(), [&](const Batch& batch, std::uint64_t offset) {
        for (const Record& record : batch.records)
          runs.emplace_back(record.head.identity, record.head.seed);
        if (take) take(batch, offset);
      });
  check_journal(destination, scope, found.journal, runs);
  const auto& head = found.journal.head;
  if (destination.occupied() && !(head && head->replaces == stamp_of(destination.name()))) {
    found.file.emplace(read_and_check_file(destination, scope));
  }
  return found;
}

}  // namespace reprise::store
