#include "train/jet_plan.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <utility>

namespace reprise::train {
namespace {

using expr::Orders;
using network::Component;
using std::size_t;

/// Whether two operators differ by rounding only, as those from different equations do.
bool is_same(const Component& a, const Component& b) {
  return std::ranges::equal(a.terms, b.terms, [](const auto& x, const auto& y) {
    return x.orders == y.orders && x.coefficient == y.coefficient &&
           std::abs(x.factor - y.factor) <= 1e-15 * std::abs(x.factor);
  });
}

/// The blocks that have the same points.
struct Group {
  std::vector<size_t> blocks;
  bool trained;
};

/// The jet for what some blocks read at one site.
class JetBuilder {
 public:
  JetBuilder(const Model& model, std::span<const Block> blocks, const Group& group,
             const expr::Site& site)
      : scales_(model.scales), outputs_(model.shape.outputs), site_(site) {
    for (const size_t index : group.blocks) {
      for (const expr::Field& field : blocks[index].others) {
        if (field.site == site) singles_.insert(field.orders);
      }
      for (const LinearField& linear : blocks[index].linear) {
        if (linear.field.site == site)
          network::add_lower_derivatives(linear.field.orders, singles_);
      }
    }
    for (const Orders& orders : std::set(singles_))
      network::add_lower_derivatives(orders, singles_);
    for (const Orders& orders : singles_) carry(single(orders));
  }

  /// The linear fields that nothing else needs alone, joined where their coefficients are
  /// proportional. One block may do better to join all of an output's, point by point.
  void add_block(Block& block, size_t location, std::vector<Reading>& readings) {
    for (size_t i = 0; i < block.others.size(); ++i) {
      const expr::Field& field = block.others[i];
      if (field.site == site_)
        readings[i] = {location, channel(single(field.orders), field.unknown)};
    }
    std::map<int, std::vector<LinearField>> free;
    for (LinearField& linear : block.linear) {
      const expr::Field& field = linear.field;
      if (field.site != site_) continue;
      if (singles_.contains(field.orders)) {
        readings.push_back({location, channel(single(field.orders), field.unknown),
                            std::move(linear.coefficient)});
      } else {
        free[field.unknown].push_back(std::move(linear));
      }
    }
    for (const auto& [output, fields] : free) {
      std::vector<LinearOperator> joined = join_proportional(fields, scales_, true);
      const auto is_new = [&](LinearOperator& each) { return !carries(normalise(each)); };
      if (std::ranges::count_if(joined, is_new) > 1 && site_ == expr::Site{})
        joined = {join_pointwise(joined)};
      for (LinearOperator& each : joined) {
        readings.push_back(
            {location, channel(normalise(each), output), std::move(each.coefficient)});
      }
    }
  }

  /// Whether a block without a weight can be read from the jet as it stands.
  bool serves(const Block& block) const {
    const auto has = [&](const expr::Field& field) {
      return field.site != site_ || singles_.contains(field.orders);
    };
    return std::ranges::all_of(block.others, has) &&
           std::ranges::all_of(block.linear, has, &LinearField::field);
  }

  network::JetBatch batch;

 private:
  Component single(const Orders& orders) const {
    return {{{orders}}, input_factor(orders, scales_)};
  }

  /// Brings the largest factor to 1, so that single precision can hold them all.
  Component normalise(LinearOperator& joined) const {
    const auto size = [](const network::Partial& term) { return std::abs(term.factor); };
    const network::Partial largest = std::ranges::max(joined.terms, {}, size);
    for (network::Partial& term : joined.terms) term.factor /= largest.factor;
    for (double& entry : joined.coefficient) entry *= largest.factor;
    return {joined.terms};
  }

  /// At each point, the largest coefficient is taken out.
  LinearOperator join_pointwise(std::span<const LinearOperator> parts) {
    LinearOperator joined{site_, parts[0].output, {}, Column(parts[0].coefficient.size())};
    for (const LinearOperator& part : parts) {
      std::ranges::transform(
          joined.coefficient, part.coefficient, joined.coefficient.begin(),
          [](double largest, double x) { return std::max(std::abs(x), largest); });
    }
    for (const LinearOperator& part : parts) {
      for (const network::Partial& term : part.terms)
        joined.terms.push_back({term.orders, term.factor, int(batch.coefficients.size())});
      std::ranges::transform(part.coefficient, joined.coefficient,
                             std::back_inserter(batch.coefficients.emplace_back()),
                             [](double x, double largest) { return x == 0 ? 0 : x / largest; });
    }
    return joined;
  }

  auto find(const Component& component) const {
    return std::ranges::find_if(batch.components, [&](const Component& carried) {
      return carried.unit == component.unit && is_same(carried, component);
    });
  }
  bool carries(const Component& component) const {
    return find(component) != batch.components.end();
  }

  size_t carry(const Component& component) {
    if (!carries(component)) batch.components.push_back(component);
    return find(component) - batch.components.begin();
  }

  size_t channel(const Component& component, int output) {
    return carry(component) * outputs_ + output;
  }

  const problem::Scales& scales_;
  size_t outputs_;
  expr::Site site_;
  std::set<Orders> singles_{Orders{}};  // the derivatives that are components of their own
};

class Planner {
 public:
  Planner(const Model& model, std::span<Block> blocks) : model_(model), blocks_(blocks) {
    plan_.blocks.resize(blocks.size());
    for (size_t index = 0; index < blocks.size(); ++index) {
      plan_.blocks[index].readings.resize(blocks[index].others.size());
      if (blocks[index].rows() > 0) group_of(index).blocks.push_back(index);
    }
  }

  JetPlan build() && {
    for (const Group& group : groups_) {
      add_site(group, {});
      for (const bool trained : {true, false}) {
        Group alike{group.blocks, trained};
        std::erase_if(alike.blocks, [&](size_t i) { return (blocks_[i].weight != 0) != trained; });
        for (const expr::Site& site : held_sites(alike)) add_site(alike, site);
      }
    }
    return std::move(plan_);
  }

 private:
  Group& group_of(size_t index) {
    const Block& block = blocks_[index];
    const bool trained = block.weight != 0;
    const auto found = std::ranges::find_if(groups_, [&](const Group& group) {
      return blocks_[group.blocks[0]].points == block.points &&
             (group.trained == trained || JetBuilder(model_, blocks_, group, {}).serves(block));
    });
    return found != groups_.end() ? *found : groups_.emplace_back(Group{{}, trained});
  }

  std::set<expr::Site> held_sites(const Group& group) const {
    std::set<expr::Site> sites;
    for (const size_t index : group.blocks) {
      for (const expr::Field& field : blocks_[index].others) sites.insert(field.site);
      for (const LinearField& linear : blocks_[index].linear) sites.insert(linear.field.site);
    }
    sites.erase(expr::Site{});
    return sites;
  }

  void add_site(const Group& group, const expr::Site& site) {
    JetBuilder builder(model_, blocks_, group, site);
    for (const size_t index : group.blocks) {
      BlockReadings& block = plan_.blocks[index];
      builder.add_block(blocks_[index], block.locations.size(), block.readings);
    }
    const bool own = site == expr::Site{};
    Location location{batch_for(std::move(builder.batch), {own, group.trained})};
    std::vector<expr::Point>& points = plan_.batches[location.batch].points;
    location.first = points.size();
    const std::span<const expr::Point> given = blocks_[group.blocks[0]].points.list();
    if (own) {
      points.insert(points.end(), given.begin(), given.end());
    } else {
      std::map<expr::Point, std::uint32_t> known;
      for (const expr::Point& point : given) {
        const auto [entry, added] = known.try_emplace(problem::held(point, site), points.size());
        if (added) points.push_back(entry->first);
        location.points.push_back(entry->second);
      }
    }
    to_inputs(std::span(points).subspan(location.first), model_.scales);
    for (const size_t index : group.blocks) plan_.blocks[index].locations.push_back(location);
  }

  /// Small sets of points with one jet, as a box's faces are, fill the vectors together.
  size_t batch_for(network::JetBatch batch, BatchRole role) {
    for (size_t index = 0; index < plan_.batches.size(); ++index) {
      if (plan_.roles[index] == role && batch.coefficients.empty() &&
          plan_.batches[index].components == batch.components) {
        return index;
      }
    }
    plan_.batches.push_back(std::move(batch));
    plan_.roles.push_back(role);
    return plan_.batches.size() - 1;
  }

  const Model& model_;
  std::span<Block> blocks_;
  std::vector<Group> groups_;
  JetPlan plan_;
};

}  // namespace

JetPlan plan_jets(const Model& model, std::span<Block> blocks) {
  return Planner(model, blocks).build();
}

}  // namespace reprise::train
