#include "reprise/analysis/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

#include "constants.h"
#include "reprise/base/spelling.h"
#include "terminal_columns.h"
#include "writer.h"

namespace reprise::analysis {
namespace {

/// Puts each kind of reuse under its baseline.
std::vector<const KindSummary*> by_target(const store::Results& results,
                                          std::span<const KindSummary> rows) {
  std::vector<const KindSummary*> kinds;
  kinds.reserve(rows.size());
  for (const KindSummary& row : rows) kinds.push_back(&row);
  std::ranges::stable_sort(kinds, {}, [&](const KindSummary* row) {
    const study::Kind& kind = results.plan().kinds[row->kind];
    return std::tuple(kind.setting, kind.method, kind.target);
  });
  return kinds;
}

/// Prints tables, and then explains the columns that they have shown.
class TablePrinter {
 public:
  TablePrinter(std::FILE* out, const store::Results& results, const Summary& summary,
               std::size_t most_rows)
      : out_(out),
        results_(results),
        naming_(naming_columns(results, summary)),
        most_rows_(most_rows) {}

  /// One table for each setting and method, of the kinds that have a row.
  void print(std::string_view title, std::span<const KindSummary> kinds, TerminalColumns columns,
             const std::function<bool(const KindSummary&)>& has_row) {
    // Aligning a bounded number of rows at a time bounds the memory.
    constexpr std::size_t most_aligned = 10'000;
    columns.insert(columns.begin(), naming_.begin(), naming_.end());
    Cells header(columns.size());
    std::ranges::transform(columns, header.begin(), &TerminalColumn::title);
    std::vector<bool> is_shown(columns.size());
    std::vector<Cells> rows;
    const study::Kind* previous = nullptr;
    for (std::size_t count = 0; const KindSummary* row : by_target(results_, kinds)) {
      if (!has_row(*row)) continue;
      if (++count > most_rows_) break;
      if (rows.size() > most_aligned)
        print_aligned(out_, header, std::exchange(rows, {}), naming_.size());
      const study::Kind& kind = results_.plan().kinds[row->kind];
      if (!previous || previous->setting != kind.setting || previous->method != kind.method)
        rows.push_back({heading(title, results_.study(), kind)});
      previous = &kind;
      Cells& cells = rows.emplace_back(columns.size());
      for (std::size_t i = 0; i < columns.size(); ++i) {
        cells[i] = columns[i].cell(*row);
        if (!cells[i].empty()) is_shown[i] = true;
      }
    }
    print_aligned(out_, header, rows, naming_.size());
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (is_shown[i]) add_to_legend({columns[i].title, columns[i].meaning});
    }
  }

  void print_legend() const { analysis::print_legend(out_, legend_); }

 private:
  void add_to_legend(LegendEntry entry) {
    if (std::ranges::count(legend_, entry.meaning, &LegendEntry::meaning) == 0)
      legend_.push_back(std::move(entry));
  }

  std::FILE* out_;
  const store::Results& results_;
  TerminalColumns naming_;
  std::size_t most_rows_;
  std::vector<LegendEntry> legend_;
};

}  // namespace

void print_tables(std::FILE* out, const store::Results& results, const Summary& summary,
                  std::size_t most_kinds) {
  const std::string note = completeness_note(results);
  print_wrapped(out, !note.empty()
                         ? note
                         : fmt::format("The study has {} of {}.",
                                       counted(double(results.rows().size()), "run"),
                                       counted(results.study().schedule.epochs, "epoch")));
  TablePrinter tables(out, results, summary, most_kinds);
  const auto has_pairs = [](const KindSummary& kind) { return kind.pairs > 0; };
  tables.print("Final errors", summary.kinds, error_columns(),
               [](const KindSummary&) { return true; });
  tables.print("Against scratch", summary.kinds, comparison_columns(summary), has_pairs);
  tables.print("Against the control", summary.against_controls, comparison_columns(summary),
               has_pairs);
  for (const std::string& name : constant_names(summary)) {
    tables.print("Fitted " + name, summary.kinds, constant_columns(name),
                 [&](const KindSummary& kind) { return find_constant(kind, name) != nullptr; });
  }
  if (summary.kinds.size() > most_kinds) {
    fmt::print(out, "\nThese tables stop at {} rows. `reprise summary` shows all {}.\n", most_kinds,
               grouped(double(summary.kinds.size())));
  }
  tables.print_legend();
  for (const std::string& text : notes(results, summary)) {
    fmt::print(out, "\n");
    print_wrapped(out, text);
  }
}

}  // namespace reprise::analysis
