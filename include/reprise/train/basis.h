#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "reprise/train/model.h"

/// A model whose network is a combination of fixed ones (Chen and Koohy, 2024):
///   N_k = c_k0 M_0k + c_k1 M_1k + ... + b_k
/// Its weights are the coefficients, as [output][member], with the constant b last in each row.
namespace reprise::train {

/// The point centre + radius * input answers to a network's input.
struct Frame {
  std::vector<double> centre, radius;

  bool operator==(const Frame&) const = default;
};

/// That in which the domain's box is [-1, 1] along each axis.
Frame frame_of(const problem::Domain& domain);

/// One function M of a basis: the unknowns of a network, as its own form gives them. A model reads
/// it where its frame has the model's inputs, so it is stretched to fit another domain.
class BasisMember {
 public:
  /// Columns of values that need not be computed again, each by a digest of its field and points.
  /// A digest is a whole number that a double holds.
  using Table = std::map<double, std::vector<double>>;

  /// Of the network's model, only the method, the shape, the inputs' scales and the form count.
  BasisMember(Network network, Frame frame, std::string name = "", double error = NAN,
              Table table = {});

  const Network network;
  const Frame frame;
  const std::string name;  // empty for a source of a study
  const double error;      // estimated and relative, as a solution of its own problem
  const Table table;       // which goes with it into messages and files

  struct Values {
    std::vector<std::vector<double>> fields;  // as [field][point]
    double operations = 0;                    // that they took, for a source of a study
  };

  /// Some sorted fields without a site, at points of a model whose inputs have that frame.
  struct Request {
    Request(std::vector<expr::Field> fields, std::vector<expr::Point> points, Frame frame);

    std::vector<expr::Field> fields;
    std::vector<expr::Point> points;
    Frame frame;
    std::uint64_t digest;  // of the points and the frame
  };

  Values values(const Request& request) const;

  /// The same, computed once for all the models that ask for it. Not for several threads.
  std::shared_ptr<const Values> shared_values(const Request& request) const;

  /// A copy whose table holds the values that have been shared so far.
  std::shared_ptr<const BasisMember> tabulated() const;

 private:
  struct Shared {
    std::uint64_t digest;
    std::vector<expr::Field> fields;
    std::shared_ptr<const Values> values;
  };

  bool is_source() const { return name.empty(); }

  mutable std::vector<Shared> shared_;
};

/// A whole solution as a member, with the frame of its domain.
std::shared_ptr<const BasisMember> member_of(Network solution, std::string name, double error);

/// The outputs of bare networks of one shape. One that is not finite stands for 0.
Basis basis_of(const network::Shape& shape, std::span<const std::span<const double>> weights);

/// That of the coefficients: no hidden layer, and an input for each member and for the constant.
inline network::Shape combining_shape(const network::Shape& network, std::size_t members) {
  return {int(members) + 1, {}, network.outputs};
}

/// The model with a combination in place of its network. A sample is then drawn only once, and
/// for all seeds alike.
Model with_basis(Model model, Basis basis);

/// A model under `penalty` whose unknowns are combinations of whole solutions.
Model combination_model(const problem::Problem& problem, problem::Scales scales, Basis basis);

/// The coefficients that give just one member.
network::Weights only_member(const Model& model, std::size_t member);

}  // namespace reprise::train
