#include "reference/refinement.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace reprise::reference {
namespace {

/// Nodes along one axis of an element. A cell's work grows as the cube of their product, so
/// they are fewer in more variables.
struct Sizes {
  int first, after_split, most, in_time;
  bool splits_early;  // where the series falls slowly, rather than at the most nodes
  double caution;     // scales the tail that such an element may keep when all are refined
};

const Sizes& sizes_for(const Mesh& mesh) {
  static constexpr std::array<Sizes, expr::max_variables> table{{{16, 12, 24, 8, true, 1e-4},
                                                                 {8, 8, 18, 7, true, 1},
                                                                 {6, 8, 14, 5, false, 1},
                                                                 {4, 4, 8, 4, false, 1}}};
  return table.at(mesh.size() - 1);
}

void append(Partition& partition, double end, int size) {
  partition.breaks.push_back(end);
  partition.sizes.push_back(size);
}

/// Appends an element of one partition to another in two parts, or whole if it is too narrow.
void append_split(const Partition& from, int element, double local, int size, Partition& to) {
  const double cut = from.global(element, local);
  if (from.width(element) > 1e-11 * std::max(std::abs(cut), 1e-4 * from.length())) {
    append(to, cut, size);
  }
  append(to, from.breaks[element + 1], size);
}

struct Goal {
  double tail;     // that an element may have
  double ignored;  // any tail below this
  bool everywhere;
  Sizes sizes;
};

void append_refined(const Partition& from, int element, const Tail& tail, const Goal& goal,
                    Partition& to) {
  constexpr double slow_decay = 0.55, strong_lean = 3, noise = 1e-15;
  const int size = from.sizes[element], most = goal.sizes.most;
  const double end = from.breaks[element + 1], share = from.width(element) / from.length();
  const bool is_fast = tail.decay < slow_decay;
  // A singularity spreads far more error than its own tail shows, and more nodes hardly lessen it.
  const double allowed = goal.tail * (goal.everywhere && !is_fast ? goal.sizes.caution * share : 1);
  const bool is_poor = tail.size > std::max({allowed, goal.ignored, noise * std::sqrt(share)});
  if (!is_poor && !goal.everywhere) return append(to, end, size);
  if (!is_poor && size < most + 4) return append(to, end, size + 2);
  if (is_poor && (is_fast || !goal.sizes.splits_early) && size + 2 <= most) {
    const double wanted = is_fast ? std::log(allowed / tail.size) / std::log(tail.decay) : size;
    const int added = static_cast<int>(std::clamp(std::ceil(wanted), 2.0, size / 2.0));
    return append(to, end, std::min(most, size + added));
  }
  // A singularity or layer at one end is reached sooner by cutting near it.
  const double cut = tail.lean > strong_lean ? 0.5 : tail.lean < 1 / strong_lean ? -0.5 : 0;
  const int kept = std::max(goal.sizes.after_split, goal.everywhere ? size : size - size / 4);
  append_split(from, element, cut, std::min(most, kept), to);
}

std::vector<Tail> worst_tails(const Solution& solution, std::span<const double> sizes, int axis) {
  std::vector<Tail> worst = tails(solution[0], axis, sizes[0]);
  for (std::size_t k = 1; k < solution.size(); ++k) {
    std::ranges::transform(worst, tails(solution[k], axis, sizes[k]), worst.begin(),
                           [](const Tail& a, const Tail& b) { return a.size < b.size ? b : a; });
  }
  return worst;
}

}  // namespace

std::vector<Tail> tails(const Piecewise& function, int axis, double scale) {
  // Terms are taken in pairs, since symmetry can make every other one 0. The rows of an element
  // are its last four terms, and then their sums at the two ends.
  constexpr int terms = 4, rows = terms + 2;
  const Partition& partition = function.partitions[axis];
  const std::vector<int> starts = partition.starts();
  AxisMap probes;
  for (int e = 0; e < partition.elements(); ++e) {
    const int first = starts[e + 1] - terms;
    for (int j = 0; j < terms; ++j) probes.add_row(first + j, 1)[0] = 1;
    std::ranges::copy(std::array{1, -1, 1, -1}, probes.add_row(first, terms).begin());
    std::ranges::fill(probes.add_row(first, terms), 1);
  }
  const std::vector<double> measured = function.rms_of_rows(probes, axis);
  std::vector<Tail> result;
  for (int e = 0; e < partition.elements(); ++e) {
    const double* row = &measured[e * rows];
    const double last = std::hypot(row[2], row[3]);
    const double share = partition.width(e) / partition.length() / (2 * partition.sizes[e] - 1);
    result.push_back({last * std::sqrt(share) / scale, std::sqrt(last / std::hypot(row[0], row[1])),
                      row[5] / row[4]});
  }
  return result;
}

double tail_rms(const Piecewise& function, int time) {
  double sum = 0;
  for (int axis = 0; axis < static_cast<int>(function.partitions.size()); ++axis) {
    if (axis == time) continue;
    for (const Tail& tail : tails(function, axis, 1)) sum += tail.size * tail.size;
  }
  return std::sqrt(sum);
}

double relative_tail(const Solution& solution, int time) {
  std::vector<double> shares = scales(solution);
  for (std::size_t k = 0; k < shares.size(); ++k) {
    shares[k] = tail_rms(solution[k], time) / shares[k];
  }
  return peak(shares);
}

Mesh first_mesh(const Structure& structure, const Axes& breaks) {
  Mesh mesh(breaks.size());
  for (int axis = 0; axis < static_cast<int>(mesh.size()); ++axis) {
    int size = sizes_for(mesh).first;
    for (std::size_t k = 0; k < structure.orders.size(); ++k) {
      size = std::max(size, structure.orders[k][axis] + structure.missing[k][axis] + 2);
    }
    if (axis == structure.time) size = sizes_for(mesh).in_time;
    mesh[axis] = {breaks[axis], std::vector(breaks[axis].size() - 1, size)};
  }
  return mesh;
}

void refine(Mesh& mesh, int time, const Solution& solution, double tolerance, bool everywhere) {
  const std::vector<double> sizes = scales(solution);
  // Far from the tolerance, small tails may be mere echoes of the largest.
  const double echo = 1e-3 * relative_tail(solution, time);
  for (int axis = 0; axis < static_cast<int>(mesh.size()); ++axis) {
    if (axis == time) continue;
    const std::vector<Tail> worst = worst_tails(solution, sizes, axis);
    const Goal goal{tolerance / std::sqrt(worst.size()), echo, everywhere, sizes_for(mesh)};
    Partition finer{{mesh[axis].breaks[0]}, {}};
    for (int e = 0; e < mesh[axis].elements(); ++e) {
      append_refined(mesh[axis], e, worst[e], goal, finer);
    }
    mesh[axis] = std::move(finer);
  }
}

void halve(Mesh& mesh, int time) {
  for (int axis = 0; axis < static_cast<int>(mesh.size()); ++axis) {
    if (axis == time) continue;
    Partition finer{{mesh[axis].breaks[0]}, {}};
    for (int e = 0; e < mesh[axis].elements(); ++e) {
      append_split(mesh[axis], e, 0, mesh[axis].sizes[e], finer);
    }
    mesh[axis] = std::move(finer);
  }
}

}  // namespace reprise::reference
