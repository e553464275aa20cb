#pragma once

// `Table` and `EncryptedTable` on one block, where they are a test vector. On integers they take a tree or a packed
// table, which need the layers above this one, so integer/table.hpp specialises both for a `WideInput`.

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/bootstrap/test_vector.hpp"
#include "tfhepp2/lower/tables/block_table.hpp"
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
template <class In, class Function, unsigned BlockBits>
using TableOutput =
    std::conditional_t<std::same_as<TableResult<In, Function>, bool> || is_small<TableResult<In, Function>>,
                       TableResult<In, Function>, std::conditional_t<is_small<In>, In, Small<BlockBits>>>;

/// Calls `function` once on every value of `In`. Throws `RangeError` if a result does not fit in `Out`.
template <class In, class Out, class Function>
std::vector<unsigned> table_entries(Function& function) {
  using Result = TableResult<In, Function>;
  static_assert(std::integral<Result> || is_small<Result>,
                "a table's function must return bool, an integer or a Small");
  std::vector<unsigned> entries;
  for (unsigned m = 0; m >> value_type<In>.bits == 0; ++m) {
    const auto argument = static_cast<TableArgument<In, Function>>(static_cast<In>(m));
    entries.push_back(Small<value_type<Out>.bits>(+std::invoke(function, argument)));
  }
  return entries;
}

/// Without this, a program that lacks the specialisations would get a table on the first block alone.
template <class In, class Out>
constexpr bool check_block_table() {
  static_assert(!WideInput<In>, "a table on integers needs <tfhepp2/server.hpp>, even in a client");
  static_assert(WideInput<In> || blocks_of<Out> <= 1,
                "a table on a bool or a Small gives a bool or a Small: cast its input to an integer type for more");
  return true;
}

}  // namespace detail

template <class In, class Out, class P>
class EncryptedTable;

/// A function from `In` to `Out`, each `bool` or a `Small`, ready to be applied to ciphertexts of the set P.
template <class In, class Out, class P>
class Table {
  static_assert(detail::check_block_table<In, Out>());

 public:
  using Input = In;
  using Output = Out;

  /// Calls `function` once on every value of `In`. Throws `RangeError` if a result does not fit in `Out`.
  template <class Function>
    requires std::invocable<Function&, detail::TableArgument<In, Function>>
  explicit Table(Function function) {
    static_assert(detail::ValueTraits<In, P>::blocks > 0 && detail::ValueTraits<Out, P>::blocks > 0);
    *nodes_ = detail::BlockTable::of(detail::table_entries<In, Out>(function), table_bits<P>);
    vector_ = make_test_vector<typename P::Ring, table_bits<P>>(
        [&](unsigned m) { return detail::to_torus<typename P::Ring::Torus>(nodes_->node->entries[m]); });
  }

  [[nodiscard]] const PolynomialOf<typename P::Ring>& test_vector() const { return vector_; }
  /// No entry is larger.
  [[nodiscard]] unsigned largest() const { return static_cast<unsigned>(nodes_->largest); }

 private:
  friend detail::Access;

  template <class Client>
  EncryptedTable<In, Out, P> encrypt_under(const Client& client, Random& random) const {
    return {client.key_id(), encrypt(vector_, detail::Access::ring_key(client), random)};
  }

  PolynomialOf<typename P::Ring> vector_;
  detail::Owned<detail::BlockTable> nodes_;
};

/// A table that the server can apply but not read. `ClientKey::encrypt` makes one from a `Table`.
template <class In, class Out, class P>
class EncryptedTable {
  static_assert(detail::check_block_table<In, Out>());

 public:
  using Input = In;
  using Output = Out;

  EncryptedTable(const KeyId& key_id, Trlwe<typename P::Ring> test_vector)
      : key_id_(key_id),
        vector_(std::move(test_vector)),
        nodes_({detail::hidden_table(vector_, table_bits<P>, detail::is_simulated(key_id)),
                static_cast<int>(largest())}) {}

  [[nodiscard]] const KeyId& key_id() const { return key_id_; }
  [[nodiscard]] const Trlwe<typename P::Ring>& test_vector() const { return vector_; }
  [[nodiscard]] unsigned largest() const { return detail::value_type<Out>.largest(0); }

 private:
  friend detail::Access;

  KeyId key_id_;
  Trlwe<typename P::Ring> vector_;
  detail::Owned<detail::BlockTable> nodes_;
};

namespace detail {

template <class T>
inline constexpr bool is_table = false;
template <class In, class Out, class P>
inline constexpr bool is_table<Table<In, Out, P>> = true;
template <class In, class Out, class P>
inline constexpr bool is_table<EncryptedTable<In, Out, P>> = true;

template <class In, class Out, class P>
struct Serializer<EncryptedTable<In, Out, P>> : SetSerializer<ObjectType::encrypted_table, P> {
  using Vector = Serializer<Trlwe<typename P::Ring>>;

  static void write(Writer& writer, const EncryptedTable<In, Out, P>& table) {
    write_value_type(writer, value_type<In>);
    write_value_type(writer, value_type<Out>);
    Vector::write(writer, table.test_vector());
  }

  static EncryptedTable<In, Out, P> read(Reader& reader) {
    require_value_type(reader, value_type<In>);
    require_value_type(reader, value_type<Out>);
    return {reader.key_id(), Vector::read(reader)};
  }
};

}  // namespace detail
}  // namespace tfhepp2
