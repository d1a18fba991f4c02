#include "reprise/problem/sampling.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "reprise/base/fingerprint.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/time_axis.h"

namespace reprise::problem {
namespace {

/// By default a face has at least one point for so many inside.
constexpr int interior_per_face_point = 10;

Points draw_on(const Problem& problem, const BoundaryPart& part, int count, std::uint64_t key) {
  const int dimension = std::max(1, problem.dimension() - part.codimension());
  const bool is_random = problem.sample && problem.sample->kind == SampleKind::random;
  return problem.domain.sample(part, count,
                               (is_random ? random_sequence : sobol_sequence)(dimension, key));
}

/// The faces of a box get equal shares. The parts of a shape get theirs by size, but at least half
/// an equal one, since a small part with a condition of its own may drive the whole solution.
std::vector<int> shares_of(const Problem& problem, std::span<const BoundaryPart> parts, int total) {
  const auto count = static_cast<int>(parts.size());
  if (is_box(problem) || count == 0) {
    std::vector<int> equal(count);
    for (int i = 0; i < count; ++i) equal[i] = std::max(1, (total + i) / count);
    return equal;
  }
  std::vector<double> sizes;
  for (const BoundaryPart& part : parts) {
    const bool has_size = !part.pieces.empty() && part.pieces[0].bounds_space();
    sizes.push_back(has_size ? measure(part.pieces) : 0);
  }
  const double mean = std::reduce(sizes.begin(), sizes.end()) / count;
  std::ranges::replace(sizes, 0.0, mean > 0 ? mean : 1);
  return shares(sizes, std::vector(count, 0.5 / count), std::max(total, count));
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
  std::set<std::uint64_t> seen;
  for (const Condition& condition : problem.conditions) {
    const BoundaryPart& part = condition.part;
    if (part.pieces.empty() && part.codimension() == problem.dimension()) continue;
    const bool starts = time && part.codimension() == 1 && part.fixes(time->axis);
    if (seen.insert(fingerprint(part)).second)
      (starts ? parts.initial : parts.boundary).push_back(part);
  }
  return parts;
}

Sample usual_sample(const Problem& problem, int interior) {
  int on_face = std::max(1, interior / interior_per_face_point);
  if (problem.dimension() <= max_grid_variables)
    on_face = std::max(on_face, interior / comparable_grid(interior, problem.dimension())[0]);
  const SampledParts parts = sampled_parts(problem);
  auto faces = static_cast<int>(parts.boundary.size());
  if (faces > 0 && !is_box(problem))  // as many as its box would have
    faces = std::max(2, 2 * int(std::ranges::count(problem.domain.frame().is_space, true)));
  return {.interior = interior,
          .boundary = faces * on_face,
          .initial = int(parts.initial.size()) * on_face};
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
  std::map<std::uint64_t, Points> drawn;
  const auto share = [&](const std::vector<BoundaryPart>& parts, int total) {
    for (int i = 0; const int count : shares_of(problem, parts, total)) {
      drawn[fingerprint(parts[i])] = draw_on(problem, parts[i], count, keys.add(i).value());
      ++i;
    }
  };
  const SampledParts parts = sampled_parts(problem);
  const Sample sample =
      problem.sample ? *problem.sample : usual_sample(problem, int(interior.size()));
  share(parts.boundary, sample.boundary);
  share(parts.initial, sample.initial);

  std::vector<Points> points;
  points.reserve(problem.conditions.size());
  for (const Condition& condition : problem.conditions) {
    const auto found = drawn.find(fingerprint(condition.part));
    points.push_back(found != drawn.end() ? found->second
                                          : Points({held({}, condition.part.site)}));
  }
  return points;
}

}  // namespace reprise::problem
