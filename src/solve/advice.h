#pragma once

#include <string>

namespace reprise::solve {

/// What a search knows of why it missed its tolerance.
struct Shortfall {
  /// If not empty, what makes any estimate untrustworthy, to follow "because".
  std::string doubt{};

  std::string blow_up{};    // if not empty, a sentence on where the windows shrank to nothing
  std::string narrowest{};  // if not empty, where the data are narrowest
  bool is_linear = false;
  bool has_reference = false;  // that is finer than the best network
  bool errors_grow = false;    // marches of different accuracy disagree
  bool networks_agree = false;
  bool is_ill_conditioned = false;  // the error is far larger than any residual explains
  bool came_near = false;           // some network has a small residual
};

/// The likely cause, and what to do about it.
std::string advice_for(const Shortfall& shortfall);

}  // namespace reprise::solve
