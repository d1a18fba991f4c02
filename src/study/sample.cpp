#include "study/sample.h"

#include <fmt/format.h>

#include "reprise/base/spelling.h"
#include "reprise/problem/sampling.h"
#include "reprise/study/limits.h"
#include "study/keys.h"
#include "study/layout.h"

namespace reprise::study {
namespace {

/// Epochs between adaptive draws. A draw costs as much as ten or twenty gradients.
constexpr int usual_interval = 100;

void check_adaptive(const problem::Sample& sample, const Place& place) {
  if (sample.every == 0) {
    throw InputError(place, "with every = 0, an adaptive sample would never adapt",
                     R"(Give `every` a number of epochs, or set kind = "sobol".)");
  }
  if (sample.interior > limits::adaptive_points) {
    throw InputError(
        place,
        fmt::format("an adaptive sample of {} is past the limit of {}",
                    counted(sample.interior, "point"), grouped(limits::adaptive_points)),
        R"(Lower `interior`, or set kind = "sobol".)");
  }
}

}  // namespace

const std::vector<Key<SampleTable>>& sample_keys() {
  const auto own = [](const char* name, const auto& type, auto member, const std::string& help) {
    return key<SampleTable>("problem.NAME.sample", name, type, "", help, member);
  };
  static const std::vector keys{
      own("interior", count(2, limits::points), &SampleTable::interior,
          "The number of points at which the equations are trained. Required."),
      own("boundary", count(1, limits::points), &SampleTable::boundary,
          "The number of points for the boundary conditions. The default follows from `interior`."),
      own("initial", count(1, limits::points), &SampleTable::initial,
          "The number of points for the initial conditions. The default follows from `interior`."),
      own("kind", choice<problem::SampleKind>(), &SampleTable::kind,
          "How the points are drawn. The default is `sobol`. `adaptive` favours places where the "
          "residual is large."),
      own("every", count(0, limits::epochs), &SampleTable::every,
          fmt::format("The epochs after which the points are drawn anew. The default is {} for "
                      "`adaptive`, and otherwise 0, which means never.",
                      usual_interval)),
  };
  return keys;
}

void read_sample(const Value& table, SampleTable& sample) {
  check_keys(table, "sample", names_of(sample_keys()));
  sample.place = table.place;
  read_table(sample_keys(), table, sample);
}

void apply_sample(const SampleTable& sample, problem::Problem& problem) {
  if (!sample.interior) {
    throw InputError(sample.place, "`sample` has no count of points inside the domain",
                     "Give one, as in sample = { interior = 1000 }.");
  }
  const int interior = *sample.interior;
  const bool adapts = sample.kind == problem::SampleKind::adaptive;
  problem.points = problem::comparable_grid(interior, problem.dimension());
  problem.grid = problem::GridKind::midpoints;

  const problem::SampledParts parts = problem::sampled_parts(problem);
  const problem::Sample usual = usual_sample(problem, interior);
  const auto total = [&](const std::optional<int>& given, int otherwise, std::size_t least) {
    return least == 0 ? 0 : std::max(int(least), given.value_or(otherwise));
  };
  problem.sample = {sample.kind, interior,
                    total(sample.boundary, usual.boundary, parts.boundary.size()),
                    total(sample.initial, usual.initial, parts.initial.size()),
                    sample.every.value_or(adapts ? usual_interval : 0)};
  if (adapts) check_adaptive(*problem.sample, sample.place);
}

}  // namespace reprise::study
