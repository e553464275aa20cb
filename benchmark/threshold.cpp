// Threshold decryption, by a committee of 2 of 3, of 32 numbers of 8 bits. The squashing key takes 3 GB.

#include <tfhepp2/threshold/threshold.hpp>

#include <chrono>
#include <cstdint>
#include <sstream>
#include <vector>

#include "operations.hpp"

namespace bench {
namespace {

/// The steps need each other's results, so one row has a counter for each.
void committee(benchmark::State& state) {
  const auto timed = [&](const char* name, const auto& step) {
    const auto start = std::chrono::steady_clock::now();
    auto result = step();
    state.counters[name] = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    return result;
  };
  const auto count_bytes = [&](const char* name, const auto& object) {
    std::ostringstream file;
    save_secret(file, object);
    state.counters[name] = static_cast<double>(file.tellp());
  };
  for ([[maybe_unused]] auto iteration : state) {
    const auto keys = timed("deal_ms", [] { return deal<FastIntegers>({2, 3}); });
    const Evaluator<FastIntegers> server(keys.server_key, {.threads = 1});
    const auto squasher = timed("expand_ms", [&] { return Squasher(server, keys.squashing_key); });
    const auto clear = words<std::uint8_t>(first_operand, tiny ? 1 : 32);
    const auto values = server.bind(keys.public_key.encrypt(clear));
    const auto list = timed("squash_ms", [&] { return squasher.squash(values); });
    const auto part = timed("part_ms", [&] { return keys.shares[0].decrypt(list); });
    const std::vector parts{part, keys.shares[2].decrypt(list)};
    check(state, timed("combine_ms", [&] { return combine(list, parts); }) == clear);
    count_bytes("key_bytes", keys.squashing_key);
    count_bytes("share_bytes", keys.shares[0]);
    count_bytes("list_bytes", list);
    count_bytes("part_bytes", part);
  }
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_timed("threshold/committee", 1, committee);
  return true;
}();

}  // namespace
}  // namespace bench
