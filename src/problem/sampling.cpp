#include "reprise/problem/sampling.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "reprise/base/fingerprint.h"
#include "reprise/problem/time_axis.h"

namespace reprise::problem {
namespace {

Points draw_on(const Problem& problem, const BoundaryPart& part, int count, std::uint64_t key) {
  const int dimension = problem.dimension() - part.codimension();
  const auto sequence =
      problem.sample->kind == SampleKind::random ? random_sequence : sobol_sequence;
  return problem.domain.sample(part, count, sequence(dimension, key));
}

}  // namespace

std::vector<int> comparable_grid(int count, int dimension) {
  std::vector<int> counts(dimension, 1);
  // Grows the axes in turn, while that brings the total nearer.
  for (std::int64_t total = 1, axis = 0;; axis = (axis + 1) % dimension) {
    const std::int64_t next = total + total / counts[axis];
    if (next - count > count - total) return counts;
    ++counts[axis];
    total = next;
  }
}

SampledParts sampled_parts(const Problem& problem) {
  const std::optional<TimeAxis> time = time_axis(problem);
  SampledParts parts;
  for (const Condition& condition : problem.conditions) {
    const BoundaryPart& part = condition.part;
    if (part.codimension() == problem.dimension()) continue;
    const bool starts = time && part.codimension() == 1 && part.fixes(time->axis);
    std::vector<expr::Site>& sites = starts ? parts.initial : parts.boundary;
    if (std::ranges::count(sites, part.site) == 0) sites.push_back(part.site);
  }
  return parts;
}

Points draw_interior(const Problem& problem, int count, std::int64_t seed, int draw) {
  const std::int64_t own_seed = problem.sample->follows_seed() ? seed : 0;
  return draw_on(problem, {}, count, Fingerprint().add("points").add(own_seed).add(draw).value());
}

Points choose_by_residual(const Points& candidates, std::span<const double> residuals, int count) {
  const auto size_at = [&](std::size_t i) {
    return std::isfinite(residuals[i]) ? residuals[i] : 0;
  };
  double mean = 0;
  for (std::size_t i = 0; i < residuals.size(); ++i) mean += size_at(i) / double(residuals.size());

  // Each place keeps the start of the sequence, of a length in proportion to its odds. Unlike a
  // lottery, this leaves the points as even as the candidates were.
  std::vector<std::pair<double, std::size_t>> ranks(candidates.size());
  for (std::size_t i = 0; i < ranks.size(); ++i)
    ranks[i] = {double(i + 1) / (1 + (mean > 0 ? size_at(i) / mean : 0)), i};
  std::ranges::nth_element(ranks, ranks.begin() + count);
  std::vector<std::size_t> chosen(count);
  for (std::size_t i = 0; i < chosen.size(); ++i) chosen[i] = ranks[i].second;
  std::ranges::sort(chosen);
  return candidates.subset(chosen);
}

std::vector<Points> draw_boundary(const Problem& problem, const Points& interior) {
  Fingerprint keys;
  for (int axis = 0; axis < problem.dimension(); ++axis) keys.add(interior[0][axis]);
  std::map<expr::Site, Points> drawn;
  const auto share = [&](const std::vector<expr::Site>& sites, int total) {
    const auto parts = static_cast<int>(sites.size());
    for (int i = 0; i < parts; ++i) {
      const int count = std::max(1, (total + i) / parts);
      drawn[sites[i]] = draw_on(problem, {sites[i]}, count, keys.add(i).value());
    }
  };
  const SampledParts parts = sampled_parts(problem);
  share(parts.boundary, problem.sample->boundary);
  share(parts.initial, problem.sample->initial);

  std::vector<Points> points;
  points.reserve(problem.conditions.size());
  for (const Condition& condition : problem.conditions) {
    const auto found = drawn.find(condition.part.site);
    points.push_back(found != drawn.end() ? found->second
                                          : Points({held({}, condition.part.site)}));
  }
  return points;
}

}  // namespace reprise::problem
