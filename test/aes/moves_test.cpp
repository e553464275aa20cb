// Every movable public type, which is why this stands in the last layer.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/reference_aes.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::bytes_of;
using test::Tiny;
using Ring = Tiny::Ring;
using G = Tiny::TraceGadget;
using Sample = Tlwe<Extracted<Ring>>;

/// `use(object)` gives the same after the object is moved to itself and to another, throws `EmptyError` on what is left
/// behind, and works on that again once it is assigned to.
template <class T, class Use>
void check_moves(const char* name, T object, const Use& use) {
  INFO(name);
  const auto expected = use(object);
  T& same = object;
  object = std::move(same);
  const bool kept = use(object) == expected;
  T other = std::move(object);
  const bool passed_on = use(other) == expected;
  const std::string left = test::message_of<EmptyError>([&] { use(object); });  // NOLINT(*-use-after-move)
  object = std::move(other);
  const bool restored = use(object) == expected;
  CHECK(std::array{kept, passed_on, restored} == std::array{true, true, true});
  CHECK(left != "(nothing was thrown)");
}

TEST_CASE("the types of an application survive a move to themselves, and throw once they are moved from") {
  test::Session s(1, {.threads = 1}, Keys::aes);
  const auto& client = s.client;
  const auto x = s.in(std::uint8_t{21});
  const auto decrypted = [&](const auto& value) { return client.decrypt(value); };
  const auto saved = [](const auto& object) { return bytes_of(object); };
  const auto applied = [&](const auto& table) { return s.out(lookup(x, table)); };

  check_moves("Encrypted", x, [&](const auto& a) { return std::pair{s.out(a + x), s.out(a)}; });
  check_moves("Encrypted<bool>", s.in(true), [&](const auto& a) { return s.out(a & s.in(true)); });
  check_moves("Encrypted<Small>", s.in(Small<3>(5)), [&](const auto& a) { return s.out(a + a); });
  check_moves("Ciphertext", x.ciphertext(), decrypted);
  check_moves("SeededCiphertext", client.encrypt_seeded(7), decrypted);
  check_moves("CompactList", client.public_key().encrypt_compact(std::array{1, 2}), decrypted);
  check_moves("PackedList", s.evaluator.pack(x), decrypted);
  check_moves("PackedList, saved", s.evaluator.pack(x), saved);
  check_moves("ClientKey", ClientKey<Tiny>::generate(), [](const auto& key) { return key.decrypt(key.encrypt(7)); });
  check_moves("ServerKey", client.server_key(Keys::aes), saved);
  check_moves("PublicKey", client.public_key(), [&](const auto& key) { return client.decrypt(key.encrypt(7)); });
  check_moves("Evaluator", s.evaluator, [&](const auto& evaluator) { return s.out(evaluator.constant(7)); });
  check_moves("Random", test::seeded_random(1),
              [&](Random& random) { return client.decrypt(client.encrypt(7, random)); });

  const Table<std::uint8_t, std::uint8_t, Tiny> half([](std::uint8_t v) { return v / 2; });
  check_moves("Table", half, applied);
  check_moves("Table, encrypted", half, [&](const auto& table) { return applied(client.encrypt(table)); });
  check_moves("EncryptedTable", client.encrypt(half), applied);
  check_moves("EncryptedTable, saved", client.encrypt(half), saved);
  const Table<bool, bool, Tiny> negation([](bool bit) { return !bit; });
  const auto on_bit = [&](const auto& table) { return s.out(lookup(s.in(false), table)); };
  check_moves("Table of a block", negation, on_bit);
  check_moves("Table of a block, encrypted", negation,
              [&](const auto& table) { return on_bit(client.encrypt(table)); });
  check_moves("EncryptedTable of a block", client.encrypt(negation), on_bit);

  const auto aes_key = encrypt_aes_key(client, test::fips_key);
  check_moves("EncryptedAesKey", aes_key, saved);
  check_moves("Aes", Aes(s.evaluator, aes_key),
              [&](const auto& aes) { return client.decrypt(aes.transcipher(std::array<std::uint8_t, 1>{}, {})); });
}

TEST_CASE("so do the types on bare samples") {
  test::Session s;
  Workspace workspace;
  const auto& ring_key = s.client.ring_key();
  const auto& key = s.evaluator.bootstrap_key();
  const Sample one = encrypt(encode<std::uint64_t, 4>(1), ring_key.extracted(), s.random);
  const auto zero = encrypt_zero(ring_key, s.random);
  const auto saved = [](const auto& object) { return bytes_of(object); };
  // What a key or a table writes into an output.
  const auto into = [](const auto& out, const auto& write) {
    return [=](const auto& object) {
      auto result = out;
      write(result, object);
      return result;
    };
  };
  const auto expanded = [&]<class Key>(std::type_identity<Key>) {
    return Key(Key::Seeded::generate(ring_key, s.random, workspace), workspace);
  };
  const auto trace = expanded(std::type_identity<TraceKey<Ring, G>>{});
  const auto selector = encrypt_trgsw<G>(1, ring_key, s.random);
  const std::array selectors{FourierTrgsw(selector)};

  check_moves("Tlwe", one, saved);
  check_moves("Trlwe", zero, saved);
  check_moves("Trgsw", selector, saved);
  check_moves("Polynomial", phase(zero, ring_key), [](const auto& polynomial) { return polynomial[0]; });
  check_moves("SwitchedTlwe", RotationInput<Tiny>{}, [](const auto& sample) { return sample.body(); });
  check_moves("TlweKey", TlweKey<Tiny::Lwe>::generate(s.random), saved);
  check_moves("TrlweKey", TrlweKey<Ring>::generate(s.random), [&](const auto& secret) { return phase(zero, secret); });
  check_moves("SeededBootstrapKey", s.client.server_key().bootstrap_key(), saved);
  check_moves("FullDomainTable", FullDomainTable<Tiny>([](unsigned m) { return m; }),
              [](const auto& table) { return table.at(true, 1); });
  check_moves("FourierTrgsw", selectors[0],
              into(zero, [&](auto& out, const auto& factor) { external_product(out, factor, zero, workspace); }));
  check_moves("RotationKey", key.rotation, into(zero, [&](auto& out, const auto& own) {
                blind_rotate<Tiny>(out, own, RotationInput<Tiny>{}, workspace);
              }));
  const auto switched = [&](auto& out, const auto& own) { key_switch(out, own, one, workspace); };
  check_moves("KeySwitchKey", key.key_switch, into(Tlwe<Tiny::Lwe>{}, switched));
  check_moves("TraceKey, like every key that is multiplied by polynomials", trace, into(zero, switched));
  check_moves("PrivateKeySwitchKey", expanded(std::type_identity<PrivateKeySwitchKey<Extracted<Ring>, Ring, G>>{}),
              into(zero, [&](auto& out, const auto& own) { private_key_switch(out, own, one, workspace); }));
  check_moves("FactoredTable", FactoredTable<Ring, 4>([](unsigned m) { return m; }),
              into(one, [&](auto& out, const auto& table) { multi_value_extract(out, zero, table); }));
  check_moves("Tree", Tree<Tiny>({2}, 1, [](auto digits, std::size_t) { return digits[0]; }),
              into(one, [&](auto& out, const auto& tree) { tree_lookup(out, key, trace, one, tree, workspace); }));
  const PackedTable<Ring> packed(1, 1, [](std::size_t index, std::size_t) { return std::uint64_t{index} << 60U; });
  check_moves("PackedTable", packed,
              into(one, [&](auto& out, const auto& table) { vertical_lookup(out, selectors, table, workspace); }));
  check_moves("PackedTable, encrypted", packed,
              [&](const auto& table) { return encrypt(table, ring_key, s.random).bits(); });
  check_moves("TreeAes", TreeAes<Tiny>(), [](const auto& aes) { return aes.table_rotations() + aes.xor_rotations(); });
}

}  // namespace
