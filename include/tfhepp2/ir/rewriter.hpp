#pragma once

// What the passes on words are written with. A pass looks at the *old* program, and writes a *new* one that then takes
// its place. Three passes are part of all writing: constants are folded, equal operations are merged, and dead ones are
// dropped.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/ir/interpreter.hpp"

namespace tfhepp2::detail {

/// What the passes know of the keys.
struct Abilities {
  bool moves = false;     ///< an index can choose among blocks
  bool diagrams = false;  ///< bits can become selectors
  bool ladders = false;   ///< the program will be written without rotations
};

/// Sees each change: the name of the pass, and the program before and after it.
using PassObserver = std::function<void(const char*, const Program&, const Program&)>;

class Rewriter {
 public:
  explicit Rewriter(Program& program, Abilities own = {}, const PassObserver* observer = nullptr)
      : abilities(own), old_(&program), observer_(observer) {
    count_uses(uses_, program);
  }

  const Abilities abilities;
  const char* pass = "";  ///< for the observer

  [[nodiscard]] const Program& old() const { return *old_; }
  /// By old word; see `count_uses`.
  [[nodiscard]] std::span<const std::uint32_t> uses() const { return uses_; }

  /// Calls `visit` on each old operation that is not dead.
  void for_each(FunctionRef<void(const Op&)> visit) const {
    for (std::size_t i = 0; i < old_->size(); ++i) {
      if (const Op op = (*old_)[i]; is_used(op, uses_)) visit(op);
    }
  }

  /// Replaces the results of each operation by the new words that `replacement` gives, or keeps it if there are none.
  /// Nothing is copied until that first asks for a new word. Returns whether it did.
  TFHEPP2_RARE bool rewrite(FunctionRef<WordIds(const Op&)> replacement) {
    for (next_ = 0; next_ < old_->size(); ++next_) {
      const Op op = (*old_)[next_];
      if (!is_used(op, uses_)) continue;
      const WordIds words = replacement(op);
      if (!words.empty()) replace(op, words);
      if (words.empty() && is_writing_) copy(op);
    }
    next_ = 0;
    if (!is_writing_) return false;
    commit();
    return true;
  }

  /// The new word for an old one that was passed. After `commit`, it is `none` for one that was dropped.
  [[nodiscard]] WordId operator()(WordId word) {
    begin();
    return renamed_[word];
  }
  [[nodiscard]] WordId committed(WordId word) const { return renamed_[word]; }

  /// Writes an operation on new words, and returns its results.
  TFHEPP2_RARE WordIds emit(const Definition& definition, std::span<const WordId> operands,
                            std::span<const WordType> results, const Attributes& attributes = {}) {
    begin();
    new_.add(definition, operands, results, attributes);
    WordIds words = folded();
    if (!words.empty()) return words;
    const WordId first = merged();
    for (WordId i = 0; i < results.size(); ++i) words.push_back(first + i);
    return words;
  }

  WordId emit(const Definition& definition, std::initializer_list<WordId> operands, WordType result,
              const Attributes& attributes = {}) {
    return emit(definition, {operands.begin(), operands.size()}, {&result, 1}, attributes)[0];
  }

  WordId constant(const WideInteger& value, WordType type) {
    return emit(op::constant, {}, type, constant_attributes(value.wrapped(type.shape())));
  }

  // A pass that changes the order of the operations uses these in place of `rewrite`.

  /// Writes an old operation as it is.
  TFHEPP2_RARE WordIds copy(const Op& op) {
    LeanVector<WordId, 4> operands;
    for (const WordId word : op.operands) operands.push_back((*this)(word));
    WordIds words = emit(*op.definition, operands, op.results, op.attributes());
    replace(op, words);
    return words;
  }

  void replace(const Op& op, std::span<const WordId> words) {
    begin();
    std::copy(words.begin(), words.end(), &renamed_[op.first_result]);
  }

  /// Puts the new program in place of the old one. If anything throws before, the old one is as it was.
  TFHEPP2_RARE void commit() {
    begin();
    for (const WordId word : old_->outputs) new_.outputs.push_back(renamed_[word]);
    if (observer_ != nullptr && *observer_) (*observer_)(pass, *old_, new_);
    count_uses(uses_, new_);
    *old_ = std::exchange(new_, {});
    index_ = {};
    is_writing_ = false;
  }

 private:
  /// Copies what `rewrite` has passed so far.
  TFHEPP2_RARE void begin() {
    if (std::exchange(is_writing_, true)) return;
    renamed_.assign(old_->words(), none);
    for (std::size_t i = 0; i < next_; ++i) {
      if (const Op op = (*old_)[i]; is_used(op, uses_)) copy(op);
    }
  }

  /// If the last operation reads only constants, it gives way to constants too.
  TFHEPP2_RARE WordIds folded() {
    const Op op = new_[new_.size() - 1];
    if (op.definition->meaning == nullptr || op.operands.empty()) return {};
    ClearResults operands;
    for (const WordId word : op.operands) {
      const WideInteger* value = new_.constant(word);
      if (value == nullptr) return {};
      operands.push_back(*value);
    }
    if (!std::ranges::all_of(op.results, &WordType::is_number)) return {};
    const ClearResults values = interpret(op, operands);
    const LeanVector<WordType> types(op.results.data(), op.results.data() + op.results.size());
    new_.pop_back();
    WordIds words;
    for (std::size_t i = 0; i < values.size(); ++i) words.push_back(constant(values[i], types[i]));
    return words;
  }

  /// The first result of the last operation, or of an equal one to which it gives way.
  TFHEPP2_RARE WordId merged() {
    const auto last = static_cast<std::uint32_t>(new_.size() - 1);
    const Op op = new_[last];
    std::uint64_t hash = hash_in(static_cast<std::uint32_t>(op.number), op.data != nullptr ? (*op.data)->hash : 0);
    hash = hash_in(hash, reinterpret_cast<std::uintptr_t>(op.definition));
    for (const WordId word : op.operands) hash = hash_in(hash, word);
    const std::uint32_t found = index_.find_or_add(hash, last, [&](std::uint32_t i) {
      const Op other = new_[i];
      return other.definition == op.definition && other.number == op.number && other.data == op.data &&
             std::ranges::equal(other.operands, op.operands) && std::ranges::equal(other.results, op.results);
    });
    if (found != last) new_.pop_back();
    return new_[found].first_result;
  }

  Program* old_;
  const PassObserver* observer_;
  LeanVector<std::uint32_t> uses_;
  Program new_;
  HashIndex index_;
  LeanVector<WordId> renamed_;  ///< by old word
  std::size_t next_ = 0;        ///< the operation that `rewrite` is at
  bool is_writing_ = false;
};

/// The pass that only writes a program anew.
inline void simplify(Rewriter& rewriter) {
  rewriter.for_each([&](const Op& op) { rewriter.copy(op); });
  rewriter.commit();
}

/// Runs the passes that the operations of a program name.
TFHEPP2_RARE inline void optimise(Program& program, Abilities abilities, const PassObserver* observer = nullptr) {
  LeanVector<const Pass*, 16> passes;
  std::size_t computing = 0;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Op op = program[i];
    computing += op.operands.empty() ? 0 : 1;
    const std::span<const Pass> own = op.definition->passes;
    if (own.empty() || std::find(passes.begin(), passes.end(), own.data()) != passes.end()) continue;
    for (const Pass& pass : own) {
      const Pass** place = &passes.push_back(&pass);
      for (; place != passes.begin() && place[-1]->order > pass.order; --place) std::swap(place[0], place[-1]);
    }
  }
  Rewriter rewriter(program, abilities, observer);
  rewriter.pass = "simplify";
  if (computing > 1) simplify(rewriter);
  for (const Pass* pass : passes) {
    rewriter.pass = pass->name;
    pass->run(rewriter);
  }
}

}  // namespace tfhepp2::detail
