#include "reprise/store/merge.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "existing.h"
#include "replay.h"
#include "reprise/base/spelling.h"
#include "study_diff.h"
#include "writer.h"

namespace reprise::store {
namespace {

namespace fs = std::filesystem;

Results read_part(const fs::path& path, const std::shared_ptr<const Catalog>& known) {
  std::error_code absent;
  if (const fs::path journal = journal_path(follow_links(path));
      fs::file_size(journal, absent) > 0 && !absent) {
    throw InputError({path}, "this part is unfinished",
                     "Repeat its `reprise run` command, then merge.");
  }
  Results part = read_result_file(path, known);
  if (part.state().solve) {
    throw InputError({path}, "this is a solution from `reprise solve`, not a part of a study",
                     "Leave it out.");
  }
  return part;
}

/// Whether a part's runs are those of the study: in the same order, under the same names.
bool belongs_to(const Results& part, const Catalog& catalog) {
  const auto name = &problem::Problem::name;
  const auto identity = &study::Kind::identity;
  return std::ranges::equal(part.plan().kinds, catalog.plan.kinds, {}, identity, identity) &&
         part.study().seeds == catalog.study.seeds &&
         std::ranges::equal(part.study().settings.front().problems,
                            catalog.study.settings.front().problems, {}, name, name);
}

void check_complete(const std::map<int, fs::path>& found, int count) {
  constexpr std::size_t most_named = 20;
  std::vector<int> missing;
  for (int index = 0; index < count && missing.size() < most_named; ++index) {
    if (!found.contains(index)) missing.push_back(index);
  }
  if (missing.empty()) return;
  throw InputError(
      {},
      fmt::format("{} of the {} parts {} missing: shard {}{}", count - found.size(), count,
                  missing.size() == 1 ? "is" : "are", fmt::join(missing, ", "),
                  count - found.size() > most_named ? ", ..." : ""),
      fmt::format("Make each with `reprise run --shard I/{}`, and name all the parts.", count));
}

/// Opens one part at a time, since there may be more than the limit on open files.
std::shared_ptr<const Catalog> check_parts(std::span<const fs::path> parts) {
  std::shared_ptr<const Catalog> catalog;
  int count = 0;
  std::map<int, fs::path> found;
  for (const fs::path& path : parts) {
    const Results part = read_part(path, catalog);
    if (!catalog) {
      catalog = part.state().scope.catalog;
      count = part.shard().count;
    }
    if (const int version = part.state().scope.catalog->numerics_version;
        version != catalog->numerics_version) {
      throw InputError(
          {path},
          fmt::format("version {} of the numerics made this part, and version {} made {}", version,
                      catalog->numerics_version, parts[0].string()),
          "Run the older of the two again with this program, to another path.");
    }
    if (!belongs_to(part, *catalog)) {
      throw InputError({path},
                       "this is part of another study than " + parts[0].string() +
                           differing_keys(catalog->study, part.study()),
                       "Merge only parts of one study, with the same --set.");
    }
    if (part.shard().count != count) {
      throw InputError({path},
                       fmt::format("this is one of {} parts, and {} is one of {}",
                                   part.shard().count, parts[0].string(), count),
                       "Merge only parts that were run with the same N in --shard I/N.");
    }
    if (const auto [first, added] = found.emplace(part.shard().index, path); !added) {
      throw InputError({path},
                       fmt::format("shard {}/{} is repeated: {} holds it too", first->first, count,
                                   first->second.string()),
                       "Name each part once.");
    }
  }
  check_complete(found, count);
  return catalog;
}

}  // namespace

Results merge(std::span<const fs::path> parts, const fs::path& output, bool force,
              const Annotate& annotate) {
  const Scope scope = scope_of(check_parts(parts), {});
  Destination destination(output, parts);
  std::filesystem::path extended;
  destination.claim([&] { extended = force ? "" : read_existing(destination, scope).extended(); });
  destination.require_space(result_bytes(scope));
  ResultWriter writer(destination.make_partial(), scope);
  for (const fs::path& path : parts) {
    const std::size_t damaged = for_each_batch(read_part(path, scope.catalog),
                                               [&](const Batch& batch) { writer.put(batch); });
    if (damaged == 0) continue;
    throw InputError(
        {path}, "this part has " + counted(double(damaged), "damaged run"),
        "Repeat its `reprise run` command, which trains only those again. Then merge.");
  }
  Results results = writer.finish(annotate, extended);
  destination.commit();
  return results;
}

}  // namespace reprise::store
