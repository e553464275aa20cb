// Runs under Valgrind with every secret marked as undefined, so that a branch or an address that depends on one is
// reported. Succeeds if there is no report from the library, and there is one from a deliberate leak.

#include <valgrind/memcheck.h>
#include <tfhepp2/tfhepp2.hpp>

#include <iostream>

namespace {

using namespace tfhepp2;

struct GaussianNoise : params::insecure::TinyIntegers {};

struct OtherSamplers : GaussianNoise {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr std::size_t dimension = 5;
    static constexpr double noise_bound = 0x1p-26;
  };
  struct Ring : GaussianNoise::Ring {
    using Torus = Uint128;
    using Secret = secret::Gaussian<>;
  };
  using Rotation = rotation::Unfolded<2>;
  using RotationGadget = Gadget<15, 2>;
  using KeySwitchGadget = Gadget<4, 6>;
};

struct TernaryRing : GaussianNoise {
  struct Ring : GaussianNoise::Ring {
    using Secret = secret::Ternary;
  };
};

template <class T>
T hidden(T value) {
  VALGRIND_MAKE_MEM_UNDEFINED(&value, sizeof value);
  return value;
}

template <class T>
const T& published(const T& value) {
  VALGRIND_MAKE_MEM_DEFINED(&value, sizeof value);
  return value;  // NOLINT(*-const-ref-from-parameter): callers use it within their expression
}

/// Returns a value that depends on the secret key.
template <class P>
std::int32_t run_client() {
  Random random(hidden(Seed{1}));
  const auto client = ClientKey<P>::generate(random);
  published(client.key_id());
  static_cast<void>(client.server_key(random, 1));
  const auto number = client.decrypt(client.encrypt(Small<4>::wrap(hidden(11U)), random));
  const bool bit = client.decrypt(client.encrypt((hidden(1U) & 1U) != 0, random));
  const auto polynomial = phase(encrypt_zero(client.ring_key(), random), client.ring_key());
  static_cast<void>(encrypt_trgsw<Gadget<4, 2>>(hidden(1), client.ring_key(), random));
  if (published(number) != 11 || !published(bit) || published(polynomial[0]) == 0) throw Error("wrong result");
  return client.lwe_key().coefficients()[0];
}

}  // namespace

int main() try {
  run_client<OtherSamplers>();
  run_client<TernaryRing>();
  const std::int32_t secret = run_client<GaussianNoise>();
  const auto reports = VALGRIND_COUNT_ERRORS;
  std::cerr << reports << " reports from the library. The next is deliberate.\n";
  if (secret == 1) std::cerr << '\n';
  return reports == 0 && VALGRIND_COUNT_ERRORS > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
