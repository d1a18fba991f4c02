#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reprise/problem/problem.h"
#include "study/keys.h"

/// The key `data` of a problem.
namespace reprise::study {

/// One entry of `data`.
struct DataTable {
  std::optional<Value> file, sigma;
  std::vector<Value> of;
  std::optional<int> count;
  std::optional<double> noise;
  double weight = 1;
};

const std::vector<Key<DataTable>>& data_keys();

/// A path, or a table of `data_keys`.
Type<Value> data_source();

/// Reads the data of a problem that has its domain, equations and conditions.
void add_data(const ProblemTable& table, expr::Scope& scope, problem::Problem& problem);

/// One for each column of the problem's files that is not used, or that is used twice.
std::vector<std::string> data_warnings(const problem::Problem& problem);

}  // namespace reprise::study
