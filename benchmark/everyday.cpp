// Floating point, a ledger and sanitizing.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "requests.hpp"

namespace bench {
namespace {

using P = QuietIntegers;

template <class T, class Operation>
void add_floating(const std::string& name, const Operation& operation) {
  add_timed(name, 5, [=](benchmark::State& state) {
    const std::vector a{std::numbers::pi_v<T>};
    const std::vector b{static_cast<T>(-271.828)};
    const auto program = [&](const auto& /*server*/, const auto& x, const auto& y) { return operation(x[0], y[0]); };
    Request<1, P>::time(state, program, operation(a[0], b[0]), a, b);
  });
}

/// From the bytes of the balances and of an amount, under the public key, to the bytes of the balances. Each transfer
/// reads what the one before has stored.
void transfer(benchmark::State& state) {
  const Server<P> s;
  std::vector<std::uint64_t> expected{1'000'000, 77, first_operand};
  std::vector<std::byte> balances = to_bytes(s.evaluator.store(s.in_each(expected)));
  const std::vector<std::byte> body = to_bytes(s.client.public_key().encrypt_compact(std::uint64_t{1234}));
  time(state, [&] {
    const Evaluator<P> request(s.evaluator, {.deferred = true});
    auto list = from_bytes<StoredList<std::uint64_t, P>>(balances);
    const auto after = [&] {
      const auto amount = request.bind(from_bytes<CompactList<std::uint64_t, P>>(body))[0];
      const auto from = request.bind(list, 0);
      const auto moved = select(amount <= from, amount, 0);
      return std::array{from - moved, request.bind(list, 1) + moved};
    }();
    list.set({0, 1}, request.store(after));
    balances = to_bytes(list);
    expected[0] -= 1234;
    expected[1] += 1234;
    state.counters["rotations"] = static_cast<double>(request.bootstrap_count());
  });
  check(state, s.client.decrypt(from_bytes<StoredList<std::uint64_t, P>>(balances)) == expected);
  state.counters["security_bits"] = security_bits<P>;
  state.counters["log2_failure"] = detail::log2_table_limit(log2_failure<P>);
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_floating<float>("compare/f32-add", std::plus<>{});
  add_floating<float>("compare/f32-mul", std::multiplies<>{});
  add_floating<float>("everyday/f32-div", std::divides<>{});
  add_floating<float>("everyday/f32-less", std::less<>{});
  add_floating<double>("everyday/f64-add", std::plus<>{});
  add_floating<double>("everyday/f64-mul", std::multiplies<>{});
  add_timed("compare/ledger", 5, transfer);
  add_timed("everyday/sanitize-u32", 3, [](benchmark::State& state) {
    const Server<P> s;
    const auto x = s.in(std::uint32_t{40});
    s.time(state, [&] { return s.evaluator.sanitize(x); }, s.equals(40U));
  });
  return true;
}();

}  // namespace
}  // namespace bench
