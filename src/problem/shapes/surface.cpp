#include "problem/shapes/surface.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "reprise/base/fingerprint.h"
#include "reprise/expr/calculus.h"
#include "reprise/expr/program.h"

namespace reprise::problem {
namespace {

/// A line is read at the ends of so many steps across its cell.
constexpr int steps_per_line = 3;

/// Points are chosen from so many times as many crossings, and so many points at a time.
constexpr std::size_t crossings_per_point = 8, points_per_round = 4096;

/// A plane needs cells only to find its ends.
constexpr double flat_fineness = 0.25;

/// A measure that rests on few crossings is taken again, with as many times more lines.
constexpr std::size_t measuring_lines_per_cell = 8, few_crossings = 16;

/// Pairs of crossings within one step are sought only if they make up this part of the area. A few
/// come from lines that graze any curved surface.
constexpr double least_paired_area = 0.02;

/// A level that dips past 0 by less than this part of its rise only touches 0.
constexpr double least_dip = 1e-13;

/// Of a coordinate, relative to the frame's largest.
constexpr double root_rounding = 4e-16;

constexpr int most_root_steps = 100;

/// A change of sign is a root if the level falls to this part of what it was, and else a jump.
constexpr double root_depth = 1e-4;

/// Multiples of these are spread evenly, jointly too: the golden section, and roots of primes.
constexpr std::array<double, expr::max_variables> line_strides{
    0.6180339887498949, 0.4142135623730950, 0.7320508075688773, 0.6457513110645906,
    0.3166247903553998, 0.6055512754639893, 0.1231056256176605, 0.3588989435406736};

bool is_plane(std::span<const expr::Expr> normal) {
  return std::ranges::all_of(normal, &expr::Expr::is_constant);
}

/// Moves each point onto its root, by the Illinois method, and leaves the level there in `at_b`.
void find_roots(const expr::Expr& level, int axis, double rounding, std::vector<Bracket>& all) {
  std::vector<Bracket*> open(all.size());
  std::iota(open.begin(), open.end(), all.data());
  std::vector<expr::Point> points;
  for (int step = 0; step < most_root_steps && !open.empty(); ++step) {
    points.clear();
    for (Bracket* each : open) {
      const double part = each->at_b / (each->at_b - each->at_a);
      each->point[axis] = std::lerp(each->b, each->a, part >= 0 && part <= 1 ? part : 0.5);
      points.push_back(each->point);
    }
    const std::vector<double> values = expr::evaluate(level, points);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < open.size(); ++i) {
      Bracket& each = *open[i];
      if ((values[i] <= 0) == (each.at_b <= 0)) {
        each.at_a /= 2;
      } else {
        std::tie(each.a, each.at_a) = std::pair(each.b, each.at_b);
      }
      each.b = each.point[axis];
      each.at_b = values[i];
      if (std::abs(values[i]) > 0 && std::abs(each.b - each.a) > rounding) open[kept++] = &each;
    }
    open.resize(kept);
  }
}

}  // namespace

Surface::Surface(const Frame& frame, expr::Expr level, expr::Region where,
                 std::vector<expr::Expr> normal, double fineness)
    : frame_(frame),
      level_(std::move(level)),
      where_(std::move(where)),
      normal_(std::move(normal)),
      cover_(frame, where_, level_, is_plane(normal_) ? flat_fineness * fineness : fineness),
      seeks_pairs_(!is_plane(normal_)) {
  for (int axis = 0; axis < frame.dimension; ++axis) {
    if (!normal_[axis].is(0)) line_axes_.push_back(axis);
    (level_.depends_on(axis) || depends_on(where_, axis) ? varying_axes_ : free_axes_)
        .push_back(axis);
  }
  if (varying_axes_.size() == 1 && !free_axes_.empty()) {  // or its crossings would all be alike
    varying_axes_.push_back(free_axes_.back());
    free_axes_.pop_back();
  }
  if (cover_.cells.empty() || line_axes_.empty()) return;
  std::size_t lines = measuring_lines_per_cell * cover_.cells.size() * line_axes_.size();
  Crossings found = crossings(lines, 0);
  if (found.paired_area <=
      least_paired_area * std::reduce(found.areas.begin(), found.areas.end())) {
    seeks_pairs_ = false;
    if (found.paired_area > 0) found = crossings(lines, 0);
  }
  if (!found.points.empty() && found.points.size() < few_crossings)
    found = crossings(lines *= few_crossings, 1);
  yield_ = double(found.points.size()) / double(lines);
  if (yield_ < least_yield) return;
  measure_ = std::accumulate(found.areas.begin(), found.areas.end(), 0.0);
  for (const int axis : free_axes_) measure_ *= frame.box[axis].width();
}

std::vector<Bracket> Surface::split_at_turns(int axis, std::vector<Bracket> steps) const {
  const expr::Expr slope = expr::derivative(level_, axis);
  std::vector<expr::Point> ends;
  for (const Bracket& step : steps) {
    for (const double end : {step.a, step.b}) ends.emplace_back(step.point)[axis] = end;
  }
  const std::vector<double> slopes = expr::evaluate(slope, ends);
  std::vector<Bracket> turns;  // of the slope, for the first so many steps
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!(steps[i].at_a * slopes[2 * i] < 0 && steps[i].at_b * slopes[2 * i + 1] >= 0)) continue;
    steps[turns.size()] = steps[i];
    Bracket& turn = turns.emplace_back(steps[i]);
    turn.at_a = slopes[2 * i];
    turn.at_b = slopes[2 * i + 1];
  }
  find_roots(slope, axis, root_rounding * frame_.box[axis].magnitude(), turns);
  std::vector<expr::Point> points(turns.size());
  std::ranges::transform(turns, points.begin(), &Bracket::point);
  std::vector<Bracket> halves;
  for (std::size_t i = 0; const double dip : expr::evaluate(level_, points)) {
    const Bracket& step = steps[i];
    const double turn = points[i++][axis];
    if (!(dip * step.at_a < 0 && std::abs(dip) > least_dip * step.first_rise)) continue;
    halves.push_back({step.point, step.a, turn, step.at_a, dip, step.area, step.first_rise});
    halves.push_back({step.point, step.b, turn, step.at_b, dip, step.area, step.first_rise});
  }
  return halves;
}

void Surface::keep_roots(int axis, std::vector<Bracket> brackets, Crossings& to) const {
  find_roots(level_, axis, root_rounding * frame_.box[axis].magnitude(), brackets);

  std::vector<expr::Point> roots(brackets.size());
  std::ranges::transform(brackets, roots.begin(), &Bracket::point);
  const std::vector<bool> passes = contains(where_, roots);
  const std::vector<double> slopes = expr::evaluate(normal_[axis], roots);
  for (std::size_t i = 0; i < brackets.size(); ++i) {
    const Bracket& each = brackets[i];
    if (!passes[i] || !(std::abs(slopes[i]) > 0) ||
        !(std::abs(each.at_b) <= root_depth * each.first_rise)) {
      continue;
    }
    to.points.push_back(each.point);
    to.areas.push_back(each.area * std::abs(slopes[i]));
  }
}

void Surface::add_crossings(int axis, std::size_t lines_per_cell, std::uint64_t key,
                            Crossings& to) const {
  Random random(key + axis);
  std::vector<expr::Point> readings;
  std::vector<double> areas;
  const auto read_lines = [&] {
    const std::vector<double> values = expr::evaluate(level_, readings);
    std::vector<Bracket> changing, others;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (i % (steps_per_line + 1) == 0) continue;
      const bool changes_sign = (values[i - 1] <= 0) != (values[i] <= 0);
      if (!changes_sign && !seeks_pairs_) continue;
      (changes_sign ? changing : others)
          .push_back({readings[i], readings[i - 1][axis], readings[i][axis], values[i - 1],
                      values[i], areas[i / (steps_per_line + 1)],
                      std::fmax(std::abs(values[i - 1]), std::abs(values[i]))});
    }
    readings.clear();
    areas.clear();
    keep_roots(axis, std::move(changing), to);
    if (others.empty()) return;
    const std::ptrdiff_t single = std::ssize(to.areas);
    keep_roots(axis, split_at_turns(axis, std::move(others)), to);
    to.paired_area += std::reduce(to.areas.begin() + single, to.areas.end());
  };
  for (const expr::Box& cell : cover_.cells) {
    expr::Point unit{}, point{};
    double area = 1 / double(lines_per_cell);
    for (const int other : varying_axes_) {
      unit[other] = random.uniform(0, 1);
      if (other != axis) area *= cell[other].width();
    }
    for (std::size_t line = 0; line < lines_per_cell; ++line) {
      for (int used = 0; const int other : varying_axes_) {
        if (other == axis) continue;
        unit[other] += line_strides[used++];
        unit[other] -= unit[other] >= 1 ? 1 : 0;
        point[other] = cell[other].low + unit[other] * cell[other].width();
      }
      for (int step = 0; step <= steps_per_line; ++step) {
        point[axis] = std::lerp(cell[axis].low, cell[axis].high, double(step) / steps_per_line);
        readings.push_back(point);
      }
      areas.push_back(area);
      if (areas.size() == points_per_round) read_lines();
    }
  }
  read_lines();
}

Surface::Crossings Surface::crossings(std::size_t lines, std::uint64_t key) const {
  const std::size_t bundles = cover_.cells.size() * line_axes_.size();
  Crossings found;
  for (const int axis : line_axes_)
    add_crossings(axis, (lines + bundles - 1) / bundles, key, found);
  return found;
}

void Surface::arrange(const std::vector<expr::Point>& points, std::span<std::size_t> order) const {
  if (order.size() < 2) return;
  std::pair<double, int> widest{-1, 0};
  for (const int axis : varying_axes_) {
    const auto [low, high] =
        std::ranges::minmax(order, {}, [&](std::size_t i) { return points[i][axis]; });
    const double unit =
        frame_.is_space[axis] ? cover_.hull[line_axes_[0]].width() : cover_.hull[axis].width();
    widest = std::max(widest, {(points[high][axis] - points[low][axis]) / unit, axis});
  }
  const std::size_t half = order.size() / 2;
  std::ranges::nth_element(order, order.begin() + std::ssize(order) / 2, {},
                           [&](std::size_t i) { return std::pair(points[i][widest.second], i); });
  arrange(points, order.first(half));
  arrange(points, order.subspan(half));
}

std::vector<expr::Point> Surface::sample(int count, const UnitSequence& next) const {
  std::vector<expr::Point> points;
  while (measure_ > 0 && std::ssize(points) < count) {
    std::vector<expr::Point> units(std::min(points_per_round, count - points.size()));
    std::ranges::generate(units, std::ref(next));
    Fingerprint key = Fingerprint().add(units[0][0]);
    Crossings found;
    for (auto lines = std::size_t(double(crossings_per_point * units.size()) / yield_) + 1;
         found.points.size() < crossings_per_point * units.size() / 2; lines *= 2) {
      found = crossings(lines, key.add(lines).value());
    }
    std::vector<std::size_t> order(found.points.size());
    std::iota(order.begin(), order.end(), 0);
    arrange(found.points, order);
    std::vector<double> sums(order.size());
    std::transform_inclusive_scan(order.begin(), order.end(), sums.begin(), std::plus(),
                                  [&](std::size_t i) { return found.areas[i]; });
    for (const expr::Point& unit : units) {
      expr::Point& point = points.emplace_back(found.points[order[index_at(sums, unit[0])]]);
      for (int used = 1; const int axis : free_axes_)
        point[axis] = frame_.box[axis].low + frame_.box[axis].width() * unit[used++];
    }
  }
  return points;
}

}  // namespace reprise::problem
