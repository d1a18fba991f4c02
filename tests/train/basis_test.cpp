#include "reprise/train/basis.h"

#include <gmock/gmock.h>

#include <cmath>

#include "reprise/problem/grids.h"
#include "reprise/simd/linear.h"
#include "reprise/train/objective.h"
#include "support/short_problem.h"
#include "train/problems.h"

namespace reprise::train {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

/// Two networks of one hidden layer, and the wider one that is their combination.
struct TwoMembers {
  TwoMembers(const std::string& name, problem::Method method)
      : wide(support::sample_model(name, {.hidden = {6}}, method)),
        wide_weights(random_weights(wide, 1)) {
    const network::Shape half = shape_of(wide.problem, {.hidden = {3}});
    std::vector<network::Weights> halves(2, network::Weights(half.weight_count()));
    for (std::size_t unit = 0; unit < 6; ++unit) {
      network::Weights& own = halves[unit / 3];
      std::ranges::copy(wide.shape.layer(0).row(unit).of(wide_weights),
                        half.layer(0).row(unit % 3).of(own).begin());
      half.layer(0).biases().of(own)[unit % 3] =
          wide.shape.layer(0).biases().of(wide_weights)[unit];
      for (int k = 0; k < half.outputs; ++k) {
        half.output_layer().row(k).of(own)[unit % 3] =
            wide.shape.output_layer().row(k).of(wide_weights)[unit] / coefficient(k, unit / 3);
      }
    }
    combined = with_basis(
        wide, basis_of(half, std::vector<std::span<const double>>(halves.begin(), halves.end())));
    for (int k = 0; k < half.outputs; ++k)
      coefficients.insert(coefficients.end(), {coefficient(k, 0), coefficient(k, 1), 0});
  }

  static double coefficient(int output, std::size_t member) {
    return 0.7 + output - 2.0 * double(member);
  }

  Model wide, combined;
  network::Weights wide_weights, coefficients;
};

void for_each_sample(const std::function<void(const TwoMembers&)>& check) {
  for (const auto& [name, text] : support::sample_problems) {
    for (const problem::Method method : {problem::Method::penalty, problem::Method::trial}) {
      SCOPED_TRACE(name);
      check(TwoMembers(name, method));
    }
  }
}

TEST(Basis, HasTheResidualsOfTheNetworkThatJoinsItsMembers) {
  for_each_sample([](const TwoMembers& pair) {
    const problem::Points points = training_grid(pair.wide.problem);
    EXPECT_THAT(Objective(pair.combined, points).linearize(pair.coefficients.data()),
                Pointwise(DoubleNear(1e-10),
                          Objective(pair.wide, points).linearize(pair.wide_weights.data())));
  });
}

TEST(Basis, HasTheGradientAndTheJacobianOfItsLoss) {
  for_each_sample([](const TwoMembers& pair) {
    const problem::Points grid = training_grid(pair.wide.problem);
    std::vector<double> point_weights(grid.size());
    for (std::size_t i = 0; i < grid.size(); ++i) point_weights[i] = 1 + std::sin(double(i)) / 2;
    Objective loss(pair.combined, problem::Points(grid).with_weights(point_weights));
    network::Weights at = pair.coefficients, gradient(at.size());
    at.back() = 0.3;
    const double size = 1 + loss.evaluate(at.data(), gradient.data())[0];

    const std::vector<double> residuals = loss.linearize(at.data());
    simd::Matrix jacobian(residuals.size(), at.size());
    loss.add_jacobian(pair.combined.shape.all_weights(), 0, jacobian);
    const std::vector<double> half_gradient = transposed_times(jacobian, residuals);
    for (std::size_t i = 0; i < at.size(); ++i) {
      constexpr double step = 1e-5;
      network::Weights above = at, below = at;
      above[i] += step;
      below[i] -= step;
      const double higher = loss.evaluate(above.data(), nullptr)[0];
      EXPECT_NEAR(gradient[i], (higher - loss.evaluate(below.data(), nullptr)[0]) / (2 * step),
                  1e-6 * size);
      EXPECT_NEAR(gradient[i], 2 * half_gradient[i], 1e-10 * size);
    }
  });
}

TEST(Basis, StretchesAMemberOntoAnotherDomain) {
  const Model known = support::sample_model("oscillator");  // on [0, 3]
  const network::Weights weights = random_weights(known, 2);
  const problem::Problem longer =
      support::ShortProblem{"1 <= t <= 7", "u'' + u = 0", "u(1) = 1; u'(1) = 0"}.problem();
  const Model stretched =
      combination_model(longer, unit_scales(longer), {member_of({known, weights}, "", 0)});
  const std::vector<expr::Expr> fields{expr::Expr::field({}), expr::Expr::field({0, {2}})};
  const auto own = evaluate(known, weights, fields, problem::Points({expr::Point{1.0}}));
  const auto seen =
      evaluate(stretched, only_member(stretched, 0), fields, problem::Points({expr::Point{3.0}}));
  EXPECT_NEAR(seen[0][0], own[0][0], 1e-14);
  EXPECT_NEAR(seen[1][0], own[1][0] / 4, 1e-14);
}

TEST(Basis, SharesSomeOfTheFieldsThatAMemberHasComputed) {
  const Model model = support::sample_model("oscillator");
  const auto member = member_of({model, random_weights(model, 2)}, "oscillator", 0);
  const std::vector<expr::Point> points{{0.5}, {2.0}};
  member->shared_values({{{}, {0, {1}}, {0, {2}}}, points, member->frame});
  for (const int order : {1, 3}) {
    const BasisMember::Request request({{0, {order}}}, points, member->frame);
    EXPECT_EQ(member->shared_values(request)->fields, member->values(request).fields);
  }
}

TEST(Basis, ASourceThatIsNotFiniteCountsForNothing) {
  const Model model = support::sample_model("oscillator");
  const network::Weights lost(model.shape.weight_count(), NAN);
  const Model combined = with_basis(model, basis_of(model.shape, std::array{std::span(lost)}));
  Objective loss(combined, training_grid(model.problem));
  const double blank = loss.evaluate(std::array{0.0, 0.0}.data(), nullptr)[0];
  EXPECT_EQ(loss.evaluate(std::array{5.0, 0.0}.data(), nullptr)[0], blank);
}

}  // namespace
}  // namespace reprise::train
