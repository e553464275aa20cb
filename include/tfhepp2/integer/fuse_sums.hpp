#pragma once

// The pass that fuses sums. A sum, a difference or a product writes no nodes until something needs its digits. If by
// then its only user is another sum of its width, it never gets any: its summands join that one's, and the carries are
// propagated once. So a loop of `+=` becomes what `sum` or `dot` would have written.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/integer/arithmetic.hpp"
#include "tfhepp2/integer/lowering.hpp"

namespace tfhepp2::detail {

struct PostponedSum : Postponed {
  /// An earlier sum that is added or subtracted, by its number in the program.
  struct Part {
    std::uint32_t number;
    bool negative;
  };

  IntegerShape shape;
  Aim aim;
  LeanVector<Part> parts;
  LeanVector<Numeral> numerals;
  LeanVector<Summand> summands;
  std::size_t users = 0;  ///< the sums that have it as a part

  /// Sums are all that is ever postponed.
  static PostponedSum& of(const Value& value) { return static_cast<PostponedSum&>(*value.postponed); }

  /// A sum waits for those of its parts that others use too. A chain of those may be of any length, so none recurses.
  TFHEPP2_RARE void write(Program& program, std::uint32_t number) const override {
    LeanVector<std::uint32_t> waiting{number};
    while (!waiting.empty()) {
      const std::uint32_t next = waiting.back();
      if (!program.value(next).wires.empty()) {
        waiting.pop_back();
        continue;
      }
      PostponedSum flat;
      const std::size_t before = waiting.size();
      flat.gather(program, next, waiting);
      if (waiting.size() == before) program.define(next, flat.lower(program, of(program.value(next))));
    }
  }

 private:
  /// Takes the summands of a sum and of the parts that only it uses, from left to right. Other parts that have no wires
  /// yet go to `waiting`.
  TFHEPP2_RARE void gather(const Program& program, std::uint32_t number, LeanVector<std::uint32_t>& waiting) {
    // Right to left first, which needs no recursion. The flag says whether a part is fused.
    LeanVector<std::pair<Part, bool>> order;
    for (LeanVector<Part> open{{number, false}}; !open.empty();) {
      const Part part = open.back();
      open.pop_back();
      const Value& value = program.value(part.number);
      const bool fused =
          order.empty() || (value.wires.empty() && of(value).users == 1 && !program.is_held(part.number));
      order.push_back({part, fused});
      if (!fused && value.wires.empty()) waiting.push_back(part.number);
      if (!fused) continue;
      for (const Part& inner : of(value).parts) open.push_back({inner.number, inner.negative != part.negative});
    }
    for (; !order.empty(); order.pop_back()) {
      const auto [part, fused] = order.back();
      const Value& value = program.value(part.number);
      const std::size_t first = numerals.size();
      if (!fused) {
        numerals.push_back({{value.wires.begin(), value.wires.end()}, of(value).shape});
        summands.push_back({.x = first, .factor = WideInteger::of(part.negative ? -1 : 1)});
        continue;
      }
      for (const Numeral& numeral : of(value).numerals) numerals.push_back(numeral);
      for (const Summand& own : of(value).summands)
        summands.push_back(
            {first + own.x, own.is_product() ? first + own.y : own.y, part.negative ? -own.factor : own.factor});
    }
  }

  TFHEPP2_RARE [[nodiscard]] Wires lower(Program& program, const PostponedSum& whole) const {
    LeanVector<std::uint64_t> name{word_of(RecipeKind::sum), word_of(whole.shape), summands.size()};
    for (const Summand& summand : summands) {
      name.push_back(summand.x);
      name.push_back(summand.y);
      for (std::size_t i = 0; i < WideInteger::width / 64; ++i) name.push_back(summand.factor.word(i));
    }
    const auto add_up = [&](Builder& builder, std::span<const Numeral> operands) {
      return LeanVector{sum_of(builder, operands, summands, whole.shape)};
    };
    return integer_wires(program.graph(), lower_operation(program, whole.aim, std::move(name), numerals, add_up),
                         whole.shape);
  }
};

}  // namespace tfhepp2::detail
