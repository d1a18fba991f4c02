#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reprise/store/ledger.h"

namespace reprise::store {

/// Loads and plans a study, and finds the weights that its blocks take `from` other result files.
class Imports {
 public:
  /// `output` is where the study may have been begun, or empty. What that holds stands in for a
  /// file that is gone. Throws InputError, also if a file's weights differ from those held there.
  explicit Imports(const study::Source& source, std::filesystem::path output = {});

  const std::shared_ptr<const Catalog>& catalog() const { return catalog_; }

  /// The study's file, and all that it imports from.
  const std::vector<std::filesystem::path>& inputs() const { return inputs_; }

  const std::vector<std::string>& warnings() const { return warnings_; }

  /// Adds the weights that the ledger lacks, as finished runs.
  void add_to(Ledger& ledger) const;

 private:
  /// The runs of one problem in another file.
  struct Origin {
    const Results* file = nullptr;
    std::vector<std::size_t> rows;  // for each of the study's seeds
  };

  const Results* file_of(const study::Source& source, const study::Transfer& block);
  const Results* begun();
  std::vector<std::string> problems_in(const study::Source& source, const study::Transfer& block);
  std::uint64_t identify(const study::Study& study, const study::Kind& import);

  std::filesystem::path output_;
  std::optional<Results> begun_;
  std::map<std::string, std::optional<Results>> files_;  // by `from`; empty if gone
  std::map<std::uint64_t, Origin> origins_;              // by identity
  std::vector<std::filesystem::path> inputs_;
  std::vector<std::string> warnings_;
  std::shared_ptr<const Catalog> catalog_;
};

}  // namespace reprise::store
