#pragma once

// Between the untyped samples of a graph and the typed ones of the algorithms.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/runtime/backend.hpp"
#include "tfhepp2/scheme/phases.hpp"

namespace tfhepp2::detail {

template <class Entity>
void store_words(Sample& sample, const Entity& entity) {
  std::memcpy(sample.bytes.data(), entity.words().data(), entity.words().size_bytes());
}

template <class Entity>
void load_words(Entity& entity, const std::byte* bytes) {
  std::memcpy(entity.words().data(), bytes, entity.words().size_bytes());
}

/// The words of the sample that a wire stands for. A wire of ring samples has no offset.
template <class T>
[[gnu::noinline]] void combine_words(std::span<T> out, const Wire& wire, std::span<const SampleRef> samples) {
  std::fill(out.begin(), out.end(), T{});
  out.back() = to_torus<T>(wire.offset);
  for (const Term& term : wire.terms) {
    add_scaled<T>(out, reinterpret_cast<const T*>(samples[term.source]->bytes.data()),
                  Arithmetic<T>::from_integer(term.weight));
  }
}

template <class T>
void combine_sample(Sample& out, const Wire& wire, std::span<const SampleRef> samples) {
  combine_words<T>({reinterpret_cast<T*>(out.bytes.data()), out.bytes.size() / sizeof(T)}, wire, samples);
}

/// A sample of the back end's with the same phase. The secrets of a simulated key are zero, so that is the body.
template <class Lwe>
SampleRef adopt(const Backend& backend, Sort sort, const Tlwe<Lwe>& given, Phase unit) {
  SampleRef sample = backend.make_sample(sort);
  if (backend.simulated()) {
    sample->clear = nearest_phase(given.body(), unit);
  } else {
    store_words(*sample, given);
  }
  return sample;
}

}  // namespace tfhepp2::detail
