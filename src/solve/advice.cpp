#include "solve/advice.h"

namespace reprise::solve {

std::string advice_for(const Shortfall& shortfall) {
  if (!shortfall.doubt.empty()) return "the result cannot be trusted, because " + shortfall.doubt;
  // A reference shows that there is a solution, and that it can be followed.
  if (!shortfall.has_reference && !shortfall.blow_up.empty()) return shortfall.blow_up;
  if (!shortfall.has_reference && shortfall.errors_grow) {
    return std::string("small errors grow too fast over this domain") +
           (shortfall.is_linear ? "" : ", as they do in chaos") + "; shorten it";
  }
  if (shortfall.networks_agree) {
    return std::string("the networks agree with one another but not with the classical reference") +
           (shortfall.is_linear
                ? ", so the problem is very sensitive to small errors or has no unique solution"
                : "; if the problem has several solutions, pick one with a `guess`");
  }
  if (!shortfall.narrowest.empty()) {
    return "the data change sharply " + shortfall.narrowest +
           ", and the networks that fit in the time do not resolve that; widen the feature, or "
           "raise --seconds or --tolerance";
  }
  if (shortfall.is_ill_conditioned) {
    return "the networks leave almost no residual and still differ, so the problem is very "
           "sensitive to small errors or has no unique solution";
  }
  if (!shortfall.is_linear && !shortfall.came_near) {
    return shortfall.has_reference
               ? "the classical reference found a solution, but no network came near it; raise "
                 "--seconds, or give a `guess` that is like it"
               : "no network came near to meeting the equations; there may be no solution, or a "
                 "`guess` may lead to it";
  }
  return "the solution has features finer than the networks that fit in the time; raise --seconds "
         "or --tolerance";
}

}  // namespace reprise::solve
