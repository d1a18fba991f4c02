#include "study/transfers.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "reprise/base/spelling.h"
#include "reprise/problem/inverse.h"
#include "reprise/problem/notation.h"
#include "reprise/study/signature.h"
#include "study/keys.h"

namespace reprise::study {
namespace {

std::string without_spaces(std::string name) {
  std::erase(name, ' ');
  return name;
}

const std::vector<int>& members(const Value& name, const Catalogue& catalogue) {
  if (const auto found = catalogue.indices.find(name.text); found != catalogue.indices.end()) {
    return found->second;
  }
  const std::string wanted = without_spaces(name.text);
  const bool is_member = wanted.ends_with(']');
  std::vector<std::string> known;
  for (const auto& [each, indices] : catalogue.indices) {
    if (is_member && without_spaces(each) == wanted) return indices;
    if (is_member || !each.ends_with(']')) known.push_back(each);
  }
  throw InputError(name.place, fmt::format("unknown problem '{}'", name.text),
                   suggestion(name.text, known, "problems"));
}

/// The problems of another file, by their names and by their families'.
Catalogue catalogue_of(const std::vector<std::string>& names) {
  Catalogue catalogue;
  for (int index = 0; index < std::ssize(names); ++index) {
    const std::string& name = names[index];
    if (!catalogue.indices.try_emplace(name, std::vector{index}).second) continue;
    if (const std::string_view family = problem::family_of(name); family != name)
      catalogue.indices[std::string(family)].push_back(index);
  }
  return catalogue;
}

/// A problem named both by itself and through its family counts once.
std::vector<int> distinct_problems(const std::vector<Value>& names, const Catalogue& catalogue) {
  std::vector<int> indices;
  std::set<int> seen;
  for (const Value& name : names) {
    std::ranges::copy_if(members(name, catalogue), std::back_inserter(indices),
                         [&](int index) { return seen.insert(index).second; });
  }
  return indices;
}

/// A chain may come back to a problem, so long as each step has a source and target of its own.
std::vector<int> chained_problems(const std::vector<Value>& names, const Catalogue& catalogue) {
  std::vector<int> chain;
  std::set<std::pair<int, int>> steps;
  for (const Value& name : names) {
    for (const int index : members(name, catalogue)) {
      if (!chain.empty() && (chain.back() == index || !steps.emplace(chain.back(), index).second)) {
        throw InputError(
            name.place,
            fmt::format(
                "the chain goes from {} to {}", catalogue.problems[chain.back()].name,
                chain.back() == index ? "itself" : catalogue.problems[index].name + " twice"),
            "Give one of them a second name with `extends`.");
      }
      chain.push_back(index);
    }
  }
  return chain;
}

void check_import(const Transfer& transfer, const TransferTable& table) {
  const auto refuse = [&](const char* cause, const char* remedy) {
    throw InputError(transfer.place, cause, remedy);
  };
  if (!table.chain.empty()) {
    refuse("a chain cannot start `from` another file", "Give `sources` and `targets`.");
  }
  if (transfer.source_epochs) {
    refuse("`source_epochs` cannot go with `from`, since a result file has only final weights",
           "Leave it out, or run the other study with that many epochs.");
  }
  if (std::ranges::count(transfer.reuse, reuse::Reuse::evolve) > 0) {
    refuse(R"("evolve" trains on its sources' problems, and `from` gives only their weights)",
           "Put those problems in this study, or use another `reuse`.");
  }
}

/// Also names each member of a family in the block, so that the resolved study needs no other file.
void read_imports(Value& block, const TransferTable& table, const ProblemsInFile& problems_in_file,
                  Transfer& transfer) {
  check_import(transfer, table);
  if (table.sources.empty()) return;
  if (!problems_in_file) {
    for (const Value& name : table.sources) transfer.imported.push_back(name.text);
    return;
  }
  const auto [names, is_saved] = problems_in_file(transfer);
  transfer.from_saved_weights = is_saved;
  if (is_saved || block.find("from_holds") != nullptr)
    block.assign({"from_holds"},
                 {Value::Kind::text, block.place, 0, is_saved ? "weights" : "results"});
  Value list{Value::Kind::list, block.place};
  try {
    for (const int index : distinct_problems(table.sources, catalogue_of(names))) {
      transfer.imported.push_back(names[index]);
      list.items.push_back({Value::Kind::text, block.place, 0, names[index]});
    }
  } catch (const InputError& error) {
    throw InputError(error.place, fmt::format("{} in {}", error.cause, transfer.from),
                     error.remedy);
  }
  block.assign({"sources"}, list);
}

void check_pairs(const Transfer& transfer) {
  const auto refuse = [&](const std::string& cause, const char* remedy) {
    throw InputError(transfer.place, cause, remedy);
  };
  if (transfer.chain.empty()) {
    const bool has_sources = !transfer.sources.empty() || !transfer.imported.empty();
    if (!has_sources || transfer.targets.empty()) {
      refuse(has_sources ? "the transfer has no `targets`" : "the transfer has no `sources`",
             "Give both `sources` and `targets`, or else `chain`.");
    }
    if (transfer.sources.size() == 1 && transfer.sources == transfer.targets) {
      refuse("the transfer pairs a problem only with itself",
             "Name another source or target. `extends` gives a problem a second name.");
    }
  } else if (!transfer.sources.empty() || !transfer.targets.empty()) {
    refuse("the transfer has both a `chain` and `sources` or `targets`",
           "Put the chain in a block of its own.");
  } else if (transfer.chain.size() < 2) {
    refuse("the chain has only one problem", "Name at least two problems, or one that has `vary`.");
  } else if (const auto way = std::ranges::find_if(transfer.reuse, reuse::takes_many);
             way != transfer.reuse.end()) {
    refuse(fmt::format(R"("{}" draws on several sources, and a chain has only one at each step)",
                       traits(*way).name),
           "Give `sources` and `targets`, or another `reuse`.");
  }
}

void check_shapes(const Transfer& transfer, const Problems& problems) {
  const auto described = [&](int index) {
    const auto [inputs, outputs, sides] = Signature(problems[index]);
    return fmt::format("{} has {} and {}{}", problems[index].name,
                       counted(double(inputs), "variable"), counted(double(outputs), "unknown"),
                       sides > 0 ? fmt::format(" on each of {} sides", sides) : "");
  };
  const int first = (!transfer.chain.empty() ? transfer.chain
                     : transfer.from.empty() ? transfer.sources
                                             : transfer.targets)
                        .front();
  for (const auto* list : {&transfer.chain, &transfer.targets, &transfer.sources}) {
    for (const int other : *list) {
      if (Signature(problems[other]) == Signature(problems[first])) continue;
      throw InputError(transfer.place,
                       fmt::format("the networks differ in shape: {}, but {}", described(first),
                                   described(other)),
                       "Transfer only between problems with the same numbers of variables, of "
                       "unknowns and of layers of material.");
    }
  }
}

void check_inverse_ways(const Transfer& transfer, const Problems& problems) {
  for (const reuse::Reuse way : transfer.reuse) {
    if (way != reuse::Reuse::evolve && way != reuse::Reuse::basis) continue;
    for (const auto* list : {&transfer.targets, &transfer.sources}) {
      for (const int index : *list) {
        if (!is_inverse(problems[index])) continue;
        throw InputError(transfer.place,
                         fmt::format(R"("{}" cannot take {}, which has `fit` or `data`)",
                                     traits(way).name, problems[index].name),
                         R"(Use "copy", "refit", "guarded" or "auto".)");
      }
    }
  }
}

}  // namespace

Transfer read_transfer(Value& block, const Catalogue& catalogue, const Study& study,
                       const ProblemsInFile& problems_in_file) {
  TransferTable table;
  read_table(transfer_keys(), block, table);
  Transfer transfer = std::move(table.transfer);
  transfer.place = block.place;
  if (transfer.from.empty()) {
    transfer.from_saved_weights = false;
    transfer.sources = distinct_problems(table.sources, catalogue);
  } else {
    read_imports(block, table, problems_in_file, transfer);
  }
  transfer.targets = distinct_problems(table.targets, catalogue);
  transfer.chain = chained_problems(table.chain, catalogue);
  check_pairs(transfer);
  if (!transfer.name.empty() &&
      std::ranges::count(study.transfers, transfer.name, &Transfer::name) > 0) {
    throw InputError(block.find("name")->place,
                     fmt::format("two transfers are named '{}'", transfer.name),
                     "Give each a name of its own, so that tables can tell them apart.");
  }
  std::set<const problem::Problem*> checked;
  for (const Setting& setting : study.settings) {
    if (!checked.insert(setting.problems.data()).second) continue;
    check_shapes(transfer, setting.problems);
    check_inverse_ways(transfer, setting.problems);
  }
  return transfer;
}

}  // namespace reprise::study
