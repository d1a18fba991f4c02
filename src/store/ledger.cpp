#include "reprise/store/ledger.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "existing.h"
#include "replay.h"
#include "reprise/base/spelling.h"
#include "stored_study.h"
#include "writer.h"

namespace reprise::store {
namespace {

constexpr std::size_t most_cached_bytes = 32 << 20;

bool is_result_of(const Results& file, const Scope& scope) {
  const Catalog& catalog = *scope.catalog;
  return same_words(file.study().source, catalog.study.source) &&
         file.state().scope.runs == scope.runs && count_damaged(file, {0, file.rows().size()}) == 0;
}

std::vector<std::string> warnings_about(const ExistingRuns& old, std::size_t damaged_rows) {
  std::vector<std::string> warnings;
  if (old.journal.damaged > 0) {
    warnings.push_back(
        fmt::format("the journal is damaged in {}; any runs there will be trained again",
                    counted(double(old.journal.damaged), "byte")));
  }
  if (damaged_rows > 0) {
    warnings.push_back(fmt::format("{} has {}, which will be trained again",
                                   old.extended().string(),
                                   counted(double(damaged_rows), "damaged run")));
  }
  Platforms platforms = old.platforms;
  platforms.add(this_platform());
  if (platforms.mixed())
    warnings.push_back("the results will come from " + describe_mixture(platforms));
  return warnings;
}

}  // namespace

struct Ledger::State {
  State(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs,
        const Scope& scope)
      : scope(scope), destination(path, inputs) {}

  void index(const Batch& batch, std::uint64_t offset) {
    for (const Record& record : batch.records) {
      const auto run = scope.catalog->run_of(record.head.identity, record.head.seed);
      if (run) offsets[*run] = offset + batch.offset_of(record);
    }
  }

  bool lacks(const Record& record) const {
    const auto run = scope.catalog->run_of(record.head.identity, record.head.seed);
    return run && offsets[*run] == 0;
  }

  /// What the journal has yet to take.
  double missing_bytes() const {
    const study::Plan& plan = scope.catalog->plan;
    double bytes = 0, each = 0;
    int last_model = -1;
    for (const std::uint32_t run : scope.runs) {
      const study::Kind& kind = plan.kinds[run / plan.seeds];
      if (const int model = plan.model_of(kind); std::exchange(last_model, model) != model) {
        each = double(layout_of(scope.catalog->study, kind).offset_of(part_count));
      }
      if (kind.twin == int(run / plan.seeds) && offsets[run] == 0) bytes += each;
    }
    return bytes;
  }

  Scope scope;
  Destination destination;
  std::vector<std::uint64_t> offsets;  // of each run's record in the journal, or 0

  // A source is offered to many targets, and each read of the journal is a system call.
  Bytes cached_sources;
  std::vector<std::uint32_t> cached_at;  // where each run ends in those, or 0

  std::uint64_t earlier_end = 0;  // of what the journal held already
  std::filesystem::path extended;
  std::vector<std::string> warnings;
  std::string how_to_undo;
  std::optional<Results> finished;

  // Both go before the destination does.
  std::optional<JournalWriter> journal;
  std::optional<ResultWriter> writer;
};

Ledger::Ledger(const std::filesystem::path& path, std::span<const std::filesystem::path> inputs,
               const Scope& scope, bool force)
    : state_(std::make_unique<State>(path, inputs, scope)) {
  State& state = *state_;
  Destination& destination = state.destination;
  std::optional<ExistingRuns> found;
  destination.claim(
      [&] { found.emplace(force ? ExistingRuns() : read_existing(destination, scope)); });
  ExistingRuns& old = found.value();
  if (old.file && is_result_of(*old.file, scope)) {
    destination.remove_journal();
    state.finished.emplace(std::move(*old.file));
    return;
  }
  state.offsets = std::move(old.offsets);
  state.offsets.resize(scope.catalog->plan.kinds.size() * scope.catalog->plan.seeds);
  state.earlier_end = old.journal.end;
  state.extended = old.extended();
  const double freed = force ? double(destination.journal()->size()) : 0;
  destination.require_space(result_bytes(scope) + state.missing_bytes() - freed);
  if (force) destination.empty_journal();

  const bool replaces = destination.occupied() && !old.file;
  if (replaces) state.how_to_undo = how_to_undo_force(path);
  state.journal.emplace(*destination.journal())
      .begin(old.journal, pack_scope(scope), replaces ? stamp_of(path) : 0);
  try {
    state.writer.emplace(destination.make_partial(), scope);
  } catch (const std::runtime_error&) {
    destination.require_claim();  // the likelier cause
    throw;
  }
  const auto add_if_lacking = [&](const Batch& batch) {
    if (std::ranges::any_of(batch.records, [&](const Record& each) { return state.lacks(each); }))
      add(batch);
  };
  state.warnings = warnings_about(old, old.file ? for_each_batch(*old.file, add_if_lacking) : 0);
}

Ledger::~Ledger() = default;

bool Ledger::up_to_date() const { return state_->finished.has_value(); }

const std::vector<std::string>& Ledger::warnings() const { return state_->warnings; }

const std::string& Ledger::how_to_undo() const { return state_->how_to_undo; }

bool Ledger::has(std::uint32_t run) const { return state_->offsets[run] != 0; }

void Ledger::append_source(std::uint32_t run, Bytes& to) const {
  const auto size_from = [](ByteView head) {
    return Unpacker(head).value<RecordHead>().offset_of(initial_weights);
  };
  State& state = *state_;
  if (state.cached_at.empty()) state.cached_at.resize(state.offsets.size());
  if (const std::uint32_t after_first = state.cached_at[run]) {
    const ByteView rest = std::span(state.cached_sources).subspan(after_first - 1);
    append(to, rest.first(size_from(rest)));
    return;
  }
  std::array<std::byte, sizeof(RecordHead)> head;
  state.destination.journal()->read(state.offsets[run], head);
  const std::size_t size = size_from(head);
  to.resize(to.size() + size);
  state.destination.journal()->read(state.offsets[run], std::span(to).last(size));
  if (state.cached_sources.size() + size > most_cached_bytes) return;
  state.cached_sources.reserve(most_cached_bytes);
  state.cached_at[run] = state.cached_sources.size() + 1;
  append(state.cached_sources, std::span(to).last(size));
}

void Ledger::add(const Batch& batch) {
  const std::uint64_t offset = state_->journal->append(batch.frame);
  // If the claim still holds, any later writer will find this batch.
  state_->destination.require_claim();
  state_->index(batch, offset);
  state_->writer->put(batch);
}

void Ledger::sync() { state_->journal->sync(); }

Results Ledger::finish(const Annotate& annotate) {
  State& state = *state_;
  if (state.finished) return std::move(*state.finished);
  scan_journal(
      *state.destination.journal(),
      [&](const Batch& batch, std::uint64_t) { state.writer->put(batch); }, state.earlier_end);
  Results results = state.writer->finish(annotate, state.extended);
  state.journal.reset();
  state.destination.commit();
  return results;
}

}  // namespace reprise::store
