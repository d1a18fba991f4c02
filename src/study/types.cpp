#include "study/types.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <unordered_set>

#include "reprise/base/spelling.h"
#include "study/syntax_hints.h"

namespace reprise::study {
namespace {

double number_in(const Value& value) {
  if (value.is(Value::Kind::number)) {
    if (!std::isfinite(value.number)) throw Mismatch{&value, "Give a finite number."};
    return value.number;
  }
  double number = 0;
  const char* end = value.text.data() + value.text.size();
  const auto read = std::from_chars(value.text.data(), end, number);
  if (!value.is(Value::Kind::text) || read.ec != std::errc()) throw Mismatch{&value};
  throw Mismatch{&value,
                 *read.ptr == ','
                     ? "Write a decimal point, not a decimal comma, or put a list in brackets."
                 : read.ptr == end ? "Write the number without quotes."
                                   : ""};
}

}  // namespace

InputError refusal(const std::string& key, const std::string& type, const Value& given,
                   const Mismatch& mismatch) {
  constexpr std::size_t longest_shown = 100;
  std::string found = to_toml(*mismatch.found);
  if (found.size() > longest_shown) found = "this value";
  const bool is_whole = mismatch.found == &given;
  if (!is_whole && !mismatch.found->key.empty()) found = mismatch.found->key + " = " + found;
  return {
      mismatch.found->place, fmt::format("{} cannot {} {}", key, is_whole ? "be" : "hold", found),
      fmt::format("It takes {}.{}{}", type, mismatch.remedy.empty() ? "" : " ", mismatch.remedy)};
}

Type<std::int64_t> whole(std::int64_t least, std::int64_t most) {
  const auto low = static_cast<double>(least), high = static_cast<double>(most);
  return {fmt::format("a whole number from {} to {}", grouped(low), grouped(high)),
          [=](const Value& value) {
            const double number = number_in(value);
            if (number > high) throw Mismatch{&value, "This is past the limit."};
            if (number < low || number != std::floor(number)) throw Mismatch{&value};
            return static_cast<std::int64_t>(number);
          }};
}

Type<int> count(int least, int most) {
  const Type<std::int64_t> wide = whole(least, most);
  return {wide.description, [=](const Value& value) { return static_cast<int>(wide.read(value)); }};
}

Type<double> real(char opening, double low, double high, char closing) {
  return {!std::isinf(high) ? fmt::format("a number in {}{}, {}{}", opening, low, high, closing)
          : std::isinf(low) ? "a number"
          : opening == '['  ? fmt::format("a number of {} or more", low)
                            : fmt::format("a number above {}", low),
          [=](const Value& value) {
            const double number = number_in(value);
            const bool above = opening == '[' ? number >= low : number > low;
            const bool below = closing == ']' ? number <= high : number < high;
            if (!above || !below) throw Mismatch{&value};
            return number;
          }};
}

Type<double> positive() { return real('(', 0, std::numeric_limits<double>::infinity(), ')'); }

Type<int> word(const std::vector<std::string>& choices) {
  const auto last = choices.end() - 1;
  return {choices.size() == 1
              ? fmt::format(R"("{}")", *last)
              : fmt::format(R"("{}" or "{}")", fmt::join(choices.begin(), last, R"(", ")"), *last),
          [=](const Value& value) {
            if (!value.is(Value::Kind::text)) throw Mismatch{&value};
            const auto found = std::ranges::find(choices, value.text);
            if (found == choices.end()) {
              const std::optional<std::string> meant = likely_meant(value.text, choices);
              throw Mismatch{&value, meant ? fmt::format("Did you mean '{}'?", *meant) : ""};
            }
            return static_cast<int>(found - choices.begin());
          }};
}

Type<WordOrCount> word_or_count(const std::vector<std::string>& words, int least, int most) {
  const Type<int> named = word(words), number = count(least, most);
  return {named.description + ", or " + number.description, [=](const Value& value) {
            return value.is(Value::Kind::text) ? WordOrCount{named.read(value)}
                                               : WordOrCount{std::nullopt, number.read(value)};
          }};
}

Type<Value> text(std::string description) {
  return {std::move(description), [](const Value& value) {
            if (!value.is(Value::Kind::text)) throw Mismatch{&value, "Write it in quotes."};
            return value;
          }};
}

Type<Value> formula() {
  return {"a number or a formula", [](const Value& value) {
            if (!value.is(Value::Kind::text)) number_in(value);
            return value;
          }};
}

Type<Value> inline_table(const std::string& example) {
  return {fmt::format("a table such as `{}`", example), [](const Value& value) {
            if (!value.is(Value::Kind::table)) throw Mismatch{&value};
            return value;
          }};
}

void require_at_most(double count, double limit, std::string_view noun, const Place& place,
                     const std::string& remedy) {
  if (count <= limit) return;
  throw InputError(place,
                   fmt::format("{} are past the limit of {}", counted(count, noun), grouped(limit)),
                   remedy);
}

void require_distinct(const Value& list) {
  std::unordered_set<std::string> seen;
  for (const Value& item : list.items) {
    if (!seen.insert(to_toml(item)).second) {
      throw InputError(item.place, fmt::format("{} is listed twice", to_toml(item)),
                       "List it once.");
    }
  }
}

}  // namespace reprise::study
