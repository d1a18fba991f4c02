#include "reprise/train/windows.h"

#include "reprise/train/residuals.h"
#include "train/fields.h"

namespace reprise::train {

simd::Matrix unit_values(const Model& model, std::span<const double> weights,
                         const expr::Orders& orders, const problem::Points& points) {
  // They are the derivatives of a bare output by its own weights.
  Model bare = model;
  bare.windows = nullptr;
  bare.form = bare_outputs(1);
  Residuals residuals(bare, {{expr::Expr::field({0, orders}), points, 1}}, Lanes::one);
  residuals.linearize(weights.data());
  const optim::Block row = model.shape.output_layer().row(0);
  simd::Matrix values(points.size(), row.count);
  residuals.add_jacobian(row, 0, values);
  return values;
}

}  // namespace reprise::train
