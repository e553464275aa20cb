#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "tfhepp2/base/hash_index.hpp"
#include "tfhepp2/ir/operation.hpp"

namespace tfhepp2::detail {

/// Operations on words, each after those that it reads. An operation with two operands takes 40 bytes.
class Program {
 public:
  /// The words that are read afterwards.
  LeanVector<WordId> outputs;

  [[nodiscard]] std::size_t size() const { return records_.size(); }
  [[nodiscard]] std::size_t words() const { return types_.size(); }
  [[nodiscard]] WordType type(WordId word) const { return types_[word]; }

  /// What its operations take, and what their data does.
  [[nodiscard]] std::size_t bytes() const {
    return sizeof(Entry) * size() + sizeof(WordType) * words() + sizeof(WordId) * operands_.size();
  }
  [[nodiscard]] std::size_t data_bytes() const { return data_bytes_; }

  [[nodiscard]] Op operator[](std::size_t i) const {
    const Entry& own = records_[i];
    const bool is_last = i + 1 == size();
    const std::size_t operands = (is_last ? operands_.size() : records_[i + 1].first_operand) - own.first_operand;
    const std::size_t results = (is_last ? words() : records_[i + 1].first_result) - own.first_result;
    return {.definition = own.definition,
            .operands = {operands_.data() + own.first_operand, operands},
            .first_result = own.first_result,
            .results = {types_.data() + own.first_result, results},
            .number = own.number,
            .data = own.data == none ? nullptr : &data_[own.data],
            .types = types_.data()};
  }

  /// The operation that gives a word.
  [[nodiscard]] Op maker(WordId word) const {
    const auto is_before = [](WordId wanted, const Entry& entry) { return wanted < entry.first_result; };
    const Entry* after = std::upper_bound(records_.begin(), records_.end(), word, is_before);
    return (*this)[static_cast<std::size_t>(after - records_.begin()) - 1];
  }

  /// Null unless the word is a constant.
  [[nodiscard]] const WideInteger* constant(WordId word) const {
    const Op own = maker(word);
    return own.is(op::constant) ? &own.get<WideInteger>() : nullptr;
  }

  /// Appends an operation with at least one result, and returns the first. If it throws, nothing has changed.
  [[gnu::noinline]] WordId add(const Definition& definition, std::span<const WordId> operands,
                               std::span<const WordType> results, const Attributes& attributes = {}) {
    const Entry entry{&definition, static_cast<std::uint32_t>(operands_.size()), static_cast<WordId>(words()),
                      attributes.number, attributes.data ? intern(attributes.data) : none};
    records_.reserve(size() + 1);
    types_.reserve(words() + results.size());
    operands_.append(operands.data(), operands.data() + operands.size());
    types_.append(results.data(), results.data() + results.size());
    return records_.push_back(entry).first_result;
  }

  /// Takes back the last `add`.
  void pop_back() {
    operands_.truncate(records_.back().first_operand);
    types_.truncate(records_.back().first_result);
    records_.pop_back();
  }

  /// Forgets everything, and keeps the memory.
  void clear() {
    outputs.clear();
    records_.clear();
    operands_.clear();
    types_.clear();
    data_.clear();
    data_index_.clear();
    data_bytes_ = 0;
  }

 private:
  struct Entry {
    const Definition* definition;
    std::uint32_t first_operand;
    WordId first_result;
    int number;
    std::uint32_t data;
  };

  /// Equal data is kept once, so within a program it is equal just if it is the same.
  std::uint32_t intern(const SharedData& data) {
    data_.reserve(data_.size() + 1);
    const auto next = static_cast<std::uint32_t>(data_.size());
    const std::uint32_t found =
        data_index_.find_or_add(hash_in(0, data->hash), next, [&](std::uint32_t i) { return data_[i]->equals(*data); });
    if (found == next) data_bytes_ += data_.push_back(data)->bytes;
    return found;
  }

  LeanVector<Entry> records_;
  LeanVector<WordId> operands_;
  LeanVector<WordType> types_;  ///< by word
  LeanVector<SharedData> data_;
  HashIndex data_index_;
  std::size_t data_bytes_ = 0;
};

/// Whether anything reads a result of an operation, by what `count_uses` gave.
inline bool is_used(const Op& op, std::span<const std::uint32_t> uses) {
  return std::ranges::any_of(uses.subspan(op.first_result, op.results.size()), [](std::uint32_t n) { return n > 0; });
}

/// For each word, how often it is an output, or an operand on the way to one.
inline void count_uses(LeanVector<std::uint32_t>& uses, const Program& program) {
  uses.assign(program.words(), 0);
  for (const WordId word : program.outputs) ++uses[word];
  for (std::size_t i = program.size(); i-- > 0;) {
    const Op op = program[i];
    if (!is_used(op, uses)) continue;
    for (const WordId word : op.operands) ++uses[word];
  }
}

}  // namespace tfhepp2::detail
