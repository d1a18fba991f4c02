#include "reprise/store/solution.h"

#include <algorithm>

#include "destination.h"
#include "writer.h"

namespace reprise::store {

SolutionFile::SolutionFile(const std::filesystem::path& path,
                           std::span<const std::filesystem::path> inputs, std::uint64_t request,
                           bool force)
    : destination_(std::make_unique<Destination>(path, inputs)), request_(request) {
  constexpr double usual_size = 200e3;
  if (!force && destination_->journal().size() > 0) {
    throw occupied_error(*destination_, "this holds an unfinished study");
  }
  if (!force && destination_->occupied()) {
    std::optional<std::uint64_t> stored;
    try {
      stored = read_result_file(path).state().request;
    } catch (const InputError& error) {
      throw occupied_error(*destination_, error.cause);
    }
    if (stored != request) {
      throw occupied_error(
          *destination_, stored ? "this holds the solution of another problem, or for other options"
                                : "this holds the results of a study");
    }
  }
  destination_->require_space(usual_size);
}

SolutionFile::~SolutionFile() = default;

void SolutionFile::write(const study::Study& study, int target, const train::Model& model,
                         const train::Run& run, double setup_epochs) {
  const auto catalog = std::make_shared<const Catalog>(study);
  const std::vector<study::Kind>& kinds = catalog->plan.kinds;
  const auto kind = std::ranges::find_if(kinds, [&](const study::Kind& each) {
    return each.target == target && each.method == model.method && each.baseline < 0;
  });
  if (kind == kinds.end() || layout_of(study, *kind).weights != run.final_weights.size()) {
    throw std::logic_error("the solution does not fit its study");
  }
  BatchBuilder batch({kind->identity, facts_of(model, run.reference, run.reference_error)});
  RecordHead head{kind->identity, study.seeds.front(), 0, 0, {}};
  head.outcome.setup_epochs = setup_epochs;
  batch.add(head, run);

  const std::uint32_t only_run = (kind - kinds.begin()) * catalog->plan.seeds;
  ResultWriter writer(destination_->partial(), {catalog, {}, {only_run}});
  writer.put(Batch(std::move(batch).seal()));
  writer.finish({}, request_);
  destination_->commit();
}

}  // namespace reprise::store
