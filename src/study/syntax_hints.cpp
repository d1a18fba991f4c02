#include "study/syntax_hints.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>

#include "reprise/base/spelling.h"
#include "reprise/expr/parser.h"

namespace reprise::study {
namespace {

/// Words of other programs and of the literature, each with the one that a study uses.
constexpr std::pair<std::string_view, std::string_view> synonyms[]{{"soft", "penalty"},
                                                                   {"hard", "trial"},
                                                                   {"xavier", "glorot"},
                                                                   {"layers", "hidden"},
                                                                   {"width", "hidden"},
                                                                   {"neurons", "hidden"},
                                                                   {"lr", "learning_rate"},
                                                                   {"iterations", "epochs"},
                                                                   {"steps", "epochs"},
                                                                   {"single", "float32"},
                                                                   {"double", "float64"},
                                                                   {"min", "above"},
                                                                   {"max", "below"},
                                                                   {"lower", "above"},
                                                                   {"upper", "below"},
                                                                   {"num_domain", "interior"},
                                                                   {"num_boundary", "boundary"},
                                                                   {"num_initial", "initial"}};

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

std::string_view line_of(std::string_view document, int number) {
  if (document.starts_with("\ufeff")) document.remove_prefix(3);
  for (int line = 1; line < number && has(document, "\n"); ++line) {
    document.remove_prefix(document.find('\n') + 1);
  }
  return document.substr(0, document.find_first_of("\r\n"));
}

/// The line without its comment and the insides of its strings and lists.
std::string skeleton(std::string_view line, bool with_lists) {
  std::string kept;
  char quote = 0;
  int brackets = 0;
  for (const char c : line) {
    if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '"' || c == '\'') {
      quote = c;
    } else if (c == '#') {
      break;
    } else {
      brackets += c == '[' ? 1 : c == ']' ? -1 : 0;
      if (with_lists || brackets == 0) kept += c;
    }
  }
  return kept;
}

bool has_decimal_comma(std::string_view text) {
  const auto digit = [](unsigned char c) { return std::isdigit(c) != 0; };
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    if (text[i] == ',' && digit(text[i - 1]) && digit(text[i + 1])) return true;
  }
  return false;
}

const char* remedy_for(std::string_view line, std::string_view complaint) {
  const std::string bare = skeleton(line, true);
  if (has(complaint, "utf-8")) return "Save the file as UTF-8.";
  if (has(complaint, "after '\\r'"))
    return "Save the file with LF or CRLF line ends, not CR alone.";
  if (line.starts_with("```")) return "Remove the lines of backticks, which belong to Markdown.";
  if (has(bare, "“") || has(bare, "”") || has(bare, "‘") || has(bare, "„")) {
    return "Use straight quotes (\"), not curly ones.";
  }
  if (has(bare, "\u2212") || has(bare, "\u2013")) {
    return "Outside quotes, a minus must be the keyboard's '-', not the Unicode minus or a dash.";
  }
  if (has(bare, "\u00a0")) return "Replace the no-break space with an ordinary one.";
  if (std::ranges::any_of(bare, [](unsigned char c) { return c >= 0x80; })) {
    return "Put a name with letters beyond a to z in quotes, as in \"α\" = 0.1.";
  }
  if (has(complaint, "redefine"))
    return "Give each key and table once. Transfers go in [[transfer]].";
  if (has(complaint, "escape")) return "Write plain text, not LaTeX: a backslash starts an escape.";
  if (has_decimal_comma(skeleton(line, false))) {
    return "This looks like a decimal comma: write 0.5, with a point, and no commas in thousands.";
  }
  if (has(complaint, "inline table") && !has(bare, "}")) {
    return "Keep { ... } on one line, or give the table a header, as in [problem.NAME.parameters].";
  }
  if (has(complaint, "string")) return "Close the quotes on the same line.";
  if (has(complaint, "array")) return "Put commas between a list's items, and formulas in quotes.";
  return "Write key = value, with words and formulas in quotes (\"2*pi\"), and numbers as 0.5 or "
         "1e-3.";
}

}  // namespace

InputError syntax_error(std::string_view document, const Place& place, std::string_view complaint) {
  if (document.starts_with("\xff\xfe") || document.starts_with("\xfe\xff")) {
    return {{place.file, 1}, "the file is saved as UTF-16", "Save it as UTF-8."};
  }
  if (document.starts_with("\x89HDF")) {
    return {{place.file}, "this is a result file, not a study", "Give the study's TOML file."};
  }
  const std::string_view line = line_of(document, place.line);
  const std::string cause = "this is not valid TOML. " + std::string(complaint);
  const char* remedy = remedy_for(line, complaint);
  if (has(complaint, "utf-8")) return {place, cause, remedy};
  return expr::error_at({std::string(line), {place.file, place.line, 1}},
                        std::max(0, place.column - 1), cause, remedy);
}

std::optional<std::string> likely_meant(std::string_view word,
                                        const std::vector<std::string>& known) {
  for (const auto& [theirs, ours] : synonyms) {
    if (word == theirs && std::ranges::count(known, ours) > 0) return std::string(ours);
  }
  return nearest(word, known);
}

void warn_of_decimal_commas(const Value& value, std::vector<std::string>& warnings) {
  for (const Value& item : value.items) warn_of_decimal_commas(item, warnings);
  if (!value.is(Value::Kind::list)) return;
  const Value* tight = nullptr;
  bool spaced = false;
  for (std::size_t i = 1; i < value.items.size(); ++i) {
    const Value &before = value.items[i - 1], &after = value.items[i];
    if (!before.is(Value::Kind::number) || !after.is(Value::Kind::number)) return;
    const auto gap = after.place.column - before.place.column - std::ssize(to_toml(before));
    if (gap == 1 && after.place.line == before.place.line) tight = &after;
    spaced = spaced || gap > 1;
  }
  if (tight == nullptr || !spaced) return;
  warnings.push_back(located(
      tight->place, fmt::format("this is read as {}. If it has a decimal comma, write a point.",
                                to_toml(value))));
}

}  // namespace reprise::study
