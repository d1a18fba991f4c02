#include "reference/step_history.h"

#include <algorithm>

#include "reference/work_budget.h"

namespace reprise::reference {

std::vector<double> stops_ahead(std::span<const double> breaks, double start, int direction) {
  constexpr double rounding = 1e-13;  // relative to the axis: a break this near is the start itself
  const double same = rounding * (breaks.back() - breaks.front());
  std::vector<double> stops;
  std::ranges::copy_if(breaks, std::back_inserter(stops),
                       [&](double stop) { return (stop - start) * direction > same; });
  if (direction < 0) std::ranges::reverse(stops);
  return stops;
}

void StepHistory::add(const Solution& step, double end) {
  if (layout_.empty()) layout_ = step;
  series_.resize(step.size());
  for (std::size_t k = 0; k < step.size(); ++k) {
    const std::vector<double>& data = step[k].coefficients.data;
    // Several copies are alive while solutions are joined and compared.
    WorkBudget::require_memory(
        static_cast<double>(4 * step.size() * (series_[k].size() + data.size())));
    series_[k].insert(series_[k].end(), data.begin(), data.end());
  }
  if (end < breaks_[0]) ++backward_;
  breaks_.push_back(end);
}

Solution StepHistory::join() const {
  const std::size_t count = breaks_.size() - 1;
  Solution whole = layout_;
  for (std::size_t k = 0; k < whole.size(); ++k) {
    Tensor& joined = whole[k].coefficients;
    const Index shape = joined.shape;
    whole[k].partitions[time_] = {breaks_, std::vector(count, shape[time_])};
    std::ranges::sort(whole[k].partitions[time_].breaks);
    joined.shape[time_] *= static_cast<int>(count);
    joined.data.resize(series_[k].size());
    auto coefficient = series_[k].begin();
    for (std::size_t step = 0; step < count; ++step) {
      const bool is_backward = step < backward_;
      const int first = static_cast<int>(is_backward ? backward_ - 1 - step : step) * shape[time_];
      Box{{}, shape}.for_each([&](Index at) {
        const double sign = is_backward && at[time_] % 2 == 1 ? -1 : 1;
        at[time_] += first;
        joined.data[offset(joined.shape, at)] = sign * *coefficient++;
      });
    }
  }
  return whole;
}

}  // namespace reprise::reference
