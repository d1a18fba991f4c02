#include "reprise/reuse/similarity.h"

#include <algorithm>
#include <array>
#include <map>

#include "reuse/pilot_trainer.h"

namespace reprise::reuse {

std::vector<double> similarity_scores(const train::Model& target, int epochs,
                                      std::span<const Candidate> candidates) {
  std::vector<network::Weights> starts;
  for (const Candidate& each : candidates)
    starts.push_back(train::adopted_weights(target, each.weights));
  std::map<std::uint64_t, std::size_t> scratch_of_seed;
  for (const Candidate& each : candidates) {
    if (!scratch_of_seed.try_emplace(each.seed, starts.size()).second) continue;
    starts.push_back(train::random_weights(target, each.seed));
  }
  const auto outcomes = PilotTrainer(target).train(starts, std::array{probe_epochs(epochs)});
  std::vector<double> scores(candidates.size());
  for (std::size_t i = 0; i < scores.size(); ++i) {
    scores[i] = outcomes[scratch_of_seed.at(candidates[i].seed)].log_error - outcomes[i].log_error;
  }
  return scores;
}

}  // namespace reprise::reuse
