#include "format1.h"

#include <algorithm>
#include <utility>

#include "columns.h"
#include "form_text.h"
#include "reprise/study/earlier_defaults.h"

namespace reprise::store::format1 {
namespace {

/// A later key belongs here too, if its default is not what that release did.
constexpr auto released_defaults = R"(
study = { methods = ["penalty", "trial"], seeds = 25, epochs = 2000, penalty = 10 }
output = { record = 1 }
network = { hidden = [10], activation = "sigmoid", init = "uniform", scale = "auto" }
error = { points = "midpoints" }
problem = { conditions = [], points = 10, grid = "uniform" }
transfer = { reuse = "copy" }

[optimizer]
name = "rprop+"
initial_step = 0.1
grow = 1.2
shrink = 0.5
min_step = 1e-6
max_step = 50
learning_rate = 1e-3
beta1 = 0.9
beta2 = 0.999
epsilon = 1e-8
history = 50
damping = 1e-3
)";

}  // namespace

std::string resolve(const study::Source& source) {
  return study::resolve_with_defaults(source, released_defaults);
}

void complete_facts(const study::Study& study, const study::Kind& kind, ModelFacts& facts) {
  const problem::Problem& problem = target_of(study, kind);
  facts.grid = problem.grid;
  facts.scales.unknown_centre.assign(problem.unknowns.size(), 0);
  facts.form = form_to_text(problem::solution_form(problem, kind.method, facts.scales));
}

void migrate(StoredStudy& stored, Results::State& state) {
  stored.resolved = resolve({stored.source.file, stored.resolved, {}});
  state.complete_facts = complete_facts;
}

std::shared_ptr<const Catalog> read_catalog(const Netcdf& file, const StoredStudy& stored) {
  study::Study study = restore_study(stored);
  const auto identities = file.read<std::uint64_t>("kind_identity");
  const auto stored_identity = [&](const study::Kind&, std::size_t index) {
    expect(index < identities.size(), "kind_identity");
    return identities[index];
  };
  study::Plan plan = study::make_plan(study, {.baseline = stored_identity});
  // Each identity digests those of its sources, so this shows that the whole plan is the old one.
  expect(std::ranges::equal(identities, std::span(plan.kinds).first(plan.listed), {}, {},
                            &study::Kind::identity),
         "kind_identity");
  return std::make_shared<const Catalog>(std::move(study), std::move(plan),
                                         stored.numerics_version);
}

}  // namespace reprise::store::format1
