// The argument of a radial unit with centre c and width w, for q = |x - c|^2 / w^2: it is -q for a
// Gaussian, and 1 + q for a multiquadric. The inputs' jet has one more row than there are axes,
// which in each component but the value holds what it makes of |x|^2 / 2 at 0.
#if defined(REPRISE_NETWORK_RADIAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_NETWORK_RADIAL_INL_H
#undef REPRISE_NETWORK_RADIAL_INL_H
#else
#define REPRISE_NETWORK_RADIAL_INL_H
#endif

#include "network/panels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

template <typename T>
class RadialLayer {
 public:
  RadialLayer(const Layer& layer, Activation activation, const T* weights, size_t components,
              Panels<T> inputs)
      : layer_(layer),
        sign_(activation == Activation::gaussian ? -1 : 1),
        weights_(weights),
        components_(components),
        inputs_(inputs) {}

  void forward(T* arguments, size_t stride) const {
    for_each_vector([&](size_t unit, size_t p, VectorOf<T> factor) HWY_ATTR {
      for (size_t c = 0; c < components_; ++c) {
        const auto offset = splat<T>(c == 0 && sign_ > 0 ? 1 : 0);
        store(hn::MulAdd(factor, square(unit, c, p), offset),
              arguments + c * stride + unit * length + p);
      }
    });
  }

  /// From the adjoints of the arguments: a row for each of the layer's weights, with the derivative
  /// by it at each point.
  void backward(Panels<T> adjoints, T* rows) const {
    for_each_vector([&](size_t unit, size_t p, VectorOf<T> factor) HWY_ATTR {
      const auto pull = [&](size_t weight, T scale, const auto& term) HWY_ATTR {
        auto sum = splat<T>(0);
        for (size_t c = 0; c < components_; ++c)
          sum = hn::MulAdd(load(adjoints.first + c * adjoints.stride + unit * length + p), term(c),
                           sum);
        store(splat<T>(scale) * factor * sum, rows + (weight - layer_.first) * length + p);
      };
      for (size_t axis = 0; axis < layer_.inputs; ++axis) {
        pull(layer_.row(unit).first + axis, -2, [&](size_t c) HWY_ATTR {
          return c == 0 ? from_centre(unit, axis, p) : input(c, axis, p);
        });
      }
      pull(layer_.biases().first + unit, -2 / width_of_unit(unit),
           [&](size_t c) HWY_ATTR { return square(unit, c, p); });
    });
  }

 private:
  static constexpr size_t length = row_length<T>;

  T width_of_unit(size_t unit) const { return weights_[layer_.biases().first + unit]; }

  /// Calls `use` with each unit, each vector's first point, and the factor on |x - c|^2.
  template <typename Use>
  HWY_INLINE void for_each_vector(const Use& use) const {
    for (size_t unit = 0; unit < layer_.units; ++unit) {
      const auto factor = splat<T>(sign_ / (width_of_unit(unit) * width_of_unit(unit)));
      for (size_t p = 0; p < length; p += width_of<T>) use(unit, p, factor);
    }
  }

  HWY_INLINE VectorOf<T> input(size_t c, size_t row, size_t p) const {
    return load(inputs_.first + c * inputs_.stride + row * length + p);
  }
  HWY_INLINE VectorOf<T> from_centre(size_t unit, size_t axis, size_t p) const {
    return input(0, axis, p) - splat<T>(weights_[layer_.row(unit).first + axis]);
  }

  /// Component c of |x - c|^2.
  HWY_INLINE VectorOf<T> square(size_t unit, size_t c, size_t p) const {
    auto sum = c == 0 ? splat<T>(0) : input(c, layer_.inputs, p);
    for (size_t axis = 0; axis < layer_.inputs; ++axis) {
      const auto distance = from_centre(unit, axis, p);
      sum = hn::MulAdd(distance, c == 0 ? distance : input(c, axis, p), sum);
    }
    return c == 0 ? sum : sum + sum;
  }

  Layer layer_;
  T sign_;
  const T* weights_;
  size_t components_;
  Panels<T> inputs_;
};

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
