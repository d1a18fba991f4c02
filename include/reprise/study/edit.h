#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "reprise/study/study.h"

/// Changes to a study's file that leave the rest of its text as it was.
namespace reprise::study {

/// A key of a table, with its value as TOML.
struct Entry {
  std::vector<std::string> table;
  std::string key, value;

  bool operator==(const Entry&) const = default;
};

/// The keys that a study's author wrote or swept, as against those left at their defaults.
class GivenKeys {
 public:
  explicit GivenKeys(const Source& source);

  /// Whether that key is given, or any within it. A key of any block counts as transfer.KEY.
  bool has(const std::vector<std::string>& path) const { return paths_.contains(path); }

  /// For each [problem.NAME] table, the one that it extends, or else an empty name.
  const std::map<std::string, std::string>& parents() const { return parents_; }

 private:
  std::set<std::vector<std::string>> paths_;
  std::map<std::string, std::string> parents_;
};

/// As if the study had the entries. Throws InputError for a network that cannot be.
train::Recipe with_entries(train::Recipe recipe, std::span<const Entry> entries);

/// As if its table had the entries: either `sample`, or one count of `points` and perhaps `grid`.
problem::Problem with_entries(problem::Problem problem, std::span<const Entry> entries);

/// A study's text with entries that it lacks. Each new line ends in the comment, and the closing
/// lines come last, as comments too.
std::string text_with(const std::string& text, std::span<const Entry> entries,
                      const std::string& comment, std::span<const std::string> closing);

/// The same study, with its overrides written into its text. Throws InputError if that takes more
/// than replacing values and adding keys.
Study with_overrides_in_text(const Study& study);

/// A study's text, with its relative paths leading to the same files from another file's folder.
std::string text_moved_to(const Study& study, const std::filesystem::path& file);

}  // namespace reprise::study
