#include "reprise/train/basis.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "reprise/base/fingerprint.h"
#include "reprise/simd/product.h"
#include "reprise/train/residuals.h"
#include "train/block.h"
#include "train/fields.h"

namespace reprise::train {
namespace {

/// Enough for the inside and the faces of a domain at two sets of points. Where targets have
/// points of their own, a member would otherwise keep them all.
constexpr std::size_t most_shared_requests = 64;

double table_key(std::uint64_t request, const expr::Field& field) {
  const Fingerprint key = Fingerprint().add(request).add(expr::Expr::field(field).fingerprint());
  return static_cast<double>(key.value() >> (64 - std::numeric_limits<double>::digits));
}

/// Turns a coordinate of a model whose inputs have the frame `theirs` into that of a member.
class AxisMap {
 public:
  AxisMap(const Frame& own, const Frame& theirs, std::size_t axis)
      : from_(theirs.centre[axis]),
        to_(own.centre[axis]),
        stretch_(theirs.radius[axis] / own.radius[axis]) {}

  /// Then it must be left out, since rounding would move a point off its face.
  bool is_identity() const { return stretch_ == 1 && from_ == to_; }

  double operator()(double x) const { return to_ + (x - from_) / stretch_; }

 private:
  double from_, to_, stretch_;
};

/// The fields of such a model, as formulas in the member's own unknowns.
std::vector<expr::Expr> stretched_fields(const Frame& own, const Frame& theirs,
                                         std::span<const expr::Field> fields) {
  problem::Scales stretch;
  for (std::size_t axis = 0; axis < own.radius.size(); ++axis)
    stretch.radius.push_back(theirs.radius[axis] / own.radius[axis]);
  std::vector<expr::Expr> formulas;
  for (const expr::Field& field : fields)
    formulas.push_back(input_factor(field.orders, stretch) * expr::Expr::field(field));
  return formulas;
}

/// Sums the members' fields, times their coefficients.
class BasisFields {
 public:
  BasisFields(const Model& model, std::span<const double> weights,
              std::span<const expr::Field> fields) {
    const Frame theirs{model.scales.centre, model.scales.radius};
    const auto row_of = [&](const expr::Field& field) {
      return model.shape.output_layer().row(field.unknown).of(weights);
    };
    for (const expr::Field& field : fields)
      constants_.push_back(expr::total(field.orders) == 0 ? row_of(field).back() : 0);
    for (const auto& member : model.basis.value()) {
      const auto& [own, own_weights] = member->network;
      Member next{formula_function(own, own_weights,
                                   stretched_fields(member->frame, theirs, fields),
                                   network::Precision::float64)};
      for (std::size_t axis = 0; axis < theirs.radius.size(); ++axis)
        next.maps.emplace_back(member->frame, theirs, axis);
      for (const expr::Field& field : fields)
        next.coefficients.push_back(row_of(field)[members_.size()]);
      members_.push_back(std::move(next));
    }
  }

  void operator()(std::size_t count, InputColumns variables, OutputColumns outputs) {
    const std::vector<double*> columns =
        lay_out_columns(numbers_, variables.size() + outputs.size(), count);
    const OutputColumns values = std::span(columns).last(outputs.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) std::fill_n(outputs[i], count, constants_[i]);
    for (const Member& member : members_) {
      std::vector<const double*> inputs(variables.begin(), variables.end());
      for (std::size_t axis = 0; axis < inputs.size(); ++axis) {
        if (member.maps[axis].is_identity()) continue;
        std::transform(inputs[axis], inputs[axis] + count, columns[axis], member.maps[axis]);
        inputs[axis] = columns[axis];
      }
      member.function(count, inputs, values);
      for (std::size_t i = 0; i < outputs.size(); ++i)
        simd::add_scaled(count, member.coefficients[i], values[i], outputs[i]);
    }
  }

 private:
  struct Member {
    ColumnFunction function;
    std::vector<AxisMap> maps{};
    std::vector<double> coefficients{};  // by field
  };

  std::vector<Member> members_;
  std::vector<double> constants_, numbers_;
};

}  // namespace

ColumnFunction basis_fields(const Model& model, std::span<const double> weights,
                            std::span<const expr::Field> fields) {
  return BasisFields(model, weights, fields);
}

Frame frame_of(const problem::Domain& domain) {
  Frame frame;
  for (int axis = 0; axis < domain.dimension(); ++axis) {
    frame.centre.push_back((domain[axis].low + domain[axis].high) / 2);
    frame.radius.push_back(domain[axis].width() / 2);
  }
  return frame;
}

BasisMember::BasisMember(Network network, Frame frame, std::string name, double error, Table table)
    : network(std::move(network)),
      frame(std::move(frame)),
      name(std::move(name)),
      error(error),
      table(std::move(table)) {}

BasisMember::Request::Request(std::vector<expr::Field> fields, std::vector<expr::Point> points,
                              Frame frame)
    : fields(std::move(fields)), points(std::move(points)), frame(std::move(frame)) {
  Fingerprint all;
  all.add(checksum(std::as_bytes(std::span(this->points))));
  for (const double centre : this->frame.centre) all.add(centre);
  for (const double radius : this->frame.radius) all.add(radius);
  digest = all.value();
}

BasisMember::Values BasisMember::values(const Request& request) const {
  Values known;
  for (const expr::Field& field : request.fields) {
    const auto column = table.find(table_key(request.digest, field));
    if (column != table.end() && column->second.size() == request.points.size())
      known.fields.push_back(column->second);
  }
  if (known.fields.size() == request.fields.size()) return known;

  std::vector<expr::Point> mapped = request.points;
  for (std::size_t axis = 0; axis < frame.radius.size(); ++axis) {
    const AxisMap map(frame, request.frame, axis);
    if (map.is_identity()) continue;
    for (expr::Point& point : mapped) point[axis] = map(point[axis]);
  }
  const problem::Points points(std::move(mapped));
  const std::vector<expr::Expr> formulas = stretched_fields(frame, request.frame, request.fields);
  if (!is_source()) return {evaluate(network.model, network.weights, formulas, points)};

  // A study's bits and its counted work are those of the kernels of training.
  std::vector<ResidualTerm> terms;
  terms.reserve(formulas.size());
  for (const expr::Expr& formula : formulas) terms.push_back({formula, points});
  Residuals residuals(network.model, std::move(terms), Lanes::one);
  residuals.evaluate(network.weights.data(), nullptr);
  Values found{{}, residuals.cost().values};
  for (std::size_t i = 0; i < request.fields.size(); ++i)
    found.fields.emplace_back(residuals.values(i).begin(), residuals.values(i).end());
  return found;
}

std::shared_ptr<const BasisMember::Values> BasisMember::shared_values(
    const Request& request) const {
  for (const Shared& known : shared_) {
    if (known.digest != request.digest) continue;
    if (known.fields == request.fields) return known.values;
    // A source is computed anew, since the work that is counted depends on the fields.
    if (is_source() || !std::ranges::includes(known.fields, request.fields)) continue;
    Values some;
    for (const expr::Field& field : request.fields) {
      const auto place = std::ranges::find(known.fields, field) - known.fields.begin();
      some.fields.push_back(known.values->fields[place]);
    }
    return std::make_shared<const Values>(std::move(some));
  }
  if (shared_.size() == most_shared_requests) shared_.clear();
  shared_.push_back(
      {request.digest, request.fields, std::make_shared<const Values>(values(request))});
  return shared_.back().values;
}

std::shared_ptr<const BasisMember> BasisMember::tabulated() const {
  Table columns;
  for (const auto& [digest, fields, values] : shared_) {
    for (std::size_t i = 0; i < fields.size(); ++i) {
      // In a file, NaN ends a list.
      if (std::ranges::none_of(values->fields[i], [](double x) { return std::isnan(x); }))
        columns.emplace(table_key(digest, fields[i]), values->fields[i]);
    }
  }
  return std::make_shared<const BasisMember>(network, frame, name, error, std::move(columns));
}

std::shared_ptr<const BasisMember> member_of(Network solution, std::string name, double error) {
  Frame frame = frame_of(solution.model.problem.domain);
  return std::make_shared<const BasisMember>(std::move(solution), std::move(frame), std::move(name),
                                             error);
}

Basis basis_of(const network::Shape& shape, std::span<const std::span<const double>> weights) {
  const Frame inputs{std::vector(shape.inputs, 0.0), std::vector(shape.inputs, 1.0)};
  Model bare{};
  bare.shape = shape;
  bare.scales.centre = inputs.centre;
  bare.scales.radius = inputs.radius;
  bare.form = bare_outputs(shape.outputs);
  Basis basis;
  for (const std::span<const double> given : weights) {
    network::Weights own(given.begin(), given.end());
    if (!std::ranges::all_of(own, [](double weight) { return std::isfinite(weight); })) {
      own = network::random_weights(shape, 0);
      std::ranges::fill(shape.output_layer().all().of(own), 0);
    }
    basis.push_back(std::make_shared<const BasisMember>(Network{bare, std::move(own)}, inputs));
  }
  return basis;
}

Model with_basis(Model model, Basis basis) {
  model.shape = combining_shape(model.shape, basis.size());
  model.recipe = {.hidden = {},
                  .scale = model.recipe.scale,
                  .penalty = model.recipe.penalty,
                  .optimizer = model.recipe.optimizer,
                  .error_points = model.recipe.error_points};
  if (std::optional<problem::Sample>& sample = model.problem.sample) {
    sample->kind = problem::SampleKind::sobol;
    sample->every = 0;
  }
  model.basis = std::move(basis);
  return model;
}

Model combination_model(const problem::Problem& problem, problem::Scales scales, Basis basis) {
  problem::Problem whole = problem;
  whole.interfaces = {};  // the members have their sides within them
  Frame frame = frame_of(problem.domain);
  scales.centre = std::move(frame.centre);
  scales.radius = std::move(frame.radius);
  return with_basis({whole,
                     {},
                     problem::Method::penalty,
                     shape_of(whole, {}),
                     std::move(scales),
                     bare_outputs(problem.unknowns.size())},
                    std::move(basis));
}

network::Weights only_member(const Model& model, std::size_t member) {
  network::Weights coefficients(model.shape.weight_count());
  for (int output = 0; output < model.shape.outputs; ++output)
    model.shape.output_layer().row(output).of(coefficients)[member] = 1;
  return coefficients;
}

}  // namespace reprise::train
