#include "reference/tails.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace reprise::reference {

std::vector<Tail> tails(const Piecewise& function, int axis, double scale) {
  // Terms are taken in pairs, since symmetry can make every other one 0. The rows of an element
  // are its last four terms, and then their sums at the two ends.
  constexpr int terms = 4, rows = terms + 2;
  const Partition& partition = function.partitions[axis];
  const std::vector<int> starts = partition.starts();
  AxisMap functionals;
  for (int e = 0; e < partition.elements(); ++e) {
    const int first = starts[e + 1] - terms;
    for (int j = 0; j < terms; ++j) functionals.add_row(first + j, 1)[0] = 1;
    std::ranges::copy(std::array{1, -1, 1, -1}, functionals.add_row(first, terms).begin());
    std::ranges::fill(functionals.add_row(first, terms), 1);
  }
  const std::vector<double> measured = function.rms_of_rows(functionals, axis);
  std::vector<Tail> result;
  for (int e = 0; e < partition.elements(); ++e) {
    const double* row = &measured[e * rows];
    const double last = std::hypot(row[2], row[3]);
    const double fraction = partition.width(e) / partition.length() / (2 * partition.sizes[e] - 1);
    result.push_back({last * std::sqrt(fraction) / scale,
                      std::sqrt(last / std::hypot(row[0], row[1])), row[5] / row[4]});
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
  std::vector<double> relative = scales(solution);
  for (std::size_t k = 0; k < relative.size(); ++k) {
    relative[k] = tail_rms(solution[k], time) / relative[k];
  }
  return max_norm(relative);
}

}  // namespace reprise::reference
