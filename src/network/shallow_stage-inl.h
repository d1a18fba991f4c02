// The work of the shallow kernel that does not depend on the point: from the weights to a pass's
// coefficients, and from its sums back to the gradient.
#if defined(REPRISE_NETWORK_SHALLOW_STAGE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_NETWORK_SHALLOW_STAGE_INL_H
#undef REPRISE_NETWORK_SHALLOW_STAGE_INL_H
#else
#define REPRISE_NETWORK_SHALLOW_STAGE_INL_H
#endif

#include <cmath>
#include <utility>
#include <vector>

#include "network/shallow_passes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

/// Calls `use` with a number, as a constant if it is from 1 to `Most`, so that loops over it
/// unroll.
template <int Most, typename Use>
HWY_INLINE void unrolled(std::size_t number, const Use& use) {
  if (number == 0 || number > Most) return use(number);
  with_constant<Most>(number, use);
}

class Stage {
 public:
  Stage(Pass given, const DerivativeBatch& batch, const Shape& shape)
      : pass(std::move(given)),
        inputs_(shape.inputs),
        units_(shape.hidden[0]),
        output_weights_(shape.output_layer().row(pass.output).first * width),
        stretch_(stretch_of(shape.activation)) {
    for (std::size_t c = pass.counts[0]; c < pass.channels.size(); ++c) {
      const Operator& terms = batch.channels[pass.channels[c]].terms;
      const double factor =
          std::pow(stretch_.gain, order_of(terms)) * (order_of(terms) == 2 ? 2 : 1);
      for (const Partial& term : terms) {
        Monomial& monomial = monomials_.emplace_back(
            Monomial{factor * term.factor, {}, c * width, &term == &terms.front()});
        for (std::size_t axis = 0; axis < inputs_; ++axis) {
          monomial.weights.insert(monomial.weights.end(), term.orders[axis], axis * width);
        }
      }
    }
  }

  void set_factors(const double* weights) {
    for (const Monomial& monomial : monomials_) {
      for_each_unit(monomial, [&, factors = pass.factors.data(), factor = splat(monomial.factor),
                               first = monomial.first_of_channel](
                                  auto order, const std::size_t* offsets, std::size_t unit,
                                  std::size_t entry) HWY_ATTR {
        Vector product = factor;
        for (std::size_t i = 0; i < order; ++i) product *= load(weights + unit + offsets[i]);
        store(first ? product : product + load(factors + entry), factors + entry);
      });
    }
  }

  void set_coefficients(const double* weights) {
    const double *factors = pass.factors.data(), *output = weights + output_weights_;
    const double* const end = output + units_ * width;
    double* coefficients = pass.coefficients.data();
    const Vector gain = splat(stretch_.gain);
    unrolled<4>(pass.channels.size(), [&](auto number) HWY_ATTR {
      const std::size_t count = number;
      for (; output < end;
           output += width, factors += count * width, coefficients += count * width) {
        const Vector weight = gain * load(output);
        REPRISE_UNROLL
        for (std::size_t c = 0; c < count; ++c) {
          store(weight * load(factors + c * width), coefficients + c * width);
        }
      }
    });
  }

  /// tanh's offset from the sigmoid is the same at every point, so it stays out of the inner loops.
  void offset_values(const DerivativeBatch& batch, double* values) const {
    if (stretch_.offset == 0 || pass.counts[0] == 0) return;
    Vector total = splat(0);
    for (std::size_t i = 0; i < pass.sums.size(); i += pass.channels.size() * width) {
      total += load(&pass.coefficients[i]);
    }
    for (std::size_t p = 0; p < batch.points.size(); ++p) {
      subtract_offset(total, values + batch.slot(p, pass.channels[0]) * width);
    }
  }

  void offset_sums(const DerivativeBatch& batch, const double* adjoints) {
    if (stretch_.offset == 0 || pass.counts[0] == 0) return;
    Vector total = splat(0);
    for (std::size_t p = 0; p < batch.points.size(); ++p) {
      total += load(adjoints + batch.slot(p, pass.channels[0]) * width);
    }
    for (std::size_t i = 0; i < pass.sums.size(); i += pass.channels.size() * width) {
      subtract_offset(total, &pass.sums[i]);
    }
  }

  /// Uses the pass's sums up.
  void add_gradient(const double* weights, double* gradient) {
    add_by_output_weights(weights, gradient);
    add_by_arguments(weights, gradient);
    for (const Monomial& monomial : monomials_) {
      for_each_unit(monomial, [&, sums = pass.sums.data(), factor = splat(monomial.factor)](
                                  auto order, const std::size_t* offsets, std::size_t unit,
                                  std::size_t entry) HWY_ATTR {
        const Vector sum = factor * load(sums + entry);
        for (std::size_t i = 0; i < order; ++i) {
          Vector others = sum;
          for (std::size_t j = 0; j < order; ++j) {
            if (j != i) others *= load(weights + unit + offsets[j]);
          }
          store(load(gradient + unit + offsets[i]) + others, gradient + unit + offsets[i]);
        }
      });
    }
  }

  Pass pass;

 private:
  /// One term's share of a channel's factors: a number times an input weight for each derivative.
  struct Monomial {
    double factor;
    std::vector<std::size_t> weights;  // offsets within a unit's
    std::size_t channel;               // offset within a unit's factors
    bool first_of_channel;
  };

  /// Calls `use` with the monomial's weights, and the offsets of each unit's weights and factor.
  template <typename Use>
  HWY_INLINE void for_each_unit(const Monomial& monomial, const Use& use) const {
    const std::size_t unit_step = inputs_ * width, end = units_ * unit_step;
    const std::size_t entry_step = pass.channels.size() * width;
    unrolled<2>(monomial.weights.size(), [&](auto order) HWY_ATTR {
      // Stores through vectors may alias anything but a local.
      const std::size_t local[2] = {monomial.weights.front(), monomial.weights.back()};
      const std::size_t* offsets = order <= 2 ? local : monomial.weights.data();
      for (std::size_t unit = 0, entry = monomial.channel; unit < end;
           unit += unit_step, entry += entry_step) {
        use(order, offsets, unit, entry);
      }
    });
  }

  HWY_INLINE void subtract_offset(Vector total, double* from) const {
    store(hn::NegMulAdd(splat(stretch_.offset), total, load(from)), from);
  }

  /// Also turns the sums into derivatives by the factors.
  void add_by_output_weights(const double* weights, double* gradient) {
    const double* factors = pass.factors.data();
    double* sums = pass.sums.data();
    const Vector gain = splat(stretch_.gain);
    const std::size_t first = output_weights_, end = first + units_ * width;
    unrolled<4>(pass.channels.size(), [&](auto number) HWY_ATTR {
      const std::size_t count = number;
      for (std::size_t i = first; i < end;
           i += width, factors += count * width, sums += count * width) {
        Vector total = load(gradient + i);
        const Vector weight = load(weights + i);
        REPRISE_UNROLL
        for (std::size_t c = 0; c < count; ++c) {
          const Vector sum = gain * load(sums + c * width);
          total = hn::MulAdd(sum, load(factors + c * width), total);
          store(sum * weight, sums + c * width);
        }
        store(total, gradient + i);
      }
    });
  }

  void add_by_arguments(const double* weights, double* gradient) const {
    const double *moments = pass.moments.data(), *output = weights + output_weights_;
    const std::size_t size = units_ * width;
    double* biases = gradient + inputs_ * size;
    const Vector gains = splat(stretch_.gain * stretch_.gain);
    unrolled<2>(inputs_, [&](auto inputs) HWY_ATTR {
      for (std::size_t i = 0; i < size; i += width, moments += Pass::moment_count * width) {
        const Vector weight = gains * load(output + i);
        store(hn::MulAdd(weight, load(moments), load(biases + i)), biases + i);
        for (std::size_t axis = 1; axis <= inputs; ++axis, gradient += width) {
          store(hn::MulAdd(weight, load(moments + axis * width), load(gradient)), gradient);
        }
      }
    });
  }

  std::size_t inputs_, units_, output_weights_;
  Stretch stretch_;
  std::vector<Monomial> monomials_;
};

inline std::vector<Stage> make_stages(const DerivativeBatch& batch, std::size_t count,
                                      const Shape& shape) {
  std::vector<Stage> stages;
  for (Pass& pass : make_passes(batch, count, shape))
    stages.emplace_back(std::move(pass), batch, shape);
  return stages;
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
