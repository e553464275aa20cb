#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/container/array_nodes.hpp"
#include "tfhepp2/integer/ranges.hpp"
#include "tfhepp2/scheme/array_ciphertext.hpp"

namespace tfhepp2 {

/// Encrypted integers or bools, packed into ring samples, that are read and written at an encrypted index. Neither
/// reveals the index, and both take about as many bootstraps whatever the size. It needs `Keys::large_tables`.
///
/// Each write adds noise to every element. Before that could matter, a write refreshes the whole array, for four
/// bootstraps a block. Copies share their samples, and are independent. Its operations throw as those of an `Encrypted`
/// do, and then leave it as it was.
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
    std::vector<detail::IntegerOperand> numbers;
    detail::append_numbers("Array", numbers, values);
    state_ = pack_array(state_, numbers);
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
    write<detail::Base<I>>(index, detail::number_of(value, {}));
  }
  template <class I>
    requires detail::AnyInteger<detail::Base<I>>
  void set(const I& index, const T& value) {
    write<detail::Base<I>>(index, detail::number_of(value, detail::numeral_shape<T>));
  }
  template <class I, detail::ClearInteger Value>
    requires(detail::AnyInteger<detail::Base<I>> && !std::same_as<Value, T>)
  void set(const I& index, const Value& value) {
    set(index, detail::fitted<T>(value));
  }
  /// Any other value that converts to a T, such as a `double` or an enumerator, could be cut on the way.
  template <class I, std::convertible_to<T> Value>
    requires(!std::same_as<Value, T> && !detail::ClearInteger<Value> && !std::same_as<Value, bool> &&
             !std::same_as<Value, std::vector<bool>::reference>)
  void set(const I& index, const Value& value) = delete;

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
    if (detail::is_simulated(key_id())) return result;
    const auto& zeros = *detail::CpuBackend<P>::of(backend_of(state_.handle)).circuit_zeros();
    // Then 2^32 rounds of loading and saving wear it as much as one CMUX does.
    constexpr double most = noise::selected_cmux<typename P::CircuitSet>().total() * 0x1p-32;
    zeros.require_within(most);
    Random random;
    for (Trlwe<Ring>& sample : *result.samples_) sample += zeros.draw(random);
    return result;
  }

 private:
  friend detail::Access;

  [[nodiscard]] ArrayCiphertext<T, P> unreduced(const KeyId& /*client*/) const {
    const bool simulated = detail::is_simulated(key_id());
    auto samples = detail::map_list(settled_blocks(state_.handle), [&](const detail::Block& block) {
      Trlwe<Ring> sample;
      if (block.sample && !simulated) detail::load_words(sample, block.sample->bytes.data());
      for (std::size_t i = 0; block.sample && simulated && i < Ring::degree; ++i)
        sample.body()[i] = detail::to_torus<typename Ring::Torus>(phases_of(*block.sample)[i]);
      return sample;
    });
    return {key_id(), state_.size, state_.wear, std::move(samples)};
  }

  /// For `Evaluator::bind`. The secrets of a simulated key are zero, so the bodies say all.
  Array(const detail::SharedRuntime& runtime, const ArrayCiphertext<T, P>& ciphertext) {
    const detail::Backend& backend = backend_of(*runtime);
    detail::require_same_key(ciphertext.key_id(), backend.key_id);
    backend.enable_circuits(*state_.kernels, "an Array");
    state_.size = ciphertext.size_;
    state_.wear = ciphertext.wear_;
    state_.handle = make_settled(runtime, ciphertext.samples_->size(), [&](std::size_t number) {
      const Trlwe<Ring>& given = (*ciphertext.samples_)[number];
      detail::Block block{backend.make_sample(detail::Sort::ring), 1, detail::unrated};
      if (!backend.simulated()) detail::store_words(*block.sample, given);
      for (std::size_t i = 0; backend.simulated() && i < Ring::degree; ++i)
        phases_of(*block.sample)[i] =
            static_cast<std::uint32_t>(detail::nearest_phase(given.body()[i], detail::quarter_turn));
      return block;
    });
  }

  template <class Index>
  [[nodiscard]] detail::IntegerOperand place(const Index& index) const {
    const detail::IntegerOperand number = detail::number_of(index, {});
    backend_of(state_.handle);  // an array that was moved from has no size to speak of
    if (number.handle == nullptr &&
        (number.clear.negative() || !(number.clear - detail::WideInteger::of(size())).negative())) {
      throw RangeError("the index " + number.clear.to_string() + " is outside an Array of " + std::to_string(size()) +
                       " elements");
    }
    return number;
  }

  template <class Index>
  void write(const Index& index, const detail::IntegerOperand& value) {
    static_assert(detail::OneSet<Encrypted<T, P>, Index>, "the operands belong to different parameter sets");
    state_ = write_array(state_, place(index), value);
  }

  detail::ArrayState state_{detail::value_type<T>, detail::circuit_kernels<P>()};
};

template <detail::EncryptedRange R>
Array(const R&) -> Array<detail::ValueOf<detail::ElementOf<R>>, detail::SetOf<detail::ElementOf<R>>>;

}  // namespace tfhepp2
