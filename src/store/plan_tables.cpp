#include <algorithm>

#include "columns.h"
#include "reprise/study/names.h"
#include "tables.h"

namespace reprise::store {
namespace {

using study::Kind;

/// Passes the name and description of each field of a kind, and a function that gives the field.
template <typename Visit>
void for_each_kind_field(const Visit& visit) {
  const auto own = [&](const char* name, const char* description, auto member) {
    visit(
        name, description, [=](auto& kind) -> auto& { return kind.*member; });
  };
  const auto list = [&](const std::string& name, study::KindList Kind::*member) {
    visit(
        name + "_first",
        "Start in kind_lists", [=](auto& kind) -> auto& { return (kind.*member).first; });
    visit(
        name + "_count",
        "Length in kind_lists", [=](auto& kind) -> auto& { return (kind.*member).count; });
  };
  own("setting", "Index along settings", &Kind::setting);
  own("method", "Index along methods", &Kind::method);
  own("target", "Index along problems", &Kind::target);
  own("source", "Index along problems, or -1", &Kind::source);
  own("imported", "Index among the block's sources in another file, or -1", &Kind::imported);
  own("reuse", "Index along reuses", &Kind::reuse);
  own("block", "Transfer block, or -1", &Kind::block);
  own("baseline", "Index along kinds, or -1", &Kind::baseline);
  own("control", "Kind with the block's own training from random weights, or -1", &Kind::control);
  own("identity", "Digest of all but the seed that decides a run", &Kind::identity);
  own("twin", "First kind of the same identity", &Kind::twin);
  own("epochs", "Updates made", &Kind::epochs);
  own("shown_as", "Kind that is the same training at full length, or -1", &Kind::shown_as);
  own("stage", "Step of an evolution, or -1", &Kind::stage);
  list("sources", &Kind::sources);
  list("members", &Kind::members);
}

template <typename Get>
using FieldOf = std::decay_t<std::invoke_result_t<Get, Kind&>>;

template <typename Get>
using StoredColumn = std::vector<std::conditional_t<sizeof(FieldOf<Get>) == 8, std::uint64_t, int>>;

template <typename Get>
StoredColumn<Get> column_of(std::span<const Kind> kinds, const Get& get) {
  StoredColumn<Get> values(kinds.size());
  std::ranges::transform(kinds, values.begin(), [&](const Kind& kind) {
    return typename StoredColumn<Get>::value_type(get(kind));
  });
  return values;
}

template <typename Get>
void set_column(std::span<Kind> kinds, const Get& get, const StoredColumn<Get>& values) {
  expect(values.size() == kinds.size(), "the plan");
  for (std::size_t i = 0; i < kinds.size(); ++i) get(kinds[i]) = FieldOf<Get>(values[i]);
}

/// Readers index by all of these, so a damaged file must not get past.
void check_plan(const study::Plan& plan, const study::Study& study) {
  const auto below = [](auto index, std::size_t size) { return std::size_t(index) < size; };
  const auto none_or_below = [&](int index, std::size_t size) {
    return index == -1 || below(index, size);
  };
  const auto in_lists = [&](study::KindList list) {
    return std::size_t(list.first) + list.count <= plan.lists.size();
  };
  const std::size_t problems = study.settings.front().problems.size();
  for (std::size_t index = 0; index < plan.kinds.size(); ++index) {
    const Kind& kind = plan.kinds[index];
    expect(below(kind.setting, study.settings.size()) && below(kind.target, problems) &&
               below(kind.method, study::names<problem::Method>.size()) &&
               below(kind.reuse, study::names<reuse::Reuse>.size()) &&
               below(kind.twin, index + 1) && none_or_below(kind.source, problems) &&
               none_or_below(kind.block, study.transfers.size()) &&
               none_or_below(kind.baseline, plan.listed) &&
               none_or_below(kind.shown_as, plan.listed) && in_lists(kind.sources) &&
               in_lists(kind.members) && none_or_below(kind.control, plan.listed),
           "the plan");
    expect(kind.control < 0 || study.settings[kind.setting].block_recipes.contains(kind.block),
           "the plan");
    expect(none_or_below(kind.imported,
                         kind.block < 0 ? 0 : study.transfers[kind.block].imported.size()),
           "the plan");
  }
  for (const int kind : plan.lists) expect(below(kind, plan.kinds.size()), "the plan");
}

}  // namespace

void write_plan(Netcdf& file, const study::Plan& plan) {
  const auto write = [&](const char* dimension, const char* prefix, std::span<const Kind> kinds) {
    if (kinds.empty()) return;
    file.dimension(dimension, kinds.size());
    for_each_kind_field([&](const std::string& name, const char* description, auto get) {
      file.write({prefix + name, {dimension}, description}, column_of(kinds, get));
    });
  };
  write("kinds", "kind_", std::span(plan.kinds).first(plan.listed));
  write("unlisted_kinds", "unlisted_", std::span(plan.kinds).subspan(plan.listed));
  if (plan.lists.empty()) return;
  file.dimension("list_entries", plan.lists.size());
  file.write({"kind_lists", {"list_entries"}, "Index along kinds, and then along unlisted_kinds"},
             plan.lists);
}

study::Plan read_plan(const Netcdf& file, const study::Study& study) {
  study::Plan plan;
  plan.seeds = study.seeds.size();
  plan.listed = file.size("kinds");
  plan.kinds.resize(plan.listed + (file.has("unlisted_kinds") ? file.size("unlisted_kinds") : 0));
  const auto read = [&](const char* prefix, std::span<Kind> kinds) {
    if (kinds.empty()) return;
    for_each_kind_field([&](const std::string& name, const char*, auto get) {
      using Stored = typename StoredColumn<decltype(get)>::value_type;
      set_column(kinds, get, file.read<Stored>(prefix + name));
    });
  };
  read("kind_", std::span(plan.kinds).first(plan.listed));
  read("unlisted_", std::span(plan.kinds).subspan(plan.listed));
  if (file.has("kind_lists")) plan.lists = file.read<int>("kind_lists");
  check_plan(plan, study);
  return plan;
}

void pack_plan(Bytes& bytes, const study::Plan& plan) {
  pack<std::uint64_t>(bytes, plan.listed);
  pack<std::uint64_t>(bytes, plan.kinds.size());
  pack_list(bytes, plan.lists);
  for_each_kind_field([&](const std::string&, const char*, auto get) {
    pack_list(bytes, column_of(plan.kinds, get));
  });
}

study::Plan unpack_plan(Unpacker& from, const study::Study& study) {
  study::Plan plan;
  plan.seeds = study.seeds.size();
  plan.listed = from.value<std::uint64_t>();
  plan.kinds.resize(from.value<std::uint64_t>());
  plan.lists = from.list<std::vector<int>>();
  for_each_kind_field([&](const std::string&, const char*, auto get) {
    set_column(plan.kinds, get, from.list<StoredColumn<decltype(get)>>());
  });
  check_plan(plan, study);
  return plan;
}

}  // namespace reprise::store
