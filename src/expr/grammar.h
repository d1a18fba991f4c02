#pragma once

#include <string>

#include "expr/cursor.h"

/// The parts of the parser, which call one another: a test holds formulas, an `if` holds a test,
/// and a name stands for a text of its own. Each reads as far as it can.
namespace reprise::expr {

Expr read_formula(Cursor& cursor);

/// test = conjunction {or conjunction}, and so on down to inequalities, regions and polygons.
Region read_test(Cursor& cursor);

/// [on place {or place}] [where test]
Placement read_placement(Cursor& cursor);

/// The value of one of the scope's parameters or regions, which is parsed when first used.
Expr parameter_value(const std::string& name, Context& context);
Region region_value(const std::string& name, Context& context);

}  // namespace reprise::expr
