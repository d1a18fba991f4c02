#include <gtest/gtest.h>

#include <cmath>

#include "reprise/base/random.h"
#include "reprise/expr/program.h"
#include "support/instruction_sets.h"

namespace reprise::expr {
namespace {

TEST(Columns, FunctionsOfVectorsFollowTheLibraryForAnyNumber) {
  std::vector<double> numbers{0,    -0.0, 1e-320, -1e-320,  699,       -699, 710,
                              -746, 4e4,  1e300,  HUGE_VAL, -HUGE_VAL, NAN};
  Random random(1);
  while (numbers.size() < 501)
    numbers.push_back(random.uniform(-1, 1) * std::pow(10, random.uniform(-4, 3)));
  const Expr x = Expr::variable(0);
  support::for_each_instruction_set([&] {
    for (const Function& each : functions()) {
      for (const Functions kind : {Functions::library, Functions::vectorised}) {
        std::vector<double> values(numbers.size());
        Program({&x, 1}, std::array{Expr::apply(each.op, x)})
            .run(numbers.size(), std::array<const double*, 1>{numbers.data()},
                 std::array{values.data()}, kind);
        for (std::size_t i = 0; i < numbers.size(); ++i) {
          const double want = each.value(numbers[i]);
          if (values[i] == want || (std::isnan(values[i]) && std::isnan(want))) continue;
          EXPECT_NEAR(values[i], want,
                      kind == Functions::library ? 0 : 1e-15 * std::abs(want) + 1e-320)
              << each.name << " of " << numbers[i];
        }
      }
    }
  });
}

}  // namespace
}  // namespace reprise::expr
