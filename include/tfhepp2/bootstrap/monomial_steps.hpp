#pragma once

// The loop of the rotations whose step is ACC += sum over m of (X^e_m - 1) (K_m * ACC).

#include <algorithm>
#include <cstddef>
#include <span>

#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/bootstrap/rotation_strategy.hpp"
#include "tfhepp2/core/external_product.hpp"

namespace tfhepp2::detail {

/// Each step takes the next `Count` samples of the key, or those that are left. `write(exponents, step, accumulator)`
/// gives an exponent for each. As many accumulators as fill whole vectors go abreast, and the others one by one.
template <class P, std::size_t Count, Compensation C = Compensation::none, class Ring, class G>
void rotate_by_monomials(std::span<Trlwe<Ring>> accumulators, std::span<const FourierTrgsw<Ring, G>> key,
                         FunctionRef<void(std::span<std::size_t>, std::size_t, std::size_t)> write,
                         Workspace& workspace) {
  using Word = AccumulatorWord<P>;
  using Multiplier = ExternalMultiplier<Ring, G, Word>;
  Multiplier multiplier(key[0].simd(), C, workspace);
  auto& engine = multiplier.engine();
  constexpr bool has_lanes = !compensates<Ring>(C) && requires { engine.template most_abreast<Count>(0); };
  const std::size_t count = accumulators.size();
  const auto exponents = workspace.borrow<std::size_t>(count * Count);

  // Key samples outside and accumulators inside: the batch reads the key from memory once.
  const auto run = [&](Word* words, std::size_t begin, std::size_t end, std::size_t abreast) {
    for (std::size_t first = begin; first < end; first += Count) {
      const auto factors = key.subspan(first, std::min(Count, end - first));
      const auto of = [&](std::size_t c) { return exponents.subspan(c * Count, factors.size()); };
      for (std::size_t c = 0; c < count; ++c) write(of(c), first / Count, c);
      if constexpr (has_lanes)
        engine.template add_products_abreast<Count>(words, abreast, exponents.data(), matrix_of(factors[0]), workspace);
      for (std::size_t c = abreast; c < count; ++c) {
        if (std::ranges::all_of(of(c), [](std::size_t exponent) { return exponent == 0; })) continue;
        multiplier.template add_monomial_products<Count>(
            words + c * Multiplier::size, of(c), factors,
            abreast == 0 ? upcoming_after(factors[0], Count, c, count) : Upcoming{}, workspace);
      }
    }
  };
  with_accumulator_words<Word>(accumulators, workspace, [&](Word* words) {
    std::size_t done = 0;
    if constexpr (has_lanes) {
      const std::size_t abreast = engine.template most_abreast<Count>(count);
      done = key.size() / Count * Count;
      engine.template line_up<false>(words, abreast, workspace);
      run(words, 0, done, abreast);
      engine.template line_up<true>(words, abreast, workspace);
    }
    run(words, done, key.size(), 0);
  });
}

}  // namespace tfhepp2::detail
