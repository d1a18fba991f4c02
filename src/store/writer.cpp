#include "writer.h"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "format.h"
#include "reprise/base/fingerprint.h"
#include "reprise/store/size.h"
#include "tables.h"
#include "user_additions.h"

namespace reprise::store {
namespace {

/// Writing to the disk while training goes on leaves little for the last sync to wait for.
constexpr std::chrono::milliseconds write_back_delay(50);

/// The most weights of any row.
std::size_t widest(const Scope& scope) {
  const Catalog& catalog = *scope.catalog;
  std::uint32_t weights = 1;
  int last = -1;
  for (const std::uint32_t run : scope.runs) {
    const auto index = int(run / catalog.plan.seeds);
    if (std::exchange(last, index) == index) continue;
    const study::Kind& kind = catalog.plan.kinds[index];
    weights = std::max(weights, layout_of(catalog.study, kind).weights);
    // The weights on offer are in the file too, and may have more constants.
    for (const int source : catalog.plan.sources(kind)) {
      const study::Kind& from = catalog.plan.kinds[source];
      if (!target_of(catalog.study, from).fitted.empty())
        weights = std::max(weights, layout_of(catalog.study, from).weights);
    }
  }
  return weights;
}

void write_attributes(Netcdf& file, const Results& results) {
  const study::Source& source = results.study().source;
  file.attribute("format_version", format_version);
  file.attribute("program_version", REPRISE_VERSION);
  file.attribute("numerics_version", results.state().scope.catalog->numerics_version);
  file.attribute("study", source.text);
  file.attribute("study_file", source.file);
  file.attribute("study_overrides", source.overrides);
  file.attribute("study_resolved", results.study().resolved);
  file.attribute("shard_index", results.shard().index);
  file.attribute("shard_count", results.shard().count);
  file.attribute("study_checksum",
                 std::int64_t(Fingerprint().add(results.study().resolved).value()));
  const auto& [libms, families] = results.platforms();
  file.attribute("libm", std::vector(libms.begin(), libms.end()));
  file.attribute("instruction_family", std::vector(families.begin(), families.end()));
}

void write_table(Netcdf& file, const Table& table) {
  for (const Column& column : table.columns) {
    std::visit(
        [&](const auto& values) {
          file.dimension(table.dimension, values.size());
          file.write({column.name, {table.dimension}, column.description, false}, values);
        },
        column.make_values());
  }
}

}  // namespace

double result_bytes(const Scope& scope) {
  return scope.runs.size() * row_bytes(scope.catalog->study, widest(scope));
}

ResultWriter::ResultWriter(const std::filesystem::path& path, const Scope& scope,
                           std::size_t weights)
    : netcdf_(path, Netcdf::Mode::create),
      file_(std::make_shared<File>(path, O_RDWR)),
      state_(std::make_unique<Results::State>()),
      constants_(scope.catalog->study),
      padding_(weights > 0 ? weights : widest(scope), train::FinalErrors::unknown),
      written_(scope.runs.size()),
      write_back_(write_back_delay, [this] { file_->start_sync(); }) {
  state_->scope = scope;
  state_->expected = scope.runs.size();
  state_->rows.resize(scope.runs.size());

  const std::vector<int>& kept = scope.catalog->study.schedule.kept;
  netcdf_.dimension("run", scope.runs.size());
  netcdf_.write({"epoch", {"epoch"}, "Updates made"}, kept);
  netcdf_.dimension("weight", padding_.size());
  if (!constants_.names().empty())
    netcdf_.write({"constants", {"constants"}, "Fitted constant"}, constants_.names());
  const RecordHead padded = padded_layout(scope.catalog->study, padding_.size());
  for (const Part part :
       {rms, e_de, e_bc, e_data, fitted_by_epoch, initial_weights, final_weights}) {
    const PartArray& array = part_arrays[part];
    row_bytes_[part] = padded.size_of(part);
    if (part >= e_data && row_bytes_[part] == 0) continue;
    Netcdf::Dataset dataset{array.name, {"run", array.columns}, array.description};
    if (part == fitted_by_epoch) dataset.dimensions = {"run", "constants", array.columns};
    offsets_[part] = netcdf_.reserve(dataset, array.type);
  }
  if (!scope.runs.empty()) {
    file_->allocate(offsets_[final_weights] + scope.runs.size() * row_bytes_[final_weights]);
  }
}

void ResultWriter::write_arrays(std::span<const Placed> consecutive) {
  std::vector<iovec> pieces;
  for (int part = 0; part < part_count; ++part) {
    if (row_bytes_[part] == 0) continue;
    pieces.clear();
    std::vector<Bytes> filled;
    for (const Placed& each : consecutive) {
      ByteView bytes = each.record->part(Part(part));
      if (part >= e_data && bytes.size() < row_bytes_[part]) {
        const Scope& scope = state_->scope;
        const study::Plan& plan = scope.catalog->plan;
        const study::Kind& kind = plan.kinds[scope.runs[each.row] / plan.seeds];
        bytes = filled.emplace_back(
            constants_.spread(target_of(scope.catalog->study, kind), bytes, row_bytes_[part]));
      }
      if (bytes.size() > row_bytes_[part] || (part >= rms && bytes.size() < row_bytes_[part])) {
        throw std::logic_error("a run does not fit its study");
      }
      pieces.push_back({const_cast<std::byte*>(bytes.data()), bytes.size()});
      if (const std::size_t gap = row_bytes_[part] - bytes.size())
        pieces.push_back({padding_.data(), gap});
    }
    file_->write(offsets_[part] + consecutive.front().row * row_bytes_[part], pieces);
  }
}

void ResultWriter::put(const Batch& batch) {
  const Scope& scope = state_->scope;
  const Catalog& catalog = *scope.catalog;
  std::vector<Placed> placed;
  for (const Record& record : batch.records) {
    const auto run = catalog.run_of(record.head.identity, record.head.seed);
    if (!run) continue;
    int kind = int(*run / catalog.plan.seeds);
    if (catalog.is_start(kind)) {
      starts_[*run] = {record.head, list_from<network::Weights>(record.part(final_weights))};
    }
    for (; kind >= 0; kind = catalog.next_twin(kind)) {
      const int row = scope.row_of(kind, *run % catalog.plan.seeds);
      if (row < 0 || written_[row]) continue;
      written_[row] = true;
      state_->rows[row] = {record.head.outcome};
      placed.push_back({row, &record});
    }
  }
  if (placed.empty()) return;
  state_->platforms.add(batch.platforms);
  state_->facts.try_emplace(catalog.kind_of(batch.head.model), batch.head.facts.value());

  std::ranges::sort(placed, {}, &Placed::row);
  for (std::size_t first = 0, next = 1; next <= placed.size(); ++next) {
    if (next < placed.size() && placed[next].row == placed[next - 1].row + 1) continue;
    write_arrays(std::span(placed).subspan(first, next - first));
    first = next;
  }
  write_back_.request();
}

Results ResultWriter::finish(const Annotate& annotate, const std::filesystem::path& extended,
                             std::optional<SolveRecord> solve) {
  if (std::find(written_.begin(), written_.end(), false) != written_.end()) {
    throw std::runtime_error("cannot finish " + file_->path().string() + ": runs are missing");
  }
  file_->start_sync();
  link_rows(*state_);
  for (auto& [run, start] : starts_) state_->starts.push_back(std::move(start));
  state_->read = contiguous_reader(file_, offsets_, row_bytes_);
  state_->solve = std::move(solve);
  Results results(std::move(state_));
  write_attributes(netcdf_, results);
  write_runs(netcdf_, results);
  write_plan(netcdf_, results.plan());
  write_study_tables(netcdf_, results.study());
  write_facts(netcdf_, results);
  write_fitted(netcdf_, results);
  if (results.state().solve) write_solve(netcdf_, *results.state().solve);
  if (annotate) write_table(netcdf_, annotate(results));
  record_own_names(netcdf_);
  if (!extended.empty()) copy_user_additions(extended, netcdf_);
  netcdf_.close();
  file_->sync();
  return results;
}

}  // namespace reprise::store
