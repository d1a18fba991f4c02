#include "solve/shapes/poles.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace reprise::solve {
namespace {

using std::size_t;

// These constants are empirical. Lengths are relative to the outline's.

/// A pole is redundant within this part of its radius from another.
constexpr double pole_spacing = 0.7;

/// Toward a sharp end of a hole the circles shrink without end. The corner's terms serve there.
constexpr double least_pole_ratio = 0.03;
constexpr size_t most_poles = 96;

/// A wall reflects a pole that is nearer than the first, and faces it within the second cosine.
constexpr double nearest_mirror = 0.3, square_on = 0.95;

/// The largest ball outside a side that touches it at one point of its rim.
Singularity ball_at(const Outline& outline, const Rim& touching, std::span<const Rim> rim) {
  Singularity ball{touching.point, 0, HUGE_VAL};
  for (const Rim& other : rim) {
    double square = 0, height = 0;
    for (const int axis : outline.space) {
      const double offset = other.point[axis] - touching.point[axis];
      square += offset * offset;
      height += offset * touching.normal[axis];
    }
    // Between very near points the height is rounding.
    if (height > 1e-10 * outline.length) ball.radius = std::min(ball.radius, square / (2 * height));
  }
  for (const int axis : outline.space) ball.at[axis] += ball.radius * touching.normal[axis];
  return ball;
}

/// The centres of such balls along concave walls, and the ends of cuts.
std::vector<Singularity> pole_candidates(const Outline& outline, int side,
                                         std::span<const Rim> rim) {
  std::vector<Singularity> poles;
  for (auto first = rim.begin(); first != rim.end();) {
    const auto end =
        std::find_if(first, rim.end(), [&](const Rim& r) { return r.piece != first->piece; });
    std::vector<Singularity> balls;
    for (; first != end; ++first) {
      if (first->is_concave) balls.push_back(ball_at(outline, *first, rim));
    }
    std::erase_if(balls, [&](const Singularity& ball) { return !(ball.radius < outline.length); });
    if (balls.empty()) continue;
    const double largest = std::ranges::max(balls, {}, &Singularity::radius).radius;
    std::ranges::copy_if(balls, std::back_inserter(poles), [&](const Singularity& ball) {
      return ball.radius > least_pole_ratio * largest;
    });
  }
  for (const Singularity& corner : outline.singularities) {
    if (!corner.is_corner() || corner.side != side || std::isinf(corner.cut_length)) continue;
    Singularity& pole = poles.emplace_back(
        Singularity{outline.moved(corner.at, corner.cut, corner.cut_length), 0, corner.cut_length});
    for (const Rim& each : rim)
      pole.radius = std::min(pole.radius, outline.distance(each.point, pole.at));
  }
  std::ranges::stable_sort(poles, std::greater(), &Singularity::radius);
  return poles;
}

/// A wall that is near a pole reflects it.
std::vector<Singularity> images_of(const Outline& outline, const Singularity& pole,
                                   std::span<const Rim> rim) {
  std::map<size_t, const Rim*> nearest;  // by piece
  for (const Rim& each : rim) {
    const Rim*& known = nearest.try_emplace(each.piece, &each).first->second;
    if (outline.distance(each.point, pole.at) < outline.distance(known->point, pole.at))
      known = &each;
  }
  std::vector<Singularity> images;
  for (const auto& [piece, mirror] : nearest) {
    double height = 0;
    for (const int axis : outline.space)
      height += (mirror->point[axis] - pole.at[axis]) * mirror->normal[axis];
    if (mirror->is_concave || height > nearest_mirror * outline.length ||
        height < square_on * outline.distance(mirror->point, pole.at)) {
      continue;
    }
    Singularity& image = images.emplace_back(Singularity{pole.at, pole.side, height});
    for (const int axis : outline.space) image.at[axis] += 2 * height * mirror->normal[axis];
    for (const Rim& each : rim)
      image.radius = std::min(image.radius, outline.distance(each.point, image.at));
    if (image.radius < height / 2) images.pop_back();
  }
  return images;
}

}  // namespace

std::vector<Singularity> find_poles(const Outline& outline, int side, std::span<const Rim> rim) {
  std::vector<Singularity> poles;
  const auto add = [&](Singularity pole) {
    pole.side = side;
    const auto covers = [&](const Singularity& other) {
      return outline.distance(other.at, pole.at) < pole_spacing * pole.radius;
    };
    // Between the rim's points, a ball may have slipped into the side.
    if (poles.size() < most_poles && std::ranges::none_of(poles, covers) &&
        !outline.sides[side].contains(pole.at)) {
      poles.push_back(pole);
    }
  };
  std::ranges::for_each(pole_candidates(outline, side, rim), add);
  for (const Singularity& pole : std::vector(poles))
    std::ranges::for_each(images_of(outline, pole, rim), add);
  return poles;
}

}  // namespace reprise::solve
