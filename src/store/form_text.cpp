#include "form_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>
#include <stdexcept>

#include "reprise/expr/subformulas.h"

namespace reprise::store {
namespace {

using expr::Expr;
using expr::Op;

using NamedOp = std::pair<Op, std::string_view>;

const std::vector<NamedOp>& named_ops() {
  static const auto all = [] {
    std::vector<NamedOp> ops{{Op::add, "add"},           {Op::subtract, "subtract"},
                             {Op::multiply, "multiply"}, {Op::divide, "divide"},
                             {Op::power, "power"},       {Op::negate, "negate"},
                             {Op::atan2, "atan2"},       {Op::where, "where"}};
    for (const expr::Function& each : expr::functions()) ops.emplace_back(each.op, each.name);
    return ops;
  }();
  return all;
}

class StepWriter {
 public:
  /// Writes whatever steps the formula still lacks, and returns the number of its last.
  std::size_t add(const Expr& formula) {
    return steps_(formula, [&](const Expr& part, const auto& /*of*/) {
      text += step_of(part) + '\n';
      return count_++;
    });
  }

  std::string text;

 private:
  std::string step_of(const Expr& formula) {
    if (formula.is_constant()) return fmt::format("constant {}", formula.value());
    if (formula.op() == Op::variable) return fmt::format("variable {}", formula.axis());
    if (formula.op() == Op::fitted)
      return fmt::format("fitted {} {}", formula.fitted().index, formula.fitted().guess);
    if (formula.op() == Op::field) {
      const expr::Field& field = formula.field();
      std::string step = fmt::format("output {}", field.unknown);
      for (int axis = 0; axis < expr::max_variables; ++axis) {
        if (field.orders[axis] > 0) step += fmt::format(" diff {} {}", axis, field.orders[axis]);
        if (const auto held = field.site[axis]) step += fmt::format(" at {} {}", axis, *held);
      }
      return step;
    }
    const auto named = std::ranges::find(named_ops(), formula.op(), &NamedOp::first);
    if (named == named_ops().end()) throw std::logic_error("an operation has no stored name");
    std::string step = fmt::format("{} {}", named->second, add(formula.left()));
    if (operand_count(formula.op()) == 2) step += fmt::format(" {}", add(formula.right()));
    return step;
  }

  expr::Walk<std::size_t> steps_;
  std::size_t count_ = 0;
};

/// The words of one step.
class StepReader {
 public:
  explicit StepReader(const std::string& line) : words_(line) {}

  static void require(bool holds) {
    if (!holds) throw std::runtime_error("a solution_form in the result file is damaged");
  }

  /// Empty at the end of the line.
  std::string word() {
    std::string next;
    words_ >> next;
    return next;
  }

  template <typename T>
  T number() {
    const std::string text = word();
    T value{};
    require(std::from_chars(text.data(), text.data() + text.size(), value).ec == std::errc());
    return value;
  }

  int index_below(std::size_t size) {
    const auto index = number<std::size_t>();
    require(index < size);
    return int(index);
  }

  expr::Field field(FormSize size) {
    expr::Field read{index_below(size.outputs)};
    for (std::string part = word(); !part.empty(); part = word()) {
      require(part == "diff" || part == "at");
      const int axis = index_below(size.variables);
      if (part == "diff") read.orders[axis] = number<std::uint8_t>();
      if (part == "at") read.site[axis] = number<double>();
    }
    return read;
  }

 private:
  std::istringstream words_;
};

}  // namespace

std::string form_to_text(const problem::Form& form) {
  StepWriter writer;
  std::string unknowns = "unknowns";
  for (const Expr& unknown : form) unknowns += fmt::format(" {}", writer.add(unknown));
  return writer.text + unknowns;
}

problem::Form form_from_text(const std::string& text, FormSize size) {
  std::vector<Expr> steps;
  problem::Form form;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    StepReader step(line);
    const auto earlier = [&] { return steps[step.index_below(steps.size())]; };
    if (const std::string name = step.word(); name == "constant") {
      steps.emplace_back(step.number<double>());
    } else if (name == "variable") {
      steps.push_back(Expr::variable(step.index_below(size.variables)));
    } else if (name == "fitted") {
      steps.push_back(Expr::fitted({step.index_below(size.constants), step.number<double>()}));
    } else if (name == "output") {
      steps.push_back(Expr::field(step.field(size)));
    } else if (name == "unknowns") {
      while (form.size() < size.unknowns) form.push_back(earlier());
    } else {
      const auto named = std::ranges::find(named_ops(), name, &NamedOp::second);
      StepReader::require(named != named_ops().end());
      const Expr left = earlier();
      steps.push_back(
          Expr::apply(named->first, left, operand_count(named->first) == 2 ? earlier() : left));
    }
  }
  StepReader::require(!form.empty());
  return form;
}

}  // namespace reprise::store
