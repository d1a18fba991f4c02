#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>

#include "file.h"
#include "journal.h"
#include "reprise/store/batch.h"
#include "reprise/store/scope.h"

namespace reprise::store {

/// The run of a kind for which Catalog::is_start holds.
struct Start {
  RecordHead head;
  network::Weights weights;
};

/// Fills the bytes with the start of one part of each of some rows: all of it, unless one row.
using ArrayReader = std::function<void(Part, Results::Range, std::span<std::byte>)>;

struct Results::State {
  Scope scope;  // the rows at hand
  std::size_t expected = 0;
  std::vector<Row> rows;
  std::unordered_map<int, ModelFacts> facts;  // by Plan::model_of
  ArrayReader read;

  // Of a result file alone.
  std::vector<std::uint64_t> identities;  // of the listed kinds, as they were when it was written
  std::vector<Start> starts;
  std::optional<std::uint64_t> request;  // if `solve` wrote it
};

/// Sets all but the outcomes of the rows, which must be as many as the scope's runs.
void link_rows(Results::State& state);

/// Reads arrays that lie row after row from these offsets on, with rows of these sizes.
ArrayReader contiguous_reader(std::shared_ptr<const File> file,
                              const std::array<std::uint64_t, part_count>& offsets,
                              const std::array<std::size_t, part_count>& row_bytes);

/// `known` if it is of that source, which saves loading and planning again.
std::shared_ptr<const Catalog> catalog_of(const study::Source& source,
                                          std::shared_ptr<const Catalog> known);

/// Reads the file, whatever journal lies beside it. Throws InputError if it is no result file.
Results read_result_file(const std::filesystem::path& path,
                         std::shared_ptr<const Catalog> known = {});

/// Passes all that a result file holds, as the batches that it could have been made from.
void for_each_batch(const Results& results, const std::function<void(const Batch&)>& take);

}  // namespace reprise::store
