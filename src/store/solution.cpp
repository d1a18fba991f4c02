#include "reprise/store/solution.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "existing.h"
#include "form_text.h"
#include "frame.h"
#include "replay.h"
#include "reprise/base/fingerprint.h"
#include "writer.h"

namespace reprise::store {
namespace {

/// The start of an answer in the journal.
struct AnswerHead {
  std::uint64_t request, options, key;
};

/// The search begins at the kind `first`, since targets rise.
int kind_of(const Catalog& catalog, const Solved& solved, int first) {
  const train::Model& model = solved.network.model;
  const std::vector<study::Kind>& kinds = catalog.plan.kinds;
  const auto kind = std::find_if(kinds.begin() + first, kinds.end(), [&](const study::Kind& each) {
    return each.target == solved.target && each.method == model.method && each.baseline < 0;
  });
  if (kind == kinds.end() || (!model.basis && trained_shape(catalog.study, *kind) != model.shape))
    throw std::logic_error("the solution does not fit its study");
  return int(kind - kinds.begin());
}

Bytes batch_of(const Catalog& catalog, const study::Kind& kind, const Solved& solved) {
  const train::Model& model = solved.network.model;
  train::Run run = solved.run;
  run.initial_weights = run.final_weights = solved.network.weights;
  // There are no epochs, so their cost is not worth compiling the loss for.
  BatchBuilder batch({kind.identity, ModelFacts{model.scales,
                                                run.reference,
                                                run.reference_error,
                                                NAN,
                                                {},
                                                model.problem.grid,
                                                form_to_text(model.form)}});
  batch.add({kind.identity, catalog.study.seeds.front(), 0, 0, {}}, run);
  return std::move(batch).seal();
}

void write_solutions(const std::filesystem::path& partial, const std::filesystem::path& extended,
                     const study::Study& study, SolveRecord record,
                     std::span<const Solved> solutions) {
  const auto catalog = std::make_shared<const Catalog>(study);
  Scope scope{catalog, {}, {}};
  std::map<int, const Solved*> by_twin;  // equal problems have one run
  std::map<const train::BasisMember*, int> numbers;
  std::size_t most_weights = 0;
  for (int kind = 0; const Solved& given : solutions) {
    kind = kind_of(*catalog, given, kind);
    const Solved& solved =
        *by_twin.try_emplace(catalog->plan.kinds[kind].twin, &given).first->second;
    scope.runs.push_back(kind * catalog->plan.seeds);
    record.errors.push_back(solved.estimated_error);
    record.standard_errors.push_back(solved.standard_errors);
    most_weights = std::max(most_weights, solved.network.weights.size());
    if (!solved.network.model.basis) continue;
    record.combined.emplace_back();
    for (const auto& member : *solved.network.model.basis) {
      const auto [number, is_new] = numbers.try_emplace(member.get(), int(numbers.size()));
      if (is_new) record.members.push_back(record_of(*member));
      record.combined.back().push_back(number->second);
    }
  }
  ResultWriter writer(partial, scope, most_weights);
  for (const auto& [kind, solved] : by_twin)
    writer.put(Batch(batch_of(*catalog, catalog->plan.kinds[kind], *solved)));
  writer.finish({}, extended, std::move(record));
}

}  // namespace

SolutionFile::SolutionFile(const std::filesystem::path& path,
                           std::span<const std::filesystem::path> inputs, std::uint64_t request,
                           bool force)
    : destination_(std::make_unique<Destination>(path, inputs)), request_(request), force_(force) {
  constexpr double usual_size = 200e3;
  destination_->claim([&] { inspect(); });
  destination_->require_space(usual_size);
}

SolutionFile::~SolutionFile() = default;

/// Returns the stamp of a file that the journal's work is to replace, or 0.
std::uint64_t SolutionFile::inspect_journal() {
  const File* file = destination_->journal();
  if (file == nullptr) return 0;
  bool has_runs = false;
  JournalScan scan = scan_journal(*file, [&](const Batch&, std::uint64_t) { has_runs = true; });
  if (has_runs || !scan.scope.empty() || (scan.end == 0 && !may_be_journal(*file)))
    throw occupied_error(*destination_, "this holds an unfinished study");
  if (scan.answers.empty()) return 0;
  if (Unpacker(scan.answers.back()).value<AnswerHead>().request != request_)
    throw occupied_error(*destination_, "this holds unfinished work on other problems");
  earlier_answers_ = std::move(scan.answers);
  return scan.replaces;
}

void SolutionFile::inspect() {
  stored_error_.reset();
  earlier_answers_.clear();
  if (force_) return;
  const Destination& destination = *destination_;
  const std::uint64_t replaces = inspect_journal();
  if (!destination.occupied() || replaces == stamp_of(destination.name())) return;
  const Results stored = read_occupant(destination);
  const std::optional<SolveRecord>& solve = stored.state().solve;
  if (!solve) throw occupied_error(destination, "this holds the results of a study");
  // The estimates of two versions cannot be compared.
  check_numerics(destination, stored.state().scope.catalog->numerics_version,
                 train::numerics_version);
  if (solve->request != request_)
    throw occupied_error(destination, "this holds the solution of another problem");
  stored_was_stopped_ = solve->was_stopped;
  stored_runs_ = stored.rows().size();
  stored_error_ =
      count_damaged(stored, {0, stored_runs_}) > 0 ? HUGE_VAL : std::ranges::max(solve->errors);
}

SolutionFile::Answers SolutionFile::resume(std::uint64_t options) {
  // Answers are laid out as ranks send them, which any release may change.
  options_ = Fingerprint().add(options).add(REPRISE_VERSION).add(train::numerics_version).value();
  if (force_) destination_->empty_journal();
  Answers answers;
  for (const Bytes& bytes : std::exchange(earlier_answers_, {})) {
    Unpacker from(bytes);
    const auto head = from.value<AnswerHead>();
    if (head.options != options_) {
      throw InputError({destination_->name()},
                       "this holds unfinished work that was begun with other options, other "
                       "libraries or another release",
                       "Repeat the earlier command to finish it, give -o another path, or add "
                       "--force to start afresh.");
    }
    answers[head.key] = list_from<Bytes>(from.rest());
  }
  return answers;
}

void SolutionFile::keep(std::uint64_t key, ByteView answer) {
  Bytes contents;
  pack(contents, AnswerHead{request_, options_, key});
  append(contents, answer);
  destination_->require_claim();
  // The journal is begun only now, so that a job that ends sooner leaves none.
  if (!journal_) {
    journal_ = std::make_unique<JournalWriter>(*destination_->journal());
    journal_->set_replaces(stored_error_ ? 0 : stamp_of(destination_->name()));
  }
  journal_->append(make_frame(FrameHead::Type::answer, contents));
}

bool SolutionFile::holds_better_than(std::span<const Solved> solutions) const {
  if (!stored_error_ || !std::isfinite(*stored_error_)) return false;
  if (solutions.size() != stored_runs_) return solutions.size() < stored_runs_;
  const double worst =
      std::ranges::max_element(solutions, {}, &Solved::estimated_error)->estimated_error;
  return !(worst <= *stored_error_);
}

std::optional<double> SolutionFile::write(const study::Study& study,
                                          std::span<const Solved> solutions, bool is_finished) {
  if (journal_) destination_->require_claim();
  if (!destination_->is_claimed()) {
    // There is no journal to keep this solution, so take the path back from whoever has it.
    const std::filesystem::path path = destination_->name();
    destination_.reset();
    destination_ = std::make_unique<Destination>(path, std::span<const std::filesystem::path>());
    destination_->claim([&] { inspect(); });
  }
  // What a stop has written gives way to the finished work, even if its worst error is smaller.
  const bool keeps_old = !(is_finished && stored_was_stopped_) && holds_better_than(solutions);
  if (!keeps_old) {
    write_solutions(destination_->make_partial(), stored_error_ ? destination_->name() : "", study,
                    {request_, {}, !is_finished}, solutions);
    destination_->publish();
  }
  if (is_finished) {
    journal_.reset();
    destination_->remove_journal();
  } else if (journal_) {
    journal_->sync();
  }
  return keeps_old ? stored_error_ : std::nullopt;
}

}  // namespace reprise::store
