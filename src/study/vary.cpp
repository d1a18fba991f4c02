#include "study/vary.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_set>

#include "reprise/expr/folding.h"
#include "reprise/expr/parser.h"
#include "reprise/study/limits.h"
#include "study/layout.h"

namespace reprise::study {
namespace {

template <typename T>
T read_part(const Value& range, const std::string& name, const Type<T>& type) {
  const Value* part = range.find(name);
  if (part == nullptr) {
    throw InputError(range.place, fmt::format("the range of {} has no `{}`", range.key, name),
                     "Write { from = 1, to = 4, count = 7 }.");
  }
  try {
    return type.read(*part);
  } catch (const Mismatch& mismatch) {
    throw refusal(fmt::format("`{}` in the range of {}", name, range.key), type.description, *part,
                  mismatch);
  }
}

double read_end(const Value& range, const std::string& name) {
  const Value end = read_part(range, name, formula());
  expr::Scope none;
  return end.is(Value::Kind::number) ? end.number
                                     : expr::parse({end.text, end.place}, none).value();
}

/// To 13 digits of `size`, so that a range through 0.3 or 0 holds the same number as a list would.
double tidied(double number, double size) {
  if (std::abs(number) < 1e-13 * size) return 0;
  const int lost = number == 0 ? 0 : static_cast<int>(std::log10(size / std::abs(number)));
  const std::string digits = fmt::format("{:.{}g}", number, std::max(1, 13 - lost));
  double tidy = number;
  std::from_chars(digits.data(), digits.data() + digits.size(), tidy);
  return std::abs(tidy - number) <= 4e-15 * size ? tidy : number;
}

std::vector<Value> range_values(const Value& range) {
  check_keys(range, "vary." + range.key, {"from", "to", "count", "spacing"});
  const double from = read_end(range, "from"), to = read_end(range, "to");
  const std::int64_t count = read_part(range, "count", whole(1, limits::problems));
  const bool log =
      range.find("spacing") != nullptr && read_part(range, "spacing", word({"linear", "log"})) == 1;
  if (log && (from == 0 || to == 0 || (from < 0) != (to < 0))) {
    throw InputError(range.place, fmt::format("the log range of {} reaches 0", range.key),
                     "Give `from` and `to` the same sign, with neither 0.");
  }
  std::vector<Value> values(count, {Value::Kind::number, range.place, from});
  for (std::int64_t i = 1; i < count; ++i) {
    const double share = static_cast<double>(i) / static_cast<double>(count - 1);
    const double number =
        log ? from * expr::fold(expr::Op::power, to / from, share) : from + (to - from) * share;
    const double size = log ? std::abs(number) : std::max(std::abs(from), std::abs(to));
    if (!std::isfinite(number)) throw Mismatch{&range, "Its ends are too far apart."};
    values[i].number = i + 1 == count ? to : tidied(number, size);
  }
  return values;
}

}  // namespace

Type<std::vector<Value>> varied_values() {
  return {"a list of numbers or formulas, or a range { from = 1, to = 4, count = 7 }",
          [](const Value& given) {
            std::vector<Value> values = given.is(Value::Kind::table)
                                            ? range_values(given)
                                            : list_of(formula(), Items::some).read(given);
            std::unordered_set<std::string> labels;
            for (Value& value : values) {
              value.key_place = given.key_place;
              if (labels.insert(label(value)).second) continue;
              throw InputError(value.place,
                               fmt::format("{} takes the value {} twice", given.key, label(value)),
                               "The problems are named by six significant digits of each value, so "
                               "the values must differ in those.");
            }
            return values;
          }};
}

std::string label(const Value& value) {
  return value.is(Value::Kind::number) ? fmt::format("{:.6g}", value.number) : value.text;
}

bool next_combination(std::span<std::size_t> indices, std::span<const std::size_t> sizes) {
  for (std::size_t i = indices.size(); i-- > 0;) {
    if (++indices[i] < sizes[i]) return true;
    indices[i] = 0;
  }
  return false;
}

}  // namespace reprise::study
