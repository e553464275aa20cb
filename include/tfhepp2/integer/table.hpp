#pragma once

// Tables on integers of up to 16 bits in all: the specialisations of `Table` and `EncryptedTable` for them, and their
// `lookup`. Tables on one block are declared in scheme/table.hpp, and looked up in small_lookup.hpp.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/integer/small_lookup.hpp"
#include "tfhepp2/lower/tables/wide_table.hpp"
#include "tfhepp2/lut/tree.hpp"
#include "tfhepp2/lut/vertical_packing.hpp"
#include "tfhepp2/scheme/client_key.hpp"

namespace tfhepp2 {
namespace detail {

inline constexpr TreeOptions coarse_tree{.output_bits = 2};

inline const WideTable& table_in(const Attributes& attributes) { return data_in<WideTable>(attributes.data); }

/// Throws `MissingKeyError` and `RangeError`.
inline const Definition& operation_for(const Backend& backend, const Attributes& attributes) {
  const WideTable& table = table_in(attributes);
  if (table.bits() > tree_table_bits) backend.require_circuits("a table of more than 8 bits");
  if (table.bits() <= tree_table_bits && table.block_bits.size() > 2) backend.require_trace();
  table.require_quiet(backend.model);
  return op::wide_table;
}
inline const Attributes& attributes_of(const Attributes& attributes) {
  return attributes;  // NOLINT(*-ref-from-parameter): callers use it within their statement
}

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

  /// Without any entries. Throws `RangeError` if the set is too noisy for it.
  static WideTable inputs() {
    WideTable result;
    for (const IntegerShape shape : {integer_shape<Arguments>...}) {
      for (std::size_t i = 0; i < shape.digits(); ++i) result.block_bits.push_back(shape.digit_bits(i));
    }
    if constexpr (!std::is_void_v<P>) {
      static_assert(HasTrace<P>, "tables on integers need a set with a TraceGadget, such as params::Integers");
      result.require_quiet(model_of<P>({}));
    }
    return result;
  }

  static std::tuple<Arguments...> arguments(std::size_t index) {
    return {wrap_to<Arguments>(WideInteger::of(std::exchange(index, index >> integer_shape<Arguments>.bits)))...};
  }

  /// The table that has `entry(index)` at each index. Throws `RangeError` if one does not fit in `Out`.
  template <class Entry>
  static Attributes table(const Entry& entry) {
    WideTable result = inputs();
    result.planes.assign(outputs, std::vector<std::uint8_t>(std::size_t{1} << bits));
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
        result.planes[i][index] = static_cast<std::uint8_t>(value.bits(2 * i, shape.digit_bits(i)));
    }
    return std::move(result).attributes();
  }

  /// The table of a function, or of a range of entries. Throws `SizeError` if that has another length.
  template <class Given>
  static Attributes table_of(Given& given) {
    if constexpr (std::ranges::range<Given>) {
      require_size("the entries of a table", length_of(given), std::size_t{1} << bits);
      return table([&](std::size_t index) -> std::ranges::range_value_t<Given> {
        return std::ranges::begin(given)[static_cast<std::ptrdiff_t>(index)];
      });
    } else {
      return table([&](std::size_t index) { return std::apply(given, arguments(index)); });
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
  explicit Table(Function function) : nodes_(Types::table_of(function)) {}

  /// From the entry for each input, in the order of its bits as an unsigned number, the first of a pair's lowest.
  /// Throws `SizeError` on another length.
  template <std::ranges::random_access_range Entries>
  explicit Table(const Entries& entries) : nodes_(Types::table_of(entries)) {}

 private:
  friend detail::Access;

  /// Every output is kept, so that the table's shape says nothing of it.
  EncryptedTable<In, Out, P> encrypt_under(const ClientKey<P>& client, Random& random) const {
    using Result = EncryptedTable<In, Out, P>;
    const detail::WideTable& table = detail::table_in(*nodes_);
    if constexpr (Types::bits <= detail::tree_table_bits) {
      const std::vector<unsigned> radices = table.radices();
      const auto entry = [&](std::span<const unsigned> digits, std::size_t output) {
        std::size_t index = 0;
        for (std::size_t i = digits.size(); i-- > 0;) index = index * radices[i] + digits[i];
        return table.planes[output][index];
      };
      return Result(client.key_id(),
                    Tree<P>::encrypt_vectors(radices, Types::outputs, entry, detail::Access::ring_key(client), random,
                                             detail::coarse_tree));
    } else {
      using Ring = typename P::CircuitSet::Ring;
      const PackedTable<Ring> clear(Types::bits, Types::outputs, [&](std::size_t index, std::size_t output) {
        return encode<typename Ring::Torus, 2>(table.planes[output][index]);
      });
      const auto packed = encrypt(clear, detail::Access::circuit_secrets(client).ring, random);
      return Result(client.key_id(), {packed.vectors().begin(), packed.vectors().end()});
    }
  }

  detail::Owned<detail::Attributes> nodes_;
};

/// Such a table that the server can apply but not read. `ClientKey::encrypt` makes one from a `Table`.
template <detail::WideInput In, class Out, class P>
class EncryptedTable<In, Out, P> {
  using Types = detail::TableTypes<In, Out, P>;
  static constexpr bool is_tree = Types::bits <= detail::tree_table_bits;
  using Ring = std::conditional_t<is_tree, typename P::Ring, typename detail::CircuitOf<P>::Ring>;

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

  [[nodiscard]] detail::Attributes make_nodes() const {
    using namespace detail;
    require_size("the vectors of an encrypted table", vectors_->size(), vector_count());
    WideTable wide = Types::inputs();
    if constexpr (is_tree) {
      for (const Vector& vector : vectors()) wide.hidden.push_back(hidden_table(vector, 4, is_simulated(key_id_)));
    } else {
      TableData table{.outputs = Types::outputs, .hidden = hidden_bytes(vectors())};
      for (std::size_t i = 0; is_simulated(key_id_) && i < Types::outputs << Types::bits; ++i) {
        const std::size_t place = i / Types::outputs * std::bit_ceil(Types::outputs) + i % Types::outputs;
        table.entries.push_back(
            nearest_phase(vectors()[place / Ring::degree].body()[place % Ring::degree], coarse_unit));
      }
      wide.hidden = {share(std::move(table))};
    }
    return std::move(wide).attributes();
  }

  KeyId key_id_;
  detail::Owned<std::vector<Vector>> vectors_;
  detail::Owned<detail::Attributes> nodes_;
};

namespace detail {

template <WideInput In, class Out, class P>
struct Serializer<EncryptedTable<In, Out, P>> : SetSerializer<ObjectType::encrypted_table, P> {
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

template <class Function, class... Values>
struct OutputOf : std::remove_cvref<std::invoke_result_t<std::decay_t<Function>&, Values...>> {};
template <std::ranges::range Entries, class... Values>
struct OutputOf<Entries, Values...> : std::type_identity<std::ranges::range_value_t<Entries>> {};

template <class In, class Function, class... Operands>
auto lookup_integers(const Function& function, const Operands&... operands) {
  using P = SetOf<Operands...>;
  const std::array in{Access::handle(operands)...};
  const Backend& backend = backend_of(*runtime_of(in));
  const auto look_up = [&]<class Out>(std::type_identity<Out>, const Attributes& table) {
    return result_like<Out, Operands...>(record(operation_for(backend, table), in, word_type<Out>, table));
  };
  if constexpr (is_table<Function>) {
    require_table<In, typename Function::Output, P>(backend, function);
    return look_up(std::type_identity<typename Function::Output>{}, Access::nodes(function));
  } else {
    using Out = typename OutputOf<Function, ValueOf<Operands>...>::type;
    std::conditional_t<std::ranges::range<Function>, const Function&, std::decay_t<Function>> given = function;
    return look_up(std::type_identity<Out>{}, TableTypes<In, Out, P>::table_of(given));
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

/// Applies a table or any callable to two integers, of up to 16 bits together.
template <class A, class B, class Function, class X = detail::Base<A>, class Y = detail::Base<B>>
  requires detail::ClearInteger<detail::ValueOf<X>> && detail::ClearInteger<detail::ValueOf<Y>>
auto lookup(const A& a, const B& b, const Function& function) {
  return detail::lookup_integers<std::pair<detail::ValueOf<X>, detail::ValueOf<Y>>, Function, X, Y>(function, a, b);
}

}  // namespace tfhepp2
