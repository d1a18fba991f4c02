#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>

#include "file.h"
#include "member_record.h"
#include "reprise/store/batch.h"
#include "reprise/store/scope.h"

namespace reprise::store {

/// The run of a kind for which Catalog::is_start holds.
struct Start {
  RecordHead head;
  network::Weights weights;
};

/// What a file of `solve` says of itself.
struct SolveRecord {
  std::uint64_t request = 0;
  std::vector<double> errors;  // estimated, for each row
  bool was_stopped = false;    // before its family was finished

  /// Unless its one run is a network of the study's shape, each row combines some of these.
  std::vector<MemberRecord> members{};
  std::vector<std::vector<int>> combined{};

  /// Of each row's fitted constants. These are only written.
  std::vector<std::vector<double>> standard_errors{};
};

/// Fills the bytes with the start of one part of each of some rows: all of it, unless one row.
using ArrayReader = std::function<void(Part, Results::Range, std::span<std::byte>)>;

/// Works out those facts of a kind's model that an older format did not store.
using CompleteFacts = std::function<void(const study::Study&, const study::Kind&, ModelFacts&)>;

struct Results::State {
  Scope scope;  // the rows at hand
  std::size_t expected = 0;
  std::vector<Row> rows;
  std::unordered_map<int, ModelFacts> facts;  // by Plan::model_of
  ArrayReader read;
  CompleteFacts complete_facts;  // only for an older format
  Platforms platforms;
  std::string how_to_undo;
  std::vector<Start> starts;  // from a journal, only those of imports and bases

  // Of a result file alone.
  std::filesystem::path path;
  std::size_t weight_columns = 0;
  bool has_checksums = false;
  std::optional<SolveRecord> solve;  // if `solve` wrote it
};

/// Results::facts, with whatever an older format did not store.
ModelFacts complete_facts(const Results& results, int kind);

/// As `layout_of` its kind, but also for a combination that `solve` made.
RecordHead layout_of_row(const Results::State& state, std::size_t row);

/// Sets all but the outcomes of the rows, which must be as many as the scope's runs.
void link_rows(Results::State& state);

/// Reads arrays that lie row after row from these offsets on, with rows of these sizes.
ArrayReader contiguous_reader(std::shared_ptr<const File> file,
                              const std::array<std::uint64_t, part_count>& offsets,
                              const std::array<std::size_t, part_count>& row_bytes);

/// Reads the file, whatever journal lies beside it. Throws InputError if it is no result file.
/// A catalog that is known already saves loading the same study again.
Results read_result_file(const std::filesystem::path& path,
                         const std::shared_ptr<const Catalog>& known = {});

}  // namespace reprise::store
