#include "network/jet_passes.h"

#include <utility>

#include "network/common_jets.h"
#include "network/sweep.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/jet_passes.cpp"
#include <hwy/foreach_target.h>

#include "simd/vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace reprise::network::HWY_NAMESPACE {

using namespace reprise::HWY_NAMESPACE;
using std::size_t;

/// A rule that the compiler knows. Its slots are registers.
template <typename T, typename Rule>
struct Compiled {
  static constexpr bool is_compiled = true;
  static constexpr size_t vectors = 1, components = Rule::components;
  VectorOf<T> slots[slot_of(argument_jet, components)];

  Compiled(const JetPasses& /*jet*/, bool /*backward*/) {}

  HWY_INLINE VectorOf<T> get(int slot, size_t /*vector*/) const { return slots[slot]; }
  HWY_INLINE void set(int slot, size_t /*vector*/, VectorOf<T> value) { slots[slot] = value; }

  template <typename Use>
  static HWY_INLINE void for_each_product(const Use& use) {
#pragma GCC unroll 256
    for (size_t i = 0; i != std::tuple_size_v<decltype(Rule::products)>; ++i)
      use(Rule::products[i]);
  }
};

/// Any rule. Each product is applied to several vectors, which spreads the cost of reading it.
template <typename T>
struct Interpreted {
  static constexpr bool is_compiled = false;
  static constexpr size_t vectors = 4, slot_size = vectors * width_of<T>;
  size_t components;
  std::span<const Product> products;
  T* slots;

  Interpreted(const JetPasses& jet, bool backward)
      : components(jet.components), products(backward ? jet.rule.backward : jet.rule.forward) {
    thread_local simd::BufferOf<T> memory;
    memory.resize(std::max(memory.size(), slot_of(argument_jet, components) * slot_size));
    slots = memory.data();
  }

  HWY_INLINE VectorOf<T> get(int slot, size_t vector) const {
    return load(slots + slot * slot_size + vector * width_of<T>);
  }
  HWY_INLINE void set(int slot, size_t vector, VectorOf<T> value) {
    store(value, slots + slot * slot_size + vector * width_of<T>);
  }

  template <typename Use>
  HWY_INLINE void for_each_product(const Use& use) const {
    for (const Product product : products) use(product);
  }
};

template <typename T, typename Machine, bool SlopesFromValues, bool Backward>
HWY_FLATTEN void pass(const JetPasses& jet, const LayerJets<T>& shared) {
  constexpr size_t vectors = Machine::vectors, lanes = width_of<T>, length = row_bytes / sizeof(T);
  const LayerJets<T> layer = shared;  // a copy that stores cannot alias
  Machine machine(jet, Backward);
  const SlopePolynomial polynomial = slope_polynomial(jet.activation);
  const auto constant = splat<T>(polynomial.constant), linear = splat<T>(polynomial.linear);
  const auto square = splat<T>(polynomial.square);
  const bool is_root = !Machine::is_compiled && jet.activation == Activation::multiquadric;
  for (size_t at = 0; at < layer.units * length; at += vectors * lanes) {
    const auto each = [&](size_t first, size_t end, const auto& use) HWY_ATTR {
#pragma GCC unroll 11
      for (size_t c = first; c < end; ++c) {
        REPRISE_UNROLL
        for (size_t v = 0; v < vectors; ++v) use(c, v, c * layer.stride + at + v * lanes);
      }
    };
    const auto read = [&](JetKind kind, const T* from, size_t first) HWY_ATTR {
      each(first, machine.components, [&](size_t c, size_t v, size_t i) HWY_ATTR {
        machine.set(slot_of(kind, c), v, load(from + i));
      });
    };
    const auto write = [&](JetKind kind, T* to, size_t first) HWY_ATTR {
      each(first, machine.components, [&](size_t c, size_t v, size_t i) HWY_ATTR {
        store(machine.get(slot_of(kind, c), v), to + i);
      });
    };

    each(0, 1, [&](size_t /*c*/, size_t v, size_t i) HWY_ATTR {
      const auto a = load(layer.values + i), rest = hn::NegMulAdd(square, a, linear);
      auto g = SlopesFromValues ? hn::NegMulAdd(square, a, rest) : hn::Neg(a);
      auto s = SlopesFromValues ? hn::MulAdd(a, rest, constant) : load(layer.slopes + i);
      if (is_root) {
        g = splat<T>(-1) / a;
        s = splat<T>(-0.5) * g;
      }
      machine.set(g_slot, v, g);
      machine.set(slot_of(slope_jet, 0), v, s);
    });
    if constexpr (Backward) {
      read(SlopesFromValues ? value_jet : slope_jet, SlopesFromValues ? layer.values : layer.slopes,
           1);
      read(argument_jet, layer.adjoints, 0);
    } else {
      read(argument_jet, layer.values, 1);
    }

    const T* scales = layer.scales + at % length;
    VectorOf<T> sums[vectors] = {};
    machine.for_each_product([&](const Product& product) HWY_ATTR {
      const auto add = [&](const auto& left) HWY_ATTR {
        REPRISE_UNROLL
        for (size_t v = 0; v < vectors; ++v)
          sums[v] = hn::MulAdd(left(v), machine.get(product.right, v), sums[v]);
      };
      if (product.scale >= 0) {
        add([&](size_t v) HWY_ATTR {
          return load(scales + product.scale * length + v * lanes) * machine.get(product.left, v);
        });
      } else if (!product.first) {
        add([&](size_t v) HWY_ATTR { return machine.get(product.left, v); });
      } else {
        REPRISE_UNROLL
        for (size_t v = 0; v < vectors; ++v)
          sums[v] = machine.get(product.left, v) * machine.get(product.right, v);
      }
      if (product.result < 0) return;
      REPRISE_UNROLL
      for (size_t v = 0; v < vectors; ++v) machine.set(product.result, v, sums[v]);
    });

    if constexpr (Backward) {
      write(argument_jet, layer.adjoints, 0);
    } else {
      write(value_jet, layer.values, 1);
      if constexpr (!SlopesFromValues) write(slope_jet, layer.slopes, 1);
    }
  }
}

template <typename T, bool SlopesFromValues, bool Backward, int Index = common_jet_count - 1>
JetPasses::Pass<T> find_pass(const JetPasses& jet) {
  // Processors without wide vectors are too rare to be worth the time to compile.
  if constexpr (Index < 0 || width < 4) {
    return pass<T, Interpreted<T>, SlopesFromValues, Backward>;
  } else {
    using Rule = CompiledRule<Index, SlopesFromValues, Backward>;
    if (jet.activation != Activation::multiquadric &&
        std::ranges::equal(Rule::products, Backward ? jet.rule.backward : jet.rule.forward))
      return pass<T, Compiled<T, Rule>, SlopesFromValues, Backward>;
    return find_pass<T, SlopesFromValues, Backward, Index - 1>(jet);
  }
}

template <typename T>
JetPasses::Pair<T> find_passes(const JetPasses& jet) {
  if (has_slopes_from_values(jet.activation))
    return {find_pass<T, true, false>(jet), find_pass<T, true, true>(jet)};
  return {find_pass<T, false, false>(jet), find_pass<T, false, true>(jet)};
}

void choose_passes(JetPasses* jet) {
  jet->passes = {find_passes<double>(*jet), find_passes<float>(*jet)};
}

}  // namespace reprise::network::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reprise::network {

HWY_EXPORT(choose_passes);

JetPasses::JetPasses(std::span<const Operator> jet, Activation kind)
    : activation(kind), components(jet.size()), rule(ChainRuleBuilder(jet, kind).rule) {
  HWY_DYNAMIC_DISPATCH(choose_passes)(this);
}

}  // namespace reprise::network
#endif
