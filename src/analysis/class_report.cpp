#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "reprise/analysis/classes.h"
#include "reprise/study/names.h"
#include "writer.h"

namespace reprise::analysis {
namespace {

using store::Results;

const std::string& name_in(const Results& results, const Similarities& group, int problem) {
  return study::target_of(results.study(), results.plan().kinds[group.kinds[problem]]).name;
}

/// Each problem's class, numbered from 1 in the order of their first members.
std::vector<int> class_numbers(const Similarities& group) {
  std::map<int, int> by_representative;
  std::vector<int> numbers;
  for (const int representative : group.representatives) {
    const int next = static_cast<int>(by_representative.size()) + 1;
    numbers.push_back(by_representative.try_emplace(representative, next).first->second);
  }
  return numbers;
}

/// A row for each problem, by class, with what its representative and its nearest source give it.
std::vector<Cells> member_rows(const Results& results, const Similarities& group) {
  const std::vector<int> numbers = class_numbers(group);
  std::multimap<std::pair<int, bool>, Cells> ordered;
  for (int target = 0; target < std::ssize(group.kinds); ++target) {
    const int representative = group.representatives[target];
    Link from_representative;
    const Link* nearest = nullptr;
    for (const Link& link : group.links_to(target)) {
      if (link.source == target) continue;
      if (link.source == representative) from_representative = link;
      if (!nearest || link.score > nearest->score) nearest = &link;
    }
    ordered.emplace(std::pair(numbers[target], target != representative),
                    Cells{fmt::format("{}", numbers[target]), name_in(results, group, target),
                          nearest ? name_in(results, group, nearest->source) : "",
                          gain_text(nearest ? nearest->score : unmeasured),
                          gain_text(nearest ? nearest->gain : unmeasured),
                          gain_text(from_representative.score), gain_text(from_representative.gain),
                          target == representative ? "representative" : ""});
  }
  const study::Kind& kind = results.plan().kinds[group.kinds[0]];
  std::vector<Cells> rows{{heading("Classes", results.study(), kind)}};
  for (auto& [place, cells] : ordered) rows.push_back(std::move(cells));
  return rows;
}

}  // namespace

void print_classes(std::FILE* out, const Results& results, std::span<const Similarities> all) {
  const LegendEntry columns[]{
      {"class",
       "A group of problems that should all train faster from the weights of one of them, which is "
       "its representative."},
      {"problem", ""},
      {"nearest source", "The other problem whose trained weights are predicted to start it best."},
      {"score",
       "The predicted gain from copying those weights, from a few epochs of training. Above 0 is "
       "better than random weights, and 1 means a tenth of the error."},
      {"gain",
       "The gain that was measured, if the study has that transfer: by how many powers of ten the "
       "error is lower, as a mean over the first tenth of the epochs."},
      {"class score", "The score of the class's representative as the source."},
      {"class gain", "The measured gain with the representative as the source."},
      {"", ""}};
  Cells header;
  for (const LegendEntry& column : columns) header.push_back(column.title);
  fmt::print(out, "These tables group the problems by how well they start one another.\n");
  for (const Similarities& group : all) print_aligned(out, header, member_rows(results, group), 3);
  print_legend(out, columns);
}

void print_classes_csv(std::FILE* out, const Results& results, std::span<const Similarities> all) {
  CsvWriter csv(out);
  for (const char* name : {"setting", "method", "source", "target", "score", "gain", "source_class",
                           "target_class", "representative"}) {
    csv.add(name);
  }
  csv.end_row();
  for (const Similarities& group : all) {
    const study::Kind& kind = results.plan().kinds[group.kinds[0]];
    const std::vector<int> numbers = class_numbers(group);
    for (const Link& link : group.links) {
      csv.add(results.study().settings[kind.setting].name);
      csv.add(study::name_of(kind.method));
      csv.add(name_in(results, group, link.source));
      csv.add(name_in(results, group, link.target));
      csv.add(link.score);
      csv.add(link.gain);
      csv.add(numbers[link.source]);
      csv.add(numbers[link.target]);
      csv.add(name_in(results, group, group.representatives[link.target]));
      csv.end_row();
    }
  }
}

}  // namespace reprise::analysis
