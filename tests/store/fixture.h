#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "reprise/base/random.h"
#include "reprise/store/ledger.h"
#include "support/families.h"
#include "support/refusals.h"
#include "support/studies.h"

namespace reprise::store {

inline Scope scope_from(const std::string& toml, std::vector<std::string> overrides = {},
                        study::Shard shard = {}) {
  return scope_of(std::make_shared<Catalog>(support::study_from(toml, std::move(overrides))),
                  shard);
}

/// In place of training: numbers that differ for every identity and seed.
inline train::Run made_up_run(const study::Study& study, const study::Kind& kind,
                              std::int64_t seed) {
  Random random(kind.identity + seed);
  const RecordHead layout = layout_of(study, kind);
  train::Run run;
  for (auto* weights : {&run.initial_weights, &run.final_weights}) {
    while (weights->size() < layout.weights) weights->push_back(random.uniform(-1, 1));
  }
  for (auto* curve : {&run.rms, &run.e_de, &run.e_bc}) {
    while (curve->size() < layout.kept) curve->push_back(float(random.uniform(0, 1)));
  }
  run.errors.rms = random.uniform(0, 1);
  return run;
}

/// Adds up to so many of the runs that the ledger lacks, one a batch.
inline void add_runs(Ledger& ledger, const Scope& scope, std::size_t most = SIZE_MAX) {
  const study::Study& study = scope.catalog->study;
  const study::Plan& plan = scope.catalog->plan;
  for (const std::uint32_t run : scope.runs) {
    if (ledger.has(plan.trained_run(run / plan.seeds, run % plan.seeds))) continue;
    if (most-- == 0) return;
    const study::Kind& kind = plan.kinds[run / plan.seeds];
    const std::int64_t seed = study.seeds[run % plan.seeds];
    const train::Model model =
        train::make_model(target_of(study, kind), study.settings[kind.setting].recipe, kind.method);
    BatchBuilder batch(
        {plan.kinds[plan.model_of(kind)].identity, facts_of(model, reference::Kind::exact, 0)});
    batch.add({kind.identity, seed, 0, 0, {}}, made_up_run(study, kind, seed));
    ledger.add(Batch(std::move(batch).seal()));
  }
}

/// Expects so many rows, each of which is the made-up run of its kind and seed.
inline void expect_runs(const Results& results, std::size_t count) {
  ASSERT_EQ(results.rows().size(), count);
  for (std::size_t index = 0; index < count; ++index) {
    const Row& row = results.rows()[index];
    const train::Run run = made_up_run(results.study(), results.plan().kinds[row.kind],
                                       results.study().seeds[row.seed_index]);
    ASSERT_EQ(row.errors.rms, run.errors.rms);
    ASSERT_EQ(results.initial_weights(index), run.initial_weights);
    ASSERT_EQ(results.final_weights(index), run.final_weights);
    ASSERT_EQ(results.curves(Curve::rms, {index, index + 1}), run.rms);
    ASSERT_EQ(results.curves(Curve::e_bc, {index, index + 1}), run.e_bc);
  }
}

inline std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

/// Gives each test a folder, and the path of an output in it.
class Store : public ::testing::Test {
 protected:
  Store() {
    std::string pattern = std::filesystem::temp_directory_path() / "reprise-store-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
    folder = pattern;
    out = folder / "out.h5";
    journal = folder / "out.h5.journal";
  }
  ~Store() override { std::filesystem::remove_all(folder); }

  void begin(const Scope& scope, std::size_t runs, bool force = false) const {
    Ledger ledger(out, {}, scope, force);
    add_runs(ledger, scope, runs);
  }

  static void write(const std::filesystem::path& path, const Scope& scope) {
    Ledger ledger(path, {}, scope, false);
    if (!ledger.up_to_date()) add_runs(ledger, scope);
    ledger.finish({});
  }

  std::string refusal(const Scope& scope) const {
    return support::refusal_of([&] { Ledger(out, {}, scope, false); });
  }

  std::filesystem::path folder, out, journal;
};

}  // namespace reprise::store
