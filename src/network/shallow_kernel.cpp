#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "reprise/network/kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/shallow_kernel.cpp"
#include <hwy/foreach_target.h>

#include "network/shallow_passes-inl.h"
#include "network/shallow_units-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

/// One term's share of a channel's coefficients: a factor times some of each unit's weights.
struct Monomial {
  /// Where unit 0 has a number, and how far on the next unit has it.
  struct Run {
    std::size_t first, stride;
    std::size_t of(std::size_t unit) const { return first + unit * stride; }
  };

  double factor;
  std::vector<Run> weights;  // the output weight, then an input weight for each derivative
  Run coefficient;
  bool first_of_channel;

  /// With `Count` weights; 0 stands for any number.
  template <int Count>
  void evaluate(std::size_t units, const double* values, double* HWY_RESTRICT coefficients) const {
    const std::size_t count = Count > 0 ? Count : weights.size();
    for (std::size_t unit = 0; unit < units; ++unit) {
      Vector product = splat(factor);
      REPRISE_UNROLL
      for (std::size_t i = 0; i < count; ++i) {
        product *= load(values + weights[i].of(unit));
      }
      double* entry = coefficients + coefficient.of(unit);
      store(first_of_channel ? product : product + load(entry), entry);
    }
  }

  template <int Count>
  void differentiate(std::size_t units, const double* values, const double* sums,
                     double* HWY_RESTRICT gradient) const {
    const std::size_t count = Count > 0 ? Count : weights.size();
    for (std::size_t unit = 0; unit < units; ++unit) {
      const Vector sum = splat(factor) * load(sums + coefficient.of(unit));
      REPRISE_UNROLL
      for (std::size_t i = 0; i < count; ++i) {
        Vector others = sum;
        REPRISE_UNROLL
        for (std::size_t j = 0; j < count; ++j) {
          if (j != i) others *= load(values + weights[j].of(unit));
        }
        double* entry = gradient + weights[i].of(unit);
        store(load(entry) + others, entry);
      }
    }
  }
};

/// A pass with the monomials that make its coefficients.
struct Stage {
  Pass pass;
  std::vector<Monomial> monomials;

  void set_coefficients(std::size_t units, const double* weights) {
    for (const Monomial& m : monomials) {
      switch (m.weights.size()) {
        case 1: m.evaluate<1>(units, weights, pass.coefficients.data()); break;
        case 2: m.evaluate<2>(units, weights, pass.coefficients.data()); break;
        case 3: m.evaluate<3>(units, weights, pass.coefficients.data()); break;
        default: m.evaluate<0>(units, weights, pass.coefficients.data());
      }
    }
  }

  void add_gradient(std::size_t units, const double* weights, double* gradient) const {
    for (const Monomial& m : monomials) {
      switch (m.weights.size()) {
        case 1: m.differentiate<1>(units, weights, pass.sums.data(), gradient); break;
        case 2: m.differentiate<2>(units, weights, pass.sums.data(), gradient); break;
        case 3: m.differentiate<3>(units, weights, pass.sums.data(), gradient); break;
        default: m.differentiate<0>(units, weights, pass.sums.data(), gradient);
      }
    }
  }
};

std::vector<Stage> make_stages(const Probe& probe, std::size_t count, const Shape& shape) {
  const std::size_t inputs = shape.inputs, units = shape.hidden[0];
  std::vector<Stage> stages;
  for (Pass& pass : make_passes(probe, count, shape)) {
    std::vector<Monomial> monomials;
    for (std::size_t c = 0; c < pass.channels.size(); ++c) {
      const Channel& channel = probe.channels[pass.channels[c]];
      const int order = order_of(channel);
      const double factor =
          std::pow(stretch_of(shape.activation).gain, 1 + order) * (order == 2 ? 2 : 1);
      for (const Term& term : channel) {
        std::vector<Monomial::Run> weights{
            {(shape.output_layer() + term.output * units) * width, width}};
        for (std::size_t axis = 0; axis < inputs; ++axis) {
          weights.insert(weights.end(), term.orders[axis], {axis * width, inputs * width});
        }
        monomials.push_back({factor * term.factor,
                             std::move(weights),
                             {c * width, pass.channels.size() * width},
                             &term == &channel.front()});
      }
    }
    stages.push_back({std::move(pass), std::move(monomials)});
  }
  return stages;
}

class ShallowKernel final : public Kernel {
 public:
  ShallowKernel(const Shape& shape, std::vector<Probe> probes)
      : shape_(shape),
        units_(shape.hidden[0]),
        stretch_(stretch_of(shape.activation)),
        probes_(std::move(probes)),
        hidden_(shape, probes_),
        moments_(units_ * moment_stride) {
    std::size_t kept = 0;
    for (const Probe& probe : probes_) {
      Reading& reading = readings_.emplace_back();
      reading.forward = make_stages(probe, probe.channels.size(), shape);
      if (probe.trained < probe.channels.size()) {
        reading.backward = make_stages(probe, probe.trained, shape);
      }
      // An odd number of groups spreads a tile's units over the cache's sets.
      const std::size_t tiles = (probe.points.size() + longest_tile - 1) / longest_tile;
      reading.tile_points = simd::round_up((probe.points.size() + tiles - 1) / tiles, Probe::group);
      reading.unit_stride = (reading.tile_points | Probe::group) * width;
      const std::size_t size = tiles * units_ * reading.unit_stride;
      if (probe.trained > 0 && kept + size <= most_kept) {
        kept += size;
        reading.kept.resize(size);
      } else {
        scratch_.resize(std::max(scratch_.size(), size / tiles));
      }
    }
  }

  std::size_t lanes() const override { return width; }

  void forward(const double* weights, double* values) override {
    hidden_.prepare(weights);
    for (std::size_t index = 0; index < probes_.size(); ++index) {
      std::vector<Stage>& stages = readings_[index].forward;
      for (Stage& stage : stages) stage.set_coefficients(units_, weights);
      for_each_tile(index, true, [&](const Tile& tile, std::size_t offset) {
        for (const Stage& stage : stages) stage.pass.forward(stage.pass, tile, values + offset);
      });
      for (const Stage& stage : stages) offset_values(probes_[index], stage.pass, values);
    }
  }

  void backward(const double* weights, const double* adjoints, double* gradient) override {
    std::fill(moments_.begin(), moments_.end(), 0);
    std::fill_n(gradient, shape_.weight_count() * width, 0);
    for (std::size_t index = 0; index < probes_.size(); ++index) {
      if (probes_[index].trained == 0) continue;
      Reading& reading = readings_[index];
      for (Stage& stage : reading.backward) stage.set_coefficients(units_, weights);
      std::vector<Stage>& stages = reading.backward.empty() ? reading.forward : reading.backward;
      for (Stage& stage : stages) start_sums(probes_[index], stage.pass, adjoints);
      for_each_tile(index, false, [&](const Tile& tile, std::size_t offset) {
        for (Stage& stage : stages) {
          stage.pass.backward(stage.pass, tile, adjoints + offset, moments_.data());
        }
      });
      for (const Stage& stage : stages) stage.add_gradient(units_, weights, gradient);
    }
    add_moments(gradient);
  }

 private:
  /// A tile's adjoints stay in the first cache.
  static constexpr std::size_t longest_tile = 52;

  /// Beyond so many doubles, computing s again costs less than fetching it from memory.
  static constexpr std::size_t most_kept = 40'000;

  static constexpr std::size_t moment_stride = (1 + expr::max_variables) * width;

  struct Reading {
    std::vector<Stage> forward;
    std::vector<Stage> backward;  // of the trained channels, unless that is all of them
    std::size_t tile_points = 0, unit_stride = 0;
    simd::Buffer kept;  // s, as [tile][unit][point]
  };

  /// Calls `use` with each tile of a probe, and the offset of its first value.
  template <typename Use>
  void for_each_tile(std::size_t index, bool new_weights, const Use& use) {
    const Probe& probe = probes_[index];
    Reading& reading = readings_[index];
    const bool keeps = !reading.kept.empty();
    double* s = keeps ? reading.kept.data() : scratch_.data();
    for (std::size_t first = 0; first < probe.points.size(); first += reading.tile_points) {
      const std::size_t count = std::min(reading.tile_points, probe.points.size() - first);
      if (new_weights || !keeps) {
        hidden_.activate(index, probe.points.data(), first, count, s, reading.unit_stride);
      }
      use(Tile{units_, count, &probe.points[first], s, reading.unit_stride,
               probe.channels.size() * width},
          probe.slot(first, 0) * width);
      if (keeps) s += units_ * reading.unit_stride;
    }
  }

  /// tanh's offset from the sigmoid is the same at every point, so it stays out of the inner loops.
  void offset_values(const Probe& probe, const Pass& pass, double* values) const {
    if (stretch_.offset == 0 || pass.counts[0] == 0) return;
    Vector total = splat(0);
    for (std::size_t unit = 0; unit < units_; ++unit) {
      total += load(&pass.coefficients[unit * pass.channels.size() * width]);
    }
    for (std::size_t p = 0; p < probe.points.size(); ++p) {
      double* value = values + probe.slot(p, pass.channels[0]) * width;
      store(hn::NegMulAdd(splat(stretch_.offset), total, load(value)), value);
    }
  }

  void start_sums(const Probe& probe, Pass& pass, const double* adjoints) const {
    std::fill(pass.sums.begin(), pass.sums.end(), 0);
    if (stretch_.offset == 0 || pass.counts[0] == 0) return;
    Vector total = splat(0);
    for (std::size_t p = 0; p < probe.points.size(); ++p) {
      total += load(adjoints + probe.slot(p, pass.channels[0]) * width);
    }
    for (std::size_t unit = 0; unit < units_; ++unit) {
      store(splat(-stretch_.offset) * total, &pass.sums[unit * pass.channels.size() * width]);
    }
  }

  void add_moments(double* HWY_RESTRICT gradient) const {
    const std::size_t inputs = shape_.inputs;
    const Vector gain = splat(stretch_.gain);
    for (std::size_t unit = 0; unit < units_; ++unit) {
      const double* moments = &moments_[unit * moment_stride];
      store(gain * load(moments), gradient + (units_ * inputs + unit) * width);
      for (std::size_t axis = 0; axis < inputs; ++axis) {
        double* entry = gradient + (unit * inputs + axis) * width;
        store(hn::MulAdd(gain, load(moments + (1 + axis) * width), load(entry)), entry);
      }
    }
  }

  Shape shape_;
  std::size_t units_;
  Stretch stretch_;
  std::vector<Probe> probes_;
  ShallowUnits hidden_;
  std::vector<Reading> readings_;
  simd::Buffer scratch_, moments_;
};

Kernel* new_shallow_kernel(const Shape& shape, std::vector<Probe>* probes) {
  return new ShallowKernel(shape, std::move(*probes));
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::network {

HWY_EXPORT(new_shallow_kernel);

bool is_shallow(const Shape& shape) {
  return shape.hidden.size() == 1 && shape.activation != Activation::sin;
}

std::unique_ptr<Kernel> make_shallow_kernel(const Shape& shape, std::vector<Probe> probes) {
  return std::unique_ptr<Kernel>(HWY_DYNAMIC_DISPATCH(new_shallow_kernel)(shape, &probes));
}

}  // namespace reprise::network
#endif
