// The hidden units of the shallow kernel: the sigmoid of every unit at every point.
#if defined(REPRISE_NETWORK_SHALLOW_UNITS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_NETWORK_SHALLOW_UNITS_INL_H
#undef REPRISE_NETWORK_SHALLOW_UNITS_INL_H
#else
#define REPRISE_NETWORK_SHALLOW_UNITS_INL_H
#endif

#include <vector>

#include "network/lattice.h"
#include "network/sigmoid-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

/// s = 1 / (1 + row factor * column factor), with one division for a group of four points.
/// A unit too steep for that takes the plain formula, and only in the lanes that need it.
class ShallowUnits {
 public:
  ShallowUnits(const Shape& shape, std::span<const Probe> probes)
      : inputs_(shape.inputs),
        units_(shape.hidden[0]),
        gain_(stretch_of(shape.activation).gain),
        lattice_(make_lattice(shape.inputs, probes)),
        corner_(units_ * width),
        ratio_(units_ * width),
        risk_(units_ * width),
        row_factors_(lattice_.rows.size() * units_ * width) {
    for (const Lattice::Axis& axis : lattice_.axes) {
      factors_.emplace_back(axis.coordinates.size() * units_ * width, 1.0);
    }
  }

  void prepare(const double* weights) {
    weights_ = weights;
    steep_.clear();
    for (std::size_t unit = 0; unit < units_; ++unit) prepare_corner(unit);
    for (std::size_t axis = 0; axis < inputs_; ++axis) prepare_axis(axis);
    const std::size_t size = units_ * width;
    for (std::size_t row = 0; row < lattice_.rows.size(); ++row) {
      double* product = &row_factors_[row * size];
      const double* so_far = corner_.data();
      for (std::size_t axis = 0; axis + 1 < inputs_; ++axis, so_far = product) {
        multiply(so_far, &factors_[axis][lattice_.rows[row][axis] * size], product);
      }
    }
  }

  /// Writes s as [unit][point], `stride` doubles a unit, for `count` points of a probe.
  void activate(std::size_t probe, const expr::Point* points, std::size_t first, std::size_t count,
                double* HWY_RESTRICT s, std::size_t stride) const {
    const Lattice::Cell* cells = &lattice_.cells[probe][first];
    for (std::size_t p = 0; p < count; p += Probe::group) {
      activate_group(cells + p, s + p * width, stride);
    }
    for (const std::size_t unit : steep_) {
      const auto safe = load(&risk_[unit * width]) <= splat(0);
      for (std::size_t p = 0; p < count; ++p) {
        double* entry = s + unit * stride + p * width;
        store(hn::IfThenElse(safe, load(entry), sigmoid(argument(unit, points[first + p]))), entry);
      }
    }
  }

 private:
  /// The product of four denominators stays finite while each is below exp of this.
  static constexpr double group_limit = 175;

  HWY_INLINE Vector weight(std::size_t unit, std::size_t axis) const {
    return splat(gain_) * load(weights_ + (unit * inputs_ + axis) * width);
  }

  HWY_INLINE Vector argument(std::size_t unit, const expr::Point& point) const {
    Vector z = splat(gain_) * load(weights_ + (units_ * inputs_ + unit) * width);
    for (std::size_t axis = 0; axis < inputs_; ++axis) {
      z = hn::MulAdd(weight(unit, axis), splat(point[axis]), z);
    }
    return z;
  }

  HWY_INLINE void multiply(const double* a, const double* b, double* product) const {
    const std::size_t size = units_ * width;
    for (std::size_t i = 0; i < size; i += width) store(load(a + i) * load(b + i), product + i);
  }

  /// exp(-z) at the lowest corner, and how far the unit is from the safe range over the whole box.
  HWY_INLINE void prepare_corner(std::size_t unit) {
    expr::Point corner{};
    Vector reach = splat(0), fall = splat(0);
    for (std::size_t axis = 0; axis < inputs_; ++axis) {
      const std::vector<double>& x = lattice_.axes[axis].coordinates;
      corner[axis] = x.front();
      const Vector change = weight(unit, axis) * splat(x.back() - x.front());
      reach += hn::Abs(change);
      fall += hn::Min(change, splat(0));
    }
    const Vector z = argument(unit, corner);
    const auto safe =
        hn::And(hn::Abs(z) + reach <= splat(exp_limit), z + fall >= splat(-group_limit));
    store(hn::IfThenZeroElse(safe, splat(1)), &risk_[unit * width]);
    store(hn::IfThenElseZero(safe, bounded_exp(hn::Neg(z))), &corner_[unit * width]);
    if (!hn::AllTrue(Tag(), safe)) steep_.push_back(unit);
  }

  void exponentials(std::size_t axis, double distance, double* HWY_RESTRICT to) const {
    for (std::size_t unit = 0; unit < units_; ++unit) {
      // Unsafe lanes get 1, not subnormal numbers, which some processors handle slowly.
      const auto safe = load(&risk_[unit * width]) <= splat(0);
      const Vector exponent = hn::IfThenElseZero(safe, weight(unit, axis) * splat(-distance));
      store(hn::Exp(Tag(), exponent), to + unit * width);
    }
  }

  void prepare_axis(std::size_t axis) {
    const Lattice::Axis& line = lattice_.axes[axis];
    const std::size_t size = units_ * width;
    bool has_ratio = false;
    for (std::size_t i = 1; i < line.coordinates.size(); ++i) {
      double* factor = &factors_[axis][i * size];
      if (!line.follows[i]) {
        exponentials(axis, line.coordinates[i] - line.coordinates[0], factor);
        continue;
      }
      if (!std::exchange(has_ratio, true)) exponentials(axis, line.spacing, ratio_.data());
      multiply(factor - size, ratio_.data(), factor);
    }
  }

  HWY_INLINE void activate_group(const Lattice::Cell* cells, double* HWY_RESTRICT s,
                                 std::size_t stride) const {
    const std::size_t size = units_ * width;
    const double* row_factors = inputs_ == 1 ? corner_.data() : row_factors_.data();
    const double *rows[4], *columns[4];
    REPRISE_UNROLL
    for (int p = 0; p < 4; ++p) {
      rows[p] = row_factors + cells[p].row * size;
      columns[p] = factors_.back().data() + cells[p].column * size;
    }
    const Vector one = splat(1);
    for (std::size_t i = 0; i < size; i += width, s += stride) {
      Vector d[4];
      REPRISE_UNROLL
      for (int p = 0; p < 4; ++p) {
        d[p] = hn::MulAdd(load(rows[p] + i), load(columns[p] + i), one);
      }
      const Vector low = d[0] * d[1], high = d[2] * d[3];
      const Vector inverse = one / (low * high);
      const Vector over_low = inverse * high, over_high = inverse * low;
      store(over_low * d[1], s);
      store(over_low * d[0], s + width);
      store(over_high * d[3], s + 2 * width);
      store(over_high * d[2], s + 3 * width);
    }
  }

  std::size_t inputs_, units_;
  double gain_;
  Lattice lattice_;
  const double* weights_ = nullptr;
  simd::Buffer corner_, ratio_, risk_;  // as [unit]
  std::vector<simd::Buffer> factors_;   // as [axis][coordinate][unit]
  simd::Buffer row_factors_;            // as [row][unit]
  std::vector<std::size_t> steep_;      // the units that are unsafe in any lane
};

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
