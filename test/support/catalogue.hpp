#pragma once

// One object of every type that can be saved. The golden files are these, so the parameters never change.

#include <tfhepp2/tfhepp2.hpp>

#include <array>
#include <chrono>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "params.hpp"
#include "sampling.hpp"

namespace test {

struct GoldenCircuit : Set<Lwe<U32, 1, -24>, Ring<U64, 256, 1, -50>, tfhepp2::Gadget<23, 1>, tfhepp2::Gadget<8, 2>,
                           tfhepp2::Blocks<1>, tfhepp2::rotation::Cggi<>> {
  using RotationGadget = tfhepp2::Gadget<15, 2>;
  using TraceGadget = RotationGadget;
  using SchemeSwitchGadget = RotationGadget;
  using CircuitGadget = tfhepp2::Gadget<7, 2>;
};

struct Golden : Set<Lwe<U32, 3, -24>, Ring<U64, 256, 1, -50>, tfhepp2::Gadget<23, 1>, tfhepp2::Gadget<8, 2>,
                    tfhepp2::Blocks<2, 2, 5>, tfhepp2::rotation::Unfolded<2>> {
  using TraceGadget = tfhepp2::Gadget<23, 1>;
  using CircuitSet = GoldenCircuit;
};

/// Everything that the fast sets have, on a tiny scale.
struct GoldenBlocks
    : Set<Lwe<U32, 8, -24, tfhepp2::secret::BlockBinary<4>>,
          Ring<U64, 256, 1, -50, tfhepp2::secret::Capped<tfhepp2::secret::Ternary>>, tfhepp2::Gadget<23, 1>,
          tfhepp2::Gadget<1, 12, tfhepp2::KeyRows::through_ring>, tfhepp2::Blocks<2>, tfhepp2::rotation::Blockwise<2>> {
};

struct GoldenAutomorphisms {
  using Lwe = test::Lwe<U32, 2, -25, tfhepp2::secret::Gaussian<>>;
  using Ring = test::Ring<U32, 256, 1, -25>;
  using RotationGadget = tfhepp2::Gadget<10, 1>;
  using Rotation = tfhepp2::rotation::Automorphism<2>;
  static constexpr std::size_t switched_modulus = 256;
};

struct GoldenPrime {
  using Torus = tfhepp2::Prime<27, 256>;
  using Secret = tfhepp2::secret::Ternary;
  static constexpr std::size_t degree = 256;
  static constexpr std::size_t rank = 1;
  static constexpr double noise_stddev = 0x1p-25;
};

inline tfhepp2::ClientKey<Golden> golden_client() {
  auto random = seeded_random(1);
  return tfhepp2::ClientKey<Golden>::generate(random);
}

/// The client of the files of a request.
inline auto golden_asker() {
  auto random = seeded_random(1);
  return tfhepp2::ClientKey<tfhepp2::params::insecure::TinyStandard>::generate(random);
}

/// It has every part that a description of ranks can have.
inline tfhepp2::TreeEnsemble golden_ensemble() {
  using tfhepp2::DecisionTree;
  const DecisionTree tree{
      {{.threshold = 0.1, .below = 1, .above = 2, .missing = DecisionTree::Missing::above},
       {.value = -1},
       {.feature = 1, .below = 3, .above = 4, .categories = {{0, 2}}, .missing = DecisionTree::Missing::below},
       {.value = 0},
       {.value = 2}}};
  return {2, {tree}, {0.5}, {2, true, -1, {{"age"}, {"size", {"S", "M", "L"}}}}};
}

/// Calls `visit(name, object)` for each. Add new ones at the end.
template <class Visit>
void for_each_saved_type(const Visit& visit) {
  using namespace tfhepp2;
  using P = Golden;
  using Ring = P::Ring;
  using G = Gadget<23, 1>;
  using Narrow = test::Ring<U32, 256, 1, -25>;
  using Short = test::Lwe<U32, 2, -25, secret::Gaussian<>>;
  const auto client = golden_client();
  const auto& ring_key = client.ring_key();
  auto random = seeded_random(2);
  const auto narrow_key = TrlweKey<Narrow>::generate(random);
  const auto short_key = TlweKey<Short>::generate(random);
  Workspace workspace;
  const auto server_key = client.server_key(tfhepp2::Keys::aes, random);
  const Evaluator evaluator(server_key, {.threads = 1});
  const auto public_key = client.public_key(random);
  const std::array<std::int8_t, 3> values{-128, 5, 127};

  visit("client_key", client);
  visit("server_key", server_key);
  visit("public_key", public_key);
  visit("bool", client.encrypt(true, random));
  visit("small", client.encrypt(Small<3>(5), random));
  visit("integer", client.encrypt(Int<5>(-11), random));
  visit("seeded", client.encrypt_seeded(std::uint32_t{0xdeadbeef}, random));
  visit("list", client.encrypt(std::array{true, false}, random));
  visit("seeded_list", client.encrypt_seeded(values, random));
  visit("nested_list", client.encrypt_seeded(std::vector<std::vector<bool>>{{}, {true}}, random));
  const auto compact = public_key.encrypt_compact(values, random);
  visit("compact_list", compact);
  visit("packed_list", evaluator.pack(evaluator.bind(compact)));
  visit("small_table", client.encrypt(Table<bool, Small<2>, P>([](bool bit) { return bit ? 3 : 1; }), random));
  visit("tree_table", client.encrypt(Table<UInt<3>, bool, P>([](UInt<3> x) { return x == 6; }), random));
  visit("large_table", client.encrypt(Table<UInt<9>, bool, P>([](UInt<9> x) { return x == 300; }), random));
  visit("aes_key", encrypt_aes_key(client, AesBlock{1, 2, 3}, KeySchedule::server, random));

  visit("tlwe", encrypt(U32{1} << 30U, short_key, random));
  visit("trlwe", encrypt_zero(narrow_key, random));
  visit("prime_trlwe", encrypt_zero(TrlweKey<GoldenPrime>::generate(random), random));
  visit("trlev", encrypt_trlev<Gadget<5, 2>>(1, narrow_key, random));
  visit("trgsw", encrypt_trgsw<Gadget<5, 2>>(1, narrow_key, random));
  visit("tlwe_key", short_key);
  visit("trlwe_key", narrow_key);
  visit("rotation_key", server_key.bootstrap_key().rotation);
  visit("key_switch_key", server_key.bootstrap_key().key_switch);
  visit("bootstrap_key", server_key.bootstrap_key());
  visit("shake_switch_key",
        SeededKeySwitchKey<Short, P::Lwe, Gadget<2, 2, KeyRows::per_value, Masks::shake256>>::generate(
            short_key, client.lwe_key(), random, workspace));
  visit("private_switch_key", PrivateKeySwitchKey<Short, P::Lwe, Gadget<8, 2>, 2>::Seeded::generate(
                                  short_key, client.lwe_key(), std::array{3, -1}, random, workspace));
  visit("ring_switch_key", RingKeySwitchKey<Ring, Ring, G>::Seeded::generate(ring_key, ring_key, random, workspace));
  visit("automorphism_key", AutomorphismKey<Ring, G, 5>::Seeded::generate(ring_key, random, workspace));
  visit("trace_key", TraceKey<Narrow, Gadget<10, 1>>::Seeded::generate(narrow_key, random, workspace));
  visit("relinearization_key", RelinearizationKey<Ring, G>::Seeded::generate(ring_key, random, workspace));
  visit("scheme_switch_key", SchemeSwitchKey<Ring, G>::Seeded::generate(ring_key, random, workspace));
  visit("base_aware_key", BaseAwareKey<Narrow, Gadget<10, 1>, 2>::Seeded::generate(narrow_key, random, workspace));
  visit("array", client.encrypt_array(values, random));
  visit("fixed", client.encrypt_seeded(Fixed<3, 4>(-2.5625), random));
  visit("text", client.encrypt_seeded(Text<3>("ok"), random));
  visit("tuple", client.encrypt_seeded(std::tuple{true, std::vector{UInt<2>(3)}}, random));
  visit("record_list", public_key.encrypt_compact(std::pair{Small<3>(6), Text<1>("x")}, random));
  visit("addend", client.encrypt_seeded(Addend<Int<5>>{Int<5>(-11)}, random));
  visit("linear", client.encrypt(Linear<20>(-77, -100, 5), random));
  visit("linear_vector", client.encrypt(LinearVector<12>(values), random));
  const TreeEnsemble stump(2, {{{{1, 0.25F, 1, 2}, {.value = -1}, {.value = 2}}}}, {0.5}, 2);
  visit("ranks_description", stump.description());
  visit("steps_description", LinearModel({{{2}}, {1}}, std::vector<std::vector<double>>{{-1}, {3}}).description());
  visit("model_input", stump.description().encrypt(client, std::array{9.0, 0.25}, random));
  visit("stored_list", evaluator.store(evaluator.bind(compact)));
  auto foreign_ring_key = TrlweKey<Ring>::generate(random);
  const auto adopted = ClientKey<P>::from_secrets(TlweKey<P::Lwe>::generate(random), std::move(foreign_ring_key));
  visit("adopted_client_key", adopted);
  using Switch = SeededKeySwitchKey<Short, P::Lwe, Gadget<8, 2>>;
  visit("adopted_switch_key", Switch::from_words(std::vector<U32>(Switch::row_count * 4, 7)));
  visit("transfer_key", TransferKey<P>::generate(client, adopted, random));
  const auto dealt = deal<P>({2, 3}, tfhepp2::Keys::none, random);
  const Evaluator shared_server(dealt.server_key, {.threads = 1});
  const auto squashed = Squasher(shared_server, dealt.squashing_key)
                            .squash(shared_server.bind(dealt.public_key.encrypt(Int<4>(-3), random)));
  visit("key_share", dealt.shares[0]);
  visit("squashing_key", dealt.squashing_key);
  visit("squashed_list", squashed);
  visit("partial_decryption", dealt.shares[2].decrypt(squashed));
  visit("masking_server_key", server_key);
  const LinearModel line({{{2}}, {1}}, std::vector<std::vector<double>>{{-1}, {3}});
  visit("linear_in_steps", line.evaluate(evaluator, line.description().encrypt(client, {2.0}, random))[0].ciphertext());

  const auto asker = golden_asker();
  const auto ladder_key = asker.server_key(random);
  const Evaluator request(ladder_key, {.threads = 1, .deferred = true});
  const auto upload =
      asker.encrypt_compact(std::array{std::pair{Int<5>(-11), true}, std::pair{Int<5>(7), false}}, random);
  const auto rows = request.bind(upload);
  visit("ladder_server_key", ladder_key);
  visit("bit_list", upload);
  visit("ladder_list", request.pack(rows[0].first + rows[1].first));
  visit("request_key", asker.server_key(tfhepp2::Keys::requests, random));
  visit("fresh_ciphertext", asker.encrypt(Int<5>(3), random));
  visit("public_bit_list", asker.public_key(random).encrypt_compact(Int<5>(-6), random));
  visit("quiet_server_key", asker.server_key(tfhepp2::Keys::quiet, random));

  visit("automorphism_keys", AutomorphismKeys<Ring, G, 2>::Seeded::generate(
                                 ring_key, std::array<std::int64_t, 2>{-5, 25}, random, workspace));
  const auto write_index = [](std::span<std::int32_t> message, std::size_t index) { message[index] = 1; };
  visit("trlev_key", TrlevKey<Narrow, Gadget<10, 1>, 2>::Seeded::generate(narrow_key, write_index, random, workspace));
  visit("owning_rotation_key",
        SeededRotationKey<GoldenAutomorphisms>::generate(short_key, narrow_key, random, workspace));

  visit("named_description", golden_ensemble().description());
  visit("model_upload", golden_ensemble().description().encrypt(asker, std::array{-1.0, 2.0}, random));
  visit("network_description",
        Network(std::vector<DenseLayer>{{{{2}}, {1}}}, std::vector<std::vector<double>>{{-1}, {3}}).description());

  const auto day = std::chrono::year(2024) / 2 / 29;
  visit("everyday_list",
        public_key.encrypt_compact(
            std::tuple{-1.5F, Decimal<3, 1>("12.5"), std::chrono::weeks(-3), std::chrono::sys_days(day), day}, random));
  auto changed = evaluator.store(evaluator.bind(client.encrypt(std::vector<std::int8_t>(65, 1), random)));
  changed.set(1, evaluator.store(evaluator.constant(std::int8_t{-7})));
  visit("changed_list", changed);
  auto worn = evaluator.bind(client.encrypt_array(values, random));
  worn.set(evaluator.bind(client.encrypt(UInt<2>(1), random)), 6);
  worn.refresh(2);
  visit("refreshing_array", worn.ciphertext());

  auto blocks_random = seeded_random(4);
  const auto blocks_client = ClientKey<GoldenBlocks>::generate(blocks_random);
  visit("blocks_client_key", blocks_client);
  visit("blocks_server_key", blocks_client.server_key(blocks_random));

  visit("ready_list", request.store(request.bind(asker.encrypt(Int<5>(-9), random))));
  visit("keyless_constant", Ciphertext<bool, P>(detail::keyless_id, {Ciphertext<bool, P>::Sample{}}));
  visit("wide_list", public_key.encrypt_compact(std::pair{0.1, UInt<130>(77)}, random));
  visit("paged_bit_list", asker.encrypt_compact(std::pair{Text<2>("ok"), UInt<130>(77)}, random));
  visit("unsigned_addend", client.encrypt_seeded(Addend<UInt<5>>{UInt<5>(21)}, random));
  visit("steps_input", line.description().encrypt(client, {2.0}, random));
  visit("scheduled_aes_key", encrypt_aes_key(client, AesBlock{1, 2, 3}, KeySchedule::client, random));
  visit("seeded_key_share", dealt.shares[2]);
  using Rotation = SeededRotationKey<GoldenCircuit>;
  visit("adopted_rotation_key", Rotation::from_words(std::vector<U64>(Rotation::row_count * 512, 7)));

  const auto simulator = ClientKey<params::insecure::TinyStandard>::simulated();
  visit("simulated_client_key", simulator);
  visit("simulated_server_key", simulator.server_key(tfhepp2::Keys::large_tables, random));
  visit("simulated_ciphertext", simulator.encrypt(Int<5>(-3), random));
}

}  // namespace test
