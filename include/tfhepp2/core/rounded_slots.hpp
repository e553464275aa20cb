#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tfhepp2/core/trlwe.hpp"
#include "tfhepp2/io/payload.hpp"

namespace tfhepp2::detail {

/// Messages in the coefficients, or slots, of ring samples that are switched to the modulus 2^bits. Each sample but the
/// last has N slots. A file holds just the masks and the slots of the bodies, in `bits` bits each.
template <class Ring>
class RoundedSlots {
  using Torus = typename Ring::Torus;
  static constexpr std::size_t n = Ring::degree;
  static constexpr std::size_t mask_size = Ring::rank * n;

 public:
  /// The distance between the slots of a sample that has so many, which is where `pack` puts them.
  static constexpr std::size_t stride(std::size_t slots) { return n / std::bit_ceil(slots); }

  explicit RoundedSlots(unsigned bits) : dropped_(bits_of<Torus> - bits) {}

  /// Reads what `write` wrote, which must be a multiple of `unit` slots, in words of `least_bits` or more.
  RoundedSlots(Reader& reader, std::size_t unit, unsigned least_bits)
      : RoundedSlots(reader, unit, least_bits, reader.number<std::uint8_t>()) {}

  /// Reads the rest of what `write` wrote, once its first byte has given the `bits` of a word.
  RoundedSlots(Reader& reader, std::size_t unit, unsigned least_bits, unsigned bits) {
    if (bits < least_bits || bits > bits_of<Torus>)
      throw CorruptFileError("a list has words of " + std::to_string(bits) + " bits");
    dropped_ = bits_of<Torus> - bits;
    auto left = reader.number<std::uint64_t>();
    if (left % unit != 0) throw CorruptFileError("a list ends inside a value");
    for (; left > 0; left -= last_slots_) {
      last_slots_ = static_cast<std::size_t>(std::min<std::uint64_t>(left, n));
      std::vector<std::uint8_t> bytes(stored_bytes(last_slots_));
      reader.words(std::span(bytes));
      reader.allow_expansion(Trlwe<Ring>::word_count * sizeof(Torus));
      for_each_bit(samples_.emplace_back(), last_slots_, [&](Torus& word, unsigned place, std::size_t bit) {
        word |= static_cast<Torus>(bytes[bit / 8] >> bit % 8 & 1) << place;
      });
    }
  }

  void write(Writer& writer) const {
    writer.number(static_cast<std::uint8_t>(bits_of<Torus> - dropped_));
    writer.number(std::uint64_t{size()});
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      std::vector<std::uint8_t> bytes(stored_bytes(slots_of(i)));
      for_each_bit(samples_[i], slots_of(i), [&](Torus word, unsigned place, std::size_t bit) {
        bytes[bit / 8] |= static_cast<std::uint8_t>((word >> place & 1U) << bit % 8);
      });
      writer.words(std::span(bytes));
    }
  }

  /// Rounds and keeps a sample with so many slots. The one before it must be full.
  void append(const Trlwe<Ring>& sample, std::size_t slots) {
    const Torus half = (Torus{1} << dropped_) / 2;
    const auto rounded = samples_.emplace_back().words();
    for (std::size_t i = 0; i < mask_size + slots; ++i)
      rounded[place_of(i, slots)] = (sample.words()[place_of(i, slots)] + half) >> dropped_ << dropped_;
    last_slots_ = slots;
  }

  /// Makes a slot unreadable, even with the key: its word of the body is all that depends on its message.
  void erase(std::size_t slot) { samples_[slot / n].words()[place_of(mask_size + slot % n, slots_of(slot / n))] = 0; }

  [[nodiscard]] std::size_t size() const { return samples_.empty() ? 0 : (samples_.size() - 1) * n + last_slots_; }

  [[nodiscard]] std::span<const Trlwe<Ring>> samples() const { return samples_; }

  [[nodiscard]] Tlwe<Extracted<Ring>> extract(std::size_t slot) const {
    Tlwe<Extracted<Ring>> sample;
    sample_extract(sample, samples_[slot / n], slot % n * stride(slots_of(slot / n)));
    return sample;
  }

  /// Calls `visit(phase)` for each slot in turn.
  template <class Visit>
  void for_each_phase(const TrlweKey<Ring>& key, const Visit& visit) const {
    RingCipher<Ring> cipher(key);
    SecretBuffer<Torus> phases(n);
    for (std::size_t i = 0; i < samples_.size(); ++i) {
      cipher.phase(phases.data(), samples_[i].words().data());
      for (std::size_t slot = 0; slot < slots_of(i); ++slot) visit(phases.data()[slot * stride(slots_of(i))]);
    }
  }

 private:
  [[nodiscard]] std::size_t slots_of(std::size_t sample) const {
    return sample + 1 == samples_.size() ? last_slots_ : n;
  }
  [[nodiscard]] std::size_t stored_bytes(std::size_t slots) const {
    return divide_up((mask_size + slots) * (bits_of<Torus> - dropped_), 8);
  }

  /// Where the i-th word that is kept lies in a sample.
  static std::size_t place_of(std::size_t i, std::size_t slots) {
    return i < mask_size ? i : mask_size + (i - mask_size) * stride(slots);
  }

  /// Calls `visit(word, place in the word, place in the file)` for each bit that is stored.
  template <class Sample, class Visit>
  void for_each_bit(Sample& sample, std::size_t slots, const Visit& visit) const {
    const auto words = sample.words();
    for (std::size_t i = 0, bit = 0; i < mask_size + slots; ++i) {
      for (unsigned place = dropped_; place < bits_of<Torus>; ++place) visit(words[place_of(i, slots)], place, bit++);
    }
  }

  unsigned dropped_ = 0;
  std::size_t last_slots_ = 0;
  std::vector<Trlwe<Ring>> samples_;
};

}  // namespace tfhepp2::detail
