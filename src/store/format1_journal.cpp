#include <algorithm>
#include <array>
#include <utility>

#include "format1.h"
#include "frame.h"
#include "reprise/base/fingerprint.h"
#include "reprise/expr/folding.h"
#include "reprise/expr/subformulas.h"

namespace reprise::store::format1 {
namespace {

using expr::Op;
using optim::Algorithm;

constexpr std::uint64_t journal_format = 0x01'65'73'69'72'70'65'72;
constexpr int numerics_version = 1;

/// The number that a value had, given all the values in their order of that time.
template <typename Enum>
std::ptrdiff_t number_of(Enum value, std::initializer_list<Enum> order) {
  return std::ranges::find(order, value) - order.begin();
}

/// Remembers the parts that it has seen, since a formula may use one many times.
class FormulaDigests {
 public:
  std::uint64_t of(const expr::Expr& formula) {
    return known_(formula,
                  [&](const expr::Expr& part, const auto& /*of*/) { return digest_of(part); });
  }

 private:
  std::uint64_t digest_of(const expr::Expr& formula) {
    Fingerprint digest;
    digest.add(number_of(
        formula.op(),
        {Op::constant, Op::variable, Op::field, Op::add,  Op::subtract, Op::multiply, Op::divide,
         Op::power,    Op::negate,   Op::sin,   Op::cos,  Op::tan,      Op::asin,     Op::acos,
         Op::atan,     Op::sinh,     Op::cosh,  Op::tanh, Op::asinh,    Op::acosh,    Op::atanh,
         Op::exp,      Op::log,      Op::sqrt,  Op::abs,  Op::sign,     Op::erf}));
    if (formula.is_constant()) {
      digest.add(formula.value());
    } else if (formula.op() == Op::variable) {
      digest.add(formula.axis());
    } else if (formula.op() == Op::field) {
      constexpr int variables = 4;
      const expr::Field& field = formula.field();
      digest.add(field.unknown);
      for (int axis = 0; axis < variables; ++axis) {
        const std::optional<double>& held = field.site[axis];
        digest.add(field.orders[axis]).add(held.has_value()).add(held.value_or(0));
      }
    } else {
      const bool binary = operand_count(formula.op()) == 2;
      digest.add(of(formula.left())).add(of(binary ? formula.right() : formula.left()));
    }
    return digest.value();
  }

  expr::Walk<std::uint64_t> known_;
};

std::uint64_t problem_digest(const problem::Problem& problem) {
  Fingerprint digest;
  digest.add(problem.dimension()).add(problem.unknowns.size()).add(problem.grid);
  for (const problem::Axis& axis : problem.domain) digest.add(axis.low).add(axis.high);
  for (const int count : problem.points) digest.add(count);
  FormulaDigests formulas;
  const auto add = [&](const auto& statements) {
    digest.add(statements.size());
    for (const auto& statement : statements) digest.add(formulas.of(statement.formula));
  };
  add(problem.equations);
  add(problem.conditions);
  add(problem.exact);
  add(problem.guess);
  return digest.value();
}

std::uint64_t recipe_digest(const train::Recipe& recipe, problem::Method method) {
  Fingerprint digest;
  digest.add(numerics_version).add(method).add(recipe.activation).add(recipe.scale);
  digest.add(recipe.error_points.kind).add(recipe.error_points.count).add(recipe.hidden.size());
  for (const int units : recipe.hidden) digest.add(units);
  if (method == problem::Method::penalty) digest.add(recipe.penalty);
  const optim::Settings& of = recipe.optimizer;
  digest.add(number_of(of.algorithm,
                       {Algorithm::rprop_plus, Algorithm::irprop_minus, Algorithm::irprop_plus,
                        Algorithm::adam, Algorithm::lbfgs, Algorithm::lm}));
  if (of.algorithm == Algorithm::adam) {
    digest.add(of.learning_rate).add(of.beta1).add(of.beta2).add(of.epsilon);
  } else if (of.algorithm == Algorithm::lbfgs) {
    digest.add(of.history);
  } else if (of.algorithm == Algorithm::lm) {
    digest.add(of.damping);
  } else {
    digest.add(of.initial_step).add(of.grow).add(of.shrink).add(of.min_step).add(of.max_step);
  }
  return digest.value();
}

/// What decided which runs a shard had.
double shard_cost(const study::Study& study, const study::Kind& kind) {
  const problem::Problem& problem = target_of(study, kind);
  const train::Recipe& recipe = study.settings[kind.setting].recipe;
  const double weights = train::shape_of(problem, recipe).weight_count();
  double cost = weights * (recipe.optimizer.algorithm == Algorithm::lm ? weights + 10 : 10);
  for (const int count : problem.points) cost *= count;
  return cost * (kind.epochs + 100) * (kind.stage < 0 ? 1 : kind.members.count);
}

/// A journal has only the study as written, and names its runs by their identities alone.
Scope old_scope(const study::Source& source, study::Shard shard) {
  const expr::LibmFolding as_released;
  study::Study study = study::load({source.file, resolve(source), {}});
  study.source = source;
  Fingerprint kept;
  for (const int epoch : study.schedule.kept) kept.add(epoch);
  const auto old_identity = [&](const study::Kind& kind, std::size_t) {
    Fingerprint digest;
    digest.add(problem_digest(target_of(study, kind)));
    digest.add(recipe_digest(study.settings[kind.setting].recipe, kind.method));
    return digest.add(kind.epochs).add(kept.value()).value();
  };
  study::Plan plan = study::make_plan(study, {.baseline = old_identity});
  std::vector<std::uint32_t> runs = study::runs_of(study, plan, shard, shard_cost);
  return {std::make_shared<const Catalog>(std::move(study), std::move(plan), numerics_version),
          shard, std::move(runs)};
}

ModelFacts unpack_old_facts(Unpacker& from) {
  ModelFacts facts;
  problem::Scales& scales = facts.scales;
  for (auto* list :
       {&scales.centre, &scales.radius, &scales.unknown, &scales.equation, &scales.condition}) {
    *list = from.list<std::vector<double>>();
  }
  scales.unit_factor = from.value<std::int32_t>() != 0;
  facts.reference = reference::Kind(from.value<std::int32_t>());
  facts.reference_error = from.value<double>();
  facts.epoch_operations = from.value<double>();
  return facts;
}

RecordHead unpack_old_head(Unpacker& from) {
  RecordHead head{from.value<std::uint64_t>(),
                  from.value<std::int64_t>(),
                  from.value<std::uint32_t>(),
                  from.value<std::uint32_t>(),
                  {}};
  Outcome& outcome = head.outcome;
  outcome.choice = from.value<std::int32_t>();
  outcome.status = train::Status(from.value<std::array<std::uint8_t, 4>>()[0]);  // and padding
  train::FinalErrors& errors = outcome.errors;
  for (double* number : {&outcome.setup_epochs, &outcome.step_scale, &outcome.library_epochs,
                         &outcome.last_rms, &errors.rms, &errors.relative_rms, &errors.max_error,
                         &errors.residual, &errors.training_residual, &errors.steepness}) {
    *number = from.value<double>();
  }
  return head;
}

void index_batch(Unpacker& from, std::uint64_t end, JournalIndex& index) {
  const auto model = from.value<std::uint64_t>();
  from.value<double>();  // the seconds spent
  if (from.value<std::uint64_t>() != 0) index.facts.try_emplace(model, unpack_old_facts(from));
  while (!from.rest().empty()) {
    const RecordHead head = unpack_old_head(from);
    index.entries.push_back({head, end - from.rest().size()});
    from.bytes(2 * head.size_of(final_weights) + 3 * head.size_of(rms));
  }
}

}  // namespace

bool is_journal(const File& file) {
  const Bytes start = file.read_up_to(0, sizeof journal_format);
  return std::ranges::equal(start, std::as_bytes(std::span(&journal_format, 1)));
}

JournalIndex index_journal(const File& file) {
  JournalIndex index;
  index.complete_facts = complete_facts;
  std::optional<std::pair<study::Source, study::Shard>> last_study;
  scan_frames(file, journal_format, UINT64_MAX, [&](ByteView frame, std::uint64_t offset) {
    if (Unpacker from(frame); from.value<FrameHead>().type == FrameHead::Type::study) {
      last_study = {unpack_source(from), from.value<study::Shard>()};
      index.replaces = from.value<std::uint64_t>();
    } else {
      index_batch(from, offset + frame.size(), index);
    }
  });
  if (!last_study) return index;
  const Scope& scope = index.scope.emplace(old_scope(last_study->first, last_study->second));
  for (const auto& [model, facts] : index.facts) {
    if (scope.catalog->kind_of(model) >= 0) continue;
    throw InputError({file.path()},
                     "release 0.1.0 wrote this journal under another libm, which it cannot be read "
                     "without",
                     "Read it, or finish the study, on the system that began it. The finished file "
                     "reads anywhere.");
  }
  return index;
}

}  // namespace reprise::store::format1
