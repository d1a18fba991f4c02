#include "train/shallow_plan.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace reprise::train {
namespace {

using network::Channel;
using network::DerivativeBatch;

/// What one block reads at one site.
struct SiteRequest {
  std::vector<expr::Point> points;  // one for each row, so they may repeat
  std::vector<NetworkDerivative*> readings;
  bool trained = false;
  bool at_own_points = false;

  /// Of all trained requests for the same channels, as a box's faces make.
  std::size_t rows_with_same_channels = 0;

  bool has_channels_of(const SiteRequest& other) const {
    return std::ranges::equal(readings, other.readings, {}, &NetworkDerivative::channel,
                              &NetworkDerivative::channel);
  }
};

class BatchBuilder {
 public:
  explicit BatchBuilder(const SiteRequest& request) : trained_(request.trained) {}

  /// Whether the request costs less here than in a batch of its own.
  bool suits(const SiteRequest& request) {
    if (request.points == batch_.points) return true;
    const bool has_channels =
        std::ranges::all_of(request.readings, [&](const NetworkDerivative* reading) {
          return channel_index(reading->channel) < batch_.channels.size();
        });
    if (has_channels && request.readings.size() == batch_.channels.size() &&
        request.trained == trained_) {
      return true;
    }
    // One more channel at a point costs about a quarter of one more point.
    if (!has_channels &&
        4 * request.rows_with_same_channels < request.readings.size() * batch_.points.size())
      return false;
    index_points();
    return std::ranges::all_of(request.points, [&](const auto& p) { return index_.contains(p); });
  }

  void serve(const SiteRequest& request, std::size_t number) {
    std::vector<std::uint32_t> places(request.points.size());
    if (request.at_own_points && batch_.points.empty()) batch_.points = request.points;
    if (request.points == batch_.points) {
      std::iota(places.begin(), places.end(), 0);
    } else {
      index_points();
      std::ranges::transform(request.points, places.begin(), [&](const expr::Point& point) {
        const auto [entry, fresh] = index_.try_emplace(point, batch_.points.size());
        if (fresh) batch_.points.push_back(point);
        return entry->second;
      });
    }
    for (NetworkDerivative* reading : request.readings) {
      reading->batch = number;
      reading->points = places;
      reading->channel_index = channel_index(reading->channel);
      if (reading->channel_index == batch_.channels.size())
        batch_.channels.push_back(reading->channel);
    }
    if (request.trained) batch_.trained = batch_.channels.size();
  }

  DerivativeBatch finish(const problem::Scales& scales, std::size_t first_slot) {
    to_inputs(batch_.points, scales);
    batch_.first_slot = first_slot;
    return std::move(batch_);
  }

 private:
  std::size_t channel_index(const Channel& channel) const {
    return std::ranges::find(batch_.channels, channel) - batch_.channels.begin();
  }

  /// Put off until needed, since most requests come with the very points of a batch.
  void index_points() {
    for (; indexed_ < batch_.points.size(); ++indexed_)
      index_.emplace(batch_.points[indexed_], indexed_);
  }

  DerivativeBatch batch_;
  bool trained_;
  std::map<expr::Point, std::uint32_t> index_;
  std::uint32_t indexed_ = 0;
};

BlockDerivatives derivatives_of(const Block& block, const problem::Scales& scales) {
  BlockDerivatives result;
  for (const expr::Field& field : block.others) {
    result.others.push_back(
        {field.site, {field.unknown, {{field.orders, input_factor(field.orders, scales)}}}});
  }
  const std::vector<LinearOperator> operators = join_proportional(block.linear, scales, false);
  for (const LinearOperator& each : operators)
    result.linear.push_back({each.site, {each.output, each.terms}});
  result.coefficients.reserve(block.rows() * (1 + operators.size()));
  for (std::size_t row = 0; row < block.rows(); ++row) {
    result.coefficients.push_back(block.constant[row]);
    for (const LinearOperator& each : operators)
      result.coefficients.push_back(each.coefficient[row]);
  }
  return result;
}

std::map<expr::Site, SiteRequest> requests_of(const Block& block, BlockDerivatives& derivatives) {
  std::map<expr::Site, SiteRequest> requests;
  for (auto* readings : {&derivatives.linear, &derivatives.others}) {
    for (NetworkDerivative& reading : *readings) {
      requests[reading.site].readings.push_back(&reading);
    }
  }
  for (auto& [site, request] : requests) {
    request.trained = block.weight != 0;
    request.at_own_points = site == expr::Site{};
    request.points.reserve(block.rows());
    for (const expr::Point& p : block.points.list())
      request.points.push_back(problem::held(p, site));
  }
  return requests;
}

}  // namespace

ShallowPlan plan_shallow(const Model& model, std::span<const Block> blocks) {
  ShallowPlan plan;
  plan.blocks.reserve(blocks.size());
  std::vector<SiteRequest> requests;
  for (const Block& block : blocks) {
    BlockDerivatives& derivatives = plan.blocks.emplace_back(derivatives_of(block, model.scales));
    for (auto& entry : requests_of(block, derivatives)) requests.push_back(std::move(entry.second));
    plan.operations.add_rows(block, derivatives.linear.size());
  }
  std::vector<BatchBuilder> builders;
  for (SiteRequest& request : requests) {
    for (const SiteRequest& other : requests) {
      if (request.trained && other.trained && other.at_own_points &&
          request.has_channels_of(other)) {
        request.rows_with_same_channels += other.points.size();
      }
    }
    std::size_t number = 0;
    while (number < builders.size() && !builders[number].suits(request)) ++number;
    if (number == builders.size()) builders.emplace_back(request);
    builders[number].serve(request, number);
  }
  for (BatchBuilder& builder : builders) {
    const DerivativeBatch& batch = plan.batches.emplace_back(
        builder.finish(model.scales, plan.batches.empty() ? 0 : plan.batches.back().end_slot()));
    const auto points = static_cast<double>(batch.points.size());
    plan.operations.forward += points * shallow_operations(model.shape, batch.channels.size());
    plan.operations.backward +=
        network::shallow_backward_ratio * points * shallow_operations(model.shape, batch.trained);
  }
  return plan;
}

}  // namespace reprise::train
