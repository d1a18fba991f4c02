#include "study/keys.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "reprise/study/limits.h"
#include "study/block_recipes.h"
#include "study/fitted_constants.h"
#include "study/measurements.h"
#include "study/network_keys.h"
#include "study/optimizer_keys.h"
#include "study/schedule.h"
#include "study/types.h"
#include "study/vary.h"

namespace reprise::study {
namespace {

using train::Recipe;

Type<std::vector<std::int64_t>> seeds() {
  const auto number = whole(1, limits::seeds);
  const auto list = list_of(whole(0, 999'999'999'999'999), Items::distinct);
  return {number.description + ", or a list of seeds, each from 0", [=](const Value& value) {
            if (value.is(Value::Kind::list)) return list.read(value);
            std::vector<std::int64_t> all(number.read(value));
            std::iota(all.begin(), all.end(), 0);
            return all;
          }};
}

Type<std::vector<int>> layers() {
  const auto list = list_of(count(1, limits::weights), Items::some);
  return {list.description, [=](const Value& value) {
            if (value.items.size() > limits::layers) {
              throw Mismatch{&value, fmt::format("The limit is {} layers.", limits::layers)};
            }
            return list.read(value);
          }};
}

template <typename T>
Type<std::map<std::string, T>> table_of(const Type<T>& item) {
  return {"a table that gives each name " + item.description, [=](const Value& value) {
            if (!value.is(Value::Kind::table))
              throw Mismatch{&value, "Write { name = ..., other = ... }."};
            std::map<std::string, T> table;
            for (const Value& each : value.items) table[each.key] = item.read(each);
            return table;
          }};
}

/// The counts of `points`, with their place.
Type<std::pair<std::vector<int>, Place>> points() {
  const auto list = list_of(count(2, limits::points), Items::some);
  return {R"("auto", or )" + list.description, [=](const Value& value) {
            const bool is_auto = value.is(Value::Kind::text) && value.text == "auto";
            return std::pair(is_auto ? std::vector<int>() : list.read(value), value.place);
          }};
}

/// Text on one line, and not empty.
Type<std::string> label(const std::string& description) {
  const Type<Value> any = text(description);
  return {
      any.description, [=](const Value& value) {
        std::string given = any.read(value).text;
        if (!given.empty() && std::ranges::none_of(given, [](unsigned char c) { return c < ' '; }))
          return given;
        throw Mismatch{&value, "Write some text, on one line and without tabs."};
      }};
}

/// Nothing for "auto".
template <typename Enum>
Type<std::optional<Enum>> auto_or_choice() {
  std::vector<std::string> words(names<Enum>.begin(), names<Enum>.end());
  words.insert(words.begin(), "auto");
  const auto index = word(words);
  return {index.description, [=](const Value& value) {
            const int chosen = index.read(value);
            return chosen == 0 ? std::nullopt : std::optional(Enum(chosen - 1));
          }};
}

void set_error_points(Recipe& recipe, const WordOrCount& given) {
  using Kind = train::ErrorPoints::Kind;
  const Kind kind = !given.word ? Kind::even : given.word == 0 ? Kind::midpoints : Kind::training;
  recipe.error_points = {kind, given.count};
}

/// Puts them before the keys of `error`.
std::vector<Key<Recipe>> with_optimizer_keys(std::vector<Key<Recipe>> keys) {
  for (const Key<optim::Settings>& own : optimizer_keys()) {
    const auto read = [&own](const Value& value, Recipe& recipe) {
      own.read(value, recipe.optimizer);
    };
    keys.insert(std::ranges::find(keys, "error", &KeyInfo::section), {own, read});
  }
  return keys;
}

}  // namespace

std::string KeyInfo::full_name() const {
  return section + (section == "problem" ? ".NAME." : ".") + name;
}

const std::vector<Key<Study>>& study_keys() {
  static const std::vector keys{
      key<Study>(
          "study", "methods", list_of(choice<problem::Method>(), Items::distinct),
          R"(["penalty", "trial"])",
          "How the conditions are imposed. `penalty` adds them to the loss (soft constraints), "
          "and `trial` builds them into a trial solution (hard constraints). "
          "The default leaves out `trial` for a problem that has no trial solution.",
          &Study::methods),
      key<Study>(
          "study", "seeds", seeds(), "25",
          "Each training is repeated once for each seed. A number N means the seeds 0 to N-1.",
          &Study::seeds),
      key<Study>(
          "study", "epochs", count(0, limits::epochs), "2000",
          "The number of updates of the weights in a run. Each uses all the training points.",
          [](Study& study, int epochs) { study.schedule.epochs = epochs; }),
      key<Study>("study", "target_error", positive(), "",
                 "An RMS error, in the problem's units. The summary then also says how much sooner "
                 "reuse reaches it.",
                 &Study::target_error),
      // After `epochs`, which it needs.
      key<Study>("output", "record", word_or_count({"log"}, 1, limits::epochs), "1",
                 "A number N keeps every Nth epoch of the learning curves, and `log` keeps about "
                 "64 epochs, spaced logarithmically. The first and "
                 "last are always kept.",
                 [](Study& study, const WordOrCount& step) {
                   const int epochs = study.schedule.epochs;
                   study.schedule.kept =
                       step.word ? log_epochs(epochs) : every_nth_epoch(epochs, step.count);
                 }),
  };
  return keys;
}

const std::vector<Key<Recipe>>& recipe_keys() {
  static const std::vector keys = with_optimizer_keys({
      key<Recipe>("study", "penalty", positive(), "10",
                  "The weight of the conditions in the loss of the `penalty` method.",
                  &Recipe::penalty),
      key<Recipe>("network", "hidden", layers(), "[10]",
                  "The number of units in each hidden layer.", &Recipe::hidden),
      key<Recipe>("network", "activation", choice<network::Activation>(), R"("sigmoid")",
                  "The activation of the hidden units. The last two are radial basis functions, "
                  "and allow only one hidden layer.",
                  &Recipe::activation),
      key<Recipe>("network", "fourier", inline_table("{ count = 32, scale = 2 }"), "",
                  "Puts fixed random Fourier features of the inputs before the first layer.",
                  read_fourier),
      key<Recipe>("network", "grow", inline_table("{ from = 4, every = 100 }"), "",
                  "Starts one hidden layer with few units, and adds more where the residual is "
                  "largest, up to `hidden`.",
                  read_growth),
      key<Recipe>("network", "init", auto_or_choice<network::Init>(), R"("auto")",
                  "How the starting weights are drawn. `uniform` draws them from [-1, 1]. "
                  "`glorot` shrinks them with the layer's width, and has biases of 0. `auto` is "
                  "`uniform` for one hidden layer, and `glorot` for more or with Fourier features.",
                  &Recipe::init),
      key<Recipe>("network", "scale", word({"auto", "none"}), R"("auto")",
                  "Whether the inputs, the outputs and the terms of the loss are scaled to the "
                  "problem's own sizes, so that its units do not matter.",
                  [](Recipe& recipe, int index) { recipe.scale = index == 0; }),
      key<Recipe>(
          "network", "precision", choice<network::Precision>(), R"("float64")",
          "The precision of the network's arithmetic in training. Weights, long sums and final "
          "errors "
          "stay in float64.",
          [](Recipe& recipe, network::Precision precision) { recipe.precision = precision; }),
      key<Recipe>(
          "error", "points", word_or_count({"midpoints", "training"}, 2, limits::points),
          R"("midpoints")",
          "The points at which each epoch's error is measured. `midpoints` are the centres "
          "of the training grid's cells, `training` is that grid itself, and a number gives "
          "the points along each axis. Under `sample` or on a shape, the points are "
          "scattered and training never sees them. `midpoints` then means as many as "
          "training has, and a number counts them all.",
          set_error_points),
  });
  return keys;
}

const std::vector<Key<ProblemTable>>& problem_keys() {
  using Table = ProblemTable;
  static const std::vector keys{
      key<Table>("problem", "unknowns", list_of(text("a name"), Items::distinct), "",
                 "The functions to find. Required.", &Table::unknowns),
      key<Table>(
          "problem", "domain", list_of(text(R"(a range such as "0 <= x <= 1")"), Items::some), "",
          "A range for each variable, in the order in which conditions take their arguments. Any "
          "further entries are inequalities that make a [shape](shapes.md). Required.",
          &Table::domain),
      key<Table>("problem", "regions", table_of(text(R"(a test such as "x^2 + y^2 <= 1")")), "",
                 "Names for parts of space, for use in `domain`, in `if` and after the `on` of a "
                 "condition.",
                 [](Table& table, std::map<std::string, Value> own) {
                   own.merge(table.regions);
                   table.regions = std::move(own);
                 }),
      key<Table>("problem", "equations", list_of(text("an equation"), Items::some), "",
                 "The differential equations, such as `u_t = k*u_xx`. Required.",
                 &Table::equations),
      key<Table>("problem", "conditions", list_of(text("an equation"), Items::any), "[]",
                 "The boundary and initial conditions, such as `u(0, t) = 1` or "
                 "`u_n = 0 on boundary where x > 0`.",
                 &Table::conditions),
      key<Table>("problem", "parameters", table_of(formula()), "",
                 "Names for use in the problem's formulas, in its domain and in one another.",
                 [](Table& table, std::map<std::string, Value> own) {
                   own.merge(table.parameters);
                   table.parameters = std::move(own);
                 }),
      key<Table>("problem", "fit", table_of(fitted_constant()), "",
                 "The constants to find from the data, with their first guesses. Where "
                 "`parameters` or `vary` also gives one, that is its true "
                 "value, which training never sees; see [inverse.md](inverse.md).",
                 &Table::fit),
      key<Table>("problem", "data", list_of(data_source(), Items::any), "",
                 "Measurements that the solution is fitted to, from a file or made up.",
                 &Table::data),
      key<Table>("problem", "points", points(), R"("auto")",
                 "The number of training points along each axis of a grid, ends included. A list "
                 "gives each axis its own. `auto` is "
                 "10. On a shape, or with over 4 variables, `auto` is instead a `sample` of 500 "
                 "points for each variable.",
                 [](Table& table, const std::pair<std::vector<int>, Place>& given) {
                   std::tie(table.points, table.points_place) = given;
                   table.sample.reset();
                 }),
      key<Table>("problem", "grid", auto_or_choice<problem::GridKind>(), R"("auto")",
                 "How the grid's points are spaced. `midpoints` keeps the equations off the "
                 "boundary, which a term such as 1/r needs at r = "
                 "0. `auto` is `midpoints` in such a case, and otherwise `uniform`.",
                 &Table::grid),
      key<Table>("problem", "sample", inline_table("{ interior = 1000 }"), "",
                 "Scattered training points, in place of `points` and `grid`; see "
                 "[training.md](training.md#points).",
                 [](Table& table, const Value& own) {
                   read_sample(own, table.sample ? *table.sample : table.sample.emplace());
                 }),
      key<Table>("problem", "guess", list_of(formula(), Items::any), "",
                 "A rough solution for each unknown. Where a nonlinear problem has several "
                 "solutions, it picks the one to find.",
                 &Table::guess),
      key<Table>("problem", "exact", list_of(formula(), Items::any), "",
                 "The exact solution for each unknown, against which errors are measured. Without "
                 "it, a classical solver computes a reference.",
                 &Table::exact),
      key<Table>("problem", "reference", text("a path"), "",
                 "A [point file](commands.md#point-files) with the solution "
                 "from another program, in place of `exact`. Errors are taken at its points.",
                 &Table::reference),
      key<Table>("problem", "skip", choice<problem::Method>(), "",
                 "A method that this problem is not trained under. It counts only in a study of "
                 "both methods.",
                 &Table::skip),
      key<Table>(
          "problem", "extends", text("a problem's name"), "",
          "The problem whose keys this one inherits, except for `exact`, `reference`, `skip` and "
          "`vary`. Parameters, regions and the keys of `sample` are merged by name.",
          &Table::extends),
      key<Table>(
          "problem", "vary", table_of(varied_values()), "",
          "Makes a family, with one problem for each combination of parameter values, named like "
          "`NAME[a=1,b=2]`. A range may add `spacing = \"log\"`.",
          &Table::vary),
  };
  return keys;
}

const std::vector<Key<TransferTable>>& transfer_keys() {
  using Table = TransferTable;
  const auto problems = [](Items rule) { return list_of(text("a problem's name"), rule); };
  static const std::vector keys{
      key<Table>("transfer", "name", label("a label"), "",
                 "A label for the block's runs in tables and figures.",
                 [](Table& table, const std::string& name) { table.transfer.name = name; }),
      key<Table>("transfer", "sources", problems(Items::distinct), "",
                 "The problems whose trained weights are reused. The name of a family stands for "
                 "all its members.",
                 &Table::sources),
      key<Table>("transfer", "from", label("a path"), "",
                 "A result file or a file of saved weights, in which `sources` are looked up. The "
                 "path is relative to the study's file. A problem may then be its own source.",
                 [](Table& table, const std::string& path) { table.transfer.from = path; }),
      key<Table>("transfer", "from_holds", word({"results", "weights"}), "",
                 "What the file of `from` holds. Leave it out: the program fills it in, so that "
                 "results can be read without that file.",
                 [](Table& table, auto word) { table.transfer.from_saved_weights = word == 1; }),
      key<Table>("transfer", "targets", problems(Items::distinct), "",
                 "The problems that start from those weights. Each is paired with every source but "
                 "itself.",
                 &Table::targets),
      key<Table>("transfer", "chain", problems(Items::some), "",
                 "A curriculum, in place of `sources` and `targets`. Each problem starts from the "
                 "weights of the one before.",
                 &Table::chain),
      key<Table>(
          "transfer", "reuse", list_of(choice<reuse::Reuse>(1), Items::distinct), R"("copy")",
          "How the weights are reused; see [reuse.md](reuse.md).",
          [](Table& table, const std::vector<reuse::Reuse>& ways) { table.transfer.reuse = ways; }),
      key<Table>("transfer", "source_epochs", count(0, limits::epochs), "",
                 "The epochs for which the sources are trained. The default is `study.epochs`.",
                 [](Table& table, int epochs) { table.transfer.source_epochs = epochs; }),
      key<Table>(
          "transfer", "source_method", choice<problem::Method>(), "",
          "The method under which the sources are trained. The default is the target's.",
          [](Table& table, problem::Method method) { table.transfer.source_method = method; }),
  };
  return keys;
}

const std::vector<const KeyInfo*>& all_keys() {
  static const auto all = [] {
    std::vector<const KeyInfo*> keys;
    const auto add = [&](const auto& list) {
      for (const KeyInfo& each : list) {
        const auto last =
            std::ranges::find(keys.rbegin(), keys.rend(), each.section, &KeyInfo::section);
        keys.insert(last == keys.rend() ? keys.end() : last.base(), &each);
      }
    };
    add(study_keys());
    add(recipe_keys());
    add(problem_keys());
    add(transfer_keys());
    add(training_keys());
    return keys;
  }();
  return all;
}

}  // namespace reprise::study
