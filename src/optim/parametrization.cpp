#include "reprise/optim/parametrization.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "reprise/simd/product.h"

namespace reprise::optim {
namespace {

Mask joined(const Mask& direct, const Parametrization::Derived& derived) {
  std::vector<Block> blocks(direct.blocks().begin(), direct.blocks().end());
  for (const auto& block : derived) blocks.push_back(block->weights);
  std::ranges::sort(blocks, {}, &Block::first);
  return Mask(std::move(blocks));
}

/// Where a block of a mask begins among the mask's entries.
std::size_t place_in(const Mask& mask, Block block) {
  std::size_t place = 0;
  mask.for_each_overlap(block, [&](Block /*part*/, std::size_t column) { place = column; });
  return place;
}

}  // namespace

Parametrization::Parametrization(Mask direct, Derived derived)
    : direct_(std::move(direct)),
      derived_(std::move(derived)),
      changing_(joined(direct_, derived_)) {}

std::size_t Parametrization::parameter_count() const {
  std::size_t count = direct_.count();
  for (const auto& block : derived_) count += block->parameter_count;
  return count;
}

LossCost Parametrization::cost(LossCost by_weights) const {
  double deriving = 0;
  for (const auto& block : derived_) deriving += block->operations();
  by_weights.weights = static_cast<double>(parameter_count());
  by_weights.values += deriving;
  by_weights.gradient += 3 * deriving;
  by_weights.jacobian += (1 + 2 * by_weights.rows) * deriving;
  return by_weights;
}

ParametrizedLoss::ParametrizedLoss(Parametrization parametrization, Loss& loss,
                                   std::span<double> weights)
    : parametrization_(std::move(parametrization)),
      loss_(&loss),
      weights_(weights),
      all_weights_(Block{0, weights.size() / loss.lanes()}),
      parameters_(parametrization_.parameter_count() * loss.lanes()),
      gradient_(simd::round_up(weights.size())) {
  if (loss.lanes() > 1 && !parametrization_.derived().empty())
    throw std::logic_error("derived weights take only one lane");
  double* next = parameters_.data();
  for (const Block& block : parametrization_.direct().blocks())
    next = std::copy_n(&weights[block.first * lanes()], block.count * lanes(), next);
  for (const auto& block : parametrization_.derived()) {
    const std::span<const double> start = block->weights.of(weights);
    starts_.insert(starts_.end(), start.begin(), start.end());
    block->begin(start.data(), std::exchange(next, next + block->parameter_count));
  }
}

std::vector<double> ParametrizedLoss::save() const {
  std::vector<double> saved = starts_;
  saved.insert(saved.end(), parameters_.begin() + parametrization_.direct().count() * lanes(),
               parameters_.end());
  return saved;
}

void ParametrizedLoss::restore(std::span<const double> saved) {
  std::ranges::copy(saved.first(starts_.size()), starts_.begin());
  std::ranges::copy_backward(saved.subspan(starts_.size()), parameters_.end());
}

void ParametrizedLoss::set_weights(const double* parameters) {
  const std::size_t width = lanes();
  for (const Block& block : parametrization_.direct().blocks()) {
    std::copy_n(parameters, block.count * width, &weights_[block.first * width]);
    parameters += block.count * width;
  }
  for (const double* start = starts_.data(); const auto& block : parametrization_.derived()) {
    block->derive(start, parameters, &weights_[block->weights.first]);
    start += block->weights.count;
    parameters += block->parameter_count;
  }
}

void ParametrizedLoss::pull_back(const double* parameters, const Mask& held,
                                 const double* by_weights, double* by_parameters) const {
  const std::size_t width = lanes();
  std::size_t next = 0;
  for (const Block& block : parametrization_.direct().blocks()) {
    std::copy_n(by_weights + place_in(held, block) * width, block.count * width,
                by_parameters + next);
    next += block.count * width;
  }
  for (const auto& block : parametrization_.derived()) {
    block->pull_back(parameters + next, by_weights + place_in(held, block->weights),
                     by_parameters + next);
    next += block->parameter_count;
  }
}

std::span<const double> ParametrizedLoss::evaluate(const double* parameters, double* gradient) {
  set_weights(parameters);
  if (gradient == nullptr) return loss_->evaluate(weights_.data(), nullptr);
  const std::span<const double> losses = loss_->evaluate(weights_.data(), gradient_.data());
  pull_back(parameters, all_weights_, gradient_.data(), gradient);
  return losses;
}

void ParametrizedLoss::evaluate_population(std::span<const double> members,
                                           std::span<double> losses) {
  std::vector<double> as_weights;
  for (std::size_t first = 0; first < losses.size(); first += simd::max_lanes) {
    const std::size_t count = std::min(simd::max_lanes, losses.size() - first);
    as_weights.clear();
    for (std::size_t member = first; member < first + count; ++member) {
      set_weights(&members[member * parameters_.size()]);
      as_weights.insert(as_weights.end(), weights_.begin(), weights_.end());
    }
    loss_->evaluate_population(as_weights, losses.subspan(first, count));
  }
}

std::vector<double> ParametrizedLoss::linearize(const double* parameters) {
  set_weights(linearized_at_ = parameters);
  return loss_->linearize(weights_.data());
}

void ParametrizedLoss::add_jacobian(const Mask& columns, std::size_t first_row,
                                    simd::Matrix& rows) {
  // Rows by weights can be far longer than those by parameters, so only some are held at once.
  constexpr std::size_t most_entries = 1 << 22;
  const Mask& changing = parametrization_.changing();
  const std::size_t at_once = simd::round_up(1 + most_entries / changing.count());
  std::vector<double> whole(parameters_.size());
  for (std::size_t first = 0; first < rows.rows(); first += at_once) {
    simd::Matrix by_weights(std::min(at_once, rows.rows() - first), changing.count());
    loss_->add_jacobian(changing, first_row + first, by_weights);
    for (std::size_t row = 0; row < by_weights.rows(); ++row) {
      pull_back(linearized_at_, changing, by_weights[row], whole.data());
      columns.for_each_overlap({0, whole.size()}, [&](Block part, std::size_t column) {
        simd::add_scaled(part.count, 1, &whole[part.first], rows[first + row] + column);
      });
    }
  }
}

}  // namespace reprise::optim
