#pragma once

#include <string>

namespace reprise::support {

/// A quick study of problems a, b and c, to which a test appends transfers and further problems.
inline const std::string family = R"toml(
[study]
seeds = 3
epochs = 40
[network]
hidden = [4]
[problem.a]
unknowns = ["u"]
domain = ["0 <= t <= 1"]
equations = ["u_t + k*u = 0"]
conditions = ["u(0) = 1"]
parameters = { k = 1 }
exact = "exp(-k*t)"
[problem.b]
extends = "a"
parameters = { k = 2 }
[problem.c]
extends = "a"
parameters = { k = 3 }
)toml";

inline const std::string all_pairs = R"(
[[transfer]]
sources = ["a", "b", "c"]
targets = ["a", "b", "c"]
)";

/// Every way in which one run can wait for another.
inline const std::string every_transfer = all_pairs + R"(
reuse = ["copy", "guarded", "refit", "auto"]
[[transfer]]
sources = ["a", "b"]
targets = ["c"]
reuse = ["copy", "evolve"]
source_epochs = 7
source_method = "trial"
[[transfer]]
chain = ["a", "b", "c"]
[[transfer]]
chain = ["c", "b", "a"]
source_epochs = 5
)";

}  // namespace reprise::support
