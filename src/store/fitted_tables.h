#pragma once

#include <string>
#include <vector>

#include "netcdf.h"
#include "state.h"

/// What a result file has only if its study fits constants or data.
namespace reprise::store {

/// The file has a column for every name that any problem fits, and a run has only its own.
class ConstantColumns {
 public:
  explicit ConstantColumns(const study::Study& study);

  const std::vector<std::string>& names() const { return names_; }

  /// As RecordHead::fit_curves, for a whole row of the file.
  std::uint32_t fit_curves() const { return has_inverse_ ? 1 + names_.size() : 0; }

  /// Between a run's own curves, end to end, and its row of the file. The rest of that is NaN.
  Bytes spread(const problem::Problem& problem, ByteView own, std::size_t row_bytes) const;
  Bytes gathered(const problem::Problem& problem, ByteView row) const;

  std::size_t column_of(const problem::FittedConstant& constant) const;

 private:
  std::vector<std::string> names_;
  std::size_t curve_bytes_;
  bool has_inverse_ = false;
};

/// The lengths of every row of a file whose widest network has so many weights.
RecordHead padded_layout(const study::Study& study, std::size_t weights);

/// The final and the true values. They follow from the weights and the study, and are not read.
void write_fitted(Netcdf& file, const Results& results);

}  // namespace reprise::store
