#include <algorithm>
#include <map>
#include <numeric>

#include "train/block.h"

namespace reprise::train {
namespace {

using network::Channel;
using network::Probe;

/// What one block reads at one site.
struct Request {
  std::vector<expr::Point> points;  // one for each row, so they may repeat
  std::vector<Reading*> readings;
  bool trained;
};

/// A probe that is still growing.
class Draft {
 public:
  explicit Draft(const Request& request) : trained_(request.trained) {}

  /// Whether taking the request on adds nothing that it does not need.
  bool suits(const Request& request) {
    if (request.points == probe_.points) return true;
    const auto has_channel = [&](const Reading* reading) {
      return channel_index(reading->channel) < probe_.channels.size();
    };
    if (!std::ranges::all_of(request.readings, has_channel)) return false;
    if (request.readings.size() == probe_.channels.size() && request.trained == trained_)
      return true;
    index_points();
    return std::ranges::all_of(request.points, [&](const auto& p) { return index_.contains(p); });
  }

  void serve(const Request& request, std::size_t number, bool distinct) {
    std::vector<std::uint32_t> places(request.points.size());
    if (distinct && probe_.points.empty()) probe_.points = request.points;
    if (request.points == probe_.points) {
      std::iota(places.begin(), places.end(), 0);
    } else {
      index_points();
      std::ranges::transform(request.points, places.begin(), [&](const expr::Point& point) {
        const auto [entry, fresh] = index_.try_emplace(point, probe_.points.size());
        if (fresh) probe_.points.push_back(point);
        return entry->second;
      });
    }
    for (Reading* reading : request.readings) {
      reading->probe = number;
      reading->points = places;
      reading->channel_index = channel_index(reading->channel);
      if (reading->channel_index == probe_.channels.size())
        probe_.channels.push_back(reading->channel);
    }
    if (request.trained) probe_.trained = probe_.channels.size();
  }

  Probe finish(const problem::Scales& scales, std::size_t first_slot) {
    for (expr::Point& point : probe_.points) {
      for (std::size_t axis = 0; axis < scales.centre.size(); ++axis) {
        point[axis] = (point[axis] - scales.centre[axis]) / scales.radius[axis];
      }
    }
    probe_.first_slot = first_slot;
    return std::move(probe_);
  }

 private:
  std::size_t channel_index(const Channel& channel) const {
    return std::ranges::find(probe_.channels, channel) - probe_.channels.begin();
  }

  /// Put off until needed, since most requests come with the very points of a probe.
  void index_points() {
    for (; indexed_ < probe_.points.size(); ++indexed_)
      index_.emplace(probe_.points[indexed_], indexed_);
  }

  Probe probe_;
  bool trained_;
  std::map<expr::Point, std::uint32_t> index_;
  std::uint32_t indexed_ = 0;
};

/// By site. A condition's own site counts as none, since its points lie there already.
std::map<expr::Site, Request> requests_of(Block& block) {
  std::map<expr::Site, Request> requests;
  for (auto* readings : {&block.linear, &block.others}) {
    for (Reading& reading : *readings) {
      const auto stays = [&](const expr::Point& p) { return problem::held(p, reading.site) == p; };
      if (std::ranges::all_of(block.points.list(), stays)) reading.site = {};
      requests[reading.site].readings.push_back(&reading);
    }
  }
  for (auto& [site, request] : requests) {
    request.trained = block.weight != 0;
    request.points.reserve(block.rows());
    for (const expr::Point& p : block.points.list())
      request.points.push_back(problem::held(p, site));
  }
  return requests;
}

}  // namespace

std::vector<Probe> assign_probes(const Model& model, std::vector<Block>& blocks) {
  std::vector<Draft> drafts;
  for (Block& block : blocks) {
    for (const auto& [site, request] : requests_of(block)) {
      std::size_t number = 0;
      while (number < drafts.size() && !drafts[number].suits(request)) ++number;
      if (number == drafts.size()) drafts.emplace_back(request);
      drafts[number].serve(request, number, site == expr::Site{});
    }
  }
  std::vector<Probe> probes;
  probes.reserve(drafts.size());
  for (Draft& draft : drafts) {
    probes.push_back(draft.finish(model.scales, probes.empty() ? 0 : probes.back().end_slot()));
  }
  return probes;
}

}  // namespace reprise::train
