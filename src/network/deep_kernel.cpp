#include <algorithm>
#include <numeric>
#include <utility>

#include "network/sweep.h"
#include "reprise/base/threads.h"
#include "reprise/simd/product.h"

namespace reprise::network {
namespace {

using std::size_t;

/// Each tile's gradient must be summed across lanes, which costs as much as half a panel. Much
/// larger tiles leave the second cache. Sums go by tiles, so this must not depend on the machine.
size_t tile_panels(const Shape& shape) { return std::ranges::max(shape.hidden) <= 128 ? 12 : 6; }

/// The tiles are shared out in at most so many chunks, each with its own sum, however many
/// threads there are.
constexpr size_t most_chunks = 64;

constexpr double multiply_add = 2;

double operations_of(std::span<const Product> products) {
  return multiply_add * double(products.size());
}

/// What a thread works with.
struct Workspace {
  std::unique_ptr<Sweep> sweep;
  std::uint64_t version = 0;  // of the weights that it has
  simd::Buffer values, adjoints;
  std::vector<std::uint32_t> points;
};

}  // namespace

std::vector<JetPasses> passes_for(const Shape& shape, const JetBatch& batch) {
  std::vector<Operator> jet(batch.components.size());
  std::ranges::transform(batch.components, jet.begin(), &Component::terms);
  std::vector passes{JetPasses(jet, shape.activation)};
  if (shape.fourier.count > 0) passes.emplace_back(jet, Activation::sin);
  return passes;
}

struct DeepKernel::State {
  Shape shape;
  Precision precision;
  std::vector<JetBatch> batches;
  std::vector<std::vector<JetPasses>> passes{};
  std::vector<size_t> tile_points{};

  const double* weights = nullptr;
  std::uint64_t version = 0;
  std::vector<Workspace> workspaces{};
  std::vector<Tile> tiles{};

  // Packed.
  simd::Buffer gradient{};
  std::vector<simd::Buffer> chunk_gradients{};
  bool has_gradient = false;

  Workspace& workspace(size_t thread, size_t batch) {
    Workspace& space = workspaces[thread];
    if (!space.sweep) space.sweep = make_sweep(shape, precision);
    if (std::exchange(space.version, version) != version) space.sweep->set_weights(weights);
    space.values.resize(batches[batch].components.size() * shape.outputs * tile_points[batch]);
    return space;
  }

  void run_tile(Tile tile, const Visit& visit, const optim::Mask* trained, double* packed) {
    Workspace& space = workspace(tile.thread, tile.batch);
    space.points.resize(tile.count);
    std::iota(space.points.begin(), space.points.end(), tile.first);
    space.sweep->forward(batches[tile.batch], passes[tile.batch], space.points, trained,
                         space.values.data(), tile.stride);
    tile.values = space.values.data();
    if (trained == nullptr) return visit(tile);
    space.adjoints.assign(space.values.size(), 0);
    tile.adjoints = space.adjoints.data();
    visit(tile);
    space.sweep->add_gradient(tile.adjoints, tile.stride, packed);
  }

  /// Adds some chunks' sums to the gradient, in order, and clears them.
  void collect(std::span<simd::Buffer> chunks) {
    constexpr size_t piece = 2048;
    parallel_for((gradient.size() + piece - 1) / piece, [&](size_t index, size_t /*thread*/) {
      const size_t first = index * piece, count = std::min(piece, gradient.size() - first);
      for (simd::Buffer& chunk : chunks) {
        simd::add_scaled(count, 1, &chunk[first], &gradient[first]);
        std::fill_n(&chunk[first], count, 0);
      }
    });
  }
};

DeepKernel::DeepKernel(const Shape& shape, Precision precision, std::vector<JetBatch> batches)
    : state_(new State{shape, precision, std::move(batches)}) {
  for (const JetBatch& batch : state_->batches) {
    state_->passes.push_back(passes_for(shape, batch));
    const size_t components = batch.components.size();
    const size_t group = group_points(precision);
    state_->tile_points.push_back(
        std::min((tile_panels(shape) + components - 1) / components * group,
                 simd::round_up(batch.points.size(), group)));
  }
}

DeepKernel::~DeepKernel() = default;

void DeepKernel::set_weights(const double* weights) {
  state_->weights = weights;
  ++state_->version;
  state_->has_gradient = false;
  if (state_->workspaces.size() < thread_count()) state_->workspaces.resize(thread_count());
}

void DeepKernel::run(std::span<const size_t> batches, const Visit& visit,
                     const optim::Mask* trained) {
  State& state = *state_;
  std::vector<Tile>& tiles = state.tiles;
  tiles.clear();
  for (const size_t batch : batches) {
    const size_t points = state.batches[batch].points.size(), step = state.tile_points[batch];
    for (size_t first = 0; first < points; first += step)
      tiles.push_back({batch, first, std::min(step, points - first), 0, step, nullptr, nullptr});
  }
  const size_t chunks = std::min(tiles.size(), most_chunks);
  const auto begin_of = [&](size_t chunk) { return chunk * tiles.size() / chunks; };
  const auto run_chunk = [&](size_t chunk, size_t thread, double* packed) {
    for (size_t index = begin_of(chunk); index < begin_of(chunk + 1); ++index) {
      Tile tile = tiles[index];
      tile.thread = thread;
      state.run_tile(tile, visit, trained, packed);
    }
  };
  if (trained == nullptr) {
    return parallel_for(chunks,
                        [&](size_t chunk, size_t thread) { run_chunk(chunk, thread, nullptr); });
  }

  const size_t size = state.shape.weight_count() + packed_padding;
  if (!std::exchange(state.has_gradient, true)) state.gradient.assign(size, 0);
  const auto sums = [&](size_t count) {
    while (state.chunk_gradients.size() < count) state.chunk_gradients.emplace_back(size);
    return std::span(state.chunk_gradients).first(count);
  };
  if (thread_count() > 1) {
    const std::span<simd::Buffer> own = sums(chunks);
    parallel_for(chunks,
                 [&](size_t chunk, size_t thread) { run_chunk(chunk, thread, own[chunk].data()); });
    return state.collect(own);
  }
  for (size_t chunk = 0; chunk < chunks; ++chunk) {
    // A single tile gives the same bits without a sum of its own.
    const bool single = begin_of(chunk + 1) - begin_of(chunk) == 1;
    run_chunk(chunk, 0, single ? state.gradient.data() : sums(1)[0].data());
    if (!single) state.collect(sums(1));
  }
}

void DeepKernel::get_gradient(double* gradient) const {
  const State& state = *state_;
  const auto used = std::ranges::find_if(
      state.workspaces, [](const Workspace& space) { return space.sweep != nullptr; });
  if (state.has_gradient && used != state.workspaces.end()) {
    used->sweep->unpack(state.gradient.data(), gradient);
  } else {
    std::fill_n(gradient, state.shape.weight_count(), 0);
  }
}

void DeepKernel::add_jacobian(size_t batch, std::span<const std::uint32_t> points,
                              std::span<const std::vector<double>> seeds,
                              const optim::Mask& columns, simd::Matrix& jacobian,
                              size_t first_row) {
  State& state = *state_;
  const size_t step = group_points(state.precision);  // nothing is summed over a larger tile
  parallel_for((points.size() + step - 1) / step, [&](size_t index, size_t thread) {
    const size_t first = index * step, count = std::min(step, points.size() - first);
    Workspace& space = state.workspace(thread, batch);
    space.adjoints.assign(seeds.size() * step, 0);
    for (size_t channel = 0; channel < seeds.size(); ++channel) {
      if (!seeds[channel].empty())
        std::copy_n(&seeds[channel][first], count, &space.adjoints[channel * step]);
    }
    space.sweep->forward(state.batches[batch], state.passes[batch], points.subspan(first, count),
                         &columns, nullptr, 0);
    space.sweep->add_jacobian(space.adjoints.data(), step, jacobian, first_row + first);
  });
}

double DeepKernel::forward_operations(size_t batch) const {
  constexpr double activation = 40;
  const State& state = *state_;
  const double units = std::accumulate(state.shape.hidden.begin(), state.shape.hidden.end(),
                                       2.0 * state.shape.fourier.count);
  const JetBatch& jets = state.batches[batch];
  return double(jets.points.size()) *
         (multiply_add * double(jets.components.size() * state.shape.weight_count()) +
          units * (activation + operations_of(state.passes[batch][0].rule.forward)));
}

double DeepKernel::backward_operations(size_t batch, const optim::Mask& trained) const {
  const State& state = *state_;
  const JetBatch& jets = state.batches[batch];
  double total = 0;
  for (size_t index = 0; index <= state.shape.hidden.size(); ++index) {
    const Layer layer = state.shape.layer(index);
    const double product = multiply_add * double(jets.components.size() * layer.matrix().count);
    if (total > 0)
      total += product + double(layer.inputs) * operations_of(state.passes[batch][0].rule.backward);
    if (trained.touches(layer.all())) total += product;
  }
  return double(jets.points.size()) * total;
}

}  // namespace reprise::network
