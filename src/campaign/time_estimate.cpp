#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <map>
#include <thread>
#include <unordered_set>

#include "reprise/campaign/estimate.h"
#include "reprise/problem/notation.h"
#include "reprise/solve/reference.h"
#include "reprise/store/size.h"
#include "timing.h"

namespace reprise::campaign {
namespace {

/// After this many seconds, further models and references are taken to be like those measured.
constexpr double measuring_seconds = 1;

/// A reference that takes longer than the first is given the second: about a third of the time
/// that its allowance of work permits.
constexpr std::chrono::milliseconds reference_patience(700);
constexpr double long_reference_seconds = 2;

/// Of rank 0, for the journal, the result file and the summary.
constexpr double seconds_per_row = 1e-5, seconds_per_byte = 1e-9, seconds_per_file = 0.02;

double time_reference(const problem::Problem& problem) {
  std::stop_source stop;
  const std::jthread alarm([&](const std::stop_token& finished) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, finished, reference_patience,
                                           [] { return false; });
    if (!finished.stop_requested()) stop.request_stop();
  });
  const double seconds = seconds_of([&] { solve::reference_for_runs(problem, stop.get_token()); });
  return stop.stop_requested() ? long_reference_seconds : seconds;
}

/// One member stands for its family.
double reference_seconds(const study::Study& study) {
  std::map<std::string_view, std::vector<const problem::Problem*>> families;
  std::unordered_set<const problem::Problem*> lists;
  for (const study::Setting& setting : study.settings) {
    if (!lists.insert(setting.problems.data()).second) continue;
    for (const problem::Problem& problem : setting.problems) {
      if (!reference::is_given(problem)) families[family_of(problem)].push_back(&problem);
    }
  }
  const double deadline = processor_seconds() + measuring_seconds;
  double total = 0, sum = 0, measured = 0;
  for (const auto& [name, members] : families) {
    const bool has_time = measured == 0 || processor_seconds() < deadline;
    const double each = has_time ? time_reference(*members[members.size() / 2]) : sum / measured;
    sum += each;
    ++measured;
    total += each * double(members.size());
  }
  return total;
}

/// The groups, and for each baseline the index of its own.
std::pair<std::vector<Group>, std::map<int, int>> make_groups(const study::Study& study,
                                                              const study::Plan& plan) {
  std::vector<Group> groups;
  std::map<std::tuple<int, problem::Method, std::string_view, int, bool>, int> by_family;
  std::map<int, int> by_model;
  for (const study::Kind& kind : plan.kinds) {
    const auto [model, is_new] = by_model.try_emplace(plan.model_of(kind));
    if (is_new) {
      const std::tuple key(kind.setting, kind.method, family_of(target_of(study, kind)),
                           kind.control < 0 ? -1 : kind.block, kind.reuse == reuse::Reuse::basis);
      model->second = by_family.try_emplace(key, int(groups.size())).first->second;
      groups.resize(by_family.size(), {&kind});
    }
    Group& group = groups[model->second];
    group.rough_total += rough_cost(study, kind);
    std::size_t& most = kind.stage < 0 ? group.sources[kind.reuse] : group.members;
    most = std::max<std::size_t>(most, kind.stage < 0 ? kind.sources.count : kind.members.count);
  }
  return {std::move(groups), std::move(by_model)};
}

/// For each group a timing, and a factor on it. The costliest groups are measured first.
std::vector<std::pair<Timing, double>> time_groups(const study::Study& study,
                                                   std::span<const Group> groups) {
  std::vector<const Group*> order;
  for (const Group& group : groups) order.push_back(&group);
  std::ranges::stable_sort(order, std::greater(), &Group::rough_total);
  const double deadline = processor_seconds() + measuring_seconds;
  std::vector<std::pair<Timing, double>> timings(groups.size());
  std::map<std::tuple<optim::Algorithm, std::size_t, bool, bool>, const Group*> last_measured;
  for (const Group* group : order) {
    const Group*& similar = last_measured[{
        stages_of(recipe_of(study, *group->first).optimizer).back().algorithm,
        group->sources.size(), group->members > 0, group->first->reuse == reuse::Reuse::basis}];
    if (similar == nullptr || processor_seconds() < deadline) {
      timings[group - groups.data()] = {time_group(study, *group), 1};
      similar = group;
    } else {
      timings[group - groups.data()] = {
          timings[similar - groups.data()].first,
          rough_cost(study, *group->first) / rough_cost(study, *similar->first)};
    }
  }
  return timings;
}

}  // namespace

double core_seconds(const study::Study& study, const study::Plan& plan) {
  double seconds = seconds_per_file + seconds_per_row * double(plan.run_count()) +
                   seconds_per_byte * store::result_bytes(study, plan) + reference_seconds(study);
  const auto [groups, group_of] = make_groups(study, plan);
  const auto timings = time_groups(study, groups);

  // By model, epochs and whether they are baselines: the runs that can train side by side.
  std::map<std::tuple<int, int, bool>, double> runs;
  const auto seeds = double(plan.seeds);
  for (const study::Kind& kind : plan.kinds) {
    if (&plan.kinds[kind.twin] != &kind || kind.is_import()) continue;
    const auto& [timing, factor] = timings[group_of.at(plan.model_of(kind))];
    seconds += factor * seeds *
               (kind.stage < 0 ? timing.start[std::size_t(kind.reuse)] : timing.evolution_round);
    if (kind.stage < 0) runs[{plan.model_of(kind), kind.epochs, kind.baseline < 0}] += seeds;
  }
  for (int last_model = -1; const auto& [key, count] : runs) {
    const auto [model, epochs, is_baseline] = key;
    const auto& [timing, factor] = timings[group_of.at(model)];
    const double trained = std::min(epochs, timing.converges_after) + 1.0;
    const double kept = epochs == study.schedule.epochs ? double(study.schedule.kept.size()) : 0;
    const double each =
        trained * timing.epoch + std::min(kept, trained) * timing.kept_epoch + timing.final_errors;
    seconds += factor * (std::ceil(count / timing.lanes) * each +
                         (std::exchange(last_model, model) != model ? timing.set_up : 0));
  }
  return seconds;
}

}  // namespace reprise::campaign
