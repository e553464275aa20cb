// Reading, writing and searching at an encrypted place.

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "operations.hpp"

namespace bench {
namespace {

constexpr std::size_t stored = tiny ? 20 : 256;
constexpr std::uint8_t place = tiny ? 17 : 201;

void read_encrypted(benchmark::State& state) {
  const Server s;
  const auto clear = words<std::uint32_t>(first_operand, stored);
  const auto values = s.in_each(clear);
  const auto index = s.in(place);
  s.time(state, [&] { return element_at(values, index); }, s.equals(clear[place]));
}

void read_array(benchmark::State& state) {
  const Server s(Keys::large_tables);
  const auto clear = words<std::uint32_t>(first_operand, stored);
  const auto array = s.evaluator.bind(s.client.encrypt_array(clear));
  const auto index = s.in(place);
  s.time(state, [&] { return array.get(index); }, s.equals(clear[place]));
}

/// 64 writes, of which one refreshes the array.
void write_array(benchmark::State& state) {
  const Server s(Keys::large_tables);
  auto clear = words<std::uint32_t>(first_operand, stored);
  const auto array = s.evaluator.bind(s.client.encrypt_array(clear));
  const auto places = words<std::uint8_t>(second_operand, 64, tiny ? 4 : 8);
  const auto written = words<std::uint32_t>(second_operand, places.size());
  for (std::size_t i = 0; i < places.size(); ++i) clear[places[i]] = written[i];
  const auto indices = s.in_each(places);
  const auto values = s.in_each(written);
  const auto program = [&] {
    auto changed = array;
    for (std::size_t i = 0; i < indices.size(); ++i) changed.set(indices[i], values[i]);
    return changed;
  };
  s.time(state, program, s.equals(clear));
}

template <Keys Optional>
void search(benchmark::State& state) {
  const Server s(Optional);
  const auto list = words<std::uint32_t>(first_operand, tiny ? 64 : 1024);
  const std::uint32_t position = tiny ? 50 : 700;
  const auto wanted = s.in(list[position]);
  s.time(state, [&] { return find(list, wanted); }, s.equals(std::pair{position, true}));
}

/// Private information retrieval.
template <Keys Optional, unsigned Bits>
void read_clear(benchmark::State& state) {
  const Server s(Optional);
  const auto list = words<std::uint32_t>(first_operand, std::size_t{1} << (tiny ? 8 : Bits));
  const auto index = s.in(std::uint32_t{place});
  s.time(state, [&] { return element_at(list, index); }, s.equals(list[place]));
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_timed("compare/get256", 2, read_encrypted);
  add_timed("compare/array-get256", 8, read_array);
  add_timed("compare/array-set256", 1, write_array);
  add_timed("memory/find1024", 4, search<Keys::large_tables>);
  add_timed("memory/find1024/default_keys", 1, search<Keys::none>);
  add_timed("memory/clear_1024/default_keys", 2, read_clear<Keys::none, 10>);
  add_timed("memory/clear_1024", 4, read_clear<Keys::large_tables, 10>);
  add_timed("memory/clear_1048576", 2, read_clear<Keys::large_tables, 20>);
  return true;
}();

}  // namespace
}  // namespace bench
