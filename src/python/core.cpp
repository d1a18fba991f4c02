// The extension module reprise._core, whose interface is python/src/reprise/_core.pyi.
#include <fmt/format.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <atomic>

#include "reprise/base/spelling.h"
#include "reprise/base/threads.h"
#include "reprise/problem/notation.h"
#include "reprise/problem/print_form.h"
#include "reprise/store/trained_run.h"
#include "reprise/study/names.h"
#include "reprise/train/compiled_formulas.h"
#include "reprise/train/plain_network.h"

namespace reprise::python {
namespace {

namespace nb = nanobind;

template <typename T, std::size_t axes>
using Array = nb::ndarray<T, nb::ndim<axes>, nb::c_contig, nb::device::cpu>;

/// A row's place changes when its study is extended, and its checksum does not.
store::TrainedRun find_run(const std::string& path, std::int64_t row,
                           std::optional<std::uint64_t> checksum) {
  const store::Results results(path);
  const std::span<const store::Row> rows = results.rows();
  if (checksum && (std::size_t(row) >= rows.size() || rows[row].checksum != *checksum)) {
    row = std::ranges::find(rows, *checksum, &store::Row::checksum) - rows.begin();
    if (row == std::ssize(rows)) {
      throw InputError({path}, "the file has changed since it was opened, and lacks this run",
                       "Open it again.");
    }
  }
  return store::trained_run(results, row);
}

/// Calls `work` with the first row and the size of each part of the rows. Ctrl-C gets in between.
template <typename Work>
void for_each_part(std::size_t rows, const Work& work) {
  const std::size_t part = 4 * thread_count() * train::CompiledFormulas::block_points;
  for (std::size_t first = 0; first < rows; first += part) {
    work(first, std::min(part, rows - first));
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  }
}

/// The block's last output is 1 where a point passes the domain's test. Only the other points, and
/// those beyond the box, need the domain's own slower check, which allows for rounding.
std::size_t count_outside(const problem::Domain& domain,
                          const train::CompiledFormulas::Block& block) {
  double* passes = block.outputs.back();
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    const double low = domain[axis].low, high = domain[axis].high, *x = block.inputs[axis];
    for (std::size_t i = 0; i < block.count; ++i) {
      if (x[i] < low || x[i] > high) passes[i] = 0;
    }
  }
  std::vector<expr::Point> doubtful;
  for (std::size_t i = 0; i < block.count; ++i) {
    if (passes[i] == 1) continue;
    expr::Point& point = doubtful.emplace_back();
    for (std::size_t axis = 0; axis < domain.size(); ++axis) point[axis] = block.inputs[axis][i];
  }
  return doubtful.empty() ? 0 : std::ranges::count(domain.contains(doubtful), false);
}

/// Returns how many points are outside the domain. `single` says that they came as float32.
std::size_t evaluate(const store::TrainedRun& run, const Array<const double, 2>& rows, bool single,
                     const std::vector<std::string>& texts, const Array<double, 2>& into) {
  using Block = train::CompiledFormulas::Block;
  const train::Model& model = run.network.model;
  const problem::Domain& domain = model.problem.domain;
  std::vector<expr::Expr> shown = run.parse(texts, "show");
  shown.push_back(choose(domain.test(), 1, 0));
  train::CompiledFormulas formulas(model, run.network.weights, shown,
                                   single ? model.recipe.precision : network::Precision::float64);
  const std::size_t variables = domain.size(), columns = texts.size();
  std::atomic<std::size_t> outside = 0;
  for_each_part(rows.shape(0), [&](std::size_t first, std::size_t count) {
    const auto load = [&](const Block& block) {
      const double* from = rows.data() + (first + block.first) * variables;
      for (std::size_t axis = 0; axis < variables; ++axis) {
        for (std::size_t i = 0; i < block.count; ++i)
          block.inputs[axis][i] = from[i * variables + axis];
      }
    };
    const auto take = [&](const Block& block) {
      double* to = into.data() + (first + block.first) * columns;
      for (std::size_t column = 0; column < columns; ++column) {
        for (std::size_t i = 0; i < block.count; ++i)
          to[i * columns + column] = block.outputs[column][i];
      }
      outside += count_outside(domain, block);
    };
    formulas.evaluate(count, load, take);
  });
  return outside;
}

void contains(const store::TrainedRun& run, const Array<const double, 2>& rows,
              const Array<bool, 1>& into) {
  for_each_part(rows.shape(0), [&](std::size_t first, std::size_t count) {
    std::vector<expr::Point> points(count);
    const double* next = rows.data() + first * rows.shape(1);
    for (expr::Point& point : points) {
      for (std::size_t axis = 0; axis < rows.shape(1); ++axis) point[axis] = *next++;
    }
    const std::vector<bool> inside = run.network.model.problem.domain.contains(points);
    std::copy(inside.begin(), inside.end(), into.data() + first);
  });
}

const network::Shape& perceptron_of(const store::TrainedRun& run) {
  const train::Model& model = run.network.model;
  if (model.basis || model.windows || is_radial(model.shape.activation)) {
    throw InputError({},
                     fmt::format("this solution {}, so it has no layers of weights and biases",
                                 is_radial(model.shape.activation)
                                     ? "has radial units"
                                     : "is made of several networks or windows of time"),
                     "Call it for its values and derivatives.");
  }
  return model.shape;
}

auto layers(const store::TrainedRun& run) {
  perceptron_of(run);
  std::vector<std::pair<std::vector<double>, std::vector<double>>> pairs;
  for (train::PlainLayer& layer : train::plain_layers(run.network))
    pairs.emplace_back(std::move(layer.matrix), std::move(layer.biases));
  return pairs;
}

std::vector<std::string> activations(const store::TrainedRun& run) {
  const network::Shape& shape = perceptron_of(run);
  std::vector<std::string> names(shape.fourier.count > 0 ? 1 : 0, "sin");
  names.insert(names.end(), shape.hidden.size(), std::string(study::name_of(shape.activation)));
  return names;
}

std::vector<std::string> formulas(const store::TrainedRun& run) {
  const train::Model& model = run.network.model;
  std::vector<std::string> lines;
  for (const expr::Expr& unknown : train::plain_form(model)) {
    lines.push_back(
        fmt::format("{} = {}", model.problem.unknowns[lines.size()],
                    unknown.size() <= expr::max_size
                        ? problem::print_form(model.problem, unknown, model.shape.outputs, 15)
                        : fmt::format("a formula of {}", counted(unknown.size(), "operation"))));
  }
  return lines;
}

void raise_input_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetString(nb::module_::import_("reprise.errors").attr("InputError").ptr(), error.what());
  }
}

}  // namespace

// Every call holds the interpreter's lock, since neither HDF5 nor a model is for several threads.
NB_MODULE(_core, module) {  // NOLINT
  using Run = store::TrainedRun;
  set_thread_count(allowed_cores());
  nb::register_exception_translator(raise_input_error);
  nb::class_<Run>(module.ptr(), "Network")
      .def(nb::new_(&find_run), nb::arg("path"), nb::arg("run"), nb::arg("checksum").none())
      .def_prop_ro("problem", [](const Run& run) { return run.network.model.problem.name; })
      .def_prop_ro("unknowns", [](const Run& run) { return run.network.model.problem.unknowns; })
      .def_prop_ro("variables",
                   [](const Run& run) { return variable_names(run.network.model.problem); })
      .def_ro("warnings", &Run::warnings)
      .def("evaluate", evaluate)
      .def("contains", contains)
      .def("layers", layers)
      .def("activations", activations)
      .def("formulas", formulas);
}

}  // namespace reprise::python
