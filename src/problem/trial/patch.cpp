#include "problem/trial/patch.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "problem/trial/extension.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"
#include "reprise/problem/samples.h"
#include "reprise/problem/vertices.h"

namespace reprise::problem {
namespace {

using expr::Expr;
using expr::Op;
using expr::Point;
using expr::Region;

constexpr int patch_samples = 64;

/// A level under this part of its size is 0 but for rounding, and a distance under the root of it.
constexpr double level_rounding = 1e-10;

/// A factor levels off if the domain reaches so many of the patch's diameters from it.
constexpr double small_patch = 1.5;

/// A corner with a smaller angle is too mild to need a factor of its own.
constexpr double re_entrant_angle = 1.02 * std::numbers::pi;
constexpr int corner_nodes = 10;

Expr root_of(const Expr& square) { return Expr::apply(Op::sqrt, square); }

/// Tells which tests part a surface's points in the same way as a patch's own test does.
class Trimmer {
 public:
  Trimmer(const LevelSets& sets, std::vector<Point> on_surface, const Region& where)
      : sets_(sets), points_(std::move(on_surface)), in_patch_(passing(where)) {}

  /// The test without the inequalities that decide nothing.
  Region pruned(Region region) const {
    if (passing({}) == in_patch_) return {};
    for (std::size_t index = inequalities(region).size(); index-- > 0;) {
      for (const Region& constant : {Region{}, Region::nowhere()}) {
        std::size_t count = 0;
        Region shorter = replace_inequalities(
            region, [&](const Region& each) { return count++ == index ? constant : each; });
        if (index >= count || passing(shorter) != in_patch_) continue;
        region = std::move(shorter);
        break;
      }
    }
    return region;
  }

 private:
  std::vector<bool> passing(const Region& region) const {
    const auto widened = [&](const Region& each) {
      const auto [entry, fresh] = slack_.try_emplace(each.level.fingerprint());
      if (fresh)
        entry->second = level_rounding * median_size(expr::evaluate(each.level, sets_.samples()));
      return Region::not_above_zero(each.level - entry->second);
    };
    return contains(replace_inequalities(region, widened), points_);
  }

  const LevelSets& sets_;
  mutable std::map<std::uint64_t, double> slack_;
  std::vector<Point> points_;
  std::vector<bool> in_patch_;
};

/// The test without abs, min or max. Of its two spellings, one mostly loses the tests between the
/// branches when it is pruned: abs(y) < 1 as `and`, and abs(y) > 1 as `or`.
Region without_kinks(const Region& region, bool as_any) {
  return replace_inequalities(region, [&](const Region& each) {
    Region joined = as_any ? Region::nowhere() : Region{};
    for (const auto& [formula, where] : expr::smooth_branches(each.level)) {
      const Region test = Region::not_above_zero(formula);
      joined = as_any ? joined | (where & test) : joined & (~where | test);
    }
    return joined;
  });
}

/// Positive in the region, as far as the patch's surface goes. Near each end, it and the patch's
/// level are Cartesian coordinates. Tests are joined by R-functions (Rvachev, 1982).
Expr trim_function(const LevelSets& sets, const Region& region, Patch& patch) {
  if (region.kind != Region::Kind::level) {
    const double sign = region.kind == Region::Kind::all ? -1 : 1;
    Expr joined = trim_function(sets, region.parts.front(), patch);
    for (const Region& part : std::span(region.parts).subspan(1)) {
      const Expr next = trim_function(sets, part, patch);
      joined =
          joined + next + sign * root_of(joined * joined + next * next + patch.level * patch.level);
    }
    return joined;
  }
  std::vector<Point> ends = sets.zeros(std::array{patch.level, region.level}, patch.points.list());
  if (ends.empty()) ends.assign(patch.points.list().begin(), patch.points.list().end());
  const Expr end = patch.ends.emplace_back(smooth_level(sets, region.level, ends));
  const std::vector<Expr> across = sets.gradient(patch.level), along = sets.gradient(end);
  const Expr square = dot(across, across), skew = dot(across, along) / square;
  const auto mean = [&](const Expr& formula) {
    double sum = 0;
    for (const double value : expr::evaluate(formula, ends)) sum += value;
    return sum / double(ends.size());
  };
  const double stretch = mean(root_of(dot(along, along) / square - skew * skew));
  constexpr double glancing = 0.05;
  return stretch > glancing ? 1 / stretch * (mean(skew) * patch.level - end) : -end;
}

/// r^(1/2) |sin(theta/2)| about the end of the half-line f = 0, t > 0, without cancellation.
Expr slit_distance(const Expr& f, const Expr& t) {
  const Expr r = root_of(f * f + t * t + std::pow(tiny_distance, 4));
  const Expr size = choose(Region::not_above_zero(f - level_rounding), -f, f);
  return choose(Region::not_above_zero(t), root_of((r - t) / 2), size / root_of(2 * (r + t)));
}

double diameter_of(const LevelSets& sets, std::span<const Point> points) {
  const Frame frame = sets.domain().frame();
  double square = 0;
  for (int axis = 0; axis < frame.dimension; ++axis) {
    if (!frame.is_space[axis]) continue;
    const auto [low, high] =
        std::ranges::minmax(points, {}, [&](const Point& p) { return p[axis]; });
    square += std::pow((high[axis] - low[axis]) / sets.unit(axis), 2);
  }
  return square > level_rounding ? std::sqrt(square) : 1;  // the end of an interval has none
}

/// Of the distance over the patch. It is positive about a hole, where a round one makes
/// log(1 + laplacian * distance) the potential of that hole.
double least_laplacian(const LevelSets& sets, const Patch& patch) {
  Expr laplacian;
  for (int axis = 0; const Expr& slope : sets.gradient(-patch.level)) {
    if (sets.domain().frame().is_space[axis]) laplacian = laplacian + sets.gradient(slope)[axis];
    ++axis;
  }
  return std::ranges::min(expr::evaluate(laplacian, patch.points.list()));
}

/// Turns the product of two slit distances, which is r (cos theta - cos(angle/2))/2 with theta
/// from the bisector, into r^p cos(p theta) with p = pi/angle. The quotient of the angular parts is
/// interpolated in cos theta, so that it has no branch cut.
Expr corner_factor(const LevelSets& sets, const Vertex& vertex, const Patch& a, const Patch& b) {
  const auto inwards = [&](const Patch& patch) {
    std::vector<Expr> parts = sets.gradient(patch.level);
    const double slope = sets.slopes(patch.level, {&vertex.point, 1}).front();
    for (Expr& part : parts) part = -expr::evaluate(part, vertex.point) / slope;
    return parts;
  };
  std::vector<Expr> bisector = inwards(a), offset(bisector.size());
  std::ranges::transform(bisector, inwards(b), bisector.begin(), std::plus());
  for (int axis = 0; axis < std::ssize(offset); ++axis) {
    if (sets.domain().frame().is_space[axis])
      offset[axis] = 1 / sets.unit(axis) * (Expr::variable(axis) - vertex.point[axis]);
  }
  const Expr r = root_of(dot(offset, offset) + level_rounding * level_rounding);
  const Expr cosine = 1 / root_of(dot(bisector, bisector)) * dot(bisector, offset) / r;
  const double power = std::numbers::pi / vertex.angle, edge = std::cos(vertex.angle / 2);
  std::array<double, corner_nodes> nodes{}, differences{};
  for (int i = 0; i < corner_nodes; ++i) {
    nodes[i] = std::lerp(edge, 1, (1 + std::cos(std::numbers::pi * (i + 0.5) / corner_nodes)) / 2);
    differences[i] = std::cos(power * std::acos(nodes[i])) / (nodes[i] - edge);
  }
  for (int order = 1; order < corner_nodes; ++order) {
    for (int i = corner_nodes - 1; i >= order; --i)
      differences[i] = (differences[i] - differences[i - 1]) / (nodes[i] - nodes[i - order]);
  }
  Expr quotient;
  for (int i = corner_nodes; i-- > 0;) quotient = differences[i] + (cosine - nodes[i]) * quotient;
  return pow(r, power - 1) * quotient;
}

}  // namespace

Patch::Patch(const LevelSets& sets, std::span<const Piece> pieces) {
  Region where = Region::nowhere();
  for (const Piece& piece : pieces) {
    points.append(piece.sample(patch_samples, 1));
    where = where | piece.where();
  }
  diameter = diameter_of(sets, points.list());
  level = smooth_level(sets, pieces.front().level(), points.list());
  distance = -level;
  is_one_sided =
      std::ranges::max(expr::evaluate(level, sets.samples())) < std::sqrt(level_rounding);

  std::vector<Point> on_surface = sets.zeros({&level, 1}, sets.samples());
  on_surface.insert(on_surface.end(), points.list().begin(), points.list().end());
  const Trimmer trimmer(sets, std::move(on_surface), where);
  if (Region trim = trimmer.pruned(where); !trim.is_everywhere()) {
    const Region all = trimmer.pruned(without_kinks(trim, false)),
                 any = trimmer.pruned(without_kinks(trim, true));
    trim = inequalities(any).size() < inequalities(all).size() ? any : all;
    distance = slit_distance(level, trim_function(sets, trim, *this));
  } else if (!is_one_sided) {
    // The domain lies on both sides of the surface, but reaches it only from one.
    distance = choose(Region::not_above_zero(level - level_rounding), -level, level);
  }
  const double reach = ends.empty() ? diameter : std::sqrt(diameter);
  is_small = sets.peak(distance) > small_patch * reach;
  factor = is_small ? distance / (reach + distance) : distance;
  if (const double bend = least_laplacian(sets, *this); is_whole() && bend > level_rounding)
    factor = Expr::apply(Op::log, 1 + bend * distance);
  factor = 1 / sets.peak(factor) * factor;
}

unsigned Patch::axes() const { return axes_of(distance); }

bool on_one_surface(const Piece& a, const Piece& b) {
  if (a.level() == b.level()) return true;
  // The first level must be 0 on the second piece, and grow along its normals.
  const Points& points = b.landmarks();
  std::vector<Expr> formulas{a.level()};
  formulas.insert(formulas.end(), a.normal().begin(), a.normal().end());
  const std::vector<std::vector<double>> values = expr::evaluate(formulas, points.list());
  Expr change;  // of the level across the second piece's bounds
  for (int axis = 0; axis < std::ssize(a.normal()); ++axis) {
    change = change + std::max(b.bounds()[axis].width(), b.bounds()[axis].magnitude()) *
                          Expr::apply(Op::abs, expr::derivative(a.level(), axis));
  }
  const double allowed = level_rounding * finite_peak(expr::evaluate(change, points.list()));
  for (std::size_t i = 0; i < points.size(); ++i) {
    double cosine = 0;
    for (std::size_t axis = 0; axis < a.normal().size(); ++axis)
      cosine += values[1 + axis][i] * points.normals()[i][axis];
    if (!(std::abs(values[0][i]) <= allowed && cosine >= 0)) return false;
  }
  return true;
}

std::vector<std::vector<Piece>> by_surface(std::span<const Piece> pieces) {
  std::vector<std::vector<Piece>> groups;
  for (const Piece& piece : pieces) {
    const auto found = std::ranges::find_if(
        groups, [&](const auto& group) { return on_one_surface(group.front(), piece); });
    (found == groups.end() ? groups.emplace_back() : *found).push_back(piece);
  }
  return groups;
}

std::vector<bool> lie_on(const Patch& patch, std::span<const Point> points) {
  std::vector<bool> flags;
  for (const double distance : expr::evaluate(patch.distance, points))
    flags.push_back(distance < std::sqrt(level_rounding));
  return flags;
}

std::vector<Point> meeting_points(const LevelSets& sets, const Patch& a, const Patch& b) {
  std::vector<Expr> crossing = a.ends;
  if (a.level != b.level) crossing.push_back(b.level);
  std::vector<Point> found;
  for (const Expr& other : crossing) {
    std::ranges::copy(sets.zeros(std::array{a.level, other}, a.points.list()),
                      std::back_inserter(found));
  }
  const std::vector<bool> on_a = lie_on(a, found), on_b = lie_on(b, found);
  return selected(found, [&](std::size_t i) { return on_a[i] && on_b[i]; });
}

Expr common_factor(const Problem& problem, const LevelSets& sets, std::span<const Patch> patches,
                   std::span<const int> powers) {
  Expr product = 1.0;
  std::vector<const Patch*> slits;
  for (std::size_t i = 0; i < patches.size(); ++i) {
    product = product * pow(patches[i].factor, powers[i]);
    bool is_still = true;
    for (int axis = 0; axis < problem.dimension(); ++axis) {
      is_still = is_still &&
                 (problem.domain.frame().is_space[axis] || !patches[i].distance.depends_on(axis));
    }
    if (powers[i] == 1 && !patches[i].ends.empty() && is_still) slits.push_back(&patches[i]);
  }
  for (const Vertex& vertex : slits.size() > 1 ? vertices(problem) : std::vector<Vertex>{}) {
    const std::vector<const Patch*> sides = selected(slits, [&](std::size_t i) -> bool {
      return lie_on(*slits[i], {&vertex.point, 1})[0];
    });
    if (vertex.angle > re_entrant_angle && sides.size() == 2)
      product = product * corner_factor(sets, vertex, *sides[0], *sides[1]);
  }
  return 1 / sets.peak(product) * product;
}

}  // namespace reprise::problem
