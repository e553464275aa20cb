#pragma once

// Between the blocks of a back end and a `Ciphertext`, which under a simulated key has phases in place of samples.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/backend/sample_words.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"

namespace tfhepp2::detail {

/// Block i of a ciphertext that is under the back end's key, or is a constant of no key.
template <class T, class P>
SampleRef adopt_block(const Backend& backend, const Ciphertext<T, P>& ciphertext, std::size_t i) {
  if (!is_simulated(ciphertext.key_id()))
    return adopt(backend, Sort::block, ciphertext.blocks()[i], unit_of(room_bits<T, P>));
  SampleRef sample = backend.make_sample(Sort::block);
  sample->words<std::uint64_t>()[0] = point_of(Access::phases(ciphertext)[i]);
  return sample;
}

/// A block of a real back end, or a constant.
template <class P>
Tlwe<RestingLwe<P>> to_sample(const Block& block, Phase unit = unit_of(table_bits<P>)) {
  Tlwe<RestingLwe<P>> sample;
  if (block.sample) load_words(sample, block.sample->bytes.data());
  if (!block.sample) sample.body() = to_torus<typename RestingLwe<P>::Torus>(block.largest * unit);
  return sample;
}

/// Blocks as they are, under a key that they are under or that they do not need.
template <class T, class P>
Ciphertext<T, P> to_ciphertext(const KeyId& key_id, std::span<const Block> blocks) {
  constexpr Phase unit = unit_of(room_bits<T, P>);
  if (is_simulated(key_id)) {
    std::vector<Phase> phases;
    for (const Block& block : blocks)
      phases.push_back(block.sample ? phase_of(block.sample->words<std::uint64_t>()[0]) : block.largest * unit);
    return Access::construct<Ciphertext<T, P>>(std::move(phases), key_id);
  }
  std::vector<Tlwe<RestingLwe<P>>> samples;
  for (const Block& block : blocks) samples.push_back(to_sample<P>(block, unit));
  return {key_id, std::move(samples)};
}

}  // namespace tfhepp2::detail
