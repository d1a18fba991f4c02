#include "reprise/analysis/classes.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>
#include <numbers>
#include <queue>
#include <tuple>

#include "pairs.h"
#include "reprise/reuse/similarity.h"
#include "reprise/study/signature.h"

namespace reprise::analysis {
namespace {

using store::Results;

/// The mean gain of each `copy` from a scratch run, by the scratch kinds of target and source.
using Gains = std::map<int, std::map<int, double>>;

Gains measured_gains(const Results& results) {
  const study::Plan& plan = results.plan();
  Comparer comparer(results, {}, 0);
  Gains gains;
  for (int index = 0; index < static_cast<int>(plan.listed); ++index) {
    const study::Kind& kind = plan.kinds[index];
    if (kind.reuse != reuse::Reuse::copy || kind.control >= 0) continue;
    const Pairs pairs(results, index);
    if (pairs.reuse.empty()) continue;
    gains[kind.baseline][plan.sources(kind)[0]] = comparer.compare(pairs).gain;
  }
  return gains;
}

std::vector<Similarities> by_setting_and_method(const Results& results) {
  // `solve` gives each problem a network of its own size, and counts no work for an epoch.
  const auto rows = results.rows();
  if (results.has_members() ||
      (!rows.empty() && std::isnan(results.facts(rows.front().kind).epoch_operations))) {
    throw InputError({}, "this file of `solve` holds no networks of one shape to compare",
                     "Name a file that `reprise run` wrote.");
  }
  std::map<std::pair<int, problem::Method>, Similarities> groups;
  for (int index = 0; index < static_cast<int>(results.plan().listed); ++index) {
    const study::Kind& kind = results.plan().kinds[index];
    if (kind.reuse != reuse::Reuse::scratch || results.rows_of(index).size() == 0) continue;
    groups[{kind.setting, kind.method}].kinds.push_back(index);
  }
  std::vector<Similarities> all;
  all.reserve(groups.size());
  for (auto& [key, group] : groups) all.push_back(std::move(group));
  return all;
}

/// For each problem, those of its shape that are scored as sources: an even pick if they are many.
std::vector<std::vector<int>> scored_sources(const Results& results, std::span<const int> kinds,
                                             std::size_t most) {
  std::map<study::Signature, std::vector<int>> by_shape;
  for (int i = 0; i < std::ssize(kinds); ++i) {
    const auto& problem = study::target_of(results.study(), results.plan().kinds[kinds[i]]);
    by_shape[study::Signature(problem)].push_back(i);
  }
  std::vector<std::vector<int>> sources(kinds.size());
  for (const auto& [shape, members] : by_shape) {
    std::vector<int> picked(std::min(most, members.size()));
    for (std::size_t i = 0; i < picked.size(); ++i) {
      // The golden ratio's multiples fall evenly on every axis of a varied problem.
      std::size_t at = std::fmod(i * std::numbers::phi, 1) * static_cast<double>(members.size());
      while (std::count(picked.begin(), picked.begin() + i, members[at]) > 0) {
        at = (at + 1) % members.size();
      }
      picked[i] = members[at];
    }
    for (const int member : members) sources[member] = picked;
  }
  return sources;
}

void add_links(const Results& results, Similarities& group, const Gains& gains, int most_sources) {
  const std::span<const int> kinds = group.kinds;
  const auto sources = scored_sources(results, kinds, most_sources);
  for (int target = 0; target < std::ssize(kinds); ++target) {
    std::map<int, double> gain_by_source{{target, unmeasured}};
    for (const int source : sources[target]) gain_by_source[source] = unmeasured;
    if (const auto measured = gains.find(kinds[target]); measured != gains.end()) {
      for (const auto& [kind, gain] : measured->second) {
        const auto source = std::ranges::lower_bound(kinds, kind);
        if (source != kinds.end() && *source == kind) gain_by_source[source - kinds.begin()] = gain;
      }
    }
    for (const auto& [source, gain] : gain_by_source) {
      group.links.push_back({.source = source, .target = target, .gain = gain});
    }
    group.firsts.push_back(group.links.size());
  }
}

/// Gives up on scores as soon as it is clear that they would take too long.
class TimeLimit {
 public:
  TimeLimit(const Results& results, std::span<const Similarities> all, int seeds, double seconds)
      : results_(results), seconds_(seconds) {
    for (const Similarities& group : all) {
      for (int target = 0; target < std::ssize(group.kinds); ++target)
        total_ += operations(group, target);
    }
    // Before anything is timed. Networks that are large enough to matter here are no slower.
    constexpr double operations_a_second = 2e10;
    const double probes = double(std::min<std::size_t>(seeds, results.plan().seeds));
    require(total_ * probes * reuse::probe_epochs(results.study().schedule.epochs) /
            operations_a_second);
  }

  void finished(const Similarities& group, int target) {
    done_ += operations(group, target);
    const double spent = std::chrono::duration<double>(Clock::now() - began_).count();
    // Until this part of the limit is spent, the time says too little of the rest.
    constexpr double telling_part = 0.05;
    if (spent > telling_part * seconds_ && done_ < total_) require(spent * total_ / done_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// In one epoch of one seed's probes.
  double operations(const Similarities& group, int target) const {
    return double(group.links_to(target).size() + 1) *
           results_.facts(group.kinds[target]).epoch_operations;
  }

  void require(double expected) const {
    if (expected <= seconds_) return;
    throw InputError(
        {}, fmt::format("finding classes would take about {:.0f} s", std::ceil(expected)),
        fmt::format(
            "That is past the limit of {:g} s. Raise --seconds, or lower --seeds or --sources.",
            seconds_));
  }

  const Results& results_;
  double seconds_, total_ = 0, done_ = 0;
  Clock::time_point began_ = Clock::now();
};

void add_scores(const Results& results, Similarities& group, std::size_t seeds, TimeLimit& limit) {
  std::vector<std::vector<std::pair<network::Weights, std::uint64_t>>> trained;
  for (const int kind : group.kinds) {
    const Results::Range rows = results.rows_of(kind);
    trained.emplace_back();
    for (std::size_t row = rows.first; row < std::min(rows.last, rows.first + seeds); ++row) {
      trained.back().emplace_back(results.final_weights(row),
                                  results.study().seeds[results.rows()[row].seed_index]);
    }
  }
  for (int target = 0; target < std::ssize(group.kinds); ++target) {
    const auto links = group.links_to(target);
    std::vector<reuse::Candidate> candidates;
    for (const Link& link : links) {
      for (const auto& [weights, seed] : trained[link.source])
        candidates.push_back({weights, seed});
    }
    const std::vector<double> scores = reuse::similarity_scores(
        results.model(group.kinds[target]), results.study().schedule.epochs, candidates);
    for (std::size_t next = 0, i = 0; i < links.size(); ++i) {
      Link& link = group.links[group.firsts[target] + i];
      link.score = mean(std::span(scores).subspan(next, trained[link.source].size()));
      next += trained[link.source].size();
    }
    limit.finished(group, target);
  }
}

/// As many as take some seconds, by counted operations.
int affordable_seeds(const Results& results, std::span<const Similarities> all) {
  constexpr double budget = 2e9;    // in one epoch of every probe
  constexpr double overhead = 1e4;  // of each probe, in the same unit
  constexpr double most_seeds = 25;
  double operations = 1;
  for (const Similarities& group : all) {
    for (const Link& link : group.links) {
      operations += overhead + results.facts(group.kinds[link.target]).epoch_operations;
    }
  }
  return static_cast<int>(std::clamp(budget / operations, 1.0, most_seeds));
}

double affinity(const Link& link) { return std::isnan(link.gain) ? link.score : link.gain; }

/// By source. Half the best gain is asked for, or a source of some use to all would join them all.
std::vector<std::vector<Link>> links_that_serve(int problems, std::span<const Link> links,
                                                double least_gain) {
  std::vector<double> needed(problems, least_gain);
  for (const Link& link : links) {
    if (link.source == link.target) continue;
    needed[link.target] = std::max(needed[link.target], affinity(link) / 2);
  }
  std::vector<std::vector<Link>> served(problems);
  for (const Link& link : links) {
    if (link.source != link.target && affinity(link) >= needed[link.target]) {
      served[link.source].push_back(link);
    }
  }
  return served;
}

}  // namespace

std::vector<int> find_classes(int problems, std::span<const Link> links, double least_gain) {
  const std::vector<std::vector<Link>> served = links_that_serve(problems, links, least_gain);
  std::vector<int> representatives(problems, -1);
  // Worth only falls as problems are covered, so a stale entry of the queue is an upper bound.
  const auto worth = [&](int source) {
    std::tuple<int, double, int> sum{representatives[source] < 0, 0, -source};
    for (const Link& link : served[source]) {
      if (representatives[link.target] >= 0) continue;
      ++std::get<0>(sum);
      std::get<1>(sum) += affinity(link);
    }
    return sum;
  };
  std::priority_queue<decltype(worth(0))> queue;
  for (int source = 0; source < problems; ++source) queue.push(worth(source));
  std::vector<double> best(problems, -infinity);
  while (!queue.empty()) {
    const auto promised = queue.top();
    queue.pop();
    const int source = -std::get<2>(promised);
    if (const auto now = worth(source); now != promised) {
      if (std::get<0>(now) > 0) queue.push(now);
      continue;
    }
    representatives[source] = source;
    best[source] = infinity;
    for (const Link& link : served[source]) {
      if (affinity(link) <= best[link.target]) continue;
      best[link.target] = affinity(link);
      representatives[link.target] = source;
    }
  }
  return representatives;
}

std::vector<Similarities> find_similarities(const Results& results, const ClassOptions& options) {
  const Gains gains = measured_gains(results);
  std::vector<Similarities> all = by_setting_and_method(results);
  for (Similarities& group : all) add_links(results, group, gains, options.most_sources);
  const int seeds = options.seeds > 0 ? options.seeds : affordable_seeds(results, all);
  TimeLimit limit(results, all, seeds, options.seconds);
  for (Similarities& group : all) {
    add_scores(results, group, seeds, limit);
    group.representatives = find_classes(group.kinds.size(), group.links, options.least_gain);
  }
  return all;
}

}  // namespace reprise::analysis
