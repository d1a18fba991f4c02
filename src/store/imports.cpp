#include "reprise/store/imports.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "journal.h"
#include "reprise/base/fingerprint.h"
#include "saved_weights.h"
#include "source_runs.h"
#include "state.h"

namespace reprise::store {
namespace {

using study::Kind;

bool has_results(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path, unreadable) ||
         std::filesystem::exists(journal_path(follow_links(path)), unreadable);
}

InputError missing_file(const study::Transfer& block, const std::string& detail = "") {
  return {block.place, fmt::format("there is no file {}{}", block.from, detail),
          "Give `from` the path of a result file, relative to the study's file."};
}

std::uint64_t digest_of(const network::Weights& weights) {
  return checksum(std::as_bytes(std::span(weights)));
}

/// What results hold of an import that asks for the same as this one.
struct HeldImport {
  HeldImport(const Results* results, const study::Study& study, const Kind& import) {
    if (results == nullptr) return;
    const auto request = [](const study::Study& of, const Kind& kind) {
      return std::tuple(std::string_view(of.transfers[kind.block].from), source_name(of, kind),
                        std::string_view(of.settings[kind.setting].name), kind.method,
                        layout_of(of, kind).weights);
    };
    const auto unlisted = std::span(results->plan().kinds).subspan(results->plan().listed);
    const auto found = std::ranges::find_if(unlisted, [&](const Kind& kind) {
      return kind.is_import() && request(results->study(), kind) == request(study, import);
    });
    if (found == unlisted.end()) return;
    identity = found->identity;
    for (const Start& start : results->state().starts) {
      if (start.head.identity == identity) digests[start.head.seed] = digest_of(start.weights);
    }
  }

  std::uint64_t identity = 0;
  std::map<std::int64_t, std::uint64_t> digests;  // of the weights, by seed
};

}  // namespace

Imports::Imports(const study::Source& source, std::filesystem::path output)
    : output_(std::move(output)) {
  study::Study study =
      study::load(source, [&](const study::Transfer& block) { return problems_in(source, block); });
  std::ranges::copy(paths_of(study.source), std::back_inserter(inputs_));
  study::Plan plan =
      study::make_plan(study, {.import = [&](const Kind& kind) { return identify(study, kind); }});
  catalog_ =
      std::make_shared<const Catalog>(std::move(study), std::move(plan), train::numerics_version);
  begun_.reset();
}

const Imports::Opened& Imports::file_of(const study::Source& source, const study::Transfer& block) {
  const auto [entry, added] = files_.try_emplace(block.from);
  const auto path = std::filesystem::path(source.file).parent_path() / block.from;
  if (added && has_results(path)) {
    if (std::optional<SavedWeights> saved = SavedWeights::open(path)) {
      entry->second.saved = std::make_shared<const SavedWeights>(std::move(*saved));
    } else {
      entry->second.results.emplace(path);
    }
    inputs_.push_back(path);
  }
  return entry->second;
}

const Results* Imports::begun() {
  if (const auto path = std::exchange(output_, {}); !path.empty() && has_results(path)) {
    try {
      begun_.emplace(path);
    } catch (const InputError&) {
      // The ledger will say what is wrong with it.
    }
  }
  return begun_ ? &*begun_ : nullptr;
}

study::FileContents Imports::problems_in(const study::Source& source,
                                         const study::Transfer& block) {
  const auto& [file, saved] = file_of(source, block);
  if (saved) return {saved->names(), true};
  std::vector<std::string> names;
  bool was_saved = false;
  if (file) {
    const study::Study& other = file->study();
    if (file->has_members()) {
      throw InputError(
          block.place,
          fmt::format("{} holds solutions that a study cannot start from. A study takes the "
                      "weights of networks like its own, and `solve` made these as combinations, "
                      "or with windows of time or singular terms",
                      block.from),
          fmt::format("To fit new problems as combinations of these solutions, use `reprise solve "
                      "--library {}`. To compare reuse with training from scratch, leave out "
                      "`from`, so that the study trains its own sources.",
                      block.from));
    }
    if (file->state().solve)
      return {{target_of(other, file->plan().kinds[file->rows()[0].kind]).name}};
    for (const problem::Problem& problem : other.settings.front().problems)
      names.push_back(problem.name);
  } else if (begun() != nullptr) {
    for (const study::Transfer& earlier : begun()->study().transfers) {
      if (earlier.from != block.from) continue;
      names.insert(names.end(), earlier.imported.begin(), earlier.imported.end());
      was_saved = earlier.from_saved_weights;
    }
  }
  if (names.empty()) throw missing_file(block);
  return {names, was_saved};
}

Imports::Origin Imports::origin_in(const Opened& file, const study::Study& study,
                                   const Kind& import) {
  if (file.saved) {
    const std::vector<network::Weights>& networks = file.saved->networks_for(study, import);
    const auto weights = [&networks, seeds = study.seeds](std::size_t index) {
      return networks[networks.size() == 1 ? 0 : seeds[index]];
    };
    return {weights, 0, networks.size() == 1};
  }
  const Results& results = file.results.value();
  const SourceRuns runs = find_source_runs(results, study, import);
  const std::string warning = scale_warning(results, runs, study, import);
  if (!warning.empty() && std::ranges::count(warnings_, warning) == 0) warnings_.push_back(warning);
  const auto weights = [&results, rows = runs.rows](std::size_t index) {
    return results.final_weights(rows[index]);
  };
  return {weights, results.plan().kinds[runs.kind].identity, runs.is_only_run};
}

std::uint64_t Imports::identify(const study::Study& study, const Kind& import) {
  const study::Transfer& block = study.transfers[import.block];
  const HeldImport held(begun(), study, import);
  const Opened& file = file_of(study.source, block);
  if (!file.results && !file.saved) {
    for (const std::int64_t seed : study.seeds) {
      if (held.digests.contains(seed)) continue;
      throw missing_file(block, fmt::format(", and the output lacks its weights of {} for seed {}",
                                            source_name(study, import), seed));
    }
    return held.identity;
  }

  Origin origin = origin_in(file, study, import);
  for (std::size_t index = 0; index < study.seeds.size(); ++index) {
    const std::uint64_t digest = digest_of(origin.weights(index));
    const auto earlier = held.digests.find(study.seeds[index]);
    if (earlier == held.digests.end() || earlier->second == digest) continue;
    throw InputError(block.place,
                     fmt::format("the weights of {} in {} have changed since the output took them",
                                 source_name(study, import), block.from),
                     "Give -o another path, or start afresh with --force. To go on with the "
                     "earlier weights, move the changed file away.");
  }

  // One seed's weights stand for all, so that both studies can get more seeds later.
  const std::size_t lowest = std::ranges::min_element(study.seeds) - study.seeds.begin();
  Fingerprint identity;
  identity.add(digest_of(origin.weights(lowest))).add(origin.training).add(origin.is_only_run);
  // Saved weights, or an edited file, can agree with others in all that, and yet differ.
  const auto digest_of_all = [&](const Origin& of) {
    Fingerprint digest;
    for (std::size_t index = 0; index < study.seeds.size(); ++index)
      digest.add(digest_of(of.weights(index)));
    return digest.value();
  };
  if (const auto twin = origins_.find(identity.value()); twin != origins_.end()) {
    const std::uint64_t all = digest_of_all(origin);
    if (all != digest_of_all(twin->second)) identity.add(all);
  }
  origins_.try_emplace(identity.value(), std::move(origin));
  return identity.value();
}

void Imports::add_to(Ledger& ledger) const {
  constexpr std::size_t batch_bytes = 1 << 20;
  const std::vector<std::int64_t>& seeds = catalog_->study.seeds;
  for (const auto& [identity, origin] : origins_) {
    std::optional<BatchBuilder> batch;
    for (std::size_t index = 0; index < seeds.size(); ++index) {
      if (!ledger.has(catalog_->plan.trained_run(catalog_->kind_of(identity), index))) {
        const network::Weights weights = origin.weights(index);
        const ByteView bytes = std::as_bytes(std::span(weights));
        if (!batch) batch.emplace(BatchHead());
        batch->add({identity, seeds[index], 0, 0, {}}, {bytes, bytes});
      }
      if (!batch || (batch->size() < batch_bytes && index + 1 < seeds.size())) continue;
      ledger.add(Batch(std::move(*batch).seal()));
      batch.reset();
    }
  }
}

}  // namespace reprise::store
