#include "reprise/problem/sequence.h"

#include <array>
#include <boost/random/sobol.hpp>
#include <cmath>
#include <numbers>

#include "reprise/base/random.h"

namespace reprise::problem {
namespace {

constexpr int binary_digits = 32;

/// The middle of one of 2^32 equal cells.
double unit_coordinate(std::uint32_t cell) { return (cell + 0.5) * 0x1p-32; }

/// Flips each digit or not, by a coin of its own for each value of the digits before it.
std::uint32_t owen_scrambled(std::uint32_t cell, std::uint64_t key) {
  const std::uint64_t marked = std::uint64_t{1} << binary_digits | cell;
  for (int digit = 0; digit < binary_digits; ++digit)
    cell ^= static_cast<std::uint32_t>(scramble(key + (marked >> (digit + 1))) & 1) << digit;
  return cell;
}

/// The digits of `index`, mirrored about the point.
double radical_inverse(int index, int base) {
  double result = 0;
  for (double unit = 1.0 / base; index > 0; index /= base, unit /= base) {
    result += unit * (index % base);
  }
  return result;
}

}  // namespace

expr::Point halton(int index, int dimension) {
  constexpr std::array bases{2, 3, 5, 7, 11, 13, 17, 19};
  expr::Point point{};
  for (int axis = 0; axis < dimension; ++axis) {
    const double shifted = radical_inverse(index, bases[axis]) + (axis + 1) * std::numbers::phi;
    point[axis] = shifted - std::floor(shifted);
  }
  return point;
}

UnitSequence halton_sequence(int dimension, int first) {
  return [=]() mutable { return halton(first++, dimension); };
}

UnitSequence sobol_sequence(int dimension, std::uint64_t key) {
  using Engine = boost::random::sobol_engine<std::uint32_t, binary_digits>;
  // Boost leaves out the first term, 0, without which 2^m terms are not evenly spread.
  return [=, engine = Engine(dimension), first = true]() mutable {
    Random keys(key);
    expr::Point point{};
    for (int axis = 0; axis < dimension; ++axis)
      point[axis] = unit_coordinate(owen_scrambled(first ? 0 : engine(), keys.word()));
    first = false;
    return point;
  };
}

UnitSequence random_sequence(int dimension, std::uint64_t key) {
  return [dimension, random = Random(key)]() mutable {
    expr::Point point{};
    for (int axis = 0; axis < dimension; ++axis)
      point[axis] = unit_coordinate(static_cast<std::uint32_t>(random.word()));
    return point;
  };
}

}  // namespace reprise::problem
