#include <fcntl.h>

#include <algorithm>
#include <system_error>

#include "format1.h"
#include "journal.h"
#include "journal_index.h"

namespace reprise::store {
namespace {

JournalIndex index_journal(const File& file) {
  if (format1::is_journal(file)) return format1::index_journal(file);
  JournalIndex index;
  const JournalScan scan = scan_journal(file, [&](const Batch& batch, std::uint64_t offset) {
    index.platforms.add(batch.platforms);
    if (batch.head.facts) index.facts.try_emplace(batch.head.model, *batch.head.facts);
    for (const Record& record : batch.records) {
      index.entries.push_back({record.head, offset + batch.offset_of(record) + sizeof(RecordHead)});
    }
  });
  if (!scan.scope.empty()) index.scope = unpack_scope(scan.scope);
  index.replaces = scan.replaces;
  index.is_of_solve = !scan.answers.empty();
  return index;
}

Results finished_part(std::shared_ptr<const File> file, const JournalIndex& contents,
                      const Scope& scope, std::string undo) {
  const Catalog& catalog = *scope.catalog;
  const study::Plan& plan = catalog.plan;
  std::vector<const JournalIndex::Entry*> of_run(plan.kinds.size() * plan.seeds);
  for (const JournalIndex::Entry& entry : contents.entries) {
    if (const auto run = catalog.run_of(entry.head.identity, entry.head.seed))
      of_run[*run] = &entry;
  }
  auto state = std::make_unique<Results::State>();
  state->expected = scope.runs.size();
  state->scope = {scope.catalog, scope.shard, {}};
  // Each row's offset and weight count.
  std::vector<std::pair<std::uint64_t, std::uint32_t>> places;
  for (const std::uint32_t run : scope.runs) {
    const JournalIndex::Entry* entry = of_run[plan.trained_run(run / plan.seeds, run % plan.seeds)];
    if (entry == nullptr) continue;
    state->scope.runs.push_back(run);
    state->rows.push_back({entry->head.outcome});
    places.emplace_back(entry->arrays, entry->head.weights);
  }
  link_rows(*state);
  const bool has_basis =
      std::ranges::count(plan.kinds, reuse::Reuse::basis, &study::Kind::reuse) > 0;
  for (const JournalIndex::Entry& entry : contents.entries) {
    const int kind = catalog.kind_of(entry.head.identity);
    if (kind < 0 || !(has_basis ? catalog.is_start(kind) : plan.kinds[kind].is_import())) continue;
    Start& start =
        state->starts.emplace_back(Start{entry.head, network::Weights(entry.head.weights)});
    file->read(entry.arrays, std::as_writable_bytes(std::span(start.weights)));
  }
  state->platforms = contents.platforms;
  state->how_to_undo = std::move(undo);
  state->complete_facts = contents.complete_facts;
  for (const auto& [model, facts] : contents.facts) state->facts[catalog.kind_of(model)] = facts;
  state->read = [file = std::move(file), places = std::move(places),
                 kept = std::uint32_t(catalog.study.schedule.kept.size())](
                    Part part, Results::Range range, std::span<std::byte> into) {
    const std::size_t size = into.size() / range.size();
    for (std::size_t index = 0; index < range.size(); ++index) {
      const auto [offset, weights] = places[range.first + index];
      const RecordHead layout{0, 0, weights, kept, {}};
      file->read(offset + layout.offset_of(part) - sizeof(RecordHead),
                 into.subspan(index * size, size));
    }
  };
  return Results(std::move(state));
}

/// Where there is a study's journal, it holds the newer results.
Results read_newest(const std::filesystem::path& path) {
  std::shared_ptr<const File> journal;
  try {
    journal = std::make_shared<File>(journal_path(follow_links(path)), O_RDONLY);
  } catch (const std::system_error&) {
    return read_result_file(path);
  }
  const JournalIndex contents = index_journal(*journal);
  if (contents.scope) {
    const bool forced = contents.replaces != 0 && contents.replaces == stamp_of(path);
    return finished_part(journal, contents, *contents.scope, forced ? how_to_undo_force(path) : "");
  }
  if (std::filesystem::exists(path)) return read_result_file(path);
  if (contents.is_of_solve) {
    throw InputError({path}, "`reprise solve` has not finished this file",
                     "Repeat its command, which goes on from where it was.");
  }
  throw InputError({path}, "the study is unfinished, and its journal does not say which it is",
                   "Repeat the `reprise run` command: it goes on from the runs that are intact.");
}

}  // namespace

Results::Results(const std::filesystem::path& path) : Results(read_newest(path)) {}

}  // namespace reprise::store
