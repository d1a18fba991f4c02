#include "reprise/store/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "form_text.h"
#include "replay.h"
#include "reprise/problem/inverse.h"
#include "reprise/train/plain_network.h"
#include "reprise/train/trainer.h"
#include "state.h"

namespace reprise::store {
namespace {

network::Weights weights_of(const Results& results, Part part, std::size_t row) {
  network::Weights weights(layout_of_row(results.state(), row).weights);
  if (count_damaged(results, {row, row + 1}) > 0) {
    throw InputError({results.state().path},
                     fmt::format("run {} is damaged: it fails its checksum", row),
                     "Repeat the command that wrote the file, which trains damaged runs again.");
  }
  results.state().read(part, {row, row + 1}, std::as_writable_bytes(std::span(weights)));
  return weights;
}

/// The final weights of a run that another one started from, or combines.
network::Weights source_weights(const Results& results, int kind, int seed_index) {
  const Results::State& state = results.state();
  const Catalog& catalog = *state.scope.catalog;
  for (int twin = catalog.plan.kinds[kind].twin; twin >= 0; twin = catalog.next_twin(twin)) {
    const int row = state.scope.row_of(twin, seed_index);
    if (row >= 0) return results.final_weights(row);
  }
  for (const Start& start : state.starts) {
    if (start.head.identity == catalog.plan.kinds[kind].identity &&
        start.head.seed == catalog.study.seeds[seed_index]) {
      return start.weights;
    }
  }
  throw InputError({state.path}, "a source that this run's solution holds is missing or damaged",
                   "Repeat the command that wrote the file, which trains such runs again.");
}

}  // namespace

ModelFacts facts_of(const train::Model& model, reference::Kind reference, double reference_error) {
  train::EpochCosts costs = train::epoch_costs(model);
  return {model.scales,
          reference,
          reference_error,
          costs.mean,
          std::move(costs.stages),
          model.problem.grid,
          form_to_text(model.form)};
}

Results::Results(std::unique_ptr<State> state) : state_(std::move(state)) {}
Results::Results(Results&&) noexcept = default;
Results::~Results() = default;

const study::Study& Results::study() const { return state_->scope.catalog->study; }
const study::Plan& Results::plan() const { return state_->scope.catalog->plan; }
study::Shard Results::shard() const { return state_->scope.shard; }
const Platforms& Results::platforms() const { return state_->platforms; }
const std::string& Results::how_to_undo() const { return state_->how_to_undo; }
std::size_t Results::expected_runs() const { return state_->expected; }
std::span<const Row> Results::rows() const { return state_->rows; }

Results::Range Results::rows_of(int kind) const {
  const std::vector<std::uint32_t>& runs = state_->scope.runs;
  const auto first_of = [&](std::size_t each) -> std::size_t {
    return std::ranges::lower_bound(runs, each * plan().seeds) - runs.begin();
  };
  return {first_of(kind), first_of(kind + 1)};
}

std::vector<float> Results::curves(Curve curve, Range range) const {
  std::vector<float> values(range.size() * study().schedule.kept.size());
  if (!values.empty()) {
    state_->read(Part(Part::rms + int(curve)), range, std::as_writable_bytes(std::span(values)));
  }
  return values;
}

network::Weights Results::initial_weights(std::size_t row) const {
  return weights_of(*this, Part::initial_weights, row);
}

network::Weights Results::final_weights(std::size_t row) const {
  return weights_of(*this, Part::final_weights, row);
}

std::vector<double> Results::fitted(std::size_t row) const {
  const problem::Problem& problem = target_of(study(), plan().kinds[rows()[row].kind]);
  if (problem.fitted.empty()) return {};
  network::Weights weights(layout_of_row(*state_, row).weights);
  state_->read(Part::final_weights, {row, row + 1}, std::as_writable_bytes(std::span(weights)));
  return fitted_values(problem, weights);
}

const ModelFacts& Results::facts(int kind) const {
  return state_->facts.at(plan().model_of(plan().kinds[kind]));
}

train::Model Results::model(int kind) const {
  const study::Kind& of = plan().kinds[kind];
  const train::Recipe& recipe = recipe_of(study(), of);
  const ModelFacts stored = complete_facts(*this, kind);
  problem::Problem problem = target_of(study(), of);
  problem.grid = stored.grid;
  const std::size_t unknowns = problem.unknowns.size(), outputs = problem.outputs();
  return {problem,
          recipe,
          of.method,
          train::shape_of(problem, recipe),
          stored.scales,
          form_from_text(stored.form,
                         {problem.domain.size(), outputs, unknowns, problem.fitted.size()})};
}

train::Network Results::network(std::size_t row) const {
  const Row& run = state_->rows.at(row);
  const study::Kind& kind = plan().kinds[run.kind];
  train::Model own = model(run.kind);
  if (kind.reuse == reuse::Reuse::basis) {
    std::vector<network::Weights> sources;
    for (const int source : plan().sources(kind)) {
      sources.push_back(source_weights(*this, source, run.seed_index));
      if (takes_plain_networks(study(), kind)) sources.back() = scaled_weights(own, sources.back());
    }
    train::Basis basis = train::basis_of(
        own.shape, std::vector<std::span<const double>>(sources.begin(), sources.end()));
    own = train::with_basis(std::move(own), std::move(basis));
  } else if (keeps_output_biases(study(), kind)) {
    own = with_output_biases(std::move(own),
                             source_weights(*this, plan().sources(kind)[0], run.seed_index));
  } else if (has_members()) {
    train::Basis basis;
    for (const int member : state_->solve->combined[row])
      basis.push_back(member_from(state_->solve->members[member]));
    own.problem.interfaces = {};  // the members have their sides within them
    own.shape.outputs = own.problem.outputs();
    own = train::with_basis(std::move(own), std::move(basis));
  }
  return {std::move(own), final_weights(row)};
}

bool Results::has_members() const { return state_->solve && !state_->solve->members.empty(); }

double Results::estimated_error(std::size_t row) const {
  return state_->solve ? state_->solve->errors.at(row) : state_->rows.at(row).errors.relative_rms;
}

RecordHead layout_of_row(const Results::State& state, std::size_t row) {
  const Catalog& catalog = *state.scope.catalog;
  const study::Kind& kind = catalog.plan.kinds[state.rows.at(row).kind];
  RecordHead head = layout_of(catalog.study, kind);
  if (state.solve && !state.solve->members.empty()) {
    network::Shape shape = trained_shape(catalog.study, kind);
    shape.outputs = int(target_of(catalog.study, kind).unknowns.size());
    head.weights = train::combining_shape(shape, state.solve->combined[row].size()).weight_count();
  }
  return head;
}

ModelFacts complete_facts(const Results& results, int kind) {
  ModelFacts facts = results.facts(kind);
  if (const auto& complete = results.state().complete_facts) {
    complete(results.study(), results.plan().kinds[kind], facts);
  }
  return facts;
}

void link_rows(Results::State& state) {
  const Scope& scope = state.scope;
  const study::Plan& plan = scope.catalog->plan;
  for (std::size_t index = 0; index < state.rows.size(); ++index) {
    Row& row = state.rows[index];
    row.kind = int(scope.runs[index] / plan.seeds);
    row.seed_index = int(scope.runs[index] % plan.seeds);
    const study::Kind& kind = plan.kinds[row.kind];
    row.baseline_run = scope.row_of(kind.baseline, row.seed_index);
    row.control_run = kind.is_control() ? -1 : scope.row_of(kind.control, row.seed_index);
    if (row.choice < 0 || row.choice >= int(kind.sources.count)) continue;
    const study::Kind& source = plan.kinds[plan.sources(kind)[row.choice]];
    row.source_run = scope.row_of(source.shown_as, row.seed_index);
  }
}

ArrayReader contiguous_reader(std::shared_ptr<const File> file,
                              const std::array<std::uint64_t, part_count>& offsets,
                              const std::array<std::size_t, part_count>& row_bytes) {
  return [file = std::move(file), offsets, row_bytes](Part part, Results::Range range,
                                                      std::span<std::byte> into) {
    file->read(offsets[part] + range.first * row_bytes[part], into);
  };
}

}  // namespace reprise::store
