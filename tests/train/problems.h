#pragma once

#include <map>
#include <string>

#include "reprise/train/model.h"
#include "support/studies.h"

namespace reprise::support {

/// Small problems that between them take every path through the kernels.
inline const std::map<std::string, std::string> sample_problems{
    {"oscillator", R"toml(
      unknowns = ["u"]
      domain = ["0 <= t <= 3"]
      equations = ["u'' + 4*u = 0"]
      conditions = ["u(0) = 1", "u'(0) = 0"]
      exact = "cos(2*t)")toml"},
    {"potential", R"toml(
      unknowns = ["u"]
      domain = ["0 <= x <= 1", "0 <= y <= 1"]
      equations = ["u_xx + u_yy = 0"]
      conditions = ["u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0", "u(x, 1) = sin(pi*x)"]
      points = [9, 7]
      exact = "sin(pi*x) * sinh(pi*y) / sinh(pi)")toml"},
    {"nonlinear_neumann", R"toml(
      unknowns = ["u"]
      domain = ["0 <= x <= 1", "0 <= y <= 2"]
      equations = ["u_xx + (1 + x)*u_yy + u_xy/3 + u*u_y = sin(u) + y"]
      conditions = ["u(0, y) = 0", "u(1, y) = 0", "u(x, 0) = 0", "u_y(x, 2) = sin(pi*x)"]
      points = [4, 3]
      grid = "chebyshev")toml"},
    {"system", R"toml(
      unknowns = ["u", "v"]
      domain = ["0 <= x <= 3"]
      equations = ["u' - 2*v' = cos(x) + u^2 + v", "v'' = 2*x + u*v"]
      conditions = ["u(1) = 0", "v(0) = v(3)", "v'(0) = v'(3)"]
      points = 30)toml"},
    {"beam", R"toml(
      unknowns = ["u"]
      domain = ["1 <= x <= 2"]
      equations = ["u'''' + x*u = -1"]
      conditions = ["u(1) = 0", "u'(1) = 0", "u''(2) = 0", "u'''(2) + u(2) = 0"]
      points = 5)toml"},
    {"four_variables", R"toml(
      unknowns = ["u"]
      domain = ["0 <= x <= 1", "0 <= y <= 1", "-1 <= z <= 1", "0 <= t <= 1"]
      equations = ["u_t + z*u_x + y*u_z + t*u_y = u_xx + 2*u_yy + u_zz + u_xxyz/9"]
      conditions = ["u(x, y, z, 0) = x*y + z"]
      points = [2, 3, 2, 2]
      grid = "midpoints")toml"},
};

inline train::Model sample_model(const std::string& name, const train::Recipe& recipe = {},
                                 problem::Method method = problem::Method::trial) {
  return train::make_model(problem_from(sample_problems.at(name)), recipe, method);
}

}  // namespace reprise::support
