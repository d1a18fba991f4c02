#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "format.h"
#include "reprise/study/names.h"
#include "state.h"

namespace reprise::store {
namespace {

using State = Results::State;

void expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error(what + " does not fit the study in the file");
}

template <typename T>
std::vector<T> column(const Netcdf& file, const std::string& name, std::size_t size) {
  std::vector<T> values = file.read<T>(name);
  expect(values.size() == size, name);
  return values;
}

/// The entry of a table whose last axis is padded with NaN.
std::vector<double> unpadded(const std::vector<double>& table, std::size_t entries,
                             std::size_t index) {
  const std::size_t width = table.size() / entries;
  const auto first = table.begin() + index * width;
  return {first, std::find_if(first, first + width, [](double x) { return std::isnan(x); })};
}

void read_rows(const Netcdf& file, State& state) {
  const study::Plan& plan = state.scope.catalog->plan;
  const auto kinds = file.read<std::int32_t>("kind");
  const std::size_t count = state.expected = kinds.size();
  const auto seeds = column<std::int32_t>(file, "seed_index", count);
  const auto choices = column<std::int32_t>(file, "choice", count);
  const auto statuses = column<std::int8_t>(file, "status_code", count);
  state.rows.resize(count);
  for (std::size_t row = 0; row < count; ++row) {
    expect(std::size_t(kinds[row]) < plan.listed && std::size_t(seeds[row]) < plan.seeds &&
               std::size_t(statuses[row]) < study::names<train::Status>.size(),
           "a run");
    state.scope.runs.push_back(kinds[row] * plan.seeds + seeds[row]);
    state.rows[row].choice = choices[row];
    state.rows[row].status = train::Status(statuses[row]);
  }
  expect(std::ranges::is_sorted(state.scope.runs), "the order of the runs");
  for (const OutcomeColumn& each : outcome_columns) {
    const auto values = column<double>(file, each.name, count);
    for (std::size_t row = 0; row < count; ++row) each.in(state.rows[row]) = values[row];
  }
  state.identities = column<std::uint64_t>(file, "kind_identity", plan.listed);
  link_rows(state);
}

void read_facts(const Netcdf& file, State& state) {
  const Catalog& catalog = *state.scope.catalog;
  const std::size_t problems = catalog.study.settings.front().problems.size();
  const std::size_t entries = catalog.study.settings.size() * problems;
  constexpr std::size_t methods = study::names<problem::Method>.size();
  const auto references = column<std::int8_t>(file, "reference_code", entries);
  const auto errors = column<double>(file, "reference_error", entries);
  const auto unit_factors = column<std::int8_t>(file, "scale_unit_factor", entries);
  const auto operations = column<double>(file, "epoch_operations", entries * methods);
  std::vector<std::vector<double>> scales;
  scales.reserve(scale_tables.size());
  for (const ScaleTable& table : scale_tables) {
    scales.push_back(file.has(table.name) ? file.read<double>(table.name) : std::vector<double>());
  }
  for (const Row& row : state.rows) {
    const study::Kind& kind = catalog.plan.kinds[row.kind];
    const auto [place, added] = state.facts.try_emplace(catalog.plan.model_of(kind));
    if (!added) continue;
    const std::size_t entry = kind.setting * problems + kind.target;
    ModelFacts& facts = place->second;
    facts.reference = reference::Kind(references[entry]);
    facts.reference_error = errors[entry];
    facts.epoch_operations = operations[entry * methods + int(kind.method)];
    facts.scales.unit_factor = unit_factors[entry] > 0;
    for (std::size_t table = 0; table < scales.size(); ++table) {
      facts.scales.*scale_tables[table].list = unpadded(scales[table], entries, entry);
    }
  }
}

void read_starts(const Netcdf& file, State& state) {
  if (!file.has("start_identity")) return;
  const auto identities = file.read<std::uint64_t>("start_identity");
  const std::size_t count = identities.size();
  const auto seeds = column<std::int64_t>(file, "start_seed", count);
  const auto sizes = column<std::int32_t>(file, "start_weight_count", count);
  const std::size_t width = file.shape("start_weights").back();
  const auto weights = column<double>(file, "start_weights", count * width);
  for (std::size_t index = 0; index < count; ++index) {
    expect(std::size_t(sizes[index]) <= width, "start_weight_count");
    const auto first = weights.begin() + index * width;
    state.starts.push_back(
        {{identities[index], seeds[index], 0, 0, {}}, {first, first + sizes[index]}});
  }
  for (const OutcomeColumn& each : outcome_columns) {
    const auto values = column<double>(file, std::string("start_") + each.name, count);
    for (std::size_t index = 0; index < count; ++index) {
      each.in(state.starts[index].head.outcome) = values[index];
    }
  }
}

/// Straight from the file where possible: a call of HDF5 costs as much as reading 100 kB.
ArrayReader array_reader(const std::filesystem::path& path, const std::shared_ptr<Netcdf>& file,
                         const State& state) {
  std::array<std::uint64_t, part_count> offsets{};
  std::array<std::size_t, part_count> row_bytes{};
  for (int part = 0; part < part_count; ++part) {
    const PartArray& array = part_arrays[part];
    const std::vector<std::size_t> shape = file->shape(array.name);
    expect(shape.size() == 2 && shape[0] == state.rows.size() &&
               (part < rms || shape[1] == state.scope.catalog->study.schedule.kept.size()),
           array.name);
    offsets[part] = file->offset_of(array.name, array.type).value_or(0);
    row_bytes[part] = shape[1] * array.element_size;
  }
  if (std::ranges::count(offsets, 0) == 0) {
    return contiguous_reader(std::make_shared<File>(path, O_RDONLY), offsets, row_bytes);
  }
  return [file](Part part, Results::Range range, std::span<std::byte> into) {
    const PartArray& array = part_arrays[part];
    file->read_rows(array.name, array.type, range.first, range.size(),
                    into.size() / range.size() / array.element_size, into.data());
  };
}

std::unique_ptr<State> read_state(const std::filesystem::path& path,
                                  std::shared_ptr<const Catalog> known) {
  const auto file = std::make_shared<Netcdf>(path, Netcdf::Mode::read);
  const auto version = file->number_attribute("format_version");
  const auto text = file->text_attribute("study"), name = file->text_attribute("study_file");
  if (!version || text.empty() || name.empty()) throw std::runtime_error("it holds no study");
  if (*version != format_version) {
    throw std::runtime_error(fmt::format("its format is version {}, and this program's is {}",
                                         *version, format_version));
  }
  auto state = std::make_unique<State>();
  state->scope.catalog =
      catalog_of({name[0], text[0], file->text_attribute("study_overrides")}, std::move(known));
  state->scope.shard = {int(file->number_attribute("shard_index").value_or(0)),
                        int(file->number_attribute("shard_count").value_or(1))};
  state->request = file->number_attribute("solve_request");
  read_rows(*file, *state);
  read_facts(*file, *state);
  read_starts(*file, *state);
  state->read = array_reader(path, file, *state);
  return state;
}

}  // namespace

Results read_result_file(const std::filesystem::path& path, std::shared_ptr<const Catalog> known) {
  const std::string remedy = "Name a file that `reprise run`, `merge` or `solve` wrote.";
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    throw InputError({path}, error ? error.message() : "this is not a file", remedy);
  }
  try {
    return Results(read_state(path, std::move(known)));
  } catch (const std::runtime_error& error) {
    throw InputError({path},
                     fmt::format("this is not a result file, or a damaged one ({})", error.what()),
                     remedy);
  }
}

}  // namespace reprise::store
