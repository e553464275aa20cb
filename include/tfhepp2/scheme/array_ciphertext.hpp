#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/floating_point.hpp"
#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/graph/array_shape.hpp"
#include "tfhepp2/io/list.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"
#include "tfhepp2/scheme/optional_keys.hpp"

namespace tfhepp2 {

template <class T, class P>
class Array;

namespace detail {

template <class T, class P>
struct ArrayTraits {
  static_assert(ClearInteger<T> || std::is_same_v<T, bool> || Coded<T>,
                "an Array holds integers or bools, or other numbers, enums or times");
  static_assert(takes_integers<P> && HasCircuitSet<P>,
                "an Array needs a set for integers with a CircuitSet, such as params::Integers");
  static_assert(HasTrace<typename P::CircuitSet>, "an Array needs a CircuitSet with a TraceGadget");
  using Ring = typename P::CircuitSet::Ring;
  static constexpr std::size_t digits = numeral_shape<T>.digits();
  static_assert(2 * digits <= Ring::degree,
                "an element of this Array has more bits than the CircuitSet's ring has coefficients");

  static constexpr ArrayShape shape(std::size_t size) {
    constexpr CircuitModel model = CircuitKeys<P>::model();
    return {model, digits, size};
  }
};

}  // namespace detail

/// An `Array` as plain data, for files and the wire. `ClientKey::encrypt_array` and `Array::ciphertext` make one, and
/// `Evaluator::bind` makes it computable.
template <class T, class P>
class ArrayCiphertext {
  using Traits = detail::ArrayTraits<T, P>;
  using Ring = typename Traits::Ring;

 public:
  [[nodiscard]] const KeyId& key_id() const {
    samples_.require();
    return key_id_;
  }
  [[nodiscard]] std::size_t size() const { return samples_.get() == nullptr ? 0 : size_; }
  [[nodiscard]] bool empty() const { return size() == 0; }

 private:
  friend detail::Access;
  friend detail::Serializer<ArrayCiphertext>;
  friend Array<T, P>;

  ArrayCiphertext(const KeyId& key_id, std::size_t size, const detail::Wear& wear, std::vector<Trlwe<Ring>> samples)
      : key_id_(key_id), size_(size), wear_(wear), samples_(std::move(samples)) {}

  /// Encrypts. No branch and no address depends on a value.
  template <class Values>
  ArrayCiphertext(const KeyId& key_id, const Values& values, const TrlweKey<Ring>& key, Random& random)
      : key_id_(key_id) {
    using Words = detail::Arithmetic<typename Ring::Torus>;
    const detail::DefaultFloatingPoint environment;
    size_ = detail::length_of(values);
    const detail::ArrayShape shape = Traits::shape(size_);
    shape.require_sound();
    wear_ = {shape.least_wear()};
    const detail::RingLayout layout = shape.layout();
    PolynomialOf<Ring> message;
    const auto flush = [&] {
      samples_->push_back(encrypt(message, key, random));
      detail::wipe(message.words().data(), message.words().size_bytes());
    };
    std::size_t element = 0;
    for (const T value : detail::elements_of(values)) {
      for (std::size_t i = 0; i < Traits::digits; ++i) {
        const unsigned place = detail::gray_place(detail::message_of(value, i));
        message.words()[layout.place(element, 2 * i)] = Words::from_fraction(place, 2);
        message.words()[layout.place(element, 2 * i + 1)] = Words::from_fraction(place & 1U, 1);
      }
      if (++element % layout.each == 0) flush();
    }
    if (samples_->size() < shape.polynomials()) flush();
  }

  [[nodiscard]] std::vector<T> decrypt_under(const TrlweKey<Ring>& key) const {
    using Words = detail::Arithmetic<typename Ring::Torus>;
    const detail::RingLayout layout = Traits::shape(size_).layout();
    std::vector<T> values;
    values.reserve(size_);
    detail::SecretBuffer<typename Ring::Torus> phases(Ring::degree);
    detail::RingCipher<Ring> cipher(key);
    for (std::size_t element = 0; element < size_; ++element) {
      if (element % layout.each == 0) cipher.phase(phases.data(), (*samples_)[element / layout.each].words().data());
      values.push_back(detail::from_messages<T>([&](std::size_t i) {
        const auto low = static_cast<unsigned>(Words::to_fraction(phases.data()[layout.place(element, 2 * i + 1)], 1));
        const auto rest = Words::subtract(phases.data()[layout.place(element, 2 * i)], Words::from_fraction(low, 2));
        return detail::gray_place(2 * static_cast<unsigned>(Words::to_fraction(rest, 1)) + low);
      }));
    }
    return values;
  }

  KeyId key_id_;
  std::size_t size_ = 0;
  detail::Wear wear_;
  detail::Owned<std::vector<Trlwe<Ring>>> samples_;
};

template <class T, class P>
struct detail::Serializer<ArrayCiphertext<T, P>> : SetSerializer<ObjectType::array, P> {
  using Sample = Trlwe<typename ArrayTraits<T, P>::Ring>;

  /// The samples are the circuit set's, and the wear is in its CMUXes.
  static Fingerprint fingerprint() {
    using C = typename P::CircuitSet;
    return fingerprint_of<P, typename P::KeySwitchGadget, C, typename C::CircuitGadget>();
  }

  static void write(Writer& writer, const ArrayCiphertext<T, P>& array) {
    write_value_type(writer, value_type<T>);
    writer.number(static_cast<std::uint32_t>(array.size_));
    writer.number(static_cast<std::uint32_t>(std::ceil(array.wear_.most)));
    for (const Sample& sample : *array.samples_) Serializer<Sample>::write(writer, sample);
    if (array.wear_.refreshed == 0) return;
    writer.number(static_cast<std::uint32_t>(array.wear_.refreshed));
    writer.number(static_cast<std::uint32_t>(std::ceil(array.wear_.young)));
  }

  static ArrayCiphertext<T, P> read(Reader& reader) {
    const DefaultFloatingPoint environment;
    require_value_type(reader, value_type<T>);
    // The format allows the wear that the mean key bears, which is more than a write leaves.
    const ArrayShape shape{CircuitKeys<P>::model(0), ArrayTraits<T, P>::digits, reader.number<std::uint32_t>()};
    Wear wear{static_cast<double>(reader.number<std::uint32_t>())};
    if (shape.size > most_array_size || wear.most < shape.least_wear() || !shape.allows(wear.most))
      throw CorruptFileError("the array declares a size or a noise that no array of its type has");
    std::vector<Sample> samples;
    while (samples.size() < shape.polynomials()) samples.push_back(Serializer<Sample>::read(reader));
    if (!reader.at_end()) {
      wear = {wear.most, reader.number<std::uint32_t>(), static_cast<double>(reader.number<std::uint32_t>())};
      if (wear.refreshed == 0 || wear.refreshed >= shape.size || wear.young < shape.least_wear() ||
          wear.young > wear.most)
        throw CorruptFileError("the array declares a refresh that no array of its size and noise has");
    }
    return {reader.key_id(), shape.size, wear, std::move(samples)};
  }
};

}  // namespace tfhepp2
