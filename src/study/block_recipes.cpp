#include "study/block_recipes.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "reprise/base/spelling.h"
#include "reprise/study/limits.h"
#include "study/optimizer_keys.h"
#include "study/sweep.h"
#include "study/types.h"

namespace reprise::study {
namespace {

void check_frozen(const train::Recipe& recipe, const Value& block) {
  const int layers = int(recipe.hidden.size());
  if (recipe.frozen.empty() || recipe.frozen.back() < layers) return;
  throw InputError(block.find("freeze")->place,
                   fmt::format("layer {} cannot be frozen: the network has {}",
                               recipe.frozen.back(), counted(layers, "hidden layer")),
                   "Hidden layers count from 0, and the output layer is always trained.");
}

void check_lora(const train::Recipe& recipe, const Value& block) {
  if (recipe.lora_rank == 0) return;
  const Place& place = block.find("lora")->place;
  if (recipe.hidden.size() < 2) {
    throw InputError(
        place,
        "`lora` corrects the matrices between hidden layers, and there is only one hidden layer",
        "Give network.hidden more layers, or use `freeze`.");
  }
  bool has_matrix = false;
  for (int layer = 1; layer < std::ssize(recipe.hidden); ++layer) {
    if (std::ranges::binary_search(recipe.frozen, layer)) continue;
    has_matrix = true;
    const int rows = recipe.hidden[layer], columns = recipe.hidden[layer - 1];
    if (recipe.lora_rank <= std::min(rows, columns)) continue;
    throw InputError(place,
                     fmt::format("a matrix of {} by {} has no correction of rank {}", rows, columns,
                                 recipe.lora_rank),
                     "Lower `lora`, or leave it out to train whole matrices.");
  }
  if (has_matrix) return;
  throw InputError(place, "`freeze` leaves `lora` no matrix between hidden layers to correct",
                   "Freeze fewer layers, or leave out `lora`.");
}

}  // namespace

const std::vector<Key<TrainingChanges>>& training_keys() {
  using Changes = TrainingChanges;
  static const std::vector keys{
      key<Changes>(
          "transfer", "freeze", list_of(count(0, limits::weights), Items::any), "",
          "The hidden layers, counted from 0, whose weights and biases the target keeps fixed.",
          [](Changes& changes, std::vector<int> layers) {
            std::ranges::sort(layers);
            layers.erase(std::unique(layers.begin(), layers.end()), layers.end());
            changes.recipe.frozen = std::move(layers);
          }),
      key<Changes>(
          "transfer", "lora", count(0, limits::weights), "",
          "Low-rank adaptation. The target trains corrections of this rank to the matrices between "
          "hidden "
          "layers, and also the biases and the output layer. With 0, it trains whole matrices.",
          [](Changes& changes, int rank) { changes.recipe.lora_rank = rank; }),
      key<Changes>(
          "transfer", "optimizer", inline_table(R"({ name = "adam", learning_rate = 1e-4 })"), "",
          "The target's own optimiser. It takes the keys of [optimizer], and inherits "
          "those that it leaves out.",
          [](Changes& changes, const Value& table) {
            optim::Settings& optimizer = changes.recipe.optimizer;
            optimizer = read_optimizer(table, "transfer.optimizer", optimizer, changes.epochs);
          }),
  };
  return keys;
}

bool is_training_key(const Path& path) {
  const std::size_t name = path.size() > 2 && block_index(path[1]) ? 2 : 1;
  return path[0] == "transfer" && name < path.size() &&
         std::ranges::count(training_keys(), path[name], &KeyInfo::name) > 0;
}

std::vector<Value> training_tables(const Value& document, const Setting& setting) {
  Value tables;
  tables.assign({"transfer"}, Value{Value::Kind::list, document.place});
  std::vector<Value>& blocks = tables.items[0].items;
  for (const Value& block : document.find("transfer")->items) {
    std::ranges::copy_if(block.items, std::back_inserter(blocks.emplace_back().items),
                         [](const Value& item) {
                           return is_training_key({"transfer", item.key});
                         });
  }
  for (const auto& [name, swept] : setting.swept) {
    if (!name.starts_with("transfer.")) continue;
    const Place& place = document.find("sweep")->find(name)->key_place;
    if (blocks.empty()) {
      throw InputError(place, fmt::format("{} is swept, but there is no transfer", name),
                       "Add a [[transfer]] block.");
    }
    tables.assign(parse_path(name, place), swept_value(document, setting, name));
  }
  return std::move(blocks);
}

void read_block_recipes(const Value& document, int epochs, Setting& setting) {
  setting.block_recipes.clear();
  for (int index = -1; const Value& block : training_tables(document, setting)) {
    ++index;
    if (block.items.empty()) continue;
    TrainingChanges changes{setting.recipe, epochs};
    read_table(training_keys(), block, changes);
    check_frozen(changes.recipe, block);
    check_lora(changes.recipe, block);
    if (train::fingerprint(changes.recipe, {}) != train::fingerprint(setting.recipe, {}))
      setting.block_recipes[index] = std::move(changes.recipe);
  }
}

}  // namespace reprise::study
