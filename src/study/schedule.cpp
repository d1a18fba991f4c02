#include "study/schedule.h"

#include <algorithm>
#include <cmath>

namespace reprise::study {

std::vector<int> every_nth_epoch(int epochs, int step) {
  std::vector<int> kept;
  for (int epoch = 0; epoch < epochs; epoch += step) kept.push_back(epoch);
  kept.push_back(epochs);
  return kept;
}

std::vector<int> log_epochs(int epochs) {
  constexpr int count = 64;
  std::vector<int> kept{0};
  // Early epochs cannot be closer than 1, so the ratio is worked out afresh for those left.
  for (int epoch = 1, left = count - 2; epoch < epochs; --left) {
    kept.push_back(epoch);
    const double ratio = std::pow(static_cast<double>(epochs) / epoch, 1.0 / left);
    epoch = std::max(epoch + 1, static_cast<int>(std::lround(epoch * ratio)));
  }
  if (epochs > 0) kept.push_back(epochs);

  // The early speed-up is taken at a tenth of the epochs: move the next one down to there.
  *std::ranges::lower_bound(kept, epochs / 10) = epochs / 10;
  return kept;
}

}  // namespace reprise::study
