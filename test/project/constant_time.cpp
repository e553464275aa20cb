// Runs under Valgrind with every secret marked as undefined, so that a branch or an address that depends on one is
// reported. Succeeds if there is no report from the library, and there is one from a deliberate leak.

#include <valgrind/memcheck.h>
#include <tfhepp2/tfhepp2.hpp>

#include <iostream>
#include <vector>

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

struct SharedRing : GaussianNoise {
  struct CircuitSet : params::insecure::TinyCircuit {
    static constexpr bool shares_ring_key = true;
  };
};

/// Its sixth sample is the last, of the sum of the secret's coefficients.
struct ByAutomorphisms : GaussianNoise {
  struct Lwe : GaussianNoise::Lwe {
    static constexpr std::size_t dimension = 5;
  };
  using Rotation = rotation::Automorphism<>;
  static constexpr std::size_t switched_modulus = 256;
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

/// Masks modulo a prime are drawn by rejection, so here their seed is public, as it is in use.
template <class P>
void run_rotation_key() {
  Random random(hidden(Seed{2}));
  const auto lwe_key = TlweKey<typename P::Lwe>::generate(random);
  const auto ring_key = TrlweKey<typename P::Ring>::generate(random);
  const detail::Entropy entropy{Seed{3}, detail::SecretSeed(hidden(Seed{4}))};
  std::vector<std::int32_t> message(P::Ring::degree);
  RotationStrategy<typename P::Rotation, P>::key_message(message, 5, lwe_key);
  Trlwe<typename P::Ring> sample;
  detail::RingCipher<typename P::Ring>(ring_key).encrypt_row(sample.words(), entropy, 0, [&](auto plain) {
    detail::add_gadget_row<typename P::Ring, typename P::RotationGadget>(plain, message, 0);
  });
  static_cast<void>(decode<1>(phase(sample, ring_key)[0]));
}

/// Whether a draw is kept is public: it says nothing of the key that is.
template <class Secret>
void run_capped_secret() {
  detail::Stream stream(hidden(Seed{6}), 0);
  std::vector<std::int32_t> coefficients(24);
  do {  // NOLINT(*-avoid-do-while)
    detail::draw_secret<Secret>(coefficients, stream);
  } while (!published(detail::keeps_weight<Secret>(coefficients)));
}

void run_integers_and_aes() {
  using P = params::insecure::TinyIntegers;
  Random random(hidden(Seed{5}));
  const auto client = ClientKey<P>::generate(random);
  published(client.key_id());
  static_cast<void>(client.server_key(Keys::aes, random, 1));
  static_cast<void>(encrypt_aes_key(client, hidden(AesBlock{1}), KeySchedule::client, random));
  const auto list = client.public_key(random).encrypt_compact(hidden(std::int16_t{77}), random);
  if (published(client.decrypt(list)[0]) != 77) throw Error("wrong result");
  if (published(client.decrypt(client.encrypt(hidden(std::int16_t{-1234}), random))) != -1234)
    throw Error("wrong result");
}

void run_request() {
  using P = params::insecure::TinyStandard;
  using Row = std::pair<Int<5>, bool>;
  Random random(hidden(Seed{9}));
  VALGRIND_DISABLE_ERROR_REPORTING;  // a capped secret is drawn again if it is too heavy
  const auto client = ClientKey<P>::generate(random);
  VALGRIND_ENABLE_ERROR_REPORTING;
  published(client.key_id());
  if (!published(detail::keeps_spectrum(client.ring_key().extracted().coefficients(), P::Ring::degree)))
    throw Error("wrong result");
  const auto upload = client.encrypt_compact(Row{hidden(Int<5>(-11)), hidden(true)}, random);
  // An uploaded page of ladders has the form of a reply.
  Trlwe<P::Ring> ladders;
  detail::UploadPage(detail::Access::contents(upload)->pages()[0]).expand(1, ladders.mask(), ladders.body());
  detail::RoundedSlots<P::Ring> page(32);
  page.append(ladders, P::Ring::degree);
  const Row row = detail::read_reply<Row>(page, 1, client.ring_key())[0];
  if (published(row.first) != -11 || !published(row.second)) throw Error("wrong result");
}

void run_shared_ring_key() {
  Random random(hidden(Seed{8}));
  const auto client = ClientKey<SharedRing>::generate(random);
  published(client.key_id());
  static_cast<void>(detail::Access::circuit_secrets(client));
}

void run_committee() {
  Random random(hidden(Seed{7}));
  const auto pieces = detail::Pieces::deal({2, 3}, TlweKey<detail::SquashedLwe>::generate(random), random);
  static_cast<void>(pieces[0].flooded_products(std::vector<Tlwe<detail::SquashedLwe>>(1)));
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

/// Returns a value that depends on a secret key.
std::int32_t run_all() {
  run_client<OtherSamplers>();
  run_client<TernaryRing>();
  run_rotation_key<params::PrimeGates>();
  run_rotation_key<params::paper::ByAp<params::paper::Std192>>();
  run_rotation_key<ByAutomorphisms>();
  run_capped_secret<secret::BlockBinary<3>>();
  run_capped_secret<secret::Capped<secret::Ternary>>();
  run_integers_and_aes();
  run_shared_ring_key();
  run_request();
  run_committee();
  return run_client<GaussianNoise>();
}

}  // namespace

int main() try {
  run_all();
  detail::uses_aes_instructions() = false;  // as on a CPU that has none
  const std::int32_t secret = run_all();
  const auto reports = VALGRIND_COUNT_ERRORS;
  std::cerr << reports << " reports from the library. The next is deliberate.\n";
  if (secret == 1) std::cerr << '\n';
  return reports == 0 && VALGRIND_COUNT_ERRORS > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
