#include "reprise/study/edit.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "study/keys.h"
#include "study/network_keys.h"

namespace reprise::study {
namespace {

namespace fs = std::filesystem;

/// A text, and replacements in it at the places that toml++ reports.
class TextEditor {
 public:
  explicit TextEditor(const std::string& text) : text_(text) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    line_starts_.push_back(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text[at] == '\n') line_starts_.push_back(at + 1);
    }
  }

  /// Columns count characters, not bytes.
  std::size_t offset(const toml::source_position& position) const {
    std::size_t at = line_starts_.at(position.line - 1);
    for (std::size_t column = 1; column < position.column && at < text_.size(); ++column) {
      for (++at; at < text_.size() && (text_[at] & 0xc0) == 0x80;) ++at;
    }
    return at;
  }

  std::size_t end_of_line(const toml::source_position& position) const {
    return std::min(text_.size(), text_.find_first_of("\r\n", line_starts_.at(position.line - 1)));
  }

  /// What a key's line has before it.
  std::string before(const toml::key& key) const {
    const std::size_t start = line_starts_.at(key.source().begin.line - 1);
    return text_.substr(start, offset(key.source().begin) - start);
  }

  bool is_in_header(const toml::key& key) const {
    const std::string start = before(key);
    const std::size_t first = start.find_first_not_of(" \t");
    return first != std::string::npos && start[first] == '[';
  }

  bool has_braces(const toml::table& table) const {
    return text_[offset(table.source().begin)] == '{';
  }

  std::string line_break() const { return text_.find("\r\n") == std::string::npos ? "\n" : "\r\n"; }

  void replace(std::size_t first, std::size_t last, std::string with) {
    changes_.emplace(first, std::pair(last, std::move(with)));
  }
  void insert(std::size_t at, std::string addition) { replace(at, at, std::move(addition)); }
  bool has_change_at(std::size_t at) const { return changes_.contains(at); }

  std::string result() const {
    std::string edited;
    std::size_t copied = 0;
    for (const auto& [first, change] : changes_) {
      edited += text_.substr(copied, first - copied) + change.second;
      copied = change.first;
    }
    return edited + text_.substr(copied);
  }

 private:
  const std::string& text_;
  std::vector<std::size_t> line_starts_;
  std::multimap<std::size_t, std::pair<std::size_t, std::string>> changes_;
};

/// The last of a table's `key = value` pairs: the key, and where its value ends.
struct LastPair {
  const toml::key* key;
  toml::source_position end;
};

std::optional<LastPair> last_pair(const toml::table& table, const TextEditor& editor) {
  std::optional<LastPair> last;
  for (const auto& [key, value] : table) {
    if (editor.is_in_header(key)) continue;
    toml::source_position end = value.source().end;
    if (const toml::table* dotted = value.as_table(); dotted && !editor.has_braces(*dotted))
      end = last_pair(*dotted, editor).value().end;
    if (!last || last->end < end) last = {&key, end};
  }
  return last;
}

/// Adds an entry in the way that its table is written. False if the table needs a new header.
bool add_in_place(const toml::table& document, const Entry& entry, const std::string& comment,
                  TextEditor& editor) {
  const toml::table* table = &document;
  std::optional<Path> within_braces;  // the way from the innermost ones to the table
  for (const std::string& name : entry.table) {
    if (table = table->get_as<toml::table>(name); table == nullptr) return false;
    if (within_braces) within_braces->push_back(name);
    if (editor.has_braces(*table)) within_braces.emplace();
  }
  const std::optional<LastPair> last = last_pair(*table, editor);
  if (within_braces) {
    within_braces->push_back(entry.key);
    const std::string pair = fmt::format("{} = {}", to_toml(*within_braces), entry.value);
    if (last) {
      editor.insert(editor.offset(last->end), ", " + pair);
    } else {
      // Braces without pairs take several entries one after another.
      const std::size_t inside = editor.offset(table->source().begin) + 1;
      editor.insert(inside, (editor.has_change_at(inside) ? ", " : "") + pair);
    }
    return true;
  }
  // A table that only the headers of its own tables imply has the place of the first of those.
  const auto shares_line = [&](const auto& item) {
    return item.first.source().begin.line == table->source().begin.line;
  };
  if (!last && std::any_of(table->begin(), table->end(), shares_line)) return false;
  editor.insert(
      editor.end_of_line(last ? last->end : table->source().begin),
      fmt::format("{}{}{} = {}  # {}", editor.line_break(), last ? editor.before(*last->key) : "",
                  entry.key, entry.value, comment));
  return true;
}

/// Calls `visit` for each text that is the value of a key which takes a path, or is in its list.
void for_each_path(const toml::node& node, std::string_view key,
                   const std::function<void(const toml::value<std::string>&)>& visit) {
  constexpr std::array path_keys{"from", "reference", "data", "file"};
  if (const toml::table* table = node.as_table()) {
    for (const auto& [name, item] : *table) for_each_path(item, name.str(), visit);
  } else if (const toml::array* list = node.as_array()) {
    for (const toml::node& item : *list) for_each_path(item, key, visit);
  } else if (node.is_string() &&
             std::ranges::count(path_keys, key.substr(key.rfind('.') + 1)) > 0) {
    visit(*node.as_string());
  }
}

void add_given_paths(const Value& value, const Path& path, std::set<Path>& paths) {
  paths.insert(path);
  for (const Value& item : value.items) {
    Path inner = path;
    if (value.is(Value::Kind::table)) inner.push_back(item.key);
    add_given_paths(item, inner, paths);
  }
}

template <typename Target>
void read_entries(const std::vector<Key<Target>>& keys, std::span<const Entry> entries,
                  Target& target) {
  for (const Key<Target>& key : keys) {
    for (const Entry& entry : entries) {
      if (entry.table.front() == key.section && entry.key == key.name)
        key.read(parse_value(entry.value, {}), target);
    }
  }
}

/// The assignment is KEY=VALUE. Throws toml::parse_error if the text is no TOML.
std::string text_with_override(const std::string& text, const std::string& assignment) {
  const std::size_t sign = assignment.find('=');
  const Path path = parse_path(assignment.substr(0, sign), {});
  const std::string value = to_toml(parse_value(assignment.substr(sign + 1), {}));
  const toml::table document = toml::parse(text);
  toml::node_view<const toml::node> given(document);
  for (const std::string& name : path) given = given[name];
  if (!given) {
    const Entry entry{{path.begin(), path.end() - 1}, to_toml(Path{path.back()}), value};
    return text_with(text, {&entry, 1}, "from --set", {});
  }
  TextEditor editor(text);
  const toml::source_region& region = given.node()->source();
  editor.replace(editor.offset(region.begin), editor.offset(region.end), value);
  return editor.result();
}

}  // namespace

GivenKeys::GivenKeys(const Source& source) {
  const Value document = parse_document(source);
  add_given_paths(document, {}, paths_);
  if (const Value* sweep = document.find("sweep")) {
    for (const Value& list : sweep->items) {
      Path path = parse_path(list.key, list.key_place);
      if (path.size() > 2 && path[0] == "transfer" && block_index(path[1]))
        path.erase(path.begin() + 1);
      for (; !path.empty(); path.pop_back()) paths_.insert(path);
    }
  }
  for (const Value& table : document.find("problem")->items) {
    const Value* parent = table.find("extends");
    parents_[table.key] = parent == nullptr ? "" : parent->text;
  }
}

train::Recipe with_entries(train::Recipe recipe, std::span<const Entry> entries) {
  read_entries(recipe_keys(), entries, recipe);
  check_network(recipe, {});
  return recipe;
}

problem::Problem with_entries(problem::Problem problem, std::span<const Entry> entries) {
  ProblemTable table;
  read_entries(problem_keys(), entries, table);
  if (table.sample) {
    apply_sample(*table.sample, problem);
  } else if (!table.points.empty()) {
    problem.points.assign(problem.dimension(), table.points.front());
    problem.grid = table.grid.value_or(problem.grid);
  }
  return problem;
}

std::string text_with(const std::string& text, std::span<const Entry> entries,
                      const std::string& comment, std::span<const std::string> closing) {
  const toml::table document = toml::parse(text);
  TextEditor editor(text);
  std::map<Path, std::vector<std::string>> new_tables;
  for (const Entry& entry : entries) {
    if (add_in_place(document, entry, comment, editor)) continue;
    new_tables[entry.table].push_back(
        fmt::format("{} = {}  # {}", entry.key, entry.value, comment));
  }
  std::vector<std::string> lines;
  for (const auto& [table, pairs] : new_tables) {
    lines.insert(lines.end(), {"", fmt::format("[{}]", to_toml(table))});
    lines.insert(lines.end(), pairs.begin(), pairs.end());
  }
  if (!closing.empty()) lines.emplace_back();
  for (const std::string& line : closing) lines.push_back("# " + line);

  std::string edited = editor.result();
  const std::string line_break = editor.line_break();
  if (!edited.ends_with('\n')) edited += line_break;
  for (const std::string& line : lines) edited += line + line_break;
  return edited;
}

Study with_overrides_in_text(const Study& study) {
  if (study.source.overrides.empty()) return study;
  Source edited = study.source;
  edited.overrides.clear();
  try {
    for (const std::string& assignment : study.source.overrides)
      edited.text = text_with_override(edited.text, assignment);
    if (Study same = load(edited); same.resolved == study.resolved) return same;
  } catch (const toml::parse_error&) {
    // Refused below, as any edit is that does not give the same study.
  } catch (const InputError&) {
  }
  throw InputError({study.source.file},
                   "these values of --set cannot be written into a copy of the study, since that "
                   "takes more than replacing values and adding keys",
                   "Make the change in the file. That is needed for keys of a [[transfer]] block, "
                   "and where `points` and `sample` replace each other.");
}

std::string text_moved_to(const Study& study, const fs::path& file) {
  // Links in the two folders' paths are followed, since ".." leads out of where a link leads.
  const auto folder_of = [](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path).parent_path());
  };
  const fs::path way_back = folder_of(study.source.file).lexically_relative(folder_of(file));
  if (way_back == ".") return study.source.text;
  TextEditor editor(study.source.text);
  for_each_path(toml::parse(study.source.text), "", [&](const toml::value<std::string>& path) {
    const bool names_file = study.source.files.contains(*path) ||
                            std::ranges::count(study.transfers, *path, &Transfer::from) > 0;
    if (!names_file || fs::path(*path).is_absolute()) return;
    editor.replace(editor.offset(path.source().begin), editor.offset(path.source().end),
                   to_toml(Value{.kind = Value::Kind::text, .text = way_back / *path}));
  });
  return editor.result();
}

}  // namespace reprise::study
