#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/container/array_operations.hpp"
#include "tfhepp2/integer/ranges.hpp"
#include "tfhepp2/scheme/array_ciphertext.hpp"

namespace tfhepp2 {

/// Encrypted integers, bools or coded values, packed into ring samples, that are read and written at an encrypted
/// index. Neither reveals the index, and both take about as many bootstraps whatever the size. It needs
/// `Keys::large_tables`.
///
/// Each write adds noise to every element. Before that could matter, writes refresh the array, each an even share of
/// it, for four bootstraps a block. Copies share their samples, and are independent. Its operations throw as those of
/// an `Encrypted` do, and then leave it as it was.
template <class T, class P>
class Array {
  using Traits = detail::ArrayTraits<T, P>;
  using Ring = typename Traits::Ring;

 public:
  /// It cannot be used until another is assigned to it.
  Array() = default;

  /// Takes three bootstraps a block. Throws `SizeError` if there are no values, and so no key, or more than 2^24, and
  /// `MissingKeyError` without the optional keys.
  template <detail::EncryptedRange R>
    requires std::is_same_v<detail::ElementOf<R>, Encrypted<T, P>>
  explicit Array(const R& values) {
    detail::Handles numbers;
    detail::append_numbers("Array", numbers, values);
    state_ = detail::pack_array(state_.element, numbers);
  }

  [[nodiscard]] std::size_t size() const noexcept { return state_.handle.value ? state_.size : 0; }
  [[nodiscard]] bool empty() const noexcept { return size() == 0; }
  [[nodiscard]] const KeyId& key_id() const { return backend_of(state_.handle).key_id; }

  /// The element at an index of any integer type. Outside the array, a clear index throws `RangeError`, and an
  /// encrypted one gives zero.
  template <class I>
    requires detail::AnyInteger<detail::Base<I>>
  [[nodiscard]] auto get(const I& index) const {
    using Index = detail::Base<I>;
    return detail::result_like<T, Encrypted<T, P>, Index>(read_array(state_, place<Index>(index)));
  }

  /// Replaces the element at an index. Outside the array, a clear index throws `RangeError`, and an encrypted one
  /// changes nothing. A clear value that does not fit in T throws `RangeError`.
  template <class I>
    requires detail::AnyInteger<detail::Base<I>>
  void set(const I& index, const Encrypted<T, P>& value) {
    write<detail::Base<I>>(index, detail::Access::handle(value));
  }
  template <class I>
    requires detail::AnyInteger<detail::Base<I>>
  void set(const I& index, const T& value) {
    write<detail::Base<I>>(index, detail::handle_as<T>(value));
  }
  template <class I, detail::ClearInteger Value>
    requires(detail::AnyInteger<detail::Base<I>> && !std::same_as<Value, T> && !detail::Coded<T>)
  void set(const I& index, const Value& value) {
    set(index, detail::fitted<T>(value));
  }
  /// Any other value that converts to a T, such as a `double` or an enumerator, could be cut on the way.
  template <class I, std::convertible_to<T> Value>
    requires(!detail::Coded<T> && !std::same_as<Value, T> && !detail::ClearInteger<Value> &&
             !std::same_as<Value, bool> && !std::same_as<Value, std::vector<bool>::reference>)
  void set(const I& index, const Value& value) = delete;

  /// The share of the noise that it bears which writes have used up. From 0.75 on, they refresh it.
  [[nodiscard]] double wear() const {
    backend_of(state_.handle);
    const detail::DefaultFloatingPoint environment;
    return state_.wear.most / Traits::shape(size()).most_wear();
  }

  /// Refreshes all elements, or so many next ones, so that later writes need not. The wear falls once all have had
  /// their turn. It does nothing to an array that has no wear.
  void refresh(std::size_t elements = SIZE_MAX) { state_ = refresh_array(state_, elements); }

  /// All elements, for a bootstrap a block, or three after many writes.
  [[nodiscard]] std::vector<Encrypted<T, P>> values() const {
    return detail::map_list(unpack_array(state_), [](const detail::Handle& value) {
      return detail::Access::construct<Encrypted<T, P>>(value);
    });
  }

  /// The array as plain data, which `save` also uses. If it is pending, all that is pending runs. Each call masks the
  /// samples anew. They are not flooded, since the room for noise is kept for later writes.
  [[nodiscard]] ArrayCiphertext<T, P> ciphertext() const {
    ArrayCiphertext<T, P> result = unreduced(key_id());
    detail::mask_rings<P>(backend_of(state_.handle), *result.samples_);
    return result;
  }

 private:
  friend detail::Access;

  [[nodiscard]] ArrayCiphertext<T, P> unreduced(const KeyId& /*client*/) const {
    auto samples = detail::map_list(settled_blocks(state_.handle), [&](const detail::Block& block) {
      return detail::read_sample<Trlwe<Ring>>(backend_of(state_.handle), block.sample.get());
    });
    return {key_id(), state_.size, state_.wear, std::move(samples)};
  }

  /// For `Evaluator::bind`.
  Array(const detail::SharedRuntime& runtime, const ArrayCiphertext<T, P>& ciphertext) {
    const detail::Backend& backend = backend_of(*runtime);
    detail::require_same_key(ciphertext.key_id(), backend.key_id);
    backend.require_circuits("an Array");
    state_.size = ciphertext.size_;
    state_.wear = ciphertext.wear_;
    state_.handle =
        make_settled(runtime, detail::WordType::of_samples(ciphertext.samples_->size()), [&](std::size_t i) {
          return detail::Block{adopt(backend, detail::Sort::ring, (*ciphertext.samples_)[i], detail::quarter_turn), 1,
                               detail::unrated};
        });
  }

  template <class Index>
  [[nodiscard]] detail::Handle place(const Index& index) const {
    backend_of(state_.handle);  // an array that was moved from has no size to speak of
    if constexpr (!detail::IsSecret<Index>) {
      if (const detail::WideInteger number = detail::exact(index);
          number.negative() || !(number < detail::WideInteger::of(size())))
        throw RangeError("the index " + number.to_string() + " is outside an Array of " + std::to_string(size()) +
                         " elements");
    }
    return detail::number_of(index);
  }

  template <class Index>
  void write(const Index& index, const detail::Handle& value) {
    static_assert(detail::OneSet<Encrypted<T, P>, Index>, "the operands belong to different parameter sets");
    state_ = write_array(state_, place(index), value);
  }

  detail::ArrayState state_{{detail::word_type<T>}};
};

template <detail::EncryptedRange R>
Array(const R&) -> Array<detail::ValueOf<detail::ElementOf<R>>, detail::SetOf<detail::ElementOf<R>>>;

}  // namespace tfhepp2
