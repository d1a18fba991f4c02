#include "existing.h"

#include <fmt/format.h>

#include <algorithm>

#include "format1.h"
#include "reprise/base/spelling.h"
#include "study_diff.h"

namespace reprise::store {
namespace {

std::string shard_name(study::Shard shard) {
  return shard.count == 1 ? "a whole study" : fmt::format("shard {}/{}", shard.index, shard.count);
}

void check_shard(const Destination& destination, study::Shard stored, study::Shard wanted) {
  if (stored == wanted) return;
  throw occupied_error(
      destination, fmt::format("this holds {}, not {}", shard_name(stored), shard_name(wanted)));
}

/// Counts the stored runs that a scope has no place for.
class DroppedRuns {
 public:
  explicit DroppedRuns(const Scope& scope) : scope_(scope) {}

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
    if (in_study_) {
      cause += ": it would move to another shard";
    } else if (before != nullptr && keys.empty()) {
      cause +=
          ". No key differs, so the likely cause is another release, which works "
          "out a problem's boundary or formulas differently";
    }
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
  std::optional<Scope> before;
  if (!scan.scope.empty()) {
    before = scan.scope == pack_scope(scope) ? scope : unpack_scope(scan.scope);
    if (!runs.empty()) {
      check_numerics(destination, before->catalog->numerics_version,
                     scope.catalog->numerics_version);
    }
    check_shard(destination, before->shard, scope.shard);
  }
  // Runs that only gave starting weights may go.
  const Scope& stored = before ? *before : scope;
  DroppedRuns dropped(scope);
  for (const auto& [identity, seed] : runs) {
    const auto run = stored.catalog->run_of(identity, seed);
    if (!run || stored.holds(*run))
      dropped.check(identity, seed, stored.catalog->kind_of(identity));
  }
  dropped.refuse_any(destination, before ? before->catalog.get() : nullptr);
}

Results read_and_check_file(const Destination& destination, const Scope& scope) {
  Results file = read_occupant(destination, scope.catalog);
  const Results::State& state = file.state();
  if (state.solve) throw occupied_error(destination, "this holds a solution from `reprise solve`");
  check_numerics(destination, state.scope.catalog->numerics_version,
                 scope.catalog->numerics_version);
  check_shard(destination, file.shard(), scope.shard);
  DroppedRuns dropped(scope);
  for (const Row& row : file.rows()) {
    dropped.check(file.plan().kinds[row.kind].identity, file.study().seeds[row.seed_index],
                  row.kind);
  }
  dropped.refuse_any(destination, state.scope.catalog.get());
  return file;
}

void read_and_check_journal(const Destination& destination, const File& journal, const Scope& scope,
                            ExistingRuns& found) {
  if (format1::is_journal(journal)) {
    throw InputError(
        {destination.name()}, "release 0.1.0 began this study, and only it can go on",
        "Finish the study with that release, or give -o another path to run it afresh. "
        "This program reads the old runs either way.");
  }
  const Catalog& catalog = *scope.catalog;
  found.offsets.resize(catalog.plan.kinds.size() * catalog.plan.seeds);
  RunKeys runs;
  found.journal = scan_journal(journal, [&](const Batch& batch, std::uint64_t offset) {
    found.platforms.add(batch.platforms);
    for (const Record& record : batch.records) {
      runs.emplace_back(record.head.identity, record.head.seed);
      const auto run = catalog.run_of(record.head.identity, record.head.seed);
      if (run) found.offsets[*run] = offset + batch.offset_of(record);
    }
  });
  if (!found.journal.answers.empty())
    throw occupied_error(destination, "this holds the unfinished work of `reprise solve`");
  if (found.journal.end == 0 && !may_be_journal(journal)) {
    throw occupied_error(destination,
                         journal.path().string() + " is not a journal that this program can read");
  }
  try {
    check_journal(destination, scope, found.journal, runs);
  } catch (const InputError& error) {
    if (found.journal.replaces != stamp_of(destination.name())) throw;
    throw InputError(error.place, error.cause,
                     error.remedy + " " + how_to_undo_force(destination.name()));
  }
}

}  // namespace

Results read_occupant(const Destination& destination, const std::shared_ptr<const Catalog>& known) {
  try {
    return read_result_file(destination.name(), known);
  } catch (const InputError& error) {
    throw occupied_error(destination, error.cause);
  }
}

void check_numerics(const Destination& destination, int stored, int wanted) {
  if (stored == wanted) return;
  throw InputError(
      {destination.name()},
      fmt::format(
          "version {} of the numerics made these results, and new ones would be of version {}",
          stored, wanted),
      "Give -o another path. These results stay as they are, and `summary`, `eval`, `classes` and "
      "Python still read them. Only the release that wrote them can add to them.");
}

ExistingRuns read_existing(const Destination& destination, const Scope& scope) {
  ExistingRuns found;
  if (const File* journal = destination.journal())
    read_and_check_journal(destination, *journal, scope, found);
  if (destination.occupied() && found.journal.replaces != stamp_of(destination.name())) {
    found.platforms.add(found.file.emplace(read_and_check_file(destination, scope)).platforms());
  }
  return found;
}

}  // namespace reprise::store
