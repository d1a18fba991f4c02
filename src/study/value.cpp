#include "study/value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <optional>
#include <span>
#include <sstream>

#include "reprise/base/spelling.h"
#include "study/syntax_hints.h"

namespace reprise::study {
namespace {

constexpr int max_table_depth = 32;

std::string formatted(const toml::node& node) {
  std::ostringstream stream;
  stream << toml::toml_formatter(node, toml::format_flags::allow_unicode_strings);
  return stream.str();
}

/// Places within a file have lines; those within an option do not.
struct Converter {
  Place origin;
  bool has_lines;

  Place place_of(const toml::source_region& region) const {
    if (!has_lines) return origin;
    return {origin.file, static_cast<int>(region.begin.line),
            static_cast<int>(region.begin.column)};
  }

  /// Escapes and line breaks leave the columns within a string unknown.
  Place place_of_text(const toml::source_region& region, const std::string& text) const {
    Place place = place_of(region);
    const auto length = std::ranges::count_if(text, [](char c) { return (c & 0xc0) != 0x80; });
    const auto quotes = std::ptrdiff_t{region.end.column} - region.begin.column - length;
    const bool verbatim = has_lines && region.begin.line == region.end.line && quotes == 2;
    place.column = verbatim ? place.column + 1 : 0;
    return place;
  }

  Value convert(const toml::node& node, int depth = 0) const {
    Value value{Value::Kind::table, place_of(node.source())};
    if (depth > max_table_depth) {
      throw InputError(value.place, "tables and lists nest too deeply",
                       "No key needs over 6 levels.");
    }
    if (const toml::table* table = node.as_table()) {
      for (const auto& [key, item] : *table) {
        value.items.push_back(convert(item, depth + 1));
        value.items.back().key = key.str();
        value.items.back().key_place = place_of(key.source());
      }
    } else if (const toml::array* list = node.as_array()) {
      value.kind = Value::Kind::list;
      for (const toml::node& item : *list) value.items.push_back(convert(item, depth + 1));
    } else if (node.is_number()) {
      value.kind = Value::Kind::number;
      value.number = node.is_integer() ? static_cast<double>(node.as_integer()->get())
                                       : node.as_floating_point()->get() + 0.0;
    } else if (const auto* text = node.as_string()) {
      value = {Value::Kind::text, place_of_text(node.source(), text->get()), 0, text->get()};
    } else {
      value.kind = Value::Kind::other;
      value.text = formatted(node);
    }
    return value;
  }
};

std::optional<Value> try_parse(const std::string& text, const Place& place) {
  try {
    return Converter{place, false}.convert(toml::parse(text));
  } catch (const toml::parse_error&) {
    return std::nullopt;
  }
}

std::string string_text(const std::string& text) {
  return formatted(toml::value<std::string>(text));
}

std::string key_text(const std::string& key) {
  const auto bare = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  return !key.empty() && std::ranges::all_of(key, bare) ? key : string_text(key);
}

std::string entry_text(const Value& item) { return key_text(item.key) + " = " + to_toml(item); }

/// Lets network.hidden = [...] under [sweep] mean the same as "network.hidden" = [...].
void flatten(const Value& table, const Path& prefix, Value& flat) {
  for (const Value& item : table.items) {
    Path path = prefix.empty() ? parse_path(item.key, item.key_place) : prefix;
    if (!prefix.empty()) path.push_back(item.key);
    if (item.is(Value::Kind::table)) {
      flatten(item, path, flat);
    } else if (flat.find(to_toml(path)) != nullptr) {
      throw InputError(item.key_place, fmt::format("{} is swept twice", to_toml(path)),
                       "Give it one list.");
    } else {
      flat.assign({to_toml(path)}, item);
    }
  }
}

void flatten_sweep(Value& document) {
  const Value* sweep = document.find("sweep");
  if (sweep == nullptr || !sweep->is(Value::Kind::table)) return;
  Value flat;
  flatten(*sweep, {}, flat);
  document.item("sweep", {}).items = std::move(flat.items);
}

void apply_override(const std::string& assignment, Value& document) {
  const Place place{"--set " + assignment};
  const std::size_t sign = assignment.find('=');
  if (sign == std::string::npos) {
    throw InputError(place, "the '=' is missing", "Write KEY=VALUE, as in --set study.seeds=3.");
  }
  Path path = parse_path(assignment.substr(0, sign), place);
  if (path.size() > 2 && path[0] == "sweep") {  // a shell takes the quotes off the swept key
    path = {"sweep", to_toml(Path(path.begin() + 1, path.end()))};
  }
  override_key(document, path, parse_value(assignment.substr(sign + 1), place));
  flatten_sweep(document);
}

void assign_within(Value& target, std::span<const std::string> path, const Value& value) {
  const Place& origin = value.key_place.file.empty() ? value.place : value.key_place;
  if (path.empty()) {
    Value placed = value;
    placed.key = target.key;
    placed.key_place = origin;
    placed.added = target.added;
    target = std::move(placed);
  } else if (target.is(Value::Kind::table)) {
    assign_within(target.item(path[0], origin), path.subspan(1), value);
  } else if (target.is(Value::Kind::list) && target.key == "transfer") {
    const std::optional<std::size_t> index = block_index(path[0]);
    if (!index) {
      for (Value& block : target.items) assign_within(block, path, value);
    } else if (*index < target.items.size()) {
      assign_within(target.items[*index], path.subspan(1), value);
    } else {
      throw InputError(origin,
                       fmt::format("there is no transfer {}: the study has {}", *index,
                                   counted(double(target.items.size()), "[[transfer]] block")),
                       "The blocks are numbered from 0, in the order of the file.");
    }
  } else {
    throw InputError(origin, fmt::format("'{}' has no key '{}' within it", target.key, path[0]),
                     fmt::format("Give '{}' a whole new value.", target.key));
  }
}

void write_entries(const Value& table, const std::string& prefix, std::string& text) {
  for (const Value& item : table.items) {
    if (item.is(Value::Kind::table) && !item.items.empty()) {
      write_entries(item, prefix + key_text(item.key) + ".", text);
    } else if (!prefix.empty() || item.key != "transfer") {
      text += prefix + entry_text(item) + "\n";
    }
  }
}

}  // namespace

const Value* Value::find(std::string_view name) const {
  if (!is(Value::Kind::table)) return nullptr;
  const auto found = std::ranges::lower_bound(items, name, std::less<>(), &Value::key);
  return found != items.end() && found->key == name ? &*found : nullptr;
}

Value& Value::item(const std::string& name, const Place& origin) {
  const auto found = std::ranges::lower_bound(items, name, {}, &Value::key);
  if (found != items.end() && found->key == name) return *found;
  return *items.insert(found, {.place = origin, .key = name, .key_place = origin, .added = true});
}

void Value::assign(const Path& path, const Value& value) { assign_within(*this, path, value); }

std::optional<std::size_t> block_index(std::string_view part) {
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(part.begin(), part.end(), index);
  return error == std::errc() && end == part.end() ? std::optional(index) : std::nullopt;
}

void override_key(Value& document, const Path& path, const Value& value) {
  document.assign(path, value);
  if (path.size() < 3 || path[0] != "problem") return;
  std::erase_if(document.item(path[0], {}).item(path[1], {}).items, [&](const Value& other) {
    return path[2] == "sample" ? std::ranges::count(grid_keys, other.key) > 0
                               : path[2] == "points" && other.key == "sample";
  });
}

Value parse_document(const Source& source) {
  const Converter converter{{source.file}, true};
  Value document;
  try {
    document = converter.convert(toml::parse(source.text));
  } catch (const toml::parse_error& error) {
    throw syntax_error(source.text, converter.place_of(error.source()), error.description());
  }
  document.place = {source.file};
  flatten_sweep(document);
  for (const std::string& assignment : source.overrides) apply_override(assignment, document);
  return document;
}

Value parse_value(const std::string& text, const Place& place) {
  const std::optional<Value> table = try_parse("value = " + text, place);
  if (table && table->items.size() == 1) return table->items[0];
  const std::size_t first = std::min(text.size(), text.find_first_not_of(' '));
  return {Value::Kind::text, place, 0, text.substr(first, text.find_last_not_of(' ') + 1 - first)};
}

Path parse_path(const std::string& key, const Place& place) {
  // Without quotes any text between dots is a part, so that Greek names need none.
  Path path;
  if (key.find_first_of("\"'") == std::string::npos) {
    std::istringstream parts(key + ".");
    for (std::string part; std::getline(parts >> std::ws, part, '.');) {
      path.push_back(part.erase(part.find_last_not_of(' ') + 1));
    }
  } else if (const std::optional<Value> table = try_parse(key + " = 0", place)) {
    for (const Value* at = &*table; at->items.size() == 1; at = at->items.data()) {
      path.push_back(at->items[0].key);
    }
  }
  if (path.empty() || path.size() > max_table_depth || std::ranges::count(path, "") > 0) {
    throw InputError(place, fmt::format("'{}' is not a key", key),
                     "Join its parts with dots, as in network.hidden.");
  }
  return path;
}

std::string to_toml(const Value& value) {
  std::vector<std::string> items;
  items.reserve(value.items.size());
  for (const Value& item : value.items) {
    items.push_back(value.is(Value::Kind::table) ? entry_text(item) : to_toml(item));
  }
  switch (value.kind) {
    case Value::Kind::table:
      return items.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(items, ", "));
    case Value::Kind::list: return fmt::format("[{}]", fmt::join(items, ", "));
    case Value::Kind::number: return fmt::format("{}", value.number);
    case Value::Kind::text: return string_text(value.text);
    default: return value.text;
  }
}

std::string to_toml(const Path& path) {
  std::string text;
  for (const std::string& part : path) text += (text.empty() ? "" : ".") + key_text(part);
  return text;
}

expr::Text text_of(const Value& value) {
  return {value.is(Value::Kind::text) ? value.text : to_toml(value), value.place};
}

std::string to_document(const Value& document) {
  std::string text;
  write_entries(document, "", text);
  for (const Value& block : document.find("transfer")->items) {
    text += "\n[[transfer]]\n";
    write_entries(block, "", text);
  }
  return text;
}

}  // namespace reprise::study
