#pragma once

// A recorded program, with the values that are pending in it.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <new>
#include <optional>
#include <span>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/runtime/reply.hpp"

namespace tfhepp2::detail {

// A job runs by itself once it has this many nodes and this many bytes of operations, or this much of clear data, or of
// inputs that it alone holds.
inline constexpr std::size_t most_pending_nodes = 12'000'000;
inline constexpr std::size_t most_pending_bytes = std::size_t{1} << 25U;
inline constexpr std::size_t most_orphaned_bytes = std::size_t{1} << 30U;

class Job {
 public:
  /// The generation of the process in which it was made; see `Exclusive`.
  const std::uint32_t generation = process_generation();

  /// Appends an operation whose operands are settled or pending here, and whose results become so. If it throws, no
  /// value has changed.
  [[gnu::noinline]] void record(const Definition& definition, std::span<const Handle> operands,
                                std::span<const Handle> results, const Attributes& attributes) {
    try {
      append(definition, operands, results, attributes);
    } catch (const std::bad_alloc&) {  // then what others have let go of may make room
      drop_dead();
      append(definition, operands, results, attributes);
    }
  }

  [[nodiscard]] bool is_overgrown(const Model& model) {
    State& s = state_;
    if (!model.rotates) return false;  // then no run could shorten it
    if (s.nodes >= most_pending_nodes && s.program.bytes() >= most_pending_bytes) return true;
    if (s.program.data_bytes() >= most_orphaned_bytes) return true;
    // Each count comes after a quarter more inputs, so that all of them together take linear time.
    const std::uint64_t input_bytes = std::uint64_t{s.input_blocks} * model.bytes(Sort::block);
    if (input_bytes < s.next_count) return false;
    s.next_count = input_bytes + std::max<std::uint64_t>(input_bytes, most_orphaned_bytes) / 4;
    return bytes_of_facts(s.knowledge, 0, model) >= most_orphaned_bytes;
  }

  /// Settles the values that are held, and whose demand is at most this. If it throws, those that it did not finish are
  /// stopped. A run that nobody `asked` for still counts in the cost.
  [[gnu::noinline]] void run(Demand demand, bool asked, const Planning& planning, const Backend& backend,
                             const RunContext& context) {
    const DefaultFloatingPoint environment;
    State& s = state_;
    find_roots(demand);
    const auto compute = [&](Stage& stage) {
      Cost cost = asked ? Cost{} : cost_of(stage.graph(), stage.plan(), 1, {});
      if (!asked) cost.seconds = price(stage.graph(), stage.plan());
      stage.run(backend, context);
      ran_ = in_a_row(ran_, cost);
      return &backend;
    };
    try {
      s.sweep(s.program, s.knowledge, roots_, held_, planning, compute);
      settle();
    } catch (...) {
      s.may_repeat = true;
      for (const ValueRef& value : s.pending)
        value->demand = value->demand <= demand ? Demand::stopped : value->demand.load();
      throw;
    }
    if (asked) ran_ = {};
    for (const ValueRef& value : s.pending)
      value->demand = value->demand == Demand::spare ? Demand::any : value->demand.load();
    drop_dead();
  }

  /// Computes the ladders of some values that are settled or pending here, unless digits are the better way to them.
  /// They stay as they are.
  [[gnu::noinline]] std::optional<Reply> reply(std::span<const Value* const> values, const BitLayout& layout,
                                               const Planning& planning, const Backend& backend,
                                               const RunContext& context) {
    const DefaultFloatingPoint environment;
    State& s = state_;
    Stage stage(*planning.model);
    Reply reply;
    const std::optional<Cone> cone = plan_reply(stage, reply, values, layout, planning);
    if (!cone) return std::nullopt;
    stage.run(backend, context);
    for (const Stage::Result& result : stage.results)
      reply.pages.push_back(stage.blocks_of(result, &backend)[0].sample);
    s.repeats.resize(s.program.words());
    for (const WordId word : cone->computed)
      s.repeats[word] = static_cast<std::uint8_t>(std::min(s.repeats[word] + 1, 255));
    if (s.program.words() >= s.next_dropping) {
      drop_dead();
      s.next_dropping = 2 * s.program.words();
    }
    return reply;
  }

  /// What `reply` would take.
  TFHEPP2_RARE std::optional<Cost> reply_cost(std::span<const Value* const> values, const BitLayout& layout,
                                              const Planning& planning, FunctionRef<Timing()> timing) {
    const DefaultFloatingPoint environment;
    Stage stage(*planning.model);
    Reply reply;
    if (!plan_reply(stage, reply, values, layout, planning)) return std::nullopt;
    return cost_of(stage.graph(), stage.plan(), planning.threads, timing());
  }

  /// The ladders to decrypt, of each value or of none. As a run does, it computes all else that is held too, since
  /// that is likely to be decrypted next, and to share work with these.
  TFHEPP2_RARE LeanVector<SharedPaged> ladders(std::span<const Handle> asked, const Planning& planning,
                                               const Backend& backend, const RunContext& context) {
    LeanVector<SharedPaged> results;
    LeanVector<Value*> values;
    for (const Handle& handle : asked) {
      if (!results.push_back(handle.value->pending ? handle.value->ladders : nullptr))
        values.push_back(handle.value.get());
    }
    if (values.empty()) return results;
    const std::size_t own_count = values.size();
    const auto is_upload = [&](const Value* value) {
      return value->pending && reads_upload(state_.program.maker(value->word));
    };
    const bool takes_uploads = std::ranges::any_of(values, is_upload);
    weed();
    const LeanVector<ValueRef> held = state_.pending;  // since a reply may weed them
    for (const ValueRef& value : held) {
      const bool is_next = is_upload(value.get()) ? takes_uploads : value->demand == Demand::any;
      if (is_next && value->type.kind != WordType::samples && !value->ladders) values.push_back(value.get());
    }
    const auto layout_of_values = [&] {
      LeanVector<BitField> fields;
      for (const Value* value : values) fields.push_back(field_of_integer(value->type.bits));
      return BitLayout(std::move(fields), 1);
    };
    const auto compute = [&] {
      return reply({values.data(), values.size()}, layout_of_values(), planning, backend, context);
    };
    std::optional<Reply> computed = compute();
    if (!computed && !planning.model->rotates) {  // no run could do better
      values.truncate(own_count);
      computed = compute();
    }
    if (!computed) return {};
    const BitLayout layout = layout_of_values();
    SharedPaged* result = results.begin();
    for (std::size_t i = 0; i < values.size(); ++i) {
      const SharedPaged own = paged(computed->pages, layout[i], planning.model->degree);
      if (values[i]->pending) values[i]->ladders = own;
      result = std::find(result, results.end(), nullptr);
      if (result != results.end()) *result = own;
    }
    return results;
  }

  /// Plans as a run would. It changes nothing that a run could tell.
  [[gnu::noinline]] Cost cost(Demand demand, const Planning& planning, const Backend& backend,
                              FunctionRef<Timing()> timing) {
    const DefaultFloatingPoint environment;
    find_roots(demand);
    Cost total = ran_;  // its seconds are its work in rotations
    total.already_run = total.rotations;
    if (total.rotations > 0) {
      const Timing own = timing();
      const bool offloads = planning.model->offload.width > 0;
      const double each = offloads ? own.device_further : own.further / static_cast<double>(planning.threads);
      const double layer = offloads ? own.device_single : own.single;
      total.seconds = std::max(total.seconds * each, static_cast<double>(total.depth) * layer);
    }
    Knowledge knowledge = state_.knowledge;
    const std::size_t given = knowledge.facts.size();
    std::uint64_t key_bytes = 0;
    Sweep()(state_.program, knowledge, roots_, held_, planning, [&](Stage& stage) -> const Backend* {
      if (!stage.plan().steps.empty()) {
        Cost cost = cost_of(stage.graph(), stage.plan(), planning.threads, timing());
        cost.bytes += bytes_of_facts(knowledge, given, *planning.model);
        total = in_a_row(total, cost);
        key_bytes = std::max(key_bytes, backend.bytes_to_prepare(cost.keys));
      }
      stage.pretend();
      return nullptr;
    });
    if (key_bytes > 0) total.seconds += static_cast<double>(key_bytes) * timing().byte;
    return total;
  }

 private:
  struct State {
    Program program;
    LeanVector<ValueRef> pending;
    Knowledge knowledge;
    HashIndex inputs;  ///< the facts, by their values
    int next_input = 0;
    /// Whether a run ended early, so that new operations may equal those whose results it left.
    bool may_repeat = false;
    std::size_t next_weeding = 1024;   ///< the size of `pending` at which those that are not held go
    std::size_t next_dropping = 0;     ///< the words at which a reply drops those that are dead
    LeanVector<std::uint8_t> repeats;  ///< for some first words: the replies that have computed them

    std::size_t nodes = 0;
    std::size_t input_blocks = 0;
    std::uint64_t next_count = most_orphaned_bytes;  ///< the bytes of inputs at which `is_overgrown` looks at each

    Sweep sweep;
  };

  std::optional<Cone> plan_reply(Stage& stage, Reply& reply, std::span<const Value* const> values,
                                 const BitLayout& layout, const Planning& planning) const {
    try {
      Cone cone(state_.program, state_.knowledge, values, state_.repeats);
      reply.rooms = cone.write(stage, layout, planning);
      return cone;
    } catch (const NeedsRotations&) {
      return std::nullopt;
    }
  }

  /// The bytes of the facts from `first` on that nothing else holds.
  static std::uint64_t bytes_of_facts(const Knowledge& knowledge, std::size_t first, const Model& model) {
    std::uint64_t bytes = 0;
    for (const auto& [word, value] : std::span(knowledge.facts).subspan(first)) {
      if (value.use_count() != 1) continue;
      for (const Block& block : value->blocks)
        bytes += block.sample.use_count() == 1 ? model.bytes(block.sample->sort) : 0;
    }
    return bytes;
  }

  static std::uint64_t hash_of(const ValueRef& value) {
    return hash_in(0, reinterpret_cast<std::uintptr_t>(value.get()));
  }

  /// The word of a settled value.
  WordId import(const ValueRef& value) {
    State& s = state_;
    auto& facts = s.knowledge.facts;
    const auto is_same = [&](std::uint32_t i) { return i < facts.size() && facts[i].value == value; };
    if (const std::uint32_t found = s.inputs.find(hash_of(value), is_same); found != none) return facts[found].word;
    const WordId word = add_settled(s.program, *value, s.next_input++);
    if (s.program[s.program.size() - 1].is(op::constant)) return word;
    s.inputs.find_or_add(hash_of(value), static_cast<std::uint32_t>(facts.size()), is_same);
    facts.push_back({word, value});
    s.input_blocks += value->blocks.size();
    return word;
  }

  void append(const Definition& definition, std::span<const Handle> operands, std::span<const Handle> results,
              const Attributes& attributes) {
    State& s = state_;
    if (s.pending.size() >= s.next_weeding) weed();
    LeanVector<WordId, 4> words;
    for (const Handle& operand : operands) {
      Value& value = *operand.value;
      const bool is_pending = value.pending.load(std::memory_order_acquire);
      // The readers of a value of an upload do not need its digits to be kept.
      if (is_pending && !definition.may_skip_operands && !value.upload) value.demand = Demand::any;
      words.push_back(is_pending ? value.word : import(operand.value));
    }
    LeanVector<WordType, 2> types;
    for (const Handle& result : results) types.push_back(result.value->type);
    s.pending.reserve(s.pending.size() + results.size());
    WordId word = s.program.add(definition, words, types, attributes);
    s.nodes += size_of(s.program[s.program.size() - 1]);
    for (const Handle& result : results) {
      result.value->word = word++;
      result.value->generation = generation;
      s.pending.push_back(result.value)->pending.store(true, std::memory_order_release);
    }
  }

  /// Forgets the values that are settled, or that nothing else holds.
  void weed() {
    erase_if(state_.pending, [](const ValueRef& value) { return value.use_count() == 1 || !value->pending; });
    state_.next_weeding = 2 * state_.pending.size() + 1024;
  }

  void find_roots(Demand demand) {
    weed();
    if (state_.may_repeat) rewrite(true);
    roots_.clear();
    held_.clear();
    for (const ValueRef& value : state_.pending) {
      held_.push_back(value->word);
      if (value->demand <= demand) roots_.push_back(value->word);
    }
  }

  void settle() {
    for (const ValueRef& value : state_.pending) {
      const Value* known = state_.sweep.value_of(value->word);
      if (known == nullptr) continue;
      value->blocks = known->blocks;
      value->ladders = nullptr;
      value->pending.store(false, std::memory_order_release);
    }
  }

  /// Forgets all that no pending value needs. If that is everything, it allocates nothing.
  void drop_dead() {
    weed();
    State& s = state_;
    if (!s.pending.empty()) return rewrite(false);
    if (s.program.words() > (1U << 12U)) s = {};  // the memory of a small program is kept for the next one
    s.program.clear();
    s.knowledge.stages.clear();
    s.knowledge.facts.clear();
    s.inputs.clear();
    s.repeats.clear();
    s.next_input = 0;
    s.may_repeat = false;
    s.nodes = s.input_blocks = 0;
    s.next_count = most_orphaned_bytes;
  }

  /// Merges equal operations, and drops those that lead neither to a pending value nor, if it `keeps_known`, to a word
  /// that is known or on its way.
  TFHEPP2_RARE void rewrite(bool keeps_known) {
    State& s = state_;
    const auto for_each_known = [&](FunctionRef<void(WordId&)> visit) {
      for (auto& [word, value] : s.knowledge.facts) visit(word);
      for (Stage& stage : s.knowledge.stages) {
        for (Stage::Result& result : stage.results) visit(result.word);
      }
    };
    s.program.outputs.clear();
    for (const ValueRef& value : s.pending) s.program.outputs.push_back(value->word);
    if (keeps_known) for_each_known([&](WordId& word) { s.program.outputs.push_back(word); });
    LeanVector<std::uint8_t> repeats(s.repeats.size());
    Rewriter rewriter(s.program);
    simplify(rewriter);

    for (WordId word = 0; word < repeats.size(); ++word) {
      if (const WordId renamed = rewriter.committed(word); renamed < repeats.size()) repeats[renamed] = s.repeats[word];
    }
    s.repeats = std::move(repeats);
    for (const ValueRef& value : s.pending) value->word = rewriter.committed(value->word);
    for_each_known([&](WordId& word) { word = rewriter.committed(word); });
    erase_if(s.knowledge.facts, [](const Knowledge::Fact& fact) { return fact.word == none || !fact.value; });
    for (Stage& stage : s.knowledge.stages)
      erase_if(stage.results, [](const Stage::Result& result) { return result.word == none; });
    s.nodes = 0;
    rewriter.for_each([&](const Op& op) { s.nodes += size_of(op); });
    s.inputs = {};
    for (std::uint32_t i = 0; i < s.knowledge.facts.size(); ++i)
      s.inputs.find_or_add(hash_of(s.knowledge.facts[i].value), i, [](std::uint32_t) { return false; });
  }

  State state_;
  Cost ran_;  ///< of the runs since the last that was asked for, on one thread and in units of a rotation
  LeanVector<WordId> roots_;
  LeanVector<WordId> held_;
};

}  // namespace tfhepp2::detail
