#pragma once

// Encrypted random values from a public seed, after Deo, Joye, Libert, Curtis and de Bellabre, "Homomorphic Evaluation
// of LWR-based PRFs and Application to Transciphering". Uniform words are a sample of a uniform phase, which only the
// secret tells, and a bootstrap rounds that to a block.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "tfhepp2/random/stream.hpp"
#include "tfhepp2/runtime/operands.hpp"

namespace tfhepp2::detail {

/// Other types get independent values from one seed.
template <class P>
Handles random_words(const SharedRuntime& runtime, std::string_view seed, const ValueType& type, std::size_t count) {
  static_assert(TorusWord<typename RestingLwe<P>::Torus>, "random values need a set on the torus");
  const Backend& backend = backend_of(*runtime);
  Stream stream(SecretSeed().derive("random " + type.name() + ":" + std::string(seed)).bytes(), 0);
  const auto uniform = [&](std::size_t /*block*/) {
    Tlwe<RestingLwe<P>> sample;
    stream.fill(sample.words());
    return whole_block(adopt(backend, Sort::block, sample, backend.model.unit()));
  };
  return as_one_program([&] {
    return map_indices(count, [&](std::size_t /*word*/) {
      const Handle samples = make_settled(runtime, WordType::of_samples(type.blocks()), uniform);
      return record(op::random_word, {&samples, 1}, type.word());
    });
  });
}

}  // namespace tfhepp2::detail
