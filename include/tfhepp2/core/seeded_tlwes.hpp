#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/io/payload.hpp"

namespace tfhepp2::detail {

/// Any number of fresh LWE samples, as one public seed for their masks and the body of each.
template <class P>
class SeededTlwes {
 public:
  /// Sample i has the phase `message(i)`, and the variance `noise::fresh<P>`.
  template <class Message>
  SeededTlwes(std::size_t count, const Message& message, const TlweKey<P>& key, Random& random) : bodies_(count) {
    const auto entropy = Entropy::draw(random);
    seed_ = entropy.mask;
    Tlwe<P> sample;
    for (std::size_t i = 0; i < count; ++i) {
      encrypt_row(sample, message(i), key, entropy, i);
      bodies_[i] = sample.body();
    }
  }

  SeededTlwes(std::size_t count, Reader& reader) : bodies_(count) {
    reader.words(std::span(seed_));
    reader.words(std::span(bodies_));
  }

  void write(Writer& writer) const {
    writer.words(std::span(seed_));
    writer.words(std::span(bodies_.data(), size()));
  }

  [[nodiscard]] std::size_t size() const {
    if (bodies_.empty()) throw EmptyError("an object was used after it was moved from");
    return bodies_.size();
  }

  [[nodiscard]] std::vector<Tlwe<P>> expand() const {
    std::vector<Tlwe<P>> samples(size());
    for (std::size_t i = 0; i < samples.size(); ++i) {
      expand_mask<Masks::aes>(samples[i].mask(), seed_, i);
      samples[i].body() = bodies_[i];
    }
    return samples;
  }

 private:
  Seed seed_{};
  std::vector<typename P::Torus> bodies_;
};

}  // namespace tfhepp2::detail
