#include "source_runs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "reprise/base/spelling.h"
#include "reprise/study/names.h"
#include "state.h"

namespace reprise::store {
namespace {

using study::Kind;

std::string shape_text(const network::Shape& shape) {
  return fmt::format("{}, [{}] {} units and {}", counted(shape.inputs, "input"),
                     fmt::join(shape.hidden, ", "), study::name_of(shape.activation),
                     counted(shape.outputs, "output"));
}

network::Shape shape_in(const study::Study& study, const Kind& kind) {
  network::Shape shape = train::shape_of(target_of(study, kind), recipe_of(study, kind));
  shape.constants = 0;
  return shape;
}

/// Whether two settings have the same value for each key that both sweep.
bool agree(const study::Setting& a, const study::Setting& b) {
  return std::ranges::all_of(a.swept, [&](const auto& entry) {
    const auto other = b.swept.find(entry.first);
    return other == b.swept.end() || other->second.text == entry.second.text;
  });
}

class SourceFinder {
 public:
  SourceFinder(const Results& file, const study::Study& study, const Kind& import)
      : file_(file), study_(study), import_(import) {}

  SourceRuns find() {
    const study::Plan& plan = file_.plan();
    for (const Kind& kind : std::span(plan.kinds).first(plan.listed)) {
      if (kind.baseline < 0 && target_of(other(), kind).name == source_name(study_, import_))
        kinds_.push_back(&kind);
    }
    // A file of `solve` has a plan for all of its study's problems, but only one run.
    if (file_.state().solve)
      std::erase_if(kinds_, [&](const Kind* kind) { return rows(*kind).size() == 0; });
    const bool is_only_run = kinds_.size() * plan.seeds == 1;
    if (!is_only_run) keep_same_method_and_setting();
    keep_same_shape();
    if (kinds_.size() > 1) keep_same_recipe();
    return {int(kinds_[0] - plan.kinds.data()), is_only_run, rows_by_seed(is_only_run)};
  }

 private:
  const study::Study& other() const { return file_.study(); }
  const study::Setting& setting() const { return study_.settings[import_.setting]; }
  Results::Range rows(const Kind& kind) const {
    return file_.rows_of(int(&kind - file_.plan().kinds.data()));
  }

  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const {
    const study::Transfer& block = study_.transfers[import_.block];
    throw InputError(block.place,
                     fmt::format("in {}, {} {}", block.from, source_name(study_, import_), cause),
                     remedy);
  }

  void keep_same_method_and_setting() {
    const problem::Method found = kinds_[0]->method;
    std::erase_if(kinds_, [&](const Kind* kind) { return kind->method != import_.method; });
    if (kinds_.empty()) {
      refuse(fmt::format("has no run under `{}`", study::name_of(import_.method)),
             fmt::format(R"(Give the transfer source_method = "{}", or change study.methods.)",
                         study::name_of(found)));
    }
    std::erase_if(kinds_, [&](const Kind* kind) {
      return !agree(other().settings[kind->setting], setting());
    });
    if (kinds_.empty())
      refuse("has no run with " + setting().name, "Sweep only values that the file has.");
  }

  void keep_same_shape() {
    const network::Shape found = shape_in(other(), *kinds_[0]), own = shape_in(study_, import_);
    std::erase_if(kinds_, [&](const Kind* kind) { return shape_in(other(), *kind) != own; });
    if (!kinds_.empty()) {
      if (target_of(other(), *kinds_[0]).fitted.size() <= target_of(study_, import_).fitted.size())
        return;
      refuse("has more fitted constants than the targets", "Put it in this study, as a source.");
    }
    refuse(
        fmt::format("has another shape of network: {}, where the targets have {}",
                    shape_text(found), shape_text(own)),
        std::string("Give this study the same network.hidden and network.activation, and "
                    "targets with as many variables and unknowns.") +
            (file_.state().solve ? " `reprise solve --library` takes networks of any shape." : ""));
  }

  /// The other study swept a key that this one does not, so the values here pick the setting.
  void keep_same_recipe() {
    const std::string example = other().settings[kinds_[0]->setting].name;
    std::erase_if(kinds_, [&](const Kind* kind) {
      return train::fingerprint(recipe_of(other(), *kind), import_.method) !=
             train::fingerprint(setting().recipe, import_.method);
    });
    const auto is_like_first = [&](const Kind* kind) { return kind->twin == kinds_[0]->twin; };
    if (!kinds_.empty() && std::ranges::all_of(kinds_, is_like_first)) return;
    refuse("was trained in several settings, such as " + example,
           "Sweep the same keys here, if only with one value each.");
  }

  std::vector<std::size_t> rows_by_seed(bool is_only_run) const {
    std::unordered_map<std::int64_t, std::size_t> by_seed;
    const Results::Range range = rows(*kinds_[0]);
    for (std::size_t row = range.first; row < range.last; ++row)
      by_seed[other().seeds[file_.rows()[row].seed_index]] = row;
    std::vector<std::size_t> found;
    for (const std::int64_t seed : study_.seeds) {
      const auto row = is_only_run ? by_seed.begin() : by_seed.find(seed);
      if (row == by_seed.end()) {
        refuse(fmt::format("has no run of seed {}", seed),
               file_.finished() && file_.shard().count == 1
                   ? "Give study.seeds only seeds that the file has, or run its study with more."
                   : "Finish that file's study first, and merge its shards.");
      }
      found.push_back(row->second);
    }
    return found;
  }

  const Results& file_;
  const study::Study& study_;
  const Kind& import_;
  std::vector<const Kind*> kinds_;  // that are still in question
};

}  // namespace

SourceRuns find_source_runs(const Results& file, const study::Study& study, const Kind& import) {
  return SourceFinder(file, study, import).find();
}

std::string scale_warning(const Results& file, const SourceRuns& runs, const study::Study& study,
                          const Kind& import) {
  const train::Recipe& own = recipe_of(study, import);
  const train::Recipe& theirs = recipe_of(file.study(), file.plan().kinds[runs.kind]);
  const bool was_centred = !file.state().complete_facts;
  if (own.scale == theirs.scale && (was_centred || !own.scale)) return "";
  const study::Transfer& block = study.transfers[import.block];
  return located(block.place,
                 fmt::format("{}, so its weights may stand for other functions here",
                             own.scale == theirs.scale
                                 ? "release 0.1.0 did not centre the outputs in " + block.from
                                 : block.from + " has another network.scale"));
}

}  // namespace reprise::store
