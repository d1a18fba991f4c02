#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "reprise/base/spelling.h"
#include "reprise/problem/checks.h"
#include "reprise/problem/notation.h"
#include "reprise/reference/uniqueness.h"
#include "reprise/study/study.h"
#include "reprise/train/model.h"

namespace reprise::study {
namespace {

/// Keeps one warning for each place, cause and family, since a thousand members would bury the
/// rest.
class GroupedWarnings {
 public:
  void add(const problem::Problem& problem, const std::string& warning) {
    // Members of a family differ in their names, and in the numbers that they lead to.
    const std::size_t named =
        std::min(warning.find(problem.name, warning.find(": problem ")), warning.size());
    std::string cause = warning.substr(std::min(warning.size(), named + problem.name.size()));
    std::erase_if(cause, [](char c) {
      return std::string_view("0123456789.e+-").find(c) != std::string_view::npos;
    });
    const std::string key = warning.substr(0, named) + std::string(family_of(problem)) + cause;
    const auto [entry, fresh] = index_.try_emplace(key, entries_.size());
    if (fresh) entries_.push_back({warning, &problem, 0});
    Entry& first = entries_[entry->second];
    if (first.last != &problem) ++first.others;
    first.last = &problem;
  }

  void append_to(std::vector<std::string>& warnings) const {
    for (const Entry& entry : entries_) {
      warnings.push_back(entry.others == 0
                             ? entry.warning
                             : fmt::format("{}\n  The same goes for {} of this problem.",
                                           entry.warning, counted(entry.others, "more variant")));
    }
  }

 private:
  struct Entry {
    std::string warning;
    const problem::Problem* last;
    int others;
  };
  std::map<std::string, std::size_t> index_;
  std::vector<Entry> entries_;
};

/// Which problems are trained under `trial`, if only as sources.
std::vector<bool> under_trial(const Study& study) {
  std::vector<bool> trial(study.settings.front().problems.size());
  for (int index = 0; index < std::ssize(trial); ++index)
    trial[index] = runs_under(study, index, problem::Method::trial);
  for (const Transfer& transfer : study.transfers) {
    if (transfer.source_method != problem::Method::trial) continue;
    for (const int source : transfer.sources) trial[source] = true;
    for (std::size_t i = 0; i + 1 < transfer.chain.size(); ++i) trial[transfer.chain[i]] = true;
  }
  return trial;
}

}  // namespace

std::vector<std::string> validate(const Study& study) {
  const std::vector<bool> trial = under_trial(study);
  GroupedWarnings grouped_warnings;
  std::set<std::pair<const problem::Problem*, bool>> lists;
  std::set<std::pair<std::size_t, std::uint64_t>> checked;
  for (const Setting& setting : study.settings) {
    if (!lists.emplace(setting.problems.data(), setting.recipe.scale).second) continue;
    for (std::size_t index = 0; index < setting.problems.size(); ++index) {
      const problem::Problem& problem = setting.problems[index];
      if (checked.emplace(index, fingerprint(problem)).second) {
        for (const std::string& warning : problem::check(problem))
          grouped_warnings.add(problem, warning);
        reference::check_uniqueness(problem);
      }
      // Under `penalty`, only a guess can make a form unfit.
      if (!trial[index] && problem.guess.empty()) continue;
      train::make_model(problem, setting.recipe,
                        trial[index] ? problem::Method::trial : problem::Method::penalty);
    }
  }
  std::vector<std::string> warnings = study.warnings;
  warnings.insert(warnings.end(), study.choices.begin(), study.choices.end());
  grouped_warnings.append_to(warnings);
  return warnings;
}

}  // namespace reprise::study
