#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "reprise/optim/algorithms.h"
#include "reprise/optim/mask.h"

namespace reprise::optim {

/// A block of weights that follows from parameters of its own, and from where it started.
/// All pointers are to the block's own entries.
class DerivedBlock {
 public:
  DerivedBlock(Block weights, std::size_t parameter_count)
      : weights(weights), parameter_count(parameter_count) {}
  virtual ~DerivedBlock() = default;

  /// Sets the parameters that give the starting weights.
  virtual void begin(const double* start, double* parameters) const = 0;

  virtual void derive(const double* start, const double* parameters, double* derived) const = 0;

  /// The chain rule, for a gradient or a row of a Jacobian.
  virtual void pull_back(const double* parameters, const double* by_weights,
                         double* by_parameters) const = 0;

  /// Floating-point operations of one `derive`. A `pull_back` is counted as twice as many.
  virtual double operations() const = 0;

  const Block weights;
  const std::size_t parameter_count;
};

/// A matrix W = W0 + B A, where A has `rank` rows (LoRA: Hu et al., 2021). B starts at 0, and A
/// within 1 / sqrt(columns) of it, drawn by a digest of W0.
std::shared_ptr<const DerivedBlock> low_rank_correction(Block matrix, std::size_t columns,
                                                        std::size_t rank);

/// What an optimiser trains in place of all the weights: first some of them directly, then the
/// parameters of each derived block. All other weights stay as they are.
class Parametrization {
 public:
  using Derived = std::vector<std::shared_ptr<const DerivedBlock>>;

  /// No two blocks overlap. With derived blocks, it takes only one lane.
  explicit Parametrization(Mask direct, Derived derived = {});

  const Mask& direct() const { return direct_; }
  const Derived& derived() const { return derived_; }

  /// The weights that can change, whether direct or derived.
  const Mask& changing() const { return changing_; }

  std::size_t parameter_count() const;

  /// From the cost of a loss whose derivatives are by the changing weights.
  LossCost cost(LossCost by_weights) const;

 private:
  Mask direct_;
  Derived derived_;
  Mask changing_;
};

/// A loss of weights, as a loss of parameters. Each evaluation leaves in the weights what its
/// parameters give. The loss and the weights must outlive this.
class ParametrizedLoss final : public Loss {
 public:
  /// The present weights are the start.
  ParametrizedLoss(Parametrization parametrization, Loss& loss, std::span<double> weights);

  /// For an optimiser to change.
  std::span<double> parameters() { return parameters_; }

  void set_weights(const double* parameters);

  /// Takes another loss of the same weights.
  void set_loss(Loss& loss) { loss_ = &loss; }

  /// What the weights alone do not tell: the derived blocks' parameters, and their starts.
  std::vector<double> save() const;
  void restore(std::span<const double> saved);

  std::size_t lanes() const override { return loss_->lanes(); }
  std::span<const double> evaluate(const double* parameters, double* gradient) override;
  void evaluate_population(std::span<const double> members, std::span<double> losses) override;
  std::vector<double> linearize(const double* parameters) override;
  void add_jacobian(const Mask& columns, std::size_t first_row, simd::Matrix& rows) override;

 private:
  /// The derivatives by weights are those of the weights in `held`, end to end.
  void pull_back(const double* parameters, const Mask& held, const double* by_weights,
                 double* by_parameters) const;

  Parametrization parametrization_;
  Loss* loss_;
  std::span<double> weights_;
  Mask all_weights_;
  simd::Buffer parameters_, gradient_;
  std::vector<double> starts_;  // of the derived blocks, end to end
  const double* linearized_at_ = nullptr;
};

}  // namespace reprise::optim
