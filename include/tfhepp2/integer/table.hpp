#pragma once

// Tables on integers of up to 16 bits in all: the specialisations of `Table` and `EncryptedTable` for them, and their
// `lookup`. Tables on one block are declared in scheme/table.hpp, and looked up in small_lookup.hpp.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/integer/small_lookup.hpp"
#include "tfhepp2/integer/table_methods.hpp"
#include "tfhepp2/scheme/client_key.hpp"
#include "tfhepp2/scheme/table.hpp"

namespace tfhepp2 {
namespace detail {

/// The input of a table: one integer, or a pair of them.
template <class In>
struct TableArguments {
  using Tuple = std::tuple<In>;
};
template <class A, class B>
struct TableArguments<std::pair<A, B>> {
  using Tuple = std::tuple<A, B>;
};

/// P is void for a table on symbols.
template <class In, class Out, class P, class Tuple = typename TableArguments<In>::Tuple>
struct TableTypes;

template <class In, class Out, class P, class... Arguments>
struct TableTypes<In, Out, P, std::tuple<Arguments...>> {
  static_assert((ClearInteger<Arguments> && ...), "the arguments of a table over several blocks must be integers");
  static_assert(ClearInteger<Out> || std::is_same_v<Out, bool>, "a table on integers gives an integer or a bool");
  static constexpr unsigned bits = (integer_shape<Arguments>.bits + ...);
  static_assert(bits <= widest_table_bits, "a table takes at most 16 input bits");
  static_assert(bits <= tree_table_bits || std::is_void_v<P> || HasCircuitSet<P>,
                "a table of more than 8 bits needs a set with a CircuitSet, such as params::Integers");
  static constexpr std::size_t outputs = value_type<Out>.blocks();

  static TableInputs inputs() {
    TableInputs result;
    for (const IntegerShape shape : {integer_shape<Arguments>...}) {
      for (std::size_t i = 0; i < shape.digits(); ++i) result.block_bits.push_back(shape.digit_bits(i));
    }
    return result;
  }

  static std::tuple<Arguments...> arguments(std::size_t index) {
    return {wrap_to<Arguments>(WideInteger::of(std::exchange(index, index >> integer_shape<Arguments>.bits)))...};
  }

  /// The digits of `entry(index)` for each index. Throws `RangeError` if one does not fit in `Out`.
  template <class Entry>
  static Planes planes(const Entry& entry) {
    Planes result(outputs, std::vector<std::uint8_t>(std::size_t{1} << bits));
    for (std::size_t index = 0; index >> bits == 0; ++index) {
      const auto given = entry(index);
      WideInteger value;
      if constexpr (std::is_same_v<decltype(given), const bool>) {
        value = WideInteger::of(given ? 1 : 0);
      } else {
        static_assert(ClearInteger<std::remove_const_t<decltype(given)>>,
                      "a table's function must return an integer or a bool");
        value = exact(given);
      }
      constexpr IntegerShape shape = numeral_shape<Out>;
      if (value.wrapped(shape) != value)
        throw RangeError("the table's entry " + value.to_string() + " does not fit in " + value_type<Out>.name());
      for (std::size_t i = 0; i < outputs; ++i)
        result[i][index] = static_cast<std::uint8_t>(value.bits(2 * i, shape.digit_bits(i)));
    }
    return result;
  }

  /// The same for a function, or for a range of entries. Throws `SizeError` if that has another length.
  template <class Given>
  static Planes planes_of(Given& given) {
    if constexpr (std::ranges::range<Given>) {
      require_size("the entries of a table", length_of(given), std::size_t{1} << bits);
      return planes([&](std::size_t index) -> std::ranges::range_value_t<Given> {
        return std::ranges::begin(given)[static_cast<std::ptrdiff_t>(index)];
      });
    } else {
      return planes([&](std::size_t index) { return std::apply(given, arguments(index)); });
    }
  }

  static void write(Writer& writer) {
    (write_value_type(writer, value_type<Arguments>), ...);
    write_value_type(writer, value_type<Out>);
  }
  static void require(Reader& reader) {
    (require_value_type(reader, value_type<Arguments>), ...);
    require_value_type(reader, value_type<Out>);
  }
};

template <class P>
struct CircuitRing {
  using Type = typename P::Ring;
};
template <HasCircuitSet P>
struct CircuitRing<P> {
  using Type = typename P::CircuitSet::Ring;
};

}  // namespace detail

/// A function from an integer, or from a `std::pair` of them, to an integer or a `bool`. Up to 8 input bits it works
/// with the default server key. Beyond, applying it throws `MissingKeyError` unless the key has `Keys::large_tables`.
template <detail::WideInput In, class Out, class P>
class Table<In, Out, P> {
  using Types = detail::TableTypes<In, Out, P>;
  static_assert(detail::takes_integers<P> || detail::ValueTraits<UInt<2>, P>::blocks == 0);  // which says why not

 public:
  using Input = In;
  using Output = Out;

  /// Calls `function` once on every input, with two arguments for a pair. Throws `RangeError` if a result does not fit
  /// in `Out`.
  template <class Function>
    requires(!std::ranges::range<Function> && !detail::is_table<Function>)
  explicit Table(Function function) : planes_(Types::planes_of(function)) {}

  /// From the entry for each input, in the order of its bits as an unsigned number, the first of a pair's lowest.
  /// Throws `SizeError` on another length.
  template <std::ranges::random_access_range Entries>
  explicit Table(const Entries& entries) : planes_(Types::planes_of(entries)) {}

 private:
  friend detail::Access;

  /// Every output is kept, so that the table's shape says nothing of it.
  EncryptedTable<In, Out, P> encrypt_under(const ClientKey<P>& client, Random& random) const {
    using Result = EncryptedTable<In, Out, P>;
    const auto inputs = Types::inputs();
    if constexpr (Types::bits <= detail::tree_table_bits) {
      return Result(client.key_id(),
                    Tree<P>::encrypt_vectors(inputs.radices(), Types::outputs, inputs.tree_function(*planes_),
                                             detail::Access::ring_key(client), random, detail::coarse_tree));
    } else {
      using Ring = typename P::CircuitSet::Ring;
      const PackedTable<Ring> clear(Types::bits, Types::outputs, [&](std::size_t index, std::size_t output) {
        return encode<typename Ring::Torus, 2>((*planes_)[output][index]);
      });
      const auto packed = encrypt(clear, detail::Access::circuit_secrets(client).ring, random);
      return Result(client.key_id(), {packed.vectors().begin(), packed.vectors().end()});
    }
  }

  detail::Owned<detail::Planes> planes_;
  detail::Owned<detail::WideTable> nodes_{{Types::inputs(), *planes_, detail::TableJudgeOf<P>::judge}};
};

/// Such a table that the server can apply but not read. `ClientKey::encrypt` makes one from a `Table`.
template <detail::WideInput In, class Out, class P>
class EncryptedTable<In, Out, P> {
  using Types = detail::TableTypes<In, Out, P>;
  static constexpr bool is_tree = Types::bits <= detail::tree_table_bits;
  using Ring = std::conditional_t<is_tree, typename P::Ring, typename detail::CircuitRing<P>::Type>;

 public:
  using Input = In;
  using Output = Out;
  using Vector = Trlwe<Ring>;

  static std::size_t vector_count() {
    return is_tree ? (Types::outputs << Types::bits) / Types::inputs().radices()[0]
                   : PackedTable<Ring>::vector_count(Types::bits, Types::outputs);
  }

  /// Adopts the `vectors()` of another. Throws `SizeError` unless there are `vector_count()`.
  EncryptedTable(const KeyId& key_id, std::vector<Vector> vectors)
      : key_id_(key_id), vectors_(std::move(vectors)), nodes_(make_nodes()) {}

  [[nodiscard]] const KeyId& key_id() const { return key_id_; }
  [[nodiscard]] std::span<const Vector> vectors() const { return *vectors_; }

 private:
  friend detail::Access;

  [[nodiscard]] detail::WideTable make_nodes() const {
    using namespace detail;
    require_size("the vectors of an encrypted table", vectors_->size(), vector_count());
    const auto largest =
        map_indices(Types::outputs, [](std::size_t i) { return static_cast<int>(value_type<Out>.largest(i)); });
    if constexpr (is_tree) {
      const auto tree = Tree<P>::from_vectors(Types::inputs().radices(), Types::outputs, *vectors_, coarse_tree);
      const auto as_node = [&](const Vector& vector) { return hidden_table(vector, 4, is_simulated(key_id_)); };
      return {Types::inputs(), largest, TableJudgeOf<P>::checked(tree), map_list(*vectors_, as_node), nullptr};
    } else {
      TableData table{.outputs = Types::outputs, .hidden = hidden_bytes(vectors())};
      for (std::size_t i = 0; is_simulated(key_id_) && i < Types::outputs << Types::bits; ++i) {
        const std::size_t place = i / Types::outputs * std::bit_ceil(Types::outputs) + i % Types::outputs;
        table.entries.push_back(
            nearest_phase(vectors()[place / Ring::degree].body()[place % Ring::degree], coarse_unit));
      }
      const bool allowed = TableJudgeOf<P>::allows_packing(Types::bits);
      return {Types::inputs(), largest, std::nullopt, {}, allowed ? share(std::move(table)) : nullptr};
    }
  }

  KeyId key_id_;
  detail::Owned<std::vector<Vector>> vectors_;
  detail::Owned<detail::WideTable> nodes_;
};

namespace detail {

template <WideInput In, class Out, class P>
struct Serializer<EncryptedTable<In, Out, P>> : SetSerializer<ObjectType::encrypted_table, false, P> {
  using Hidden = EncryptedTable<In, Out, P>;

  static void write(Writer& writer, const Hidden& table) {
    TableTypes<In, Out, P>::write(writer);
    for (const auto& vector : table.vectors()) write_part(writer, vector);
  }

  static Hidden read(Reader& reader) {
    TableTypes<In, Out, P>::require(reader);
    std::vector<typename Hidden::Vector> vectors;
    for (std::size_t left = Hidden::vector_count(); left > 0; --left)
      vectors.push_back(read_part<typename Hidden::Vector>(reader));
    return {reader.key_id(), std::move(vectors)};
  }
};

/// For `Evaluator::lookup`.
template <WideInput In, class Out, class P, class AnyTable>
void lookup_batch(const SharedRuntime& runtime, std::span<Encrypted<Out, P>> out, std::span<const Encrypted<In, P>> in,
                  std::span<const AnyTable> tables) {
  require_matching("lookup", out, in);
  const auto table_of = per_item("the tables of a batch", tables, out.size());
  for (const AnyTable& table : tables) require_table<In, Out, P>(backend_of(*runtime), table);
  write_wide_tables(
      runtime, out.size(), 1, [&](std::size_t i) -> const Handle& { return Access::handle(in[i]); },
      [&](std::size_t i) -> Handle& { return Access::handle(out[i]); },
      [&](std::size_t i) -> const WideTable& { return Access::nodes(table_of(i)); }, table_methods<P>);
}

inline Handle look_up_wide(std::span<const Handle* const> in, const WideTable& table, const TableMethods& methods) {
  Handle out;
  write_wide_tables(
      nullptr, 1, in.size(), [&](std::size_t i) -> const Handle& { return *in[i]; },
      [&](std::size_t) -> Handle& { return out; }, [&](std::size_t) -> const WideTable& { return table; }, methods);
  return out;
}

template <class Function, class... Values>
struct OutputOf : std::remove_cvref<std::invoke_result_t<std::decay_t<Function>&, Values...>> {};
template <std::ranges::range Entries, class... Values>
struct OutputOf<Entries, Values...> : std::type_identity<std::ranges::range_value_t<Entries>> {};

template <class In, class Function, class... Operands>
auto lookup_integers(const Function& function, const Operands&... operands) {
  using P = SetOf<Operands...>;
  const std::array in{&Access::handle(operands)...};
  if constexpr (is_table<Function>) {
    using Out = typename Function::Output;
    require_table<In, Out, P>(backend_of(*in[0]), function);
    const TableMethods& methods = table_methods<typename TableSet<Function>::Type>;
    return result_like<Out, Operands...>(look_up_wide(in, Access::nodes(function), methods));
  } else {
    using Out = typename OutputOf<Function, ValueOf<Operands>...>::type;
    using Types = TableTypes<In, Out, P>;
    const TableMethods* methods = nullptr;
    if constexpr (std::is_void_v<P>) {
      methods = &table_methods_of(*in[0]);
    } else {
      methods = &table_methods<P>;
    }
    std::conditional_t<std::ranges::range<Function>, const Function&, std::decay_t<Function>> given = function;
    const WideTable table(Types::inputs(), Types::planes_of(given), methods->judge);
    return result_like<Out, Operands...>(look_up_wide(in, table, *methods));
  }
}

}  // namespace detail

/// Applies a `Table`, an `EncryptedTable`, an array of entries or any callable to an integer of up to 16 bits. The
/// result has the type that the callable returns, and is clean. The library picks the cheapest method that the server
/// key allows.
template <class A, class Function, class X = detail::Base<A>>
  requires detail::ClearInteger<detail::ValueOf<X>>
auto lookup(const A& in, const Function& function) {
  return detail::lookup_integers<detail::ValueOf<X>, Function, X>(function, in);
}

/// The same for two integers, of up to 16 bits together.
template <class A, class B, class Function, class X = detail::Base<A>, class Y = detail::Base<B>>
  requires detail::ClearInteger<detail::ValueOf<X>> && detail::ClearInteger<detail::ValueOf<Y>>
auto lookup(const A& a, const B& b, const Function& function) {
  return detail::lookup_integers<std::pair<detail::ValueOf<X>, detail::ValueOf<Y>>, Function, X, Y>(function, a, b);
}

}  // namespace tfhepp2
