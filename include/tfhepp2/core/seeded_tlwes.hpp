#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/io/payload.hpp"

namespace tfhepp2::detail {

/// Any number of fresh LWE samples, as one public seed for their masks and the body of each.
template <class P>
class SeededTlwes {
 public:
  using Message = FunctionRef<typename P::Torus(std::size_t)>;

  /// Sample i has the phase `message(i)`, and the variance `noise::fresh<P>`.
  SeededTlwes(std::size_t count, Message message, const TlweKey<P>& key, Random& random);

  SeededTlwes(std::size_t count, Reader& reader) : bodies_(count) {
    reader.words(std::span(seed_));
    reader.words(bodies_.span());
  }

  void write(Writer& writer) const {
    writer.words(std::span(seed_));
    writer.words(bodies_.span());
  }

  [[nodiscard]] std::size_t size() const { return bodies_.span().size(); }

  [[nodiscard]] std::vector<Tlwe<P>> expand() const;

 private:
  Seed seed_{};
  Buffer<typename P::Torus> bodies_;
};

template <class P>
SeededTlwes<P>::SeededTlwes(std::size_t count, Message message, const TlweKey<P>& key, Random& random)
    : bodies_(count) {
  const auto entropy = Entropy::draw(random);
  seed_ = entropy.mask;
  Tlwe<P> sample;
  for (std::size_t i = 0; i < count; ++i) {
    encrypt_row(sample, message(i), key, entropy, i);
    bodies_.data()[i] = sample.body();
  }
}

template <class P>
std::vector<Tlwe<P>> SeededTlwes<P>::expand() const {
  std::vector<Tlwe<P>> samples(size());
  for (std::size_t i = 0; i < samples.size(); ++i) {
    expand_mask<Masks::aes>(samples[i].mask(), seed_, i);
    samples[i].body() = bodies_.data()[i];
  }
  return samples;
}

}  // namespace tfhepp2::detail
