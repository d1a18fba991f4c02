#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <sstream>

#include "refusals.h"
#include "support.h"

namespace reprise::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

const std::string plate = R"toml(
study = { methods = ["trial"], seeds = 2, epochs = 40 }
optimizer.name = "lm"
[problem.plate]
unknowns = ["u"]
domain = ["0 <= x <= L", "0 <= y <= 1"]
equations = ["u_xx + u_yy = 0"]
conditions = ["u(0, y) = 0", "u(L, y) = 0", "u(x, 0) = 0", "u(x, 1) = 100*sin(pi*x/L)"]
parameters = { L = 2 }
exact = "100*sin(pi*x/L)*sinh(pi*y/L)/sinh(pi/L)"
)toml";

/// The numbers of CSV with a header, as [row][column].
std::vector<std::vector<double>> rows_of(std::string csv) {
  std::ranges::replace(csv, ',', ' ');
  std::istringstream lines(csv.substr(csv.find('\n') + 1));
  std::vector<std::vector<double>> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    rows.emplace_back(std::istream_iterator<double>(cells), std::istream_iterator<double>());
  }
  return rows;
}

class Eval : public ::testing::Test {
 protected:
  void SetUp() override {
    folder.write("s.toml", plate);
    const Outcome outcome = folder.run({"run", "s.toml", "-o", "r.h5"});
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    std::filesystem::remove(folder / "s.toml");
  }

  Outcome eval(Arguments arguments) const {
    arguments.insert(arguments.begin(), {"eval", "r.h5"});
    return folder.run(arguments);
  }

  Outcome eval_csv(const std::string& bytes) const {
    folder.write("p.csv", bytes);
    return eval({"--points", "p.csv"});
  }

  Folder folder;
};

TEST_F(Eval, GivesTheStoredSolutionAndItsDerivatives) {
  const Outcome outcome =
      eval({"--run", "1", "--grid", "101", "--show", "u_y", "--show", "-diff(u, x)"});
  EXPECT_THAT(outcome.out, StartsWith("x,y,u,u_y,\"'-diff(u, x)\"\n"));
  const auto rows = rows_of(outcome.out);
  ASSERT_EQ(rows.size(), 101 * 101);
  const double k = std::numbers::pi / 2, size = 100 / std::sinh(k);
  double squares = 0;
  for (const std::vector<double>& row : rows) {
    const double x = row.at(0), y = row.at(1);
    squares += std::pow(row.at(2) - size * std::sin(k * x) * std::sinh(k * y), 2);
    ASSERT_NEAR(row.at(3), size * k * std::sin(k * x) * std::cosh(k * y), 2);
    ASSERT_NEAR(row.at(4), -size * k * std::cos(k * x) * std::sinh(k * y), 2);
  }
  const double stored = folder.numbers("r.h5", "final_rms").at(1);
  EXPECT_NEAR(std::sqrt(squares / (101 * 101)), stored, 1e-6 * stored);
  EXPECT_EQ(rows_of(eval({"--run", "1", "--at", "y = 1/2, x=L/2"}).out).at(0).at(2),
            rows[50 * 101 + 50][2]);

  // More points than one block holds, read back with their other columns.
  const std::string field = eval({"--grid", "150"}).out;
  EXPECT_TRUE(eval_csv(field).out == field);
}

TEST_F(Eval, AddsTheReferenceAndTheResidual) {
  const Outcome outcome = eval({"--at", "x=3,y=1", "--at", "x=1,y=0.5", "--show", "u_yy + u_xx",
                                "--reference", "--residual"});
  EXPECT_THAT(outcome.out, StartsWith("x,y,u,u_yy + u_xx,reference(u),residual(1)\n"));
  EXPECT_THAT(outcome.out, HasSubstr(",nan,"));
  const std::vector<double> inside = rows_of(outcome.out).at(1);
  EXPECT_NEAR(inside.at(4), 100 * std::sinh(std::numbers::pi / 4) / std::sinh(std::numbers::pi / 2),
              1e-12);
  EXPECT_NEAR(inside.at(5), inside.at(3), 1e-9);
}

TEST_F(Eval, ReadsCsvAsPeopleSaveIt) {
  const Outcome clean = eval_csv("x,y\n0.5,0.25\n2,1e-1\n");
  ASSERT_EQ(rows_of(clean.out).size(), 2);
  for (const char* bytes : {
           "\ufeffx,y\r\n0.5,0.25\r\n2.0,0.1",
           "x,y\r0.5,0.25\r2,0.1\r",
           "\n,,\n y , x ,\n\n .25 , +0.5 ,\n,,\n1E−1,2\n\n",
           "\"x\",note,\"y\"\n\"0.5\",\"a, \"\"b\"\"\nc\",0.25\n2,C:\\data,0.1\n",
           "sep=;\nx;y\n0.5;0.25\n2;0.1\n",
           "x;y\n0,5;0,25\n2;0,1\n",
           "x\ty\n0.5\t0.25\n2\t0.1\n",
           "# probes\n# x y\n5.0e-01  2.5e-01\n# last\n2 0.1\n",
       }) {
    const Outcome outcome = eval_csv(bytes);
    EXPECT_EQ(outcome.out, clean.out) << bytes << outcome.err;
  }
  EXPECT_EQ(eval_csv("x,y\n").out, "x,y,u\n");

  const Outcome outside = eval_csv("x,y\n1,1\n2.5,1\n");
  EXPECT_EQ(outside.status, 0);
  EXPECT_EQ(rows_of(outside.out).size(), 2);
  EXPECT_THAT(outside.err, HasSubstr("p.csv:3: x = 2.5 is outside the domain"));
  EXPECT_THAT(clean.err, Not(HasSubstr("outside")));
}

TEST_F(Eval, NamesTheCauseOfBadInput) {
  expect_refusal(eval_csv("x,Y\n1,1\n"), {"p.csv:1:", "no column y", "Rename 'Y'"});
  expect_refusal(eval_csv("1,1\n"), {"p.csv:1:", "header row: x,y"});
  expect_refusal(eval_csv("x,y,x\n"), {"two columns"});
  expect_refusal(eval_csv(""), {"no header"});
  expect_refusal(eval_csv("x,y\n1,1\n\n1\n"), {"p.csv:4:", "no value of y"});
  expect_refusal(eval_csv("x,y\n1,nan\n"), {"p.csv:2:", "'nan'"});
  expect_refusal(eval_csv("x,y\n#DIV/0!,1\n"), {"p.csv:2:", "'#DIV/0!'"});
  expect_refusal(eval_csv("x,y\n0,5,1\n"), {"p.csv:2:", "decimal comma"});
  expect_refusal(eval_csv("x,y\n\"1,1\n"), {"p.csv:2:", "never closed"});
  expect_refusal(eval_csv(std::string("\xff\xfex\0,\0y\0", 8)), {"UTF-16"});
  expect_refusal(eval({"--points", "absent.csv"}), {"absent.csv", "No such file"});
  expect_refusal(eval({}), {"--grid N"});
  expect_refusal(eval({"--at", "x=1"}), {"no value of y"});
  expect_refusal(eval({"--at", "x=0,5,y=1"}), {"decimal comma"});
  expect_refusal(eval({"--at", "x=1,t=1"}), {"unknown variable 't'", "x, y"});
  expect_refusal(eval({"--grid", "3", "--show", "u_z"}), {"--show", "unknown name 'u_z'"});
  expect_refusal(eval({"--grid", "100000"}), {"limit"});
  expect_refusal(eval({"--grid", "3", "--run", "2"}), {"no run 2", "2 runs"});
}

}  // namespace
}  // namespace reprise::testing
