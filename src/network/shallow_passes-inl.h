// The inner loops of the shallow kernel. With one hidden layer, a channel of order k is the sum
// over the units of a coefficient times the k-th derivative of the sigmoid. A pass takes a few
// channels together, so that they share those derivatives and their sums stay in registers.
#if defined(REPRISE_NETWORK_SHALLOW_PASSES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef REPRISE_NETWORK_SHALLOW_PASSES_INL_H
#undef REPRISE_NETWORK_SHALLOW_PASSES_INL_H
#else
#define REPRISE_NETWORK_SHALLOW_PASSES_INL_H
#endif

#include <array>
#include <utility>
#include <vector>

#include "network/sigmoid-inl.h"
#include "reprise/network/kernel.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

/// Some points of a probe. Strides count doubles.
struct Tile {
  std::size_t units, count;
  const expr::Point* points;
  const double* s;  // as [unit][point]
  std::size_t unit_stride;
  std::size_t point_stride;  // in the values and the adjoints
};

struct Pass {
  /// The most channels of orders 0, 1 and 2. A channel of higher order has a pass of its own.
  static constexpr std::array<int, 3> capacity{1, 2, 2};

  std::array<int, 3> counts{};
  std::vector<std::size_t> channels;                // by rising order
  std::vector<double> polynomial, next_polynomial;  // of a higher order, and of the one after it

  /// As [unit][channel]. Those of order 2 are doubled, since the loops use half of s''.
  simd::Buffer coefficients;

  /// The derivatives of the loss by the coefficients, as [unit][channel].
  simd::Buffer sums;

  void (*forward)(const Pass&, const Tile&, double* values) = nullptr;

  /// Adds to `sums`, and to `moments`, which are the sums over the points of the derivative by the
  /// unit's argument times 1 and times each coordinate, as [unit][1 + coordinate].
  void (*backward)(Pass&, const Tile&, const double* adjoints, double* moments) = nullptr;
};

/// The loops for N0, N1 and N2 channels of orders 0, 1 and 2; with none, for one of higher order.
template <int N0, int N1, int N2>
struct Loops {
  static constexpr bool high = N0 + N1 + N2 == 0;
  static constexpr int count = high ? 1 : N0 + N1 + N2;

  /// What the coefficient of each channel multiplies.
  static HWY_INLINE void bases(const Pass& pass, Vector s, Vector (&basis)[count]) {
    const Vector slope = slope_of(s), half_bend = slope * centred(s);
    REPRISE_UNROLL
    for (int c = 0; c < count; ++c) {
      basis[c] = c < N0 ? s : c < N0 + N1 ? slope : half_bend;
    }
    if constexpr (high) basis[0] = slope * horner(pass.polynomial, centred(s));
  }

  template <int Points>
  static HWY_INLINE void forward_points(const Pass& pass, const Tile& tile, const double* s,
                                        double* const (&values)[count], std::size_t offset) {
    Vector sums[Points][count];
    REPRISE_UNROLL
    for (auto& point : sums) {
      REPRISE_UNROLL
      for (Vector& sum : point) sum = splat(0);
    }
    const double* coefficients = pass.coefficients.data();
    for (std::size_t unit = tile.units; unit > 0; --unit) {
      REPRISE_UNROLL
      for (int p = 0; p < Points; ++p) {
        Vector basis[count];
        bases(pass, load(s + p * width), basis);
        REPRISE_UNROLL
        for (int c = 0; c < count; ++c) {
          sums[p][c] = hn::MulAdd(load(coefficients + c * width), basis[c], sums[p][c]);
        }
      }
      s += tile.unit_stride;
      coefficients += count * width;
    }
    REPRISE_UNROLL
    for (int p = 0; p < Points; ++p) {
      REPRISE_UNROLL
      for (int c = 0; c < count; ++c) {
        store(sums[p][c], values[c] + offset + p * tile.point_stride);
      }
    }
  }

  static void forward(const Pass& pass, const Tile& shared, double* first_values) {
    constexpr int points = count <= 2 ? 4 : 2;
    const Tile tile = shared;  // a copy that stores cannot alias
    double* values[count];
    REPRISE_UNROLL
    for (int c = 0; c < count; ++c) {
      values[c] = first_values + pass.channels[c] * width;
    }
    for (std::size_t p = 0; p < tile.count; p += points) {
      forward_points<points>(pass, tile, tile.s + p * width, values, p * tile.point_stride);
    }
  }

  /// The derivative by the unit's argument, over s'. The coefficients are scaled as in backward().
  static HWY_INLINE Vector pull(const Pass& pass, Vector s, const Vector (&adjoint)[count],
                                const Vector (&coefficient)[count]) {
    if constexpr (high) {
      return adjoint[0] * coefficient[0] * horner(pass.next_polynomial, centred(s));
    }
    const auto of_order = [&](int first, int end) HWY_ATTR {
      Vector sum = adjoint[first] * coefficient[first];
      if (first + 1 < end) sum = hn::MulAdd(adjoint[end - 1], coefficient[end - 1], sum);
      return sum;
    };
    // s'' = 2 s' (1/2 - s), and s''' = 6 s' (1/6 - s').
    const Vector third = splat(1.0 / 6) - slope_of(s);
    if constexpr (N0 + N1 == 0) {
      return of_order(0, count) * third;
    } else {
      Vector sum = N0 > 0 ? of_order(0, N0) : of_order(0, N1) * centred(s);
      if constexpr (N0 > 0 && N1 > 0) sum = hn::MulAdd(of_order(N0, N0 + N1), centred(s), sum);
      if constexpr (N2 > 0) sum = hn::MulAdd(of_order(N0 + N1, count), third, sum);
      return sum;
    }
  }

  template <int Inputs>
  static void backward(Pass& pass, const Tile& shared, const double* first_adjoints,
                       double* moments) {
    const Tile tile = shared;
    const double* adjoints[count];
    REPRISE_UNROLL
    for (int c = 0; c < count; ++c) {
      adjoints[c] = first_adjoints + pass.channels[c] * width;
    }
    const double* coefficients = pass.coefficients.data();
    double* sums = pass.sums.data();
    for (std::size_t unit = 0; unit < tile.units; ++unit) {
      Vector coefficient[count], sum[count], moment[1 + Inputs];
      REPRISE_UNROLL
      for (int c = 0; c < count; ++c) {
        const double factor = high || c < N0 ? 1 : c < N0 + N1 ? 2 : 3;
        coefficient[c] = splat(factor) * load(coefficients + c * width);
        sum[c] = load(sums + c * width);
      }
      REPRISE_UNROLL
      for (int i = 0; i <= Inputs; ++i) moment[i] = load(moments + i * width);
      const double* unit_s = tile.s + unit * tile.unit_stride;
      for (std::size_t p = 0; p < tile.count; ++p) {
        const Vector s = load(unit_s + p * width);
        Vector basis[count], adjoint[count];
        bases(pass, s, basis);
        REPRISE_UNROLL
        for (int c = 0; c < count; ++c) {
          adjoint[c] = load(adjoints[c] + p * tile.point_stride);
          sum[c] = hn::MulAdd(adjoint[c], basis[c], sum[c]);
        }
        const Vector by_argument = slope_of(s) * pull(pass, s, adjoint, coefficient);
        moment[0] += by_argument;
        REPRISE_UNROLL
        for (int i = 0; i < Inputs; ++i) {
          moment[1 + i] = hn::MulAdd(by_argument, splat(tile.points[p][i]), moment[1 + i]);
        }
      }
      REPRISE_UNROLL
      for (int c = 0; c < count; ++c) store(sum[c], sums + c * width);
      REPRISE_UNROLL
      for (int i = 0; i <= Inputs; ++i) store(moment[i], moments + i * width);
      coefficients += count * width;
      sums += count * width;
      moments += (1 + expr::max_variables) * width;
    }
  }

  static void assign(Pass& pass, std::size_t inputs) {
    if (pass.counts != std::array{N0, N1, N2}) return;
    pass.forward = forward;
    pass.backward = inputs == 1 ? backward<1> : inputs == 2 ? backward<2> : backward<4>;
  }
};

/// Points a pass at the loops for its counts.
inline void choose_loops(Pass& pass, std::size_t inputs) {
  constexpr int ones = Pass::capacity[1] + 1, twos = Pass::capacity[2] + 1;
  [&]<int... I>(std::integer_sequence<int, I...>) {
    (Loops<I / (ones * twos), I / twos % ones, I % twos>::assign(pass, inputs), ...);
  }
  (std::make_integer_sequence<int, (Pass::capacity[0] + 1) * ones * twos>());
}

/// Shares the first `count` channels of a probe among as few passes as hold them.
inline std::vector<Pass> make_passes(const Probe& probe, std::size_t count, const Shape& shape) {
  std::vector<Pass> passes;
  for (int order = 0; order <= 2; ++order) {
    std::size_t placed = 0;
    for (std::size_t c = 0; c < count; ++c) {
      if (order_of(probe.channels[c]) != order) continue;
      const std::size_t index = placed++ / Pass::capacity[order];
      if (index == passes.size()) passes.emplace_back();
      ++passes[index].counts[order];
      passes[index].channels.push_back(c);
    }
  }
  for (std::size_t c = 0; c < count; ++c) {
    if (const int order = order_of(probe.channels[c]); order > 2) {
      Pass& pass = passes.emplace_back();
      pass.channels = {c};
      pass.polynomial = sigmoid_polynomial(order);
      pass.next_polynomial = sigmoid_polynomial(order + 1);
    }
  }
  for (Pass& pass : passes) {
    choose_loops(pass, shape.inputs);
    pass.coefficients.resize(shape.hidden[0] * pass.channels.size() * width);
    pass.sums.resize(pass.coefficients.size());
  }
  return passes;
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
