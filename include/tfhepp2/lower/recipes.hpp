#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "tfhepp2/base/exclusive.hpp"
#include "tfhepp2/graph/passes/choose_lowering.hpp"
#include "tfhepp2/ir/operation.hpp"

namespace tfhepp2::detail {

/// The recipes that were chosen so far, and the operands for which there is none. Threads may share it.
class Recipes {
 public:
  /// As `choose_lowering`, for an operation on operands of this form.
  [[gnu::noinline]] std::shared_ptr<const Recipe> find(const Model& model, const Aim& aim, const Op& op,
                                                       const Form& form, Lowering lower) {
    const SharedData data = op.attributes().data;
    if (form.wires.size() > most_recipe_operands || (data && data->bytes > most_bytes / 16))
      return choose_lowering(model, aim, form, lower);
    Entry entry{key_of(model, aim, op, form), data, nullptr};
    std::uint64_t hash = data ? data->hash : 0;
    for (const std::uint64_t word : entry.key) hash = hash_in(hash, word);
    if (!look_up(entry, hash)) {
      try {
        entry.recipe = choose_lowering(model, aim, form, lower);
      } catch (const Unreadable&) {  // NOLINT(*-empty-catch): the entry says so by having no recipe
      }
      keep(entry, hash);
    }
    if (!entry.recipe) throw Unreadable();
    return entry.recipe;
  }

 private:
  // All is forgotten at this size, by a rough one for a node with its operands, and for a table beside its entries.
  static constexpr std::size_t most_bytes = std::size_t{32} << 20U;
  static constexpr std::size_t node_bytes = 256;

  struct Entry {
    LeanVector<std::uint64_t> key;
    SharedData data;
    std::shared_ptr<const Recipe> recipe;
  };

  struct Cache {
    LeanVector<Entry> entries;
    HashIndex index;
    std::size_t bytes = 0;
  };

  /// All that a recipe can depend on, but for the operation's data.
  static LeanVector<std::uint64_t> key_of(const Model& model, const Aim& aim, const Op& op, const Form& form) {
    LeanVector<std::uint64_t> key{reinterpret_cast<std::uintptr_t>(&model),
                                  2 * aim.threads + (aim.is_lazy ? 1 : 0),
                                  reinterpret_cast<std::uintptr_t>(op.definition),
                                  static_cast<unsigned>(op.number),
                                  op.operands.size(),
                                  op.results.size()};
    const auto add = [&](WordType type) {
      key.push_back(std::uint64_t{type.bits} << 8U | unsigned{type.kind} << 1U | (type.is_signed ? 1U : 0U));
    };
    for (const WordType& type : op.results) add(type);
    for (std::size_t i = 0; i < op.operands.size(); ++i) add(op.operand_type(i));
    form.describe(key);
    return key;
  }

  /// Gives an entry the recipe of an equal one, and returns whether there is one.
  bool look_up(Entry& wanted, std::uint64_t hash) {
    const auto cache = cache_.lock();
    const std::uint32_t found = cache->index.find(hash, [&](std::uint32_t i) {
      const Entry& entry = cache->entries[i];
      return entry.key == wanted.key &&
             (entry.data == wanted.data || (entry.data && wanted.data && entry.data->equals(*wanted.data)));
    });
    if (found != none) wanted.recipe = cache->entries[found].recipe;
    return found != none;
  }

  TFHEPP2_RARE void keep(const Entry& entry, std::uint64_t hash) {
    const auto cache = cache_.lock();
    if (cache->bytes > most_bytes) *cache = {};
    cache->entries.push_back(entry);
    const auto number = static_cast<std::uint32_t>(cache->entries.size() - 1);
    cache->index.find_or_add(hash, number, [](std::uint32_t) { return false; });
    cache->bytes += sizeof(std::uint64_t) * entry.key.size() + (entry.data ? entry.data->bytes : 0);
    if (!entry.recipe) return;
    const Graph& graph = entry.recipe->graph;
    cache->bytes += node_bytes * (graph.nodes().size() + graph.tables().size()) + graph.table_bytes();
  }

  Exclusive<Cache> cache_;
};

}  // namespace tfhepp2::detail
