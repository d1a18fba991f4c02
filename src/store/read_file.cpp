#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "columns.h"
#include "fitted_tables.h"
#include "format.h"
#include "format1.h"
#include "reprise/base/fingerprint.h"
#include "tables.h"

namespace reprise::store {
namespace {

using State = Results::State;

/// Straight from the file where possible: a call of HDF5 costs as much as reading 100 kB.
ArrayReader array_reader(const std::filesystem::path& path, const std::shared_ptr<Netcdf>& file,
                         const State& state) {
  std::array<std::uint64_t, part_count> offsets{};
  std::array<std::size_t, part_count> row_bytes{};
  const RecordHead padded = padded_layout(state.scope.catalog->study, state.weight_columns);
  bool is_plain = true;
  for (int part = 0; part < part_count; ++part) {
    const PartArray& array = part_arrays[part];
    row_bytes[part] = padded.size_of(Part(part));
    if (part >= e_data && row_bytes[part] == 0) continue;
    const std::vector<std::size_t> shape = file->shape(array.name);
    expect(shape.size() == (part == fitted_by_epoch ? 3 : 2) && shape[0] == state.rows.size() &&
               file->size(array.name) * array.element_size == shape[0] * row_bytes[part],
           array.name);
    offsets[part] = file->offset_of(array.name, array.type).value_or(0);
    is_plain = is_plain && offsets[part] != 0;
  }
  if (is_plain) {
    return contiguous_reader(std::make_shared<File>(path, O_RDONLY), offsets, row_bytes);
  }
  return [file](Part part, Results::Range range, std::span<std::byte> into) {
    const PartArray& array = part_arrays[part];
    file->read_rows(array.name, array.type, range.first, range.size(),
                    into.size() / range.size() / array.element_size, into.data());
  };
}

std::set<std::string> name_set(const Netcdf& file, const std::string& attribute) {
  const std::vector<std::string> names = file.text_attribute(attribute);
  return {names.begin(), names.end()};
}

StoredStudy read_study(const Netcdf& file) {
  const auto text = [&](const char* name) {
    const std::vector<std::string> texts = file.text_attribute(name);
    if (texts.empty()) throw std::runtime_error("it holds no study");
    return texts.front();
  };
  return {{text("study_file"), text("study"), file.text_attribute("study_overrides"),
           read_point_files(file)},
          text("study_resolved"),
          file.read<int>("epoch"),
          int(file.number_attribute("numerics_version").value_or(0))};
}

/// Whether reading the file's study and plan would only give the catalog again.
bool is_catalog_of(const Netcdf& file, const StoredStudy& stored, const Catalog& catalog) {
  return same_words(stored.source, catalog.study.source) &&
         stored.resolved == catalog.study.resolved &&
         stored.numerics_version == catalog.numerics_version &&
         std::ranges::equal(file.read<std::uint64_t>("kind_identity"),
                            std::span(catalog.plan.kinds).first(catalog.plan.listed), {}, {},
                            &study::Kind::identity);
}

std::shared_ptr<const Catalog> read_catalog(const Netcdf& file, const StoredStudy& stored) {
  study::Study study = restore_study(stored);
  study::Plan plan = read_plan(file, study);
  return std::make_shared<const Catalog>(std::move(study), std::move(plan),
                                         stored.numerics_version);
}

std::unique_ptr<State> read_state(const std::filesystem::path& path,
                                  const std::shared_ptr<const Catalog>& known) {
  const auto file = std::make_shared<Netcdf>(path, Netcdf::Mode::read);
  const auto version = file->number_attribute("format_version");
  if (!version) throw std::runtime_error("it holds no study");
  if (*version < 1 || *version > format_version) {
    throw std::runtime_error(fmt::format("its format is version {}, and this program reads 1 to {}",
                                         *version, format_version));
  }
  auto state = std::make_unique<State>();
  StoredStudy stored = read_study(*file);
  if (*version == 1) {
    format1::migrate(stored, *state);
  } else if (file->number_attribute("study_checksum") !=
             std::int64_t(Fingerprint().add(stored.resolved).value())) {
    throw std::runtime_error("study_resolved fails its checksum");
  }
  state->scope.catalog = known && is_catalog_of(*file, stored, *known) ? known
                         : *version == 1 ? format1::read_catalog(*file, stored)
                                         : read_catalog(*file, stored);
  const study::Study& study = state->scope.catalog->study;
  expect(file->read<std::int64_t>("seeds") == study.seeds, "seeds");
  expect(std::ranges::equal(file->read<std::string>("problems"), study.settings.front().problems,
                            {}, {}, &problem::Problem::name),
         "problems");
  state->scope.shard = {int(file->number_attribute("shard_index").value_or(0)),
                        int(file->number_attribute("shard_count").value_or(1))};
  state->path = path;
  state->platforms = {name_set(*file, "libm"), name_set(*file, "instruction_family")};
  state->has_checksums = *version > 1;
  state->weight_columns = file->size("weight");
  read_runs(*file, *state);
  state->solve = read_solve(*file, state->rows.size());
  read_facts(*file, *state);
  state->read = array_reader(path, file, *state);
  return state;
}

}  // namespace

Results read_result_file(const std::filesystem::path& path,
                         const std::shared_ptr<const Catalog>& known) {
  const std::string remedy = "Name a file that `reprise run`, `merge` or `solve` wrote.";
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) {
    throw InputError({path}, error ? error.message() : "this is not a file", remedy);
  }
  try {
    return Results(read_state(path, known));
  } catch (const std::runtime_error& error) {
    throw InputError({path},
                     fmt::format("this is not a result file, or a damaged one ({})", error.what()),
                     remedy);
  }
}

}  // namespace reprise::store
