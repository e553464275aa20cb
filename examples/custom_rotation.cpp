// A blind rotation that the library does not have, and the library's bootstrap variants running on it.
//
// This one takes ternary LWE secrets. Each key coefficient s gets two TRGSW samples, of [s = 1] and of [s = -1], and a
// step is two CMUXes.

#include <tfhepp2/tfhepp2.hpp>

#include <array>
#include <iostream>
#include <span>
#include <string_view>
#include <vector>

namespace {

using namespace tfhepp2;

/// The tag: it names the key's format, counts its samples and states the rotation's noise.
struct TwoCmuxes {
  static constexpr std::string_view key_format = "two cmuxes";
  static constexpr std::size_t key_count(const RotationShape& shape) { return 2 * shape.lwe.dimension; }
  static constexpr double variance(const RotationShape& shape) {
    const double fresh = noise_model::fresh(shape.ring.lwe);
    const auto product = noise_model::external_product(shape.ring, shape.gadget, 1.0 / 3, fresh, Compensation::none);
    return static_cast<double>(key_count(shape)) * product.total();
  }
};

}  // namespace

/// The algorithm, on the public batched external product.
template <class P>
struct tfhepp2::RotationStrategy<TwoCmuxes, P> {
  using Lwe = typename P::Lwe;
  using Ring = typename P::Ring;

  static void key_message(std::span<std::int32_t> message, std::size_t index, const TlweKey<Lwe>& secret) {
    const std::int32_t s = secret.coefficients()[index / 2];
    message[0] = (s * s + (index % 2 == 0 ? s : -s)) / 2;  // no branch on the secret
  }

  static void rotate(std::span<Trlwe<Ring>> accumulators,
                     std::span<const FourierTrgsw<Ring, typename P::RotationGadget>> key,
                     std::span<const SwitchedTlwe<Lwe, Ring::degree>> in, Workspace& workspace) {
    const auto changes = workspace.borrow<Trlwe<Ring>>(in.size());
    for (std::size_t index = 0; index < key.size(); ++index) {
      for (std::size_t c = 0; c < in.size(); ++c) {
        const std::int64_t exponent = in[c].mask()[index / 2];
        multiply_by_monomial(changes[c] = accumulators[c], index % 2 == 0 ? exponent : -exponent);
        changes[c] -= accumulators[c];
      }
      external_product(changes, key[index], changes, workspace);
      for (std::size_t c = 0; c < in.size(); ++c) accumulators[c] += changes[c];
    }
  }
};

namespace {

struct P : params::variants::Trgsw {
  struct Lwe : params::variants::Trgsw::Lwe {
    using Secret = secret::Ternary;
    static constexpr double noise_stddev = 2.5e-6;
  };
  using Rotation = TwoCmuxes;
  using Encoding = Blocks<2>;
  using PubMuxGadget = Gadget<2, 1>;
  using SchemeSwitchGadget = Gadget<17, 2>;
  using CircuitGadget = Gadget<7, 2>;
};
static_assert(security_bits<P> >= 128 && log2_failure<P> <= -128, "the models cover a rotation of your own");

using Ring = P::Ring;
using Torus = Ring::Torus;

bool run() {
  Random random;
  Workspace workspace(default_threads());
  const auto lwe_key = TlweKey<P::Lwe>::generate(random);
  const auto ring_key = TrlweKey<Ring>::generate(random);
  const BootstrapKey<P> key(SeededBootstrapKey<P>::generate(lwe_key, ring_key, random, workspace), workspace);
  const EmbeddingKey<P> embedding(EmbeddingKey<P>::Seeded::generate(ring_key, random, workspace), workspace);
  const MaskRowKey<P> mask_rows(MaskRowKey<P>::Seeded::generate(ring_key, random, workspace), workspace);
  using Relinearization = RelinearizationKey<Ring, P::RelinearizationGadget>;
  const Relinearization relinearization(Relinearization::Seeded::generate(ring_key, random, workspace), workspace);

  bool right = true;
  const auto show = [&](std::string_view variant, std::uint64_t result) {
    std::cout << variant << ": " << result << '\n';
    right = right && result == 1;
  };
  const auto square = [](unsigned m) { return m * m % 4; };  // every variant squares 3, modulo 4
  const auto point = [&](unsigned m) { return encode<Torus, 2>(square(m)); };
  std::vector<Tlwe<Extracted<Ring>>> out(2);

  const auto padded = encrypt(encode<P::Lwe::Torus, 2>(3), lwe_key, random);
  const auto result = [&] { return phase(out[0], ring_key.extracted()); };
  functional_bootstrap(out[0], key.rotation, padded, make_test_vector<Ring, 2>(point), workspace);
  show("functional", decode<2>(result()));
  multi_value_bootstrap(out[0], key.rotation, padded, std::array{FactoredTable<Ring, 2>(square)}, encode<Torus, 2>(1),
                        workspace);
  show("multi-value", decode<2>(result()));
  using Two = ManyLut<Ring, 2, 2, TableLayout::interleaved>;
  many_lut_bootstrap<Two>(out, key.rotation, padded,
                          Two::test_vector([&](std::size_t, unsigned m) { return point(m); }), workspace);
  show("many-LUT", decode<2>(result()));
  Trgsw<Ring, P::TrgswGadget> monomial;
  trgsw_bootstrap<P::TrgswGadget>(monomial, key.rotation, padded, workspace);
  trgsw_lookup(out[0], FourierTrgsw(monomial), make_test_vector<Ring, 2>(point), workspace);
  show("TRGSW", decode<2>(result()));
  Selector<P> odd;
  circuit_bootstrap<TableLayout::interleaved, 2>(odd, key.rotation, embedding, mask_rows, padded, workspace);
  trgsw_lookup(out[0], FourierTrgsw(odd), make_test_vector<Ring, 0>([&](unsigned) { return point(1); }), workspace);
  show("circuit", decode<2>(result()));

  const auto unpadded = encrypt(encode_unpadded<P::Lwe::Torus, 2>(3), lwe_key, random);
  const FullDomainTable<P> table(square);
  chaining_full_domain_bootstrap(out[0], key, unpadded, table, workspace);
  show("chaining", decode_unpadded<2>(result()));
  pub_mux_full_domain_bootstrap(out[0], key.rotation, embedding, unpadded, table, workspace);
  show("PubMux", decode_unpadded<2>(result()));
  tensor_full_domain_bootstrap(out[0], key.rotation, embedding, relinearization, unpadded, table, workspace);
  show("tensor", decode_unpadded<2>(result()));
  return right;
}

}  // namespace

int main() try { return run() ? 0 : 1; } catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
