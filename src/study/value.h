#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reprise/base/error.h"
#include "reprise/expr/parser.h"
#include "reprise/study/study.h"

namespace reprise::study {

/// The parts of a dotted key.
using Path = std::vector<std::string>;

/// A TOML value. Unlike the library's, it keeps its place when copied, and 2 is the same as 2.0.
struct Value {
  enum class Kind { table, list, number, text, other };
  Kind kind = Kind::table;
  Place place{};  // of a text, its first character
  double number = 0;
  std::string text{};          // of any other kind, as TOML
  std::vector<Value> items{};  // of a table, sorted by key

  // Of an item of a table
  std::string key{};
  Place key_place{};
  bool added = false;  // by --set, a sweep or a default

  bool is(Kind wanted) const { return kind == wanted; }
  const Value* find(std::string_view name) const;

  /// The item of a table with that key; an empty table is put there if there is none.
  Value& item(const std::string& name, const Place& origin);

  /// Puts a value at a path within a table. In the list `transfer`, the path goes on with an index,
  /// or else into every table.
  void assign(const Path& path, const Value& value);
};

/// The index that a part of a path gives, as the 0 of transfer.0.lora does.
std::optional<std::size_t> block_index(std::string_view part);

/// The keys of a problem whose place `sample` takes.
inline constexpr std::array grid_keys{"points", "grid"};

/// Assigns within a document, as --set and a sweep do. A problem's `sample` and its `points`
/// replace each other.
void override_key(Value& document, const Path& path, const Value& value);

/// The file's tables, with the overrides applied, and with each key of `sweep` as one dotted text.
Value parse_document(const Source& source);

/// TOML, or else a bare string.
Value parse_value(const std::string& text, const Place& place);
Path parse_path(const std::string& key, const Place& place);

/// As TOML, on one line.
std::string to_toml(const Value& value);
std::string to_toml(const Path& path);

/// A formula or a number, for the parser.
expr::Text text_of(const Value& value);

/// A document with its defaults filled in, as TOML: one full key a line, then the transfers.
std::string to_document(const Value& document);

}  // namespace reprise::study
