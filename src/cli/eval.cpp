#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <sstream>
#include <utility>

#include "commands.h"
#include "reprise/base/spelling.h"
#include "reprise/problem/drawing.h"
#include "reprise/problem/grids.h"
#include "reprise/problem/notation.h"
#include "reprise/problem/point_file.h"
#include "reprise/store/trained_run.h"
#include "solution_printer.h"
#include "warnings.h"

namespace reprise::cli {
namespace {

struct EvalOptions {
  std::string results;
  std::int64_t run = 0;
  std::string points;
  std::vector<std::string> at;
  int grid = 0;
  std::string on;
  ExtraColumns extra;
};

constexpr int max_grid_points = 1'000'000'000;
constexpr int max_axis_points = 10'000'000;

/// Reads "x=0.5,t=pi/2".
expr::Point parse_point(const std::string& text, const problem::Problem& problem) {
  const Place place{"--at " + text};
  expr::Scope scope = problem::scope_of(problem);
  const std::vector<std::string>& names = scope.variables;
  const std::string remedy = fmt::format(
      "Write --at {}=0.5, with a decimal point and no decimal comma.", fmt::join(names, "=0.5,"));
  expr::Site site;
  std::istringstream parts(text);
  for (std::string part; std::getline(parts >> std::ws, part, ',');) {
    const std::size_t sign = part.find('=');
    if (sign == std::string::npos)
      throw InputError(place, fmt::format("'{}' names no variable", part), remedy);
    std::string name = part.substr(0, sign);
    std::erase(name, ' ');
    const auto axis = std::ranges::find(names, name) - names.begin();
    if (axis == std::ssize(names)) {
      throw InputError(place, fmt::format("unknown variable '{}'", name),
                       suggestion(name, names, "variables"));
    }
    if (site[axis])
      throw InputError(place, fmt::format("{} is given twice", name),
                       "Repeat --at for each point.");
    const expr::Expr value = expr::parse({part.substr(sign + 1), place}, scope);
    if (!value.is_constant())
      throw InputError(place, fmt::format("{} is not given a number", name), remedy);
    site[axis] = value.value();
  }
  for (int axis = 0; axis < problem.dimension(); ++axis) {
    if (!site[axis])
      throw InputError(place, fmt::format("the point has no value of {}", names[axis]), remedy);
  }
  return problem::held({}, site);
}

void add_grid(int count, SolutionPrinter& table) {
  const problem::Problem& problem = table.problem();
  const double total = std::pow(count, problem.dimension());
  if (total > max_grid_points) {
    throw InputError({"--grid"},
                     fmt::format("{} are past the limit of {}", counted(total, "point"),
                                 grouped(max_grid_points)),
                     "N counts the points along each axis: lower it.");
  }
  std::vector<std::vector<double>> axes;
  axes.reserve(problem.domain.size());
  for (const problem::Axis& axis : problem.domain) {
    axes.push_back(problem::coordinates(axis, count, problem::GridKind::uniform));
  }
  for (int index = 0; index < total; ++index) {
    expr::Point point{};
    for (int axis = problem.dimension(), rest = index; axis-- > 0; rest /= count) {
      point[axis] = axes[axis][rest % count];
    }
    table.add_masked(point);
  }
}

void add_file(const std::string& path, SolutionPrinter& table) {
  const std::string name = path == "-" ? "standard input" : path;
  std::ifstream stream(path == "-" ? "/dev/stdin" : path, std::ios::binary);
  if (!stream || std::filesystem::is_directory(path)) {
    throw InputError(
        {name}, fmt::format("cannot read the points: {}", std::strerror(stream ? EISDIR : errno)),
        "Give the path of a CSV file.");
  }
  problem::PointFile file(stream, name, problem::variable_names(table.problem()));
  while (const auto point = file.next()) table.add_checked(*point, [&] { return file.place(); });
}

std::vector<problem::LabelledPoints> named_points(const std::string& name,
                                                  const store::Results& results, std::int64_t run) {
  const store::Row& row = results.rows()[run];
  const study::Kind& kind = results.plan().kinds[row.kind];
  const problem::Problem problem = results.model(row.kind).problem;
  if (name == "conditions") return problem::condition_places(problem);
  if (name == "training")
    return problem::first_points(problem, kind.method, results.study().seeds[row.seed_index]);
  if (!problem.reference) {
    throw InputError({"--on reference"},
                     fmt::format("problem {} names no `reference`", problem.name),
                     "For an exact or numerical reference, give any points and --reference.");
  }
  return {{"", problem.reference->points(problem.reference->size())}};
}

SolutionPrinter open_run(const store::Results& results, const EvalOptions& options) {
  const auto runs = std::ssize(results.rows());
  store::TrainedRun run = store::trained_run(results, options.run);
  const store::Row& row = results.rows()[options.run];
  if (runs > 1) {
    fmt::print(stderr,
               "This is run {}: {}, seed {}. The file has {} runs, and --run picks another.\n",
               options.run, study::describe(results.study(), results.plan().kinds[row.kind]),
               results.study().seeds[row.seed_index], grouped(double(runs)));
  }
  if (!results.finished()) {
    warn("the study is unfinished, so its runs will have other numbers once it is finished");
  }
  for (const std::string& warning : run.warnings) warn(warning);
  ExtraColumns extra = options.extra;
  extra.condition = !options.on.empty();
  return {std::move(run), extra};
}

ExitStatus evaluate(const EvalOptions& options) {
  if (options.points.empty() && options.at.empty() && options.grid == 0 && options.on.empty()) {
    throw InputError({}, "no points are given",
                     "Add --at x=0.5, --points FILE.csv, --grid N or --on training.");
  }
  const store::Results results(options.results);
  SolutionPrinter table = open_run(results, options);
  for (const std::string& text : options.at) {
    table.add_checked(parse_point(text, table.problem()), [&] { return Place{"--at " + text}; });
  }
  if (!options.points.empty()) add_file(options.points, table);
  if (options.grid > 0) add_grid(options.grid, table);
  if (!options.on.empty()) {
    for (const auto& set : named_points(options.on, results, options.run)) table.add_labelled(set);
  }
  table.finish();
  return ExitStatus::done;
}

}  // namespace

Action declare_eval(CLI::App& command) {
  const auto options = std::make_shared<EvalOptions>();
  command.description("Print a trained solution and its derivatives at any points, as CSV.");
  command.add_option("RESULTS.h5", options->results, "A result file of `run` or `solve`")
      ->required()
      ->type_name("");
  command
      .add_option("--run", options->run, "Which of the file's runs, counting from 0 (default: 0)")
      ->type_name("N");
  command.add_option("--at", options->at, "Evaluate at one point; may be repeated")
      ->type_name("x=0.5,t=1");
  command
      .add_option("--points", options->points,
                  "Evaluate at the rows of a file whose header names the variables;\n"
                  "- means standard input")
      ->type_name("FILE.csv");
  command
      .add_option("--grid", options->grid, "Evaluate at N points along each axis, ends included")
      ->type_name("N")
      ->check(CLI::Range(2, max_axis_points).description(""));
  command
      .add_option("--on", options->on,
                  "Evaluate at the run's first points of `training`, at points\n"
                  "where the `conditions` hold, or at those of the `reference` file")
      ->type_name("POINTS")
      ->check(CLI::IsMember({"training", "conditions", "reference"}).description(""));
  command
      .add_option("--show", options->extra.formulas,
                  "Add a column with a derivative or any formula; may be repeated")
      ->type_name("FORMULA");
  command.add_flag("--reference", options->extra.reference,
                   "Add the exact or reference solution of each unknown");
  command.add_flag("--residual", options->extra.residual,
                   "Add the residual of each equation: its left side less its right");
  command.add_flag("--level", options->extra.level,
                   "Add a rough distance from the domain's outline, negative inside");
  command.footer(
      R"(The columns are the variables, the unknowns, then those of --show, --reference, --residual and
--level. With --on, a last column names the condition that holds at each point.
A point outside the domain is evaluated too, with a warning.

Examples:
  reprise eval heat.h5 --at x=0.5,t=1
  reprise eval heat.h5 --points probes.csv --show T_x --show "T_t - k*T_xx"
  reprise eval paper.h5 --run 30 --grid 101 > field.csv)");
  return [options] { return evaluate(*options); };
}

}  // namespace reprise::cli
