#pragma once

// `save` and `load` for the samples and secrets of this layer.

#include <cstdint>
#include <span>

#include "tfhepp2/core/seeded_rows.hpp"
#include "tfhepp2/core/tlwe.hpp"
#include "tfhepp2/core/trgsw.hpp"
#include "tfhepp2/core/trlwe.hpp"
#include "tfhepp2/io/payload.hpp"
#include "tfhepp2/params/fingerprint.hpp"

namespace tfhepp2::detail {

template <ObjectType Type, class... Parts>
struct SerializerBase {
  static constexpr ObjectType type = Type;
  static constexpr bool secret = is_secret(Type);
  static Fingerprint fingerprint() { return fingerprint_of<Parts...>(); }
};

/// An object inside another, after its own fingerprint. The outer fingerprint need not cover its parameters.
template <class T>
void write_part(Writer& writer, const T& part) {
  const Fingerprint fingerprint = Serializer<T>::fingerprint();
  writer.words(std::span(fingerprint));
  Serializer<T>::write(writer, part);
}

[[gnu::cold]] inline void require_part(Reader& reader, ObjectType type, const Fingerprint& expected) {
  Fingerprint found{};
  reader.words(std::span(found));
  require_fingerprint(type, found, expected);
}

template <class T>
T read_part(Reader& reader) {
  require_part(reader, Serializer<T>::type, Serializer<T>::fingerprint());
  return Serializer<T>::read(reader);
}

/// For a type that is its `words()`.
template <class T, ObjectType Type, class... Parts>
struct WordsSerializer : SerializerBase<Type, Parts...> {
  static void write(Writer& writer, const T& object) { writer.words(object.words()); }
  static T read(Reader& reader) {
    reader.require(T::word_count * sizeof(typename T::Torus));
    T object;
    reader.words(object.words());
    return object;
  }
};

/// For a type that derives from `SeededRows`.
template <class T, ObjectType Type, class... Parts>
struct SeededSerializer : SerializerBase<Type, Parts...> {
  static void write(Writer& writer, const T& object) {
    writer.words(std::span(object.mask_seed()));
    writer.words(object.bodies());
    writer.words(object.given_masks());
  }
  [[gnu::cold]] static T read(Reader& reader) {
    reader.require(T::stored_bytes);
    Seed seed{};
    reader.words(std::span(seed));
    if (seed == no_seed) reader.require(T::mask_bytes);
    T object = seed == no_seed ? T(WithOwnMasks{}) : T(seed);
    reader.words(object.bodies());
    reader.words(object.given_masks());
    return object;
  }
};

template <class P>
struct Serializer<Tlwe<P>> : WordsSerializer<Tlwe<P>, ObjectType::tlwe, P> {};
template <class Ring>
struct Serializer<Trlwe<Ring>> : WordsSerializer<Trlwe<Ring>, ObjectType::trlwe, Ring> {};
template <class Ring, class G>
struct Serializer<Trlev<Ring, G>> : WordsSerializer<Trlev<Ring, G>, ObjectType::trlev, Ring, G> {};
template <class Ring, class G>
struct Serializer<Trgsw<Ring, G>> : WordsSerializer<Trgsw<Ring, G>, ObjectType::trgsw, Ring, G> {};

template <class P>
struct Serializer<TlweKey<P>> : SerializerBase<ObjectType::tlwe_key, P> {
  static void write(Writer& writer, const TlweKey<P>& key) { writer.words(key.coefficients()); }
  static TlweKey<P> read(Reader& reader) {
    SecretBuffer<std::int32_t> coefficients(P::dimension);
    reader.words(coefficients.span());
    try {
      return TlweKey<P>::from_coefficients(coefficients.span());
    } catch (const RangeError& error) {
      throw CorruptFileError(error.what());
    }
  }
};

template <class Ring>
struct Serializer<TrlweKey<Ring>> : SerializerBase<ObjectType::trlwe_key, Ring> {
  using Coefficients = Serializer<TlweKey<Extracted<Ring>>>;
  static void write(Writer& writer, const TrlweKey<Ring>& key) { Coefficients::write(writer, key.extracted()); }
  static TrlweKey<Ring> read(Reader& reader) { return TrlweKey<Ring>(Coefficients::read(reader)); }
};

}  // namespace tfhepp2::detail
