#include "reprise/store/solution.h"

#include <algorithm>
#include <cmath>

#include "existing.h"
#include "replay.h"
#include "writer.h"

namespace reprise::store {

SolutionFile::SolutionFile(const std::filesystem::path& path,
                           std::span<const std::filesystem::path> inputs, std::uint64_t request,
                           bool force)
    : destination_(std::make_unique<Destination>(path, inputs)), request_(request), force_(force) {
  constexpr double usual_size = 200e3;
  destination_->claim([&] { inspect(); });
  destination_->require_space(usual_size);
}

SolutionFile::~SolutionFile() = default;

void SolutionFile::inspect() {
  stored_error_.reset();
  if (force_) return;
  const Destination& destination = *destination_;
  if (destination.journal() != nullptr && destination.journal()->size() > 0) {
    throw occupied_error(destination, "this holds an unfinished study");
  }
  if (!destination.occupied()) return;
  const Results stored = read_occupant(destination);
  const std::optional<SolveRecord>& solve = stored.state().solve;
  if (!solve) throw occupied_error(destination, "this holds the results of a study");
  // The estimates of two versions cannot be compared.
  check_numerics(destination, stored.state().scope.catalog->numerics_version,
                 train::numerics_version);
  if (solve->request != request_) {
    throw occupied_error(destination,
                         "this holds the solution of another problem, or for other options");
  }
  stored_error_ =
      count_damaged(stored, {0, stored.rows().size()}) > 0 ? HUGE_VAL : solve->estimated_error;
}

std::optional<double> SolutionFile::write(const study::Study& study, int target,
                                          const train::Model& model, const train::Run& run,
                                          double estimated_error) {
  if (!destination_->is_claimed()) {
    // There is no journal to keep this solution, so take the path back from whoever has it.
    const std::filesystem::path path = destination_->name();
    destination_.reset();
    destination_ = std::make_unique<Destination>(path, std::span<const std::filesystem::path>());
    destination_->claim([&] { inspect(); });
  }
  if (stored_error_ && std::isfinite(*stored_error_) && !(estimated_error <= *stored_error_))
    return stored_error_;

  const auto catalog = std::make_shared<const Catalog>(study);
  const std::vector<study::Kind>& kinds = catalog->plan.kinds;
  const auto kind = std::ranges::find_if(kinds, [&](const study::Kind& each) {
    return each.target == target && each.method == model.method && each.baseline < 0;
  });
  if (kind == kinds.end() || layout_of(study, *kind).weights != run.final_weights.size()) {
    throw std::logic_error("the solution does not fit its study");
  }
  BatchBuilder batch({kind->identity, facts_of(model, run.reference, run.reference_error)});
  batch.add({kind->identity, study.seeds.front(), 0, 0, {}}, run);

  const std::uint32_t only_run = (kind - kinds.begin()) * catalog->plan.seeds;
  ResultWriter writer(destination_->make_partial(), {catalog, {}, {only_run}});
  writer.put(Batch(std::move(batch).seal()));
  writer.finish({}, stored_error_ ? destination_->name() : "",
                SolveRecord{request_, estimated_error});
  destination_->commit();
  return std::nullopt;
}

}  // namespace reprise::store
