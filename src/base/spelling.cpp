#include "reprise/base/spelling.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>

namespace reprise {
namespace {

/// Insertions, deletions, changes and swaps of neighbours; case does not count.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> older(b.size() + 1), old(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({old[j] + 1, row[j - 1] + 1, old[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// In the largest unit that leaves it above 1, given each unit's ratio to the one before.
std::string in_units(double amount, std::initializer_list<std::pair<const char*, double>> units) {
  const char* name = "";
  for (const auto& [unit, ratio] : units) {
    if (ratio > 1 && amount < ratio) break;
    amount /= ratio;
    name = unit;
  }
  return fmt::format("{} {}", amount < 9.95 ? fmt::format("{:.2g}", amount) : grouped(amount),
                     name);
}

}  // namespace

std::optional<std::string> nearest(std::string_view word, const std::vector<std::string>& known) {
  constexpr std::size_t longest_compared = 200;
  if (word.size() > longest_compared) return std::nullopt;
  std::optional<std::string> best;
  std::size_t least = word.size() == 1 ? 1 : 2 + word.size() / 5;
  for (const std::string& candidate : known) {
    if (candidate.size() > word.size() + least) continue;
    if (const std::size_t distance = edit_distance(word, candidate); distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best;
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known,
                       std::string_view kind) {
  if (const auto near = nearest(word, known)) return fmt::format("Did you mean '{}'?", *near);
  if (known.empty()) return fmt::format("There are no {}.", kind);
  const auto shown = known.begin() + std::min<std::ptrdiff_t>(std::ssize(known), 40);
  return fmt::format("The {} are {}{}.", kind, fmt::join(known.begin(), shown, ", "),
                     shown == known.end() ? "" : " and more");
}

std::string grouped(double count) {
  if (count >= 1e15) return fmt::format("{:.3g}", count);
  std::string digits = fmt::format("{:.0f}", count);
  for (auto at = std::ssize(digits) - 3; at > 0; at -= 3) digits.insert(digits.begin() + at, ',');
  return digits;
}

std::string counted(double count, std::string_view noun) {
  return fmt::format("{} {}{}", grouped(count), noun, count == 1 ? "" : "s");
}

std::string in_bytes(double bytes) {
  return in_units(bytes, {{"bytes", 1}, {"kB", 1e3}, {"MB", 1e3}, {"GB", 1e3}, {"TB", 1e3}});
}

std::string in_time(double seconds) {
  return in_units(seconds, {{"s", 1}, {"min", 60}, {"h", 60}});
}

}  // namespace reprise
