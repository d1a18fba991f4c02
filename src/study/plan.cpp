#include "reprise/study/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <unordered_map>

#include "reprise/base/fingerprint.h"
#include "reprise/base/spelling.h"
#include "reprise/reuse/evolution.h"
#include "reprise/study/names.h"

namespace reprise::study {
namespace {

using problem::Method;
using reuse::Reuse;

/// Counts from above, so that a study far too large is refused before any memory is taken.
void check_size(const Study& study) {
  double kinds = 0, links = 0;
  for (const Transfer& block : study.transfers) {
    const double targets = block.targets.size() + block.chain.size();
    const double sources = block.sources.size() + block.imported.size();
    const double pairs = sources * block.targets.size() + block.chain.size();
    for (const Reuse way : block.reuse) kinds += takes_many(way) ? targets : pairs;
    links += pairs * block.reuse.size();
  }
  const double repeats = double(study.settings.size()) * study.methods.size();
  kinds = (kinds + study.settings.front().problems.size()) * repeats;
  const auto refuse = [&](double count, const char* what, std::size_t limit) {
    if (count <= limit) return;
    throw InputError({study.source.file},
                     fmt::format("the study has about {} {}; the limit is {}", grouped(count), what,
                                 grouped(double(limit))),
                     "Use fewer seeds, problems, swept values or transfers, or split the study.");
  };
  refuse(kinds * study.seeds.size(), "runs", max_runs);
  refuse(kinds, "kinds of run", max_kinds);
  refuse(links * repeats, "pairs of source and target", max_runs);
}

auto baseline_identities(const Study& study) {
  Fingerprint kept;
  for (const int epoch : study.schedule.kept) kept.add(epoch);
  return [&study, kept](const Kind& kind, std::size_t) {
    const problem::Problem& target = target_of(study, kind);
    Fingerprint digest;
    // Some files hold runs with one scale for all sides, which must not be mixed with these.
    if (!target.interfaces.sides.empty()) digest.add("scales by side");
    return digest.add(problem::fingerprint(target))
        .add(train::fingerprint(study.settings[kind.setting].recipe, kind.method))
        .add(kind.epochs)
        .add(kept.value())
        .value();
  };
}

/// Lists the kinds of a study. Until `finish` appends the unlisted kinds to the listed ones, the id
/// of a listed kind is its index, and that of unlisted kind i is ~i, which is negative.
class Planner {
 public:
  Planner(const Study& study, Identities identify)
      : study_(study), identify_(std::move(identify)) {}

  Plan build() && {
    for (setting_ = 0; setting_ < std::ssize(study_.settings); ++setting_) {
      add_baselines();
      controls_.clear();
      imports_.clear();
      for (const Method method : study_.methods) {
        for (block_ = 0; block_ < std::ssize(study_.transfers); ++block_) {
          for (const Reuse way : block().reuse) {
            block().chain.empty() ? add_pairs(method, way) : add_chain(method, way);
          }
        }
      }
    }
    return finish();
  }

 private:
  const Transfer& block() const { return study_.transfers[block_]; }
  const Kind& kind(int id) const { return id < 0 ? unlisted_[~id] : plan_.kinds[id]; }
  int& baseline(Method method, int problem) { return baselines_[int(method)][problem]; }
  int source_epochs() const { return block().source_epochs.value_or(study_.schedule.epochs); }

  bool changes_training() const { return study_.settings[setting_].block_recipes.contains(block_); }

  KindList store(std::span<const int> ids) {
    const KindList list{std::uint32_t(plan_.lists.size()), std::uint32_t(ids.size())};
    plan_.lists.insert(plan_.lists.end(), ids.begin(), ids.end());
    return list;
  }

  std::uint64_t identity(const Kind& of, int epochs) const {
    Fingerprint digest;
    digest.add(kind(of.baseline).identity)
        .add(of.reuse)
        .add(epochs)
        .add(of.stage)
        .add(of.sources.count);
    if (of.control >= 0) digest.add(train::fingerprint(recipe_of(study_, of), of.method));
    for (const int source : plan_.sources(of)) digest.add(kind(source).identity);
    for (const int member : plan_.members(of)) digest.add(kind(member).identity);
    return digest.value();
  }

  Kind derived(Method method, int target, Reuse way) {
    Kind made = plan_.kinds[baseline(method, target)];
    made.baseline = baseline(method, target);
    made.reuse = way;
    made.block = block_;
    return made;
  }

  int add_listed(Kind made) {
    made.identity = identity(made, made.epochs);
    plan_.kinds.push_back(made);
    return int(plan_.kinds.size()) - 1;
  }

  int add_unlisted(Kind made, int epochs) {
    made.epochs = epochs;
    made.identity = identity(made, epochs);
    const auto [entry, added] =
        known_.try_emplace({made.identity, setting_, made.target}, ~int(unlisted_.size()));
    if (added) unlisted_.push_back(made);
    return entry->second;
  }

  void add_baseline(Method method, int target) {
    if (baseline(method, target) >= 0) return;
    Kind made;
    made.setting = setting_;
    made.method = method;
    made.target = target;
    made.epochs = study_.schedule.epochs;
    made.identity = identify_.baseline(made, plan_.kinds.size());
    baseline(method, target) = int(plan_.kinds.size());
    plan_.kinds.push_back(made);
  }

  void add_baselines() {
    const int problems = int(study_.settings[setting_].problems.size());
    for (std::vector<int>& list : baselines_) list.assign(problems, -1);
    for (const Method method : study_.methods) {
      for (int target = 0; target < problems; ++target) {
        if (runs_under(study_, target, method)) add_baseline(method, target);
      }
    }
    for (const Transfer& transfer : study_.transfers) {
      if (!transfer.source_method) continue;
      for (const int source : transfer.sources) add_baseline(*transfer.source_method, source);
      for (std::size_t link = 0; link + 1 < transfer.chain.size(); ++link) {
        add_baseline(*transfer.source_method, transfer.chain[link]);
      }
    }
  }

  /// The training from scratch that gives a problem's weights to this block.
  int source_kind(Method method, int problem) {
    const Method from = block().source_method.value_or(method);
    if (source_epochs() == study_.schedule.epochs) return baseline(from, problem);
    return add_unlisted(derived(from, problem, Reuse::scratch), source_epochs());
  }

  int import_kind(Method method, int target, int index) {
    Kind made = derived(method, target, Reuse::scratch);
    made.method = block().source_method.value_or(method);
    made.imported = index;
    made.epochs = 0;
    const auto [entry, added] =
        imports_.try_emplace({made.method, block_, index}, ~int(unlisted_.size()));
    if (added) {
      made.identity = identify_.import(made);
      unlisted_.push_back(made);
    }
    return entry->second;
  }

  /// Adds the steps of an evolution, and returns those of its last round.
  std::vector<int> add_evolution(Method method, KindList members, std::vector<int> parents) {
    Kind step = derived(method, kind(plan_.list(members).front()).target, Reuse::evolve);
    step.members = members;
    for (int round = 0; round < reuse::evolution_rounds; ++round) {
      step.sources = store(parents);
      parents.clear();
      for (int island = 0; island < reuse::evolution_islands; ++island) {
        step.stage = round * reuse::evolution_islands + island;
        parents.push_back(add_unlisted(step, study_.schedule.epochs));
      }
    }
    return parents;
  }

  Kind transfer(Method method, int target, Reuse way, std::vector<int> sources) {
    Kind made = derived(method, target, way);
    if (changes_training()) made.control = control(method, target, way);
    if (const Kind& first = kind(sources.front()); !takes_many(way)) {
      made.source = first.is_import() ? -1 : first.target;
      made.imported = first.imported;
    }
    // The order in which a user names the sources must not change the run.
    std::ranges::stable_sort(sources, {}, [&](int id) { return kind(id).identity; });
    if (way == Reuse::evolve) {
      std::vector<int> members(sources.size());
      std::ranges::transform(sources, members.begin(),
                             [&](int id) { return baseline(method, kind(id).target); });
      made.members = store(members);
      sources = add_evolution(method, made.members, sources);
    }
    made.sources = store(sources);
    return made;
  }

  /// Blocks that keep the study's training share their controls.
  int control(Method method, int target, Reuse way) {
    const auto [entry, added] = controls_.try_emplace(
        {method, target, way, changes_training() ? block_ : -1}, int(plan_.kinds.size()));
    if (added) {
      Kind made = derived(method, target, way);
      made.sources = store({});
      if (changes_training()) made.control = entry->second;
      add_listed(made);
    }
    return entry->second;
  }

  void add_control(Method method, int target, Reuse way) {
    if (traits(way).has_control) control(method, target, way);
  }

  void add_pairs(Method method, Reuse way) {
    std::vector<int> offered;
    std::vector<int> targets = block().targets;
    std::erase_if(targets, [&](int target) { return !runs_under(study_, target, method); });
    if (targets.empty()) return;
    for (const int source : block().sources) {
      // An evolution trains its class under the targets' method.
      if ((block().source_method && way != Reuse::evolve) || runs_under(study_, source, method))
        offered.push_back(source_kind(method, source));
    }
    for (int index = 0; index < std::ssize(block().imported); ++index)
      offered.push_back(import_kind(method, targets.front(), index));
    for (const int target : targets) {
      std::vector<int> others = offered;
      std::erase_if(others,
                    [&](int id) { return kind(id).target == target && !kind(id).is_import(); });
      if (others.empty()) continue;
      add_control(method, target, way);
      if (takes_many(way)) {
        add_listed(transfer(method, target, way, others));
      } else {
        for (const int source : others) add_listed(transfer(method, target, way, {source}));
      }
    }
  }

  void add_chain(Method method, Reuse way) {
    const std::vector<int>& chain = block().chain;
    const auto runs = [&](int problem) { return runs_under(study_, problem, method); };
    if (!std::all_of(chain.begin() + int(block().source_method.has_value()), chain.end(), runs))
      return;
    const Method from = block().source_method.value_or(method);
    const bool plain = from == method && source_epochs() == study_.schedule.epochs;
    int previous = source_kind(method, chain.front());
    for (std::size_t link = 1; link < chain.size(); ++link) {
      add_control(method, chain[link], way);
      const int listed = add_listed(transfer(method, chain[link], way, {previous}));
      if (link + 1 == chain.size()) break;
      previous = plain
                     ? listed
                     : add_unlisted(transfer(from, chain[link], way, {previous}), source_epochs());
    }
  }

  Plan finish() {
    plan_.listed = plan_.kinds.size();
    plan_.seeds = study_.seeds.size();
    plan_.kinds.insert(plan_.kinds.end(), unlisted_.begin(), unlisted_.end());
    for (int& id : plan_.lists) id = id < 0 ? int(plan_.listed) + ~id : id;

    std::unordered_map<std::uint64_t, int> first(plan_.kinds.size());
    for (int index = 0; index < std::ssize(plan_.kinds); ++index) {
      Kind& each = plan_.kinds[index];
      each.twin = first.try_emplace(each.identity, index).first->second;
      each.shown_as = index;
      if (index < int(plan_.listed)) continue;
      const auto full = first.find(identity(each, study_.schedule.epochs));
      each.shown_as = full != first.end() && full->second < int(plan_.listed) ? full->second : -1;
      if (each.reuse == Reuse::scratch) each.shown_as = each.is_import() ? -1 : each.baseline;
    }
    return std::move(plan_);
  }

  const Study& study_;
  Identities identify_;
  Plan plan_;
  std::vector<Kind> unlisted_;
  std::map<std::tuple<std::uint64_t, int, int>, int> known_;

  int setting_ = 0, block_ = 0;
  std::array<std::vector<int>, names<Method>.size()> baselines_;  // of this setting
  std::map<std::tuple<Method, int, Reuse, int>, int> controls_;   // the same, by target and block
  std::map<std::tuple<Method, int, int>, int> imports_;           // the same, by block and source
};

}  // namespace

Plan make_plan(const Study& study, Identities identify) {
  check_size(study);
  if (!identify.baseline) identify.baseline = baseline_identities(study);
  return Planner(study, std::move(identify)).build();
}

}  // namespace reprise::study
