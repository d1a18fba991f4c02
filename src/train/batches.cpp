#include <algorithm>
#include <map>
#include <numeric>

#include "train/block.h"

namespace reprise::train {
namespace {

using network::Channel;
using network::DerivativeBatch;

/// What one block reads at one site.
struct Request {
  std::vector<expr::Point> points;  // one for each row, so they may repeat
  std::vector<NetworkDerivative*> readings;
  bool trained = false;
  bool at_own_points = false;

  /// Of all trained requests for the same channels, as a box's faces make.
  std::size_t kindred_rows = 0;

  bool has_channels_of(const Request& other) const {
    return std::ranges::equal(readings, other.readings, {}, &NetworkDerivative::channel,
                              &NetworkDerivative::channel);
  }
};

/// A batch that is still growing.
class Draft {
 public:
  explicit Draft(const Request& request) : trained_(request.trained) {}

  /// Whether the request costs less here than in a batch of its own.
  bool suits(const Request& request) {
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
    if (!has_channels && 4 * request.kindred_rows < request.readings.size() * batch_.points.size())
      return false;
    index_points();
    return std::ranges::all_of(request.points, [&](const auto& p) { return index_.contains(p); });
  }

  void serve(const Request& request, std::size_t number) {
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
    for (expr::Point& point : batch_.points) {
      for (std::size_t axis = 0; axis < scales.centre.size(); ++axis) {
        point[axis] = (point[axis] - scales.centre[axis]) / scales.radius[axis];
      }
    }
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

/// By site. A condition's own site counts as none, since its points lie there already.
std::map<expr::Site, Request> requests_of(Block& block) {
  std::map<expr::Site, Request> requests;
  for (auto* readings : {&block.linear, &block.others}) {
    for (NetworkDerivative& reading : *readings) {
      const auto stays = [&](const expr::Point& p) { return problem::held(p, reading.site) == p; };
      if (std::ranges::all_of(block.points.list(), stays)) reading.site = {};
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

std::vector<DerivativeBatch> assign_batches(const Model& model, std::vector<Block>& blocks) {
  std::vector<Request> requests;
  for (Block& block : blocks) {
    for (auto& entry : requests_of(block)) requests.push_back(std::move(entry.second));
  }
  std::vector<Draft> drafts;
  for (Request& request : requests) {
    for (const Request& other : requests) {
      if (request.trained && other.trained && other.at_own_points &&
          request.has_channels_of(other)) {
        request.kindred_rows += other.points.size();
      }
    }
    std::size_t number = 0;
    while (number < drafts.size() && !drafts[number].suits(request)) ++number;
    if (number == drafts.size()) drafts.emplace_back(request);
    drafts[number].serve(request, number);
  }
  std::vector<DerivativeBatch> batches;
  batches.reserve(drafts.size());
  for (Draft& draft : drafts) {
    batches.push_back(draft.finish(model.scales, batches.empty() ? 0 : batches.back().end_slot()));
  }
  return batches;
}

}  // namespace reprise::train
