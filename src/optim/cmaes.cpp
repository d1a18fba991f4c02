// The evolution strategy with covariance matrix adaptation. The constants and the negative weights
// are those of Hansen's tutorial (2016). As in Krause, Arbones and Igel (2016), Cholesky's factor
// stands for the root of the covariance, which saves an eigendecomposition.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "reprise/optim/algorithms.h"
#include "reprise/simd/linear.h"
#include "reprise/simd/product.h"

namespace reprise::optim {
namespace {

std::size_t population_of(const Settings& settings, double weights) {
  if (settings.population > 0) return settings.population;
  return simd::round_up(4 + static_cast<std::size_t>(3 * std::log(weights)));
}

/// What follows from the numbers of weights and of offspring.
struct Strategy {
  Strategy(double n, std::size_t offspring) : by_rank(offspring), parents(offspring / 2) {
    double sums[2] = {}, squares[2] = {};  // of the parents' weights, and of the others'
    for (std::size_t i = 0; i < offspring; ++i) {
      by_rank[i] = std::log((double(offspring) + 1) / 2 / double(i + 1));
      sums[i < parents ? 0 : 1] += by_rank[i];
      squares[i < parents ? 0 : 1] += by_rank[i] * by_rank[i];
    }
    mu_eff = sums[0] * sums[0] / squares[0];
    c_sigma = (mu_eff + 2) / (n + mu_eff + 5);
    d_sigma = 1 + 2 * std::max(0.0, std::sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma;
    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n);
    c_1 = 2 / ((n + 1.3) * (n + 1.3) + mu_eff);
    c_mu = std::min(1 - c_1, 2 * (mu_eff - 2 + 1 / mu_eff) / ((n + 2) * (n + 2) + mu_eff));
    const double negative =
        std::min({1 + c_1 / c_mu, 1 + 2 * sums[1] * sums[1] / squares[1] / (mu_eff + 2),
                  (1 - c_1 - c_mu) / (n * c_mu)});
    for (std::size_t i = 0; i < offspring; ++i)
      by_rank[i] *= i < parents ? 1 / sums[0] : -negative / sums[1];
    weight_sum = 1 - negative;
    expected_length = std::sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n));
  }

  std::vector<double> by_rank;  // recombination weights
  std::size_t parents;
  double mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu, weight_sum;
  double expected_length;  // of a standard normal vector
};

/// The weights are the mean of the distribution.
class Cmaes final : public Optimizer {
 public:
  Cmaes(const Settings& settings, Loss& loss, std::span<double> weights)
      : loss_(loss),
        mean_(weights),
        n_(weights.size()),
        offspring_(population_of(settings, double(n_))),
        strategy_(double(n_), offspring_),
        sigma_(settings.sigma),
        sigma_path_(n_),
        path_(n_),
        covariance_(n_, n_),
        normals_(offspring_, n_),
        steps_(offspring_ + 1, n_),
        weighted_(offspring_ + 1, n_),
        members_(offspring_ * n_),
        losses_(offspring_),
        ranks_(offspring_) {
    for (std::size_t i = 0; i < n_; ++i) covariance_[i][i] = 1;
    // The start decides the random numbers, so that a run depends on nothing else.
    Fingerprint start;
    for (const double weight : weights) start.add(weight);
    key_ = double(start.value() >> 11);
    loss.evaluate(weights.data(), nullptr);
  }

  StepResult step() override {
    if (!draw_offspring()) return StepResult::no_lower_loss;
    loss_.evaluate_population(members_, losses_);
    for (double& value : losses_) value = std::isfinite(value) ? value : HUGE_VAL;
    std::iota(ranks_.begin(), ranks_.end(), 0);
    std::ranges::sort(ranks_, {}, [&](std::size_t k) { return std::pair(losses_[k], k); });
    ++generation_;
    if (losses_[ranks_.front()] == HUGE_VAL) {
      sigma_ /= 2;  // all have left the region where the loss is defined
    } else if (losses_[ranks_.front()] == losses_[ranks_.back()]) {
      return StepResult::no_lower_loss;
    } else {
      adapt();
    }
    loss_.evaluate(mean_.data(), nullptr);
    return StepResult::moved;
  }

  std::vector<double> save(std::size_t /*lane*/) const override {
    std::vector<double> saved{key_, generation_, sigma_};
    saved.insert(saved.end(), sigma_path_.begin(), sigma_path_.end());
    saved.insert(saved.end(), path_.begin(), path_.end());
    for (std::size_t i = 0; i < n_; ++i)
      saved.insert(saved.end(), covariance_[i], covariance_[i] + n_);
    return saved;
  }

  void restore(std::size_t /*lane*/, std::span<const double> saved) override {
    key_ = saved[0];
    generation_ = saved[1];
    sigma_ = saved[2];
    const auto row = [&](std::size_t index) { return saved.subspan(3 + index * n_, n_); };
    std::ranges::copy(row(0), sigma_path_.begin());
    std::ranges::copy(row(1), path_.begin());
    for (std::size_t i = 0; i < n_; ++i) std::ranges::copy(row(2 + i), covariance_[i]);
  }

  void scale_first_steps(std::size_t /*lane*/, double factor) override { sigma_ *= factor; }

 private:
  /// False if the distribution has collapsed to rounding.
  bool draw_offspring() {
    const std::optional<simd::Cholesky> root = simd::Cholesky::factor(covariance_);
    if (!root) return false;
    simd::Matrix upper = root->upper();
    for (std::size_t i = 0; i < n_; ++i) std::fill_n(upper[i], i, 0);
    Random random(Fingerprint().add(key_).add(generation_).value());
    for (std::size_t k = 0; k < offspring_; ++k) fill_normal(random, {normals_[k], n_});
    simd::product(offspring_, n_, n_, {normals_[0], normals_.stride(), 1},
                  {upper[0], upper.stride()}, {steps_[0], steps_.stride()}, simd::Update::assign);
    for (std::size_t k = 0; k < offspring_; ++k) {
      std::ranges::copy(mean_, &members_[k * n_]);
      simd::add_scaled(n_, sigma_, steps_[k], &members_[k * n_]);
    }
    return true;
  }

  /// vector += factor times the parents' weighted mean of some rows.
  void add_recombined(double factor, const simd::Matrix& rows, std::span<double> vector) const {
    for (std::size_t i = 0; i < strategy_.parents; ++i)
      simd::add_scaled(n_, factor * strategy_.by_rank[i], rows[ranks_[i]], vector.data());
  }

  void adapt() {
    const Strategy& of = strategy_;
    add_recombined(sigma_, steps_, mean_);

    for (double& entry : sigma_path_) entry *= 1 - of.c_sigma;
    add_recombined(std::sqrt(of.c_sigma * (2 - of.c_sigma) * of.mu_eff), normals_, sigma_path_);
    const double length =
        std::sqrt(simd::dot(n_, sigma_path_.data(), sigma_path_.data())) / of.expected_length;
    sigma_ *= std::exp(of.c_sigma / of.d_sigma * (length - 1));

    // While sigma is far too small, the path would stretch the covariance in its place.
    const bool stalls = length / std::sqrt(1 - std::pow(1 - of.c_sigma, 2 * generation_)) >=
                        1.4 + 2 / (double(n_) + 1);
    const double path_share = of.c_c * (2 - of.c_c);
    for (double& entry : path_) entry *= 1 - of.c_c;
    if (!stalls) add_recombined(std::sqrt(path_share * of.mu_eff), steps_, path_);
    adapt_covariance(1 - of.c_1 * (stalls ? 1 - path_share : 1) - of.c_mu * of.weight_sum);
  }

  void adapt_covariance(double kept) {
    const auto weigh = [&](std::size_t k, double weight) {
      for (std::size_t j = 0; j < n_; ++j) weighted_[k][j] = weight * steps_[k][j];
    };
    for (std::size_t i = 0; i < offspring_; ++i) {
      const double* normal = normals_[ranks_[i]];
      // Negative weights take steps of one length, which keeps the matrix positive definite.
      const double factor = i < strategy_.parents ? 1 : double(n_) / simd::dot(n_, normal, normal);
      weigh(ranks_[i], strategy_.c_mu * strategy_.by_rank[i] * factor);
    }
    std::ranges::copy(path_, steps_[offspring_]);
    weigh(offspring_, strategy_.c_1);
    for (std::size_t i = 0; i < n_; ++i) {
      for (std::size_t j = 0; j < n_; ++j) covariance_[i][j] *= kept;
    }
    simd::product(n_, offspring_ + 1, n_, {weighted_[0], 1, weighted_.stride()},
                  {steps_[0], steps_.stride()}, {covariance_[0], covariance_.stride()},
                  simd::Update::add);
  }

  Loss& loss_;
  std::span<double> mean_;
  std::size_t n_, offspring_;
  Strategy strategy_;

  double key_ = 0, generation_ = 0, sigma_;
  std::vector<double> sigma_path_, path_;
  simd::Matrix covariance_;

  // Of one generation, with a row for each offspring. The path follows their steps.
  simd::Matrix normals_, steps_, weighted_;
  std::vector<double> members_, losses_;
  std::vector<std::size_t> ranks_;
};

}  // namespace

const Traits cmaes_traits{
    .make = make_as<Cmaes>,
    .identify = [](const Settings& settings,
                   Fingerprint& digest) { digest.add(settings.sigma).add(settings.population); },
    .step_operations =
        [](const Settings& settings, const LossCost& loss) {
          const double n = loss.weights, offspring = double(population_of(settings, n));
          return (offspring + 1) * (loss.values + 4 * n * n) + n * n * n / 3;
        },
    .memory =
        [](const Settings& settings, double /*rows*/, double n, int /*steps*/) {
          return MemoryUse{n * (n + 2), n * (2 * n + 4 * double(population_of(settings, n)))};
        },
    .dense = true,
    .has_population = true,
};

}  // namespace reprise::optim
