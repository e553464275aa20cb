#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/backend/ciphertexts.hpp"
#include "tfhepp2/backend/masking.hpp"
#include "tfhepp2/backend/setting.hpp"
#include "tfhepp2/io/held.hpp"
#include "tfhepp2/lower/blocks.hpp"
#include "tfhepp2/runtime/mistakes.hpp"
#include "tfhepp2/runtime/no_branching.hpp"
#include "tfhepp2/runtime/record.hpp"
#include "tfhepp2/scheme/linear.hpp"
#include "tfhepp2/scheme/replies.hpp"

namespace tfhepp2 {

/// What the function of `evaluate` or `elementwise` gets in place of an `Encrypted<T, P>`. It is the same value, with
/// the same operations, but its type names no set.
template <class T>
class Symbol : public detail::isolated::NoBranching<T> {
 public:
  /// A byte of a text; see `element_at`.
  template <class Index>
    requires detail::is_text<T>
  [[nodiscard]] auto operator[](const Index& position) const {
    return element_at(*this, position);
  }

 private:
  friend detail::Access;

  explicit Symbol(detail::Handle handle) : handle_(std::move(handle)) {}

  detail::Handle handle_;
};

namespace detail {

/// The blocks of some leaves, end to end. Their key joins `key_id`.
inline BlockList blocks_under(KeyId& key_id, std::span<const Handle> leaves) {
  for (const Handle& leaf : leaves) key_id = shared_key(key_id, backend_of(leaf).key_id);
  BlockList blocks;
  for (const Handle& leaf : leaves) {
    const BlockList& own = settled_blocks(leaf);
    blocks.append(own.begin(), own.end());
  }
  return blocks;
}

/// The leaves of a T as they are, under a key that they are under or that they do not need.
template <class T, class P>
Ciphertext<T, P> ciphertext_of(std::span<const Handle> leaves, KeyId key_id) {
  const BlockList blocks = blocks_under(key_id, leaves);
  return to_ciphertext<T, P>(key_id, blocks);
}

/// The leaves of a T, masked as they leave the server.
template <class T, class P>
Ciphertext<T, P> masked_ciphertext(std::span<const Handle> leaves) {
  KeyId key_id = keyless_id;
  const BlockList blocks = blocks_under(key_id, leaves);
  return masked(backend_of(*runtime_of(leaves)), to_ciphertext<T, P>(key_id, blocks), blocks);
}

/// A T from the ladders of its leaves, unless digits are the faster way.
template <class T, class Ring>
std::optional<T> decrypt_leaves(std::span<const Handle> leaves, const KeyId& key_id, const TrlweKey<Ring>& key) {
  for (const Handle& leaf : leaves) shared_key(key_id, backend_of(leaf).key_id);
  const LeanVector<SharedPaged> ladders = ladders_of(leaves);
  if (ladders.empty()) return std::nullopt;
  const Backend& backend = backend_of(*runtime_of(leaves));
  RingCipher<Ring> cipher(key);
  return from_ladders<T>([&](std::uint8_t* messages, const ValueType& type, std::size_t leaf) {
    const auto& [pages, field] = *ladders[leaf];
    SecretBuffer<std::uint64_t> phases(pages.size() * Ring::degree);
    for (std::size_t i = 0; i < pages.size(); ++i)
      cipher.phase(phases.data() + i * Ring::degree, read_sample<Trlwe<Ring>>(backend, pages[i].get()).words().data());
    read_rungs(messages, type, field, Ring::degree, phases.data());
  });
}

/// The leaves of values that are to leave the server.
template <class Values>
Handles leaves_of(const Values& values) {
  Handles leaves;
  Deferral deferral;  // a view may compute its elements
  for_each_leaf(values, [&]<class T, class P>(const Encrypted<T, P>& leaf) {
    static_assert(!is_addend<T>, "a file holds an Addend only as it was encrypted: cast it to its integer type first");
    leaves.push_back(Access::handle(leaf));
  });
  deferral.finish();
  return leaves;
}

/// Each leaf within the bounds of its type. A sum of `Small` values is bootstrapped for that.
inline Handles at_rest(Handles leaves) {
  Deferral deferral(are_settled(leaves));
  for (Handle& leaf : leaves) {
    if (type_of(leaf).kind == WordType::small) leaf = record(op::reduce, {&leaf, 1}, type_of(leaf));
  }
  deferral.finish();
  return leaves;
}

template <class Values>
Handles resting_leaves(const Values& values) {
  return at_rest(leaves_of(values));
}

template <class T, class P>
  requires(!AnyLinear<T>)
struct AtRest<Encrypted<T, P>> {
  static Encrypted<T, P> of(Encrypted<T, P> value) {
    for_each_leaf(value, [](auto& leaf) { settled_blocks(Access::handle(leaf) = resting_leaves(leaf)[0]); });
    return value;
  }

  static KeyId key_id(const Encrypted<T, P>& value) {
    KeyId id = keyless_id;
    for_each_leaf(value, [&](const auto& leaf) { id = shared_key(id, leaf.key_id()); });
    return id;
  }
};

/// What a server has of a clear T: its leaves and structs as `Encrypted` values, in the same pairs, tuples and arrays.
/// Without a set, the leaves are symbols.
template <class T, class P>
struct SecretFormOf : std::conditional<std::is_void_v<P>, Symbol<T>, Encrypted<T, P>> {
  static_assert(!std::is_void_v<P> || !Record<T>,
                "a clear struct needs an Encrypted beside it, and not a Symbol alone");
};
template <class T, class P>
using SecretForm = typename SecretFormOf<std::remove_cvref_t<T>, P>::type;

template <class A, class B, class P>
struct SecretFormOf<std::pair<A, B>, P> : std::type_identity<std::pair<SecretForm<A, P>, SecretForm<B, P>>> {};
template <class... Parts, class P>
struct SecretFormOf<std::tuple<Parts...>, P> : std::type_identity<std::tuple<SecretForm<Parts, P>...>> {};
template <class T, std::size_t Size, class P>
struct SecretFormOf<std::array<T, Size>, P> : std::type_identity<std::array<SecretForm<T, P>, Size>> {};

template <class P>
struct FieldForm {
  template <class T>
  using Of = SecretForm<T, P>;
};

template <class T, class P>
using Fields = typename decltype(tfhepp2_fields(std::type_identity<T>{}, FieldForm<P>{}))::type;

}  // namespace detail

/// An encrypted T that can be computed on. It shares ownership of its evaluator's keys, so it cannot dangle, and its
/// copies share its samples, so they cost next to nothing.
///
/// Operations never change their inputs, so threads may share a const value. They throw `KeyMismatchError` on operands
/// of different client keys, and `EmptyError` on a default-constructed or moved-from one.
template <class T, class P>
class Encrypted : public detail::isolated::NoBranching<T> {
  using Traits = detail::ValueTraits<T, P>;
  static_assert(Traits::blocks > 0);

 public:
  Encrypted() = default;

  /// Lets a function on `Encrypted` values be called inside `evaluate`. Throws `KeyMismatchError` if the
  /// symbol is of another set.
  Encrypted(const Symbol<T>& symbol) : handle_(detail::Access::handle(symbol)) {  // NOLINT(*-explicit-*)
    if (!backend_of(handle_).is_keyless && backend_of(handle_).set != detail::set_identity<P>())
      throw KeyMismatchError("values of different parameter sets were mixed");
  }

  [[nodiscard]] bool empty() const noexcept { return !handle_.value; }
  [[nodiscard]] const KeyId& key_id() const { return backend_of(handle_).key_id; }

  /// A byte of a text; see `element_at`.
  template <class Index>
    requires detail::is_text<T>
  [[nodiscard]] auto operator[](const Index& position) const {
    return element_at(*this, position);
  }

  /// The value as plain data, which `save` also uses. If it is pending, all that is pending runs. A sum of `Small`
  /// values is bootstrapped first, so that every `Ciphertext` of a type has the same bounds on its range and noise.
  /// Each call masks the samples anew, so that they do not show how the value was computed.
  [[nodiscard]] Ciphertext<T, P> ciphertext() const {
    return detail::masked_ciphertext<T, P>(detail::resting_leaves(*this));
  }

 private:
  friend detail::Access;

  explicit Encrypted(detail::Handle handle) : handle_(std::move(handle)) {}

  /// The blocks as they are, which is enough for decryption.
  [[nodiscard]] Ciphertext<T, P> unreduced(const KeyId& client) const {
    return detail::ciphertext_of<T, P>({&handle_, 1}, client);
  }

  [[nodiscard]] std::optional<T> decrypt_ladders(const KeyId& client, const TrlweKey<typename P::Ring>& key) const {
    return detail::decrypt_leaves<T>({&handle_, 1}, client, key);
  }

  detail::Handle handle_;
};

/// An encrypted struct, which `TFHEPP2_RECORD` has named. It has an encrypted member of the same name for each of the
/// struct's, and is initialised as that is.
template <detail::Record T, class P>
class Encrypted<T, P> : public detail::Fields<T, P> {
 public:
  /// All its members as one piece of plain data, which `save` also uses.
  [[nodiscard]] Ciphertext<T, P> ciphertext() const {
    return detail::masked_ciphertext<T, P>(detail::resting_leaves(*this));
  }

 private:
  friend detail::Access;

  // No member of the struct has the name of these parameters.
  [[nodiscard]] Ciphertext<T, P> unreduced(const KeyId& tfhepp2_id) const {
    return detail::ciphertext_of<T, P>(detail::resting_leaves(*this), tfhepp2_id);
  }

  [[nodiscard]] std::optional<T> decrypt_ladders(const KeyId& tfhepp2_id,
                                                 const TrlweKey<typename P::Ring>& tfhepp2_key) const {
    return detail::decrypt_leaves<T>(detail::leaves_of(*this), tfhepp2_id, tfhepp2_key);
  }
};

}  // namespace tfhepp2
