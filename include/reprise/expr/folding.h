#pragma once

#include "reprise/expr/expression.h"

namespace reprise::expr {

/// An operation on constants. A run's identity digests the result, so it must be the same on every
/// system, which the last bit of libm's is not. It is worked out to 113 bits and then rounded.
double fold(Op op, double left, double right);

/// While one exists, this thread folds with libm, as release 0.1.0 did.
class LibmFolding {
 public:
  LibmFolding();
  LibmFolding(const LibmFolding&) = delete;
  ~LibmFolding();
};

}  // namespace reprise::expr
