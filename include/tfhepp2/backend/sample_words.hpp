#pragma once

// Between the untyped samples of a back end and the typed ones of the algorithms.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "tfhepp2/backend/backend.hpp"
#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/scheme/phases.hpp"
#include "tfhepp2/scheme/uploads.hpp"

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
  for (const Term& term : wire.terms)
    add_scaled<T>(out, samples[term.source]->template words<T>().data(), Arithmetic<T>::from_integer(term.weight));
}

/// Gives a sample of any back end the phases of an LWE or a ring sample. The secrets of a simulated key are zero, so
/// the simulator takes the bodies: each to the nearest multiple of `unit`, or without one as it is.
template <class Entity>
void write_sample(const Backend& backend, Sample& sample, const Entity& given, Phase unit = 0) {
  if (!backend.simulated()) return store_words(sample, given);
  const std::span<std::uint64_t> points = sample.words<std::uint64_t>();
  std::ranges::transform(given.words().last(points.size()), points.begin(), [&](typename Entity::Torus body) {
    if constexpr (std::same_as<typename Entity::Torus, std::uint64_t>) {
      if (unit == 0) return body;
    }
    return point_of(nearest_phase(body, unit));
  });
}

template <class Entity>
SampleRef adopt(const Backend& backend, Sort sort, const Entity& given, Phase unit = 0) {
  SampleRef sample = backend.make_sample(sort);
  write_sample(backend, *sample, given, unit);
  return sample;
}

/// `Kind::page`, for samples with masks of so many words.
inline void expand_page(const Work& work, std::size_t step, std::size_t mask) {
  for (std::size_t which = 0; which < 2; ++which) {
    if (Sample* out = work.output(step, which)) {
      const std::span<std::uint64_t> words = out->words<std::uint64_t>();
      UploadPage(work.source(step, 0).bytes).expand(which, words.first(mask), words.subspan(mask));
    }
  }
}

/// The inverse of `adopt`. Without a sample it is zero.
template <class Entity>
Entity read_sample(const Backend& backend, Sample* sample) {
  Entity entity;
  if (sample != nullptr && !backend.simulated()) load_words(entity, sample->bytes.data());
  if (sample == nullptr || !backend.simulated()) return entity;
  const std::span<const std::uint64_t> points = sample->words<std::uint64_t>();
  std::ranges::transform(points, entity.words().last(points.size()).begin(), [](std::uint64_t point) {
    if constexpr (std::same_as<typename Entity::Torus, std::uint64_t>) {
      return point;
    } else {
      return to_torus<typename Entity::Torus>(phase_of(point));
    }
  });
  return entity;
}

}  // namespace tfhepp2::detail
