#pragma once

#include <algorithm>
#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/bootstrap/test_vector.hpp"
#include "tfhepp2/scheme/ciphertext.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2 {
namespace detail {

/// A table's function gets a `Small` as a plain `unsigned` if it can take one.
template <class In, class Function>
using TableArgument = std::conditional_t<is_small<In> && std::is_invocable_v<Function&, unsigned>, unsigned, In>;

template <class In, class Function>
using TableResult = std::remove_cvref_t<std::invoke_result_t<Function&, TableArgument<In, Function>>>;

/// A function that returns a plain integer keeps the type of a `Small` input, and gives a `bool` input a full block.
template <class In, class Function, class P>
using TableOutput =
    std::conditional_t<std::same_as<TableResult<In, Function>, bool> || is_small<TableResult<In, Function>>,
                       TableResult<In, Function>, std::conditional_t<is_small<In>, In, Small<table_bits<P>>>>;

}  // namespace detail

template <class In, class Out, class P>
class EncryptedTable;

/// A function from `In` to `Out`, each `bool` or a `Small`, ready to be applied to ciphertexts of the set P.
template <class In, class Out, class P>
class Table {
 public:
  using Input = In;
  using Output = Out;

  /// Calls `function` once on every value of `In`. Throws `RangeError` if a result does not fit in `Out`.
  template <class Function>
    requires std::invocable<Function&, detail::TableArgument<In, Function>>
  explicit Table(Function function) {
    using Result = detail::TableResult<In, Function>;
    static_assert(std::integral<Result> || detail::is_small<Result>,
                  "a table's function must return bool, an integer or a Small");
    constexpr unsigned last = detail::ValueTraits<In, P>::max;
    std::vector<unsigned> entries;
    for (unsigned m = 0; m <= last; ++m) {
      const auto argument =
          static_cast<detail::TableArgument<In, Function>>(detail::ValueTraits<In, P>::from_message(m));
      entries.push_back(Small<detail::ValueTraits<Out, P>::type.bits>(+std::invoke(function, argument)));
    }
    largest_ = *std::max_element(entries.begin(), entries.end());
    // A block may hold more than its type's bits, which count for nothing.
    vector_ = make_test_vector<typename P::Ring, table_bits<P>>(
        [&](unsigned m) { return encode<typename P::Ring::Torus, table_bits<P>>(entries[m & last]); });
  }

  [[nodiscard]] const PolynomialOf<typename P::Ring>& test_vector() const { return vector_; }
  /// No entry is larger.
  [[nodiscard]] unsigned largest() const { return largest_; }

 private:
  friend detail::Access;

  template <class Client>
  EncryptedTable<In, Out, P> encrypt_under(const Client& client, Random& random) const {
    return {client.key_id(), encrypt(vector_, client.ring_key(), random)};
  }

  PolynomialOf<typename P::Ring> vector_;
  unsigned largest_ = 0;
};

/// A table that the server can apply but not read. `ClientKey::encrypt` makes one from a `Table`.
template <class In, class Out, class P>
class EncryptedTable {
 public:
  using Input = In;
  using Output = Out;

  EncryptedTable(const KeyId& key_id, Trlwe<typename P::Ring> test_vector)
      : key_id_(key_id), vector_(std::move(test_vector)) {}

  [[nodiscard]] const KeyId& key_id() const { return key_id_; }
  [[nodiscard]] const Trlwe<typename P::Ring>& test_vector() const { return vector_; }
  [[nodiscard]] unsigned largest() const { return detail::ValueTraits<Out, P>::max; }

 private:
  KeyId key_id_;
  Trlwe<typename P::Ring> vector_;
};

namespace detail {

template <class T>
inline constexpr bool is_table = false;
template <class In, class Out, class P>
inline constexpr bool is_table<Table<In, Out, P>> = true;
template <class In, class Out, class P>
inline constexpr bool is_table<EncryptedTable<In, Out, P>> = true;

template <class In, class Out, class P>
struct Serializer<EncryptedTable<In, Out, P>> : SetSerializer<ObjectType::encrypted_table, false, P> {
  using Vector = Serializer<Trlwe<typename P::Ring>>;

  static void write(Writer& writer, const EncryptedTable<In, Out, P>& table) {
    write_value_type(writer, ValueTraits<In, P>::type);
    write_value_type(writer, ValueTraits<Out, P>::type);
    Vector::write(writer, table.test_vector());
  }

  static EncryptedTable<In, Out, P> read(Reader& reader) {
    require_value_type(reader, ValueTraits<In, P>::type);
    require_value_type(reader, ValueTraits<Out, P>::type);
    return {reader.key_id(), Vector::read(reader)};
  }
};

}  // namespace detail
}  // namespace tfhepp2
