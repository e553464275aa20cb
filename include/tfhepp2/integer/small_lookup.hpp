#pragma once

// Tables on a `bool` or a `Small`.

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>

#include "tfhepp2/runtime/operands.hpp"
#include "tfhepp2/scheme/table.hpp"

namespace tfhepp2 {
namespace detail {

template <class AnyTable>
struct TableSet;
template <template <class, class, class> class AnyTable, class In, class Out, class P>
struct TableSet<AnyTable<In, Out, P>> {
  using Type = P;
};

/// Checks a table for a value of the type In, on a back end. P is void if the value's type names no set.
template <class In, class Out, class P, class AnyTable>
void require_table(const Backend& backend, const AnyTable& table) {
  using Own = typename TableSet<AnyTable>::Type;
  using Set = typename FirstNotVoid<P, Own>::Type;
  static_assert(std::is_same_v<AnyTable, Table<In, Out, Set>> || std::is_same_v<AnyTable, EncryptedTable<In, Out, Set>>,
                "the table has the wrong encoding: it was built for another input type, output type or parameter set");
  Access::nodes(table);  // throws now if it was moved from
  if (backend.set != set_identity<Own>()) throw KeyMismatchError("the table was built for another parameter set");
  if constexpr (requires { table.key_id(); }) require_same_key(table.key_id(), backend.key_id);
}

/// The operation of a table on one block, once it is checked that a back end can apply it. integer/table.hpp has the
/// same for the others.
inline const Definition& operation_for(const Backend& /*backend*/, const BlockTable& /*table*/) {
  return op::block_table;
}
inline Attributes attributes_of(const BlockTable& table) { return table.attributes(); }

/// For `Evaluator::lookup`.
template <class In, class Out, class P, class AnyTable>
void lookup_batch(const SharedRuntime& runtime, std::span<Encrypted<Out, P>> out, std::span<const Encrypted<In, P>> in,
                  std::span<const AnyTable> tables) {
  require_matching("lookup", out, in);
  const auto table_of = per_item("the tables of a batch", tables, out.size());
  for (const AnyTable& table : tables) require_table<In, Out, P>(backend_of(*runtime), table);
  if (out.empty()) return;
  record_batch(
      runtime, operation_for(backend_of(*runtime), Access::nodes(tables[0])), word_type<Out>, out.size(), 1,
      [&](std::size_t i) -> const Handle& { return Access::handle(in[i]); },
      [&](std::size_t i) -> Handle& { return Access::handle(out[i]); },
      [&](std::size_t i) { return attributes_of(Access::nodes(table_of(i))); });
}

/// The bits of a whole block. A symbol's type names no set, so it takes those of the sets for integers.
template <class P>
inline constexpr unsigned block_bits = table_bits<P>;
template <>
inline constexpr unsigned block_bits<void> = 4;

}  // namespace detail

/// Applies a `Table`, an `EncryptedTable` or any callable to an encrypted `bool` or `Small`. Takes one bootstrap, or
/// two on a sum that may have outgrown the set's tables.
///
/// A callable that returns `bool` or a `Small` gives that type. One that returns an integer gives the type of `in`, or
/// a full block for a `bool`, and throws `RangeError` if any entry does not fit.
template <class A, class Function, class In = detail::ValueOf<detail::Base<A>>>
  requires(detail::IsSecret<detail::Base<A>> && !detail::WideInput<In>)
auto lookup(const A& in, const Function& function) {
  using namespace detail;
  using P = SetOf<Base<A>>;
  const Handle& handle = Access::handle(in);
  if constexpr (is_table<Function>) {
    using Out = typename Function::Output;
    require_table<In, Out, P>(backend_of(handle), function);
    return detail::apply<Out>(op::block_table, Access::nodes(function).attributes(), in);
  } else {
    using Callable = std::decay_t<Function>;
    using Out = TableOutput<In, Callable, block_bits<P>>;
    const unsigned bits = backend_of(handle).model.table_bits;
    if (value_type<Out>.bits > bits) throw RangeError(value_type<Out>.name() + " is wider than the tables of this set");
    Callable callable(function);
    return detail::apply<Out>(op::block_table, BlockTable::of(table_entries<In, Out>(callable), bits).attributes(), in);
  }
}

}  // namespace tfhepp2
