#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reprise/study/names.h"
#include "study/value.h"

namespace reprise::study {

/// Thrown by a type for a value that is not of it. The key turns it into a message.
struct Mismatch {
  const Value* found;
  std::string remedy{};
};

/// The message for a key that was given a value, of which the mismatch may be only a part.
InputError refusal(const std::string& key, const std::string& type, const Value& given,
                   const Mismatch& mismatch);

/// What a key accepts: in words, for messages and the reference, and as a check.
template <typename T>
struct Type {
  std::string description;
  std::function<T(const Value&)> read;
};

Type<std::int64_t> whole(std::int64_t least, std::int64_t most);
Type<int> count(int least, int most);

/// Finite, and within an interval such as "(0, 1]".
Type<double> real(char opening, double low, double high, char closing);
Type<double> positive();

/// The index of one of some words.
Type<int> word(const std::vector<std::string>& choices);

/// The index of one of some words, or else a count.
struct WordOrCount {
  std::optional<int> word;
  int count = 0;
};
Type<WordOrCount> word_or_count(const std::vector<std::string>& words, int least, int most);

/// These check the value, and keep it for its place.
Type<Value> text(std::string description);
Type<Value> formula();
Type<Value> inline_table(const std::string& example);

/// One of an enumeration's names, from the value `first` on.
template <typename Enum>
Type<Enum> choice(int first = 0) {
  const Type<int> index = word({names<Enum>.begin() + first, names<Enum>.end()});
  return {index.description,
          [=](const Value& value) { return static_cast<Enum>(first + index.read(value)); }};
}

/// Throws InputError if there are more of a thing than its limit allows.
void require_at_most(double count, double limit, std::string_view noun, const Place& place,
                     const std::string& remedy);

/// Throws InputError if a list has an item twice.
void require_distinct(const Value& list);

enum class Items { any, some, distinct };  // the last two are never empty

/// A single item stands for a list of one.
template <typename T>
Type<std::vector<T>> list_of(const Type<T>& item, Items rule) {
  const auto read = [=](const Value& value) {
    if (!value.is(Value::Kind::list)) return std::vector<T>{item.read(value)};
    if (rule != Items::any && value.items.empty()) throw Mismatch{&value, "Give at least one."};
    std::vector<T> list;
    list.reserve(value.items.size());
    for (const Value& each : value.items) list.push_back(item.read(each));
    if (rule == Items::distinct) require_distinct(value);
    return list;
  };
  return {item.description + ", or a list of such", read};
}

}  // namespace reprise::study
