// The sets of params::paper against the tables that they come from. Their numbers never change.

#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

#include "support/catch.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using namespace params::paper;

/// n, log2 q and the LWE deviation; k, N, log2 Q and the ring's; the bits and levels of the rotation and of the key
/// switch; the message bits, the carry bits and the 2-norm; and the modulus of a rotation's input.
using Numbers = std::array<double, 15>;

template <class P>
void check_numbers(const Numbers& expected, Order order, SecretKind secret, KeyRows rows) {
  constexpr SetShape set = set_shape<P>;
  constexpr RotationShape r = set.rotation;
  const auto numbers = [](auto... each) { return Numbers{static_cast<double>(each)...}; };
  const Numbers found =
      numbers(r.lwe.dimension, r.lwe.modulus_bits, r.lwe.noise_stddev, r.ring.rank(), r.ring.degree,
              std::round(r.ring.lwe.modulus_bits), r.ring.lwe.noise_stddev, r.gadget.base_bits, r.gadget.levels,
              set.key_switch.base_bits, set.key_switch.levels, set.encoding.message_bits, set.encoding.carry_bits,
              set.encoding.max_norm, r.switched_modulus());
  for (std::size_t i = 0; i < found.size(); ++i) {
    CAPTURE(__PRETTY_FUNCTION__, i);
    CHECK(found[i] == Approx(expected[i]).epsilon(1e-7));
  }
  CHECK((set.order == order && r.lwe.secret.kind == secret && r.ring.lwe.secret.kind == secret));
  CHECK((set.key_switch.key_rows == rows && r.unfolding == 1));
}

template <class G>
constexpr std::array<unsigned, 2> gadget{G::base_bits, G::levels};

TEST_CASE("the sets on the torus have their sources' numbers") {
  using enum Order;
  using enum KeyRows;
  using Pair = std::array<unsigned, 2>;
  constexpr auto binary = SecretKind::binary;
  // clang-format off
  check_numbers<TfheLibrary>({630, 32, 0x1p-15, 1, 1024, 32, 0x1p-25, 7, 3, 2, 8, 1, 0, 3, 2048}, rotation_first, binary, per_level);
  check_numbers<Mosfhet>({632, 32, 0x1p-15, 1, 2048, 64, 0x1p-44, 9, 4, 4, 8, 2, 0, 3, 4096}, key_switch_first, binary, per_value);
  check_numbers<Gba5562>({630, 32, 0x1p-15, 1, 1024, 32, 0x1p-25, 5, 5, 2, 8, 2, 0, 3, 2048}, key_switch_first, binary, per_value);
  check_numbers<Gba6463>({630, 32, 0x1p-15, 1, 1024, 32, 0x1p-25, 4, 6, 2, 8, 2, 0, 3, 2048}, key_switch_first, binary, per_value);
  check_numbers<Trama4>({700, 32, 1.9e-5, 1, 1024, 64, 5.6e-8, 4, 5, 10, 2, 2, 0, 3, 2048}, key_switch_first, binary, per_value);
  check_numbers<Trama4Chaining>({850, 32, 1.27e-6, 1, 2048, 64, 9.6e-11, 11, 2, 10, 2, 2, 2, 5, 4096}, key_switch_first, binary, per_value);
  check_numbers<Trama8>({700, 32, 1.9e-5, 1, 2048, 64, 9.6e-11, 11, 2, 10, 2, 3, 0, 3, 4096}, key_switch_first, binary, per_value);
  check_numbers<Trama16>({1024, 32, 6.5e-8, 1, 2048, 64, 9.6e-11, 8, 3, 10, 2, 4, 0, 3, 4096}, key_switch_first, binary, per_value);
  check_numbers<TfheRsGates>({805, 32, 5.8615896642671336e-06, 3, 512, 32, 9.315272083503367e-10, 10, 2, 3, 5, 1, 0, 3, 1024},
                             rotation_first, binary, per_level);
  // Its noise is uniform up to 2^45 and 2^17 units of 64-bit words.
  check_numbers<TfheRsIntegers>({918, 32, 0x1p-19 / std::numbers::sqrt3, 1, 2048, 64, 0x1p-47 / std::numbers::sqrt3, 23, 1, 4, 4, 2, 2, 5, 4096},
                                key_switch_first, binary, per_level);
  CHECK(std::array{gadget<Mosfhet::RingSwitchGadget>, gadget<Mosfhet::CircuitGadget>, gadget<Mosfhet::TrgswGadget>,
                   gadget<Mosfhet::PubMuxGadget>, gadget<Mosfhet::RelinearizationGadget>} ==
        std::array<Pair, 5>{{{4, 8}, {9, 4}, {9, 4}, {9, 4}, {9, 4}}});
  CHECK(std::array{gadget<Gba5562::BaseAwareGadget>, gadget<Gba6463::BaseAwareGadget>} == std::array<Pair, 2>{{{6, 2}, {6, 3}}});
  CHECK(std::array{gadget<Trama4::TraceGadget>, gadget<Trama8::TraceGadget>, gadget<Trama16::TraceGadget>} ==
        std::array<Pair, 3>{{{4, 5}, {8, 3}, {8, 3}}});
  // clang-format on
}

/// A row of Micciancio and Polyakov's Tables 2 and 3, in the order of its columns.
template <class P>
void check_row(double n, double q, double degree, double ring_bits, double switch_bits, double switch_base,
               double gadget_bits, unsigned ap_base) {
  const auto prime = static_cast<double>(P::Ring::Torus::modulus);
  check_numbers<P>({n, switch_bits <= 16 ? 16.0 : 32.0, 3.19 / std::exp2(switch_bits), 1, degree, ring_bits,
                    3.19 / prime, gadget_bits, std::ceil(ring_bits / gadget_bits), std::ceil(std::log2(switch_base)),
                    std::ceil(switch_bits / std::log2(switch_base)), 1, 0, 3, q},
                   Order::rotation_first, SecretKind::ternary, KeyRows::per_value);
  CHECK(ByAp<P>::Rotation::key_numbers[0] == ap_base);
}

TEST_CASE("the FHEW sets have their paper's numbers") {
  check_row<Std128>(512, 1024, 1024, 27, 14, 128, 7, 32);
  check_row<Std128Ap>(512, 1024, 1024, 27, 14, 128, 9, 32);
  check_row<Std192>(1024, 1024, 2048, 37, 19, 28, 13, 32);
  check_row<Std256>(1024, 2048, 2048, 29, 14, 128, 8, 46);
  check_row<Std128Q>(1024, 1024, 2048, 50, 25, 32, 25, 32);
  check_row<Std192Q>(1024, 1024, 2048, 35, 17, 64, 12, 32);
  check_row<Std256Q>(2048, 2048, 2048, 27, 16, 16, 7, 32);
  check_row<Std128Opt>(502, 1024, 1024, 27, 14, 128, 7, 32);
  check_row<Std128ApOpt>(502, 1024, 1024, 27, 14, 128, 9, 32);
  check_row<Std192Opt>(755, 1024, 2048, 37, 15, 32, 13, 32);
  check_row<Std256Opt>(990, 2048, 2048, 29, 14, 128, 8, 46);
  check_row<Std128QOpt>(585, 1024, 2048, 50, 15, 32, 25, 32);
  check_row<Std192QOpt>(875, 1024, 2048, 35, 15, 32, 12, 32);
  check_row<Std256QOpt>(1225, 1024, 2048, 27, 16, 16, 7, 32);
}

}  // namespace
