#pragma once

#include <optional>

#include "reprise/analysis/report.h"

namespace reprise::cli {

/// Computes a study's summary once, for its result file and then for the terminal.
class Summariser {
 public:
  store::Annotate annotate() {
    return [this](const store::Results& results) {
      return analysis::summary_table(results, of(results));
    };
  }

  void print(const store::Results& results) {
    constexpr std::size_t most_kinds = 200;
    analysis::print_tables(stdout, results, of(results), most_kinds);
  }

 private:
  const analysis::Summary& of(const store::Results& results) {
    if (!summary_) summary_ = analysis::summarise(results, results.study().target_error);
    return *summary_;
  }

  std::optional<analysis::Summary> summary_;
};

}  // namespace reprise::cli
