#pragma once

// A model with fixed weights, as functions from columns of the problem's variables.

#include <cstddef>
#include <span>
#include <vector>

#include "reprise/network/forward.h"
#include "reprise/train/model.h"

namespace reprise::train {

using network::ColumnFunction;
using network::InputColumns;
using network::OutputColumns;

/// Makes room in `numbers` for some columns, and gives their starts.
std::vector<double*> lay_out_columns(std::vector<double>& numbers, std::size_t columns,
                                     std::size_t rows);

/// The form in which each unknown is an output of the network, as it stands.
problem::Form bare_outputs(std::size_t count);

/// Gives formulas in the unknowns. If they hold the normal, its components follow the variables.
ColumnFunction formula_function(const Model& model, std::span<const double> weights,
                                std::span<const expr::Expr> formulas, network::Precision precision);

/// The function at the points that result when the site is held. Points of a grid then coincide,
/// and are evaluated once.
ColumnFunction held_at(const expr::Site& site, ColumnFunction function);

// The next three give fields without a site: of a network, of a model with windows, and of a model
// with a basis.
ColumnFunction network_fields(const network::Shape& shape, const problem::Scales& scales,
                              std::span<const double> weights, std::span<const expr::Field> fields,
                              network::Precision precision);
ColumnFunction window_fields(const Model& model, std::span<const double> weights,
                             std::span<const expr::Field> fields);
ColumnFunction basis_fields(const Model& model, std::span<const double> weights,
                            std::span<const expr::Field> fields);

}  // namespace reprise::train
