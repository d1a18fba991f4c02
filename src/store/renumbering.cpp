#include "renumbering.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

namespace reprise::store {
namespace {

/// What tells the entries of a dimension apart. Where only the order does, they are all alike.
std::vector<std::string> labels_of(const Netcdf& file, const std::string& dimension) {
  constexpr std::array named{"settings", "problems",   "methods",
                             "reuses",   "parameters", "swept_keys"};
  if (std::ranges::count(named, dimension) > 0) return file.read<std::string>(dimension);
  std::vector<std::string> labels(file.size(dimension));
  const auto add = [&](const auto& values) {
    for (std::size_t i = 0; i < labels.size(); ++i) labels[i] += fmt::format("{} ", values.at(i));
  };
  if (dimension == "seeds") add(file.read<std::int64_t>("seeds"));
  if (dimension == "epoch") add(file.read<int>("epoch"));
  if (dimension == "kinds") add(file.read<std::uint64_t>("kind_identity"));
  if (dimension == "run") {
    const auto of_kinds = file.read<std::uint64_t>("kind_identity");
    std::vector<std::uint64_t> identities;
    for (const int kind : file.read<int>("kind")) identities.push_back(of_kinds.at(kind));
    add(identities);
    add(file.read<std::int64_t>("seed"));
  }
  return labels;
}

}  // namespace

bool Renumbering::moves_nothing() const {
  return places.size() == size && std::ranges::is_sorted(places);
}

std::optional<Renumbering> renumbering(const Netcdf& old, const Netcdf& now,
                                       const std::string& dimension) {
  if (!now.has(dimension)) return std::nullopt;
  std::multimap<std::string, std::size_t> free_places;  // equal labels stay in their order
  for (std::string& label : labels_of(now, dimension)) {
    free_places.emplace(std::move(label), free_places.size());
  }
  Renumbering found{{}, free_places.size()};
  for (const std::string& label : labels_of(old, dimension)) {
    const auto place = free_places.lower_bound(label);
    if (place == free_places.end() || place->first != label) return std::nullopt;
    found.places.push_back(place->second);
    free_places.erase(place);
  }
  return found;
}

}  // namespace reprise::store
