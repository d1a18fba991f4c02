#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reprise/expr/parser.h"
#include "reprise/problem/problem.h"

namespace reprise::problem {

/// The NAME of a varied problem's member NAME[k=1], or else the problem's whole name.
inline std::string_view family_of(std::string_view name) { return name.substr(0, name.find('[')); }
inline std::string_view family_of(const Problem& problem) { return family_of(problem.name); }

std::vector<std::string> variable_names(const Problem& problem);

/// The problem's variables, unknowns and parameters, for parsing further formulas in them.
expr::Scope scope_of(const Problem& problem);

/// A formula in the problem's own names, with numbers to six digits.
std::string print(const Problem& problem, const expr::Expr& formula);

}  // namespace reprise::problem
