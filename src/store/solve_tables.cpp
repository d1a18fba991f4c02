#include <algorithm>

#include "columns.h"
#include "format.h"
#include "tables.h"

namespace reprise::store {
namespace {

void write_members(Netcdf& file, const std::vector<MemberRecord>& members) {
  const auto column = [&]<typename T>(const MemberField<T>& field) {
    std::vector<T> values(members.size());
    std::ranges::transform(members, values.begin(), field.value);
    return values;
  };
  file.dimension("members", members.size());
  for (const auto& field : member_texts)
    file.write({field.name, {"members"}, field.description}, column(field));
  for (const auto& field : member_numbers)
    file.write({field.name, {"members"}, field.description}, column(field));
  for (const auto& field : member_lists)
    write_lists(file, {field.name, {"members", field.dimension}, field.description}, column(field),
                nan);
}

std::vector<MemberRecord> read_member_records(const Netcdf& file) {
  std::vector<MemberRecord> members(file.size(member_texts[0].name));
  const auto fill = [&]<typename T>(const MemberField<T>& field) {
    std::vector<T> values = read_column<T>(file, field.name, members.size());
    for (std::size_t i = 0; i < members.size(); ++i) members[i].*field.value = std::move(values[i]);
  };
  std::ranges::for_each(member_texts, fill);
  std::ranges::for_each(member_numbers, fill);
  for (const auto& field : member_lists) {
    if (!file.has(field.name)) continue;
    const std::vector<double> table = file.read<double>(field.name);
    for (std::size_t i = 0; i < members.size(); ++i)
      members[i].*field.value = unpadded(table, members.size(), i);
  }
  return members;
}

}  // namespace

void write_solve(Netcdf& file, const SolveRecord& solve) {
  file.attribute("solve_request", std::int64_t(solve.request));
  file.real_attribute("solve_error", std::ranges::max(solve.errors));
  if (solve.was_stopped) file.attribute("solve_stopped", 1);
  file.write({"estimated_error", {"run"}, "Estimated RMS error over its variation"}, solve.errors);
  if (solve.members.empty()) return;
  write_members(file, solve.members);
  write_lists(file, {"combined_members", {"run", "terms"}, "Index along members, or -1"},
              solve.combined, -1);
}

std::optional<SolveRecord> read_solve(const Netcdf& file, std::size_t runs) {
  const auto request = file.number_attribute("solve_request");
  if (!request) return std::nullopt;
  SolveRecord solve{std::uint64_t(*request),
                    file.has("estimated_error")
                        ? read_column<double>(file, "estimated_error", runs)
                        : std::vector(runs, file.real_attribute("solve_error").value_or(nan))};
  solve.was_stopped = file.number_attribute("solve_stopped").has_value();
  expect(runs > 0, "the number of runs");
  if (!file.has("combined_members")) return solve;
  solve.members = read_member_records(file);
  const std::vector<int> table = file.read<int>("combined_members");
  const std::size_t terms = table.size() / runs;
  for (std::size_t run = 0; run < runs; ++run) {
    std::vector<int>& members = solve.combined.emplace_back();
    for (const int member : std::span(table).subspan(run * terms, terms)) {
      expect(member < std::ssize(solve.members), "combined_members");
      if (member >= 0) members.push_back(member);
    }
  }
  return solve;
}

train::Basis read_members(const std::filesystem::path& path) {
  try {
    const Netcdf file(path, Netcdf::Mode::read);
    train::Basis members;
    if (file.number_attribute("format_version") == format_version && file.has("combined_members"))
      std::ranges::transform(read_member_records(file), std::back_inserter(members), member_from);
    return members;
  } catch (const std::runtime_error&) {
    return {};
  }
}

}  // namespace reprise::store
