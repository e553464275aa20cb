#pragma once

#include <cstddef>
#include <span>
#include <type_traits>

#include "tfhepp2/scheme/encrypted.hpp"
#include "tfhepp2/scheme/table.hpp"

namespace tfhepp2 {
namespace detail {

template <class In, class Out, class P, class AnyTable>
  requires(!WideInput<In>)
void lookup_batch(const SharedEngine<P>& engine, std::span<Encrypted<Out, P>> out, std::span<const Encrypted<In, P>> in,
                  std::span<const AnyTable> tables) {
  static_assert(std::is_same_v<AnyTable, Table<In, Out, P>> || std::is_same_v<AnyTable, EncryptedTable<In, Out, P>>,
                "the table has the wrong encoding: it was built for another input type, output type or parameter set");
  require_operand("lookup", engine, out, in);
  const auto table_of = per_item("the tables of a batch", tables, out.size());
  for (const AnyTable& table : tables) {
    static_cast<void>(table.test_vector().words());  // throws now if it was moved from
    if constexpr (requires { table.key_id(); }) require_same_key(table.key_id(), engine->key_id());
  }
  engine->lookup(
      out.size(), [&](std::size_t i) -> const auto& { return Access::block(in[i]); },
      [&](std::size_t i) -> const auto& { return table_of(i).test_vector(); },
      [&](std::size_t i, const auto& sample) { Access::assign(out[i], engine, sample, table_of(i).largest(), 1); });
}

}  // namespace detail

/// Applies a `Table`, an `EncryptedTable` or any callable to an encrypted value. Takes one bootstrap, or two on a sum
/// that may have outgrown the set's tables.
///
/// A callable that returns `bool` or a `Small` gives that type. One that returns an integer gives the type of `in`, or
/// a full block for a `bool`, and throws `RangeError` if any entry does not fit.
template <class In, class P, class Function>
  requires(!detail::WideInput<In>)
auto lookup(const Encrypted<In, P>& in, const Function& function) {
  if constexpr (detail::is_table<Function>) {
    using Out = typename Function::Output;
    Encrypted<Out, P> out;
    detail::lookup_batch<In, Out, P, Function>(detail::Access::engine(in), {&out, 1}, {&in, 1}, {&function, 1});
    return out;
  } else {
    using Callable = std::decay_t<Function>;
    return lookup(in, Table<In, detail::TableOutput<In, Callable, P>, P>(Callable(function)));
  }
}

}  // namespace tfhepp2
