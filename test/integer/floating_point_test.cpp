#include <array>
#include <cstdint>
#include <string>

#include "support/catch.hpp"
#include "support/environment.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;

/// The samples of a result before they are masked, which is at random.
template <class T, class P>
std::string computed_bytes(const Encrypted<T, P>& value) {
  return test::bytes_of(detail::Access::unreduced(value, value.key_id()));
}

TEST_CASE("keys and results do not depend on the caller's floating-point environment", "[fork]") {
  for (const Simd simd : test::supported_paths()) {
    test::check_any_environment([&] {
      test::Session s(1, {.threads = 2, .simd = simd}, Keys::large_tables);
      const auto x = s.in(std::uint16_t{1234});
      const auto low = lookup(cast<std::uint8_t>(x * x + 77 * x), [](std::uint8_t v) { return v % 7 == 0; });
      const auto small = cast<Small<3>>(lookup(x, [](std::uint16_t v) { return v / 9; })) + 1;
      const std::array sent{s.client.decrypt(s.evaluator.pack(low & low))[0] ? 1U : 0U,
                            static_cast<unsigned>(s.client.decrypt(small.ciphertext())),
                            static_cast<unsigned>(s.client.decrypt((3 * s.in(Linear<12>(5, 0, 9))).ciphertext()))};
      return computed_bytes(low & low) + computed_bytes(small) + test::bytes_of(s.client.public_key(s.random)) +
             std::string(sent.begin(), sent.end());
    });
  }
}

TEST_CASE("nor does a bootstrap on the default set, whose tables are then first made under it", "[fork]") {
  test::check_any_environment([] {
    test::Session<params::Integers> s(1, {.threads = 2});
    return computed_bytes(s.in(std::uint8_t{200}) * s.in(std::uint8_t{3}));
  });
}

}  // namespace
