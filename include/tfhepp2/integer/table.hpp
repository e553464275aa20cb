#pragma once

// Tables on integers of up to 16 bits in all.

#include <algorithm>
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
#include "tfhepp2/integer/wide_table.hpp"
#include "tfhepp2/scheme/client_key.hpp"
#include "tfhepp2/scheme/lookup.hpp"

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

template <class In, class Out, class P, class Tuple = typename TableArguments<In>::Tuple>
struct TableTypes;

template <class In, class Out, class P, class... Arguments>
struct TableTypes<In, Out, P, std::tuple<Arguments...>> {
  static_assert((ClearInteger<Arguments> && ...), "the arguments of a table over several blocks must be integers");
  static_assert(ClearInteger<Out> || std::is_same_v<Out, bool>, "a table on integers gives an integer or a bool");
  static constexpr unsigned bits = (integer_shape<Arguments>.bits + ...);
  static_assert(bits <= widest_table_bits, "a table takes at most 16 input bits");
  static_assert(bits <= tree_table_bits || HasCircuitSet<P>,
                "a table of more than 8 bits needs a set with a CircuitSet, such as params::Integers");
  static constexpr std::size_t outputs = ValueTraits<Out, P>::blocks;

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

  static void write(Writer& writer) {
    (write_value_type(writer, ValueTraits<Arguments, P>::type), ...);
    write_value_type(writer, ValueTraits<Out, P>::type);
  }
  static void require(Reader& reader) {
    (require_value_type(reader, ValueTraits<Arguments, P>::type), ...);
    require_value_type(reader, ValueTraits<Out, P>::type);
  }
};

/// What clear and encrypted tables share. Outputs that are constant, or equal to an earlier one, are not computed.
template <class P, bool Hidden>
struct TableOutputs {
  struct Output {
    std::optional<std::size_t> computed;
    unsigned largest = 0;
  };

  std::vector<Output> outputs;
  std::shared_ptr<const WideTable<P, Hidden>> table;

  /// `in` is the input blocks of `out`, item after item. They may be its own.
  template <class Out>
  void apply(const SharedEngine<P>& engine, std::span<Encrypted<Out, P>> out,
             std::span<const Block<P>* const> in) const {
    using Sample = typename BlockEngine<P>::Sample;
    const std::vector<Sample> samples = table ? table->apply(*engine, in) : std::vector<Sample>{};
    for (std::size_t item = 0; item < out.size(); ++item) {
      std::vector<Block<P>> blocks;
      blocks.reserve(outputs.size());
      for (const auto& [computed, largest] : outputs) {
        blocks.push_back(computed ? Block<P>{samples[item * (samples.size() / out.size()) + *computed], largest, 1}
                                  : Block<P>{Sample::trivial(encode<typename Sample::Torus, 4>(largest)), largest, 0});
      }
      out[item] = Access::make<Encrypted<Out, P>>(engine, std::move(blocks));
    }
  }
};

}  // namespace detail

/// A function from an integer, or from a `std::pair` of them, to an integer or a `bool`. Up to 8 input bits it works
/// with the default server key. Beyond, applying it throws `MissingKeyError` unless the key has `Keys::large_tables`.
template <detail::WideInput In, class Out, class P>
class Table<In, Out, P> {
  using Types = detail::TableTypes<In, Out, P>;
  using Wide = detail::WideTable<P, false>;

 public:
  using Input = In;
  using Output = Out;

  /// Calls `function` once on every input, with two arguments for a pair. Throws `RangeError` if a result does not fit
  /// in `Out`.
  template <class Function>
    requires(!std::ranges::range<Function> && !detail::is_table<Function>)
  explicit Table(Function function) {
    fill([&](std::size_t index) { return std::apply(function, Types::arguments(index)); });
  }

  /// From the entry for each input, in the order of its bits as an unsigned number, the first of a pair's lowest.
  /// Throws `SizeError` on another length.
  template <std::ranges::random_access_range Entries>
  explicit Table(const Entries& entries) {
    detail::require_size("the entries of a table", detail::length_of(entries), std::size_t{1} << Types::bits);
    fill([&](std::size_t index) -> std::ranges::range_value_t<Entries> {
      return std::ranges::begin(entries)[static_cast<std::ptrdiff_t>(index)];
    });
  }

 private:
  friend detail::Access;

  /// Every output is kept, so that the table's shape says nothing of it.
  EncryptedTable<In, Out, P> encrypt_under(const ClientKey<P>& client, Random& random) const {
    using Result = EncryptedTable<In, Out, P>;
    const auto inputs = Types::inputs();
    if constexpr (Types::bits <= detail::tree_table_bits) {
      return Result(client.key_id(),
                    Tree<P>::encrypt_vectors(inputs.radices(), Types::outputs, Wide::tree_function(inputs, *planes_),
                                             client.ring_key(), random, Wide::tree_options));
    } else {
      const auto packed = encrypt(Wide::packed(inputs, *planes_), detail::Access::circuit_secrets(client).ring, random);
      return Result(client.key_id(), {packed.vectors().begin(), packed.vectors().end()});
    }
  }

  template <class Entry>
  void fill(const Entry& entry) {
    planes_->assign(Types::outputs, std::vector<std::uint8_t>(std::size_t{1} << Types::bits));
    for (std::size_t index = 0; index >> Types::bits == 0; ++index) {
      const auto result = entry(index);
      detail::WideInteger value;
      if constexpr (std::is_same_v<decltype(result), const bool>) {
        value = detail::WideInteger::of(result ? 1 : 0);
      } else {
        static_assert(detail::ClearInteger<std::remove_const_t<decltype(result)>>,
                      "a table's function must return an integer or a bool");
        value = detail::exact(result);
      }
      constexpr detail::IntegerShape shape = detail::numeral_shape<Out>;
      if (value.wrapped(shape) != value)
        throw RangeError("the table's entry " + value.to_string() + " does not fit in " +
                         detail::ValueTraits<Out, P>::type.name());
      for (std::size_t i = 0; i < Types::outputs; ++i)
        (*planes_)[i][index] = static_cast<std::uint8_t>(value.bits(2 * i, shape.digit_bits(i)));
    }
    typename Wide::Planes distinct;
    for (const auto& plane : *planes_) {
      auto& output = outputs_->outputs.emplace_back();
      output.largest = *std::max_element(plane.begin(), plane.end());
      if (*std::min_element(plane.begin(), plane.end()) == output.largest) continue;
      output.computed = static_cast<std::size_t>(std::find(distinct.begin(), distinct.end(), plane) - distinct.begin());
      if (output.computed == distinct.size()) distinct.push_back(plane);
    }
    if (!distinct.empty()) outputs_->table = std::make_shared<const Wide>(Types::inputs(), distinct);
  }

  detail::Owned<typename Wide::Planes> planes_;
  detail::Owned<detail::TableOutputs<P, false>> outputs_;
};

/// Such a table that the server can apply but not read. `ClientKey::encrypt` makes one from a `Table`.
template <detail::WideInput In, class Out, class P>
class EncryptedTable<In, Out, P> {
  using Types = detail::TableTypes<In, Out, P>;
  using Wide = detail::WideTable<P, true>;
  static constexpr bool is_tree = Types::bits <= detail::tree_table_bits;

 public:
  using Input = In;
  using Output = Out;
  using Vector = Trlwe<std::conditional_t<is_tree, typename P::Ring, typename detail::CircuitRing<P>::Type>>;

  static std::size_t vector_count() {
    return is_tree ? (Types::outputs << Types::bits) / Types::inputs().radices()[0]
                   : Wide::Packed::vector_count(Types::bits, Types::outputs);
  }

  /// Adopts the `vectors()` of another. Throws `SizeError` unless there are `vector_count()`.
  EncryptedTable(const KeyId& key_id, std::vector<Vector> vectors) : key_id_(key_id) {
    for (std::size_t i = 0; i < Types::outputs; ++i)
      outputs_->outputs.push_back({i, detail::ValueTraits<Out, P>::largest(i)});
    if constexpr (is_tree) {
      outputs_->table = std::make_shared<const Wide>(
          Types::inputs(), Types::outputs,
          Tree<P>::from_vectors(Types::inputs().radices(), Types::outputs, std::move(vectors), Wide::tree_options));
    } else {
      outputs_->table = std::make_shared<const Wide>(
          Types::inputs(), Types::outputs, typename Wide::Packed(Types::bits, Types::outputs, std::move(vectors)));
    }
  }

  [[nodiscard]] const KeyId& key_id() const { return key_id_; }

  [[nodiscard]] std::span<const Vector> vectors() const {
    if constexpr (is_tree) {
      return detail::require_key(outputs_->table->tree(), "no tree").vectors();
    } else {
      return detail::require_key(outputs_->table->packed(), "no packed table").vectors();
    }
  }

 private:
  friend detail::Access;
  KeyId key_id_;
  detail::Owned<detail::TableOutputs<P, true>> outputs_;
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

template <class In, class Out, class P, class AnyTable>
void require_table(const SharedEngine<P>& engine, const AnyTable& table) {
  static_assert(std::is_same_v<AnyTable, Table<In, Out, P>> || std::is_same_v<AnyTable, EncryptedTable<In, Out, P>>,
                "the table has the wrong encoding: it was built for another input type, output type or parameter set");
  if constexpr (requires { table.key_id(); }) require_same_key(table.key_id(), engine->key_id());
}

/// For `Evaluator::lookup`.
template <WideInput In, class Out, class P, class AnyTable>
void lookup_batch(const SharedEngine<P>& engine, std::span<Encrypted<Out, P>> out, std::span<const Encrypted<In, P>> in,
                  std::span<const AnyTable> tables) {
  require_matching("lookup", out, in);
  per_item("the tables of a batch", tables, out.size());
  for (const AnyTable& table : tables) require_table<In, Out>(engine, table);
  std::vector<const Block<P>*> blocks;
  for (const auto& value : in) append_blocks(blocks, engine, value);
  std::vector<Encrypted<Out, P>> results(out.size());
  const std::size_t each = tables.size() == 1 ? out.size() : 1;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    constexpr std::size_t width = ValueTraits<In, P>::blocks;
    Access::outputs(tables[i]).apply(engine, std::span(results).subspan(i, each),
                                     std::span(blocks).subspan(i * width, each * width));
  }
  std::move(results.begin(), results.end(), out.begin());
}

template <class In, class P, class Function, class... Values>
auto lookup_integers(const Function& function, const Encrypted<Values, P>&... values) {
  if constexpr (is_table<Function>) {
    const SharedEngine<P>& engine = Access::engine(std::get<0>(std::tie(values...)));
    require_table<In, typename Function::Output>(engine, function);
    std::vector<const Block<P>*> blocks;
    (append_blocks(blocks, engine, values), ...);
    Encrypted<typename Function::Output, P> out;
    Access::outputs(function).apply(engine, std::span(&out, 1), blocks);
    return out;
  } else if constexpr (std::ranges::range<Function>) {
    return lookup_integers<In>(Table<In, std::ranges::range_value_t<Function>, P>(function), values...);
  } else {
    using Out = std::remove_cvref_t<std::invoke_result_t<std::decay_t<Function>&, Values...>>;
    return lookup_integers<In>(Table<In, Out, P>(std::decay_t<Function>(function)), values...);
  }
}

}  // namespace detail

/// Applies a `Table`, an `EncryptedTable`, an array of entries or any callable to an integer of up to 16 bits. The
/// result has the type that the callable returns, and is clean. The library picks the cheapest method that the server
/// key allows.
template <detail::ClearInteger In, class P, class Function>
auto lookup(const Encrypted<In, P>& in, const Function& function) {
  return detail::lookup_integers<In>(function, in);
}

/// The same for two integers, of up to 16 bits together.
template <detail::ClearInteger A, detail::ClearInteger B, class P, class Function>
auto lookup(const Encrypted<A, P>& a, const Encrypted<B, P>& b, const Function& function) {
  return detail::lookup_integers<std::pair<A, B>>(function, a, b);
}

}  // namespace tfhepp2
