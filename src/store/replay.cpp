#include "replay.h"

#include <algorithm>
#include <utility>

#include "fitted_tables.h"

namespace reprise::store {
namespace {

constexpr std::size_t batch_bytes = 1 << 20;

using Parts = std::array<ByteView, part_count>;

/// Passes the model, head and arrays of each intact row, and returns how many others there are.
template <typename Visit>
std::size_t for_each_row(const Results& results, Results::Range rows, const Visit& visit) {
  const Results::State& state = results.state();
  const study::Plan& plan = results.plan();
  const ConstantColumns constants(results.study());
  const RecordHead padded = padded_layout(results.study(), state.weight_columns);
  const std::size_t at_once = 1 + batch_bytes / padded.offset_of(part_count);
  std::array<Bytes, part_count> arrays;
  RecordHead head;
  int model = -1;
  std::size_t damaged = 0;
  for (std::size_t row = rows.first; row < rows.last; ++row) {
    const study::Kind& kind = plan.kinds[state.rows[row].kind];
    if (std::exchange(model, plan.model_of(kind)) != plan.model_of(kind)) {
      head = layout_of_row(state, row);
    }
    const std::size_t place = (row - rows.first) % at_once;
    Parts parts;
    for (int index = 0; index < part_count; ++index) {
      const auto part = Part(index);
      if (padded.size_of(part) == 0) continue;
      if (place == 0) {
        const Results::Range next{row, std::min(row + at_once, rows.last)};
        arrays[part].resize(next.size() * padded.size_of(part));
        state.read(part, next, arrays[part]);
      }
      if (head.size_of(part) > padded.size_of(part)) {
        throw std::runtime_error(state.path.string() + " has too few weights for its networks");
      }
      parts[part] =
          ByteView(arrays[part]).subspan(place * padded.size_of(part), head.size_of(part));
    }
    Bytes own_constants;
    if (head.size_of(fitted_by_epoch) > 0) {
      const std::size_t size = padded.size_of(fitted_by_epoch);
      parts[fitted_by_epoch] = own_constants =
          constants.gathered(target_of(results.study(), kind),
                             ByteView(arrays[fitted_by_epoch]).subspan(place * size, size));
    }
    head.identity = kind.identity;
    head.seed = results.study().seeds[state.rows[row].seed_index];
    head.outcome = state.rows[row];
    if (state.has_checksums && checksum_of(head, parts) != head.outcome.checksum) {
      ++damaged;
    } else {
      visit(model, head, parts);
    }
  }
  return damaged;
}

}  // namespace

std::size_t count_damaged(const Results& results, Results::Range rows) {
  if (!results.state().has_checksums) return 0;
  return for_each_row(results, rows, [](int, const RecordHead&, const Parts&) {});
}

std::size_t for_each_batch(const Results& results, const std::function<void(const Batch&)>& take) {
  const Results::State& state = results.state();
  std::unordered_map<int, ModelFacts> facts;
  std::optional<BatchBuilder> batch;
  int batch_model = -1;
  const auto add = [&](int model, const RecordHead& head, const Parts& parts) {
    if (batch && (model != batch_model || batch->size() >= batch_bytes)) {
      take(Batch(std::move(*batch).seal()));
      batch.reset();
    }
    if (!batch) {
      const auto [place, added] = facts.try_emplace(batch_model = model);
      if (added) place->second = complete_facts(results, model);
      batch.emplace(BatchHead{results.plan().kinds[model].identity, place->second}, 0,
                    state.platforms);
    }
    batch->add(head, parts);
  };
  const std::size_t damaged = for_each_row(results, {0, state.rows.size()}, add);
  if (batch) take(Batch(std::move(*batch).seal()));
  for (const Start& start : state.starts) {
    BatchBuilder alone({}, 0, state.platforms);
    const ByteView weights = std::as_bytes(std::span(start.weights));
    alone.add(start.head, {weights, weights});
    take(Batch(std::move(alone).seal()));
  }
  return damaged;
}

}  // namespace reprise::store
