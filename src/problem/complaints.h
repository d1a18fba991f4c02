#pragma once

#include <string>

#include "reprise/problem/problem.h"

/// Wording that the checks share.
namespace reprise::problem {

inline constexpr auto use_penalty =
    "Set study.methods = [\"penalty\"], which meets the conditions through the loss.";
inline constexpr auto periodic_advice =
    "In a periodic problem, the derivatives at the two ends must be set equal too.";

InputError refusal(const Problem& problem, const Place& place, const std::string& cause,
                   const std::string& remedy);

/// That there is no trial solution, for a cause that follows the problem's name.
InputError no_trial_solution(const Problem& problem, const Place& place, const std::string& cause);

/// Worded as a refusal would be.
std::string warning(const Problem& problem, const Place& place, const std::string& cause,
                    const std::string& remedy);

/// The formula as users write it, or some words in its place if it is long.
std::string shown(const Problem& problem, const expr::Expr& formula, const char* otherwise);

/// "x = 0, t = 0.5", of the variables that are held.
std::string describe(const Problem& problem, const expr::Site& site);
std::string describe(const Problem& problem, const expr::Point& point);

/// The same of a point that was found by a search, to about a thousandth of each range.
std::string describe_roughly(const Problem& problem, expr::Point point);

}  // namespace reprise::problem
