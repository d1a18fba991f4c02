#pragma once

#include "reprise/study/study.h"

namespace reprise::cli {

/// Prints a study's problems and its training, as its first setting has them. Without `all`, large
/// families and long trial solutions are shortened.
void print_description(const study::Study& study, bool all);

}  // namespace reprise::cli
