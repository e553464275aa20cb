// Format version 1, pinned by files that this library wrote. They never change: every later release must open them.
// Those of release 1.0 are in golden/v1, and those of later types in golden/added.
// With TFHEPP2_ADD_GOLDEN set, the file of a new entry in the catalogue is written.

#include <array>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <string>

#include "support/catalogue.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/round_trip.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using P = test::Golden;

std::filesystem::path path_of(const std::string& name) {
  const auto folder = std::filesystem::path(TFHEPP2_SOURCE_DIR) / "test/golden";
  return exists(folder / "v1" / name) ? folder / "v1" / name : folder / "added" / name;
}

std::string golden_bytes(const std::string& name, const std::string& fresh) {
  if (std::getenv("TFHEPP2_ADD_GOLDEN") != nullptr && !exists(path_of(name)))
    std::ofstream(path_of(name), std::ios::binary) << fresh;
  return test::contents_of(path_of(name));
}

template <class T>
T golden(const std::string& name) {
  return load<T>(path_of(name + ".bin"), {.simulated = name.starts_with("simulated_")});
}

/// The words of these depend on how a server masks its results and on the rounding of its FFT, or on a simulated key,
/// which takes no seed.
bool differs_each_time(const std::string& name) {
  return std::set<std::string>{"packed_list",        "stored_list",      "squashed_list",
                               "partial_decryption", "linear_in_steps",  "ladder_list",
                               "changed_list",       "refreshing_array", "ready_list"}
             .contains(name) ||
         name.starts_with("simulated_");
}

void check_golden(const std::string& name, const std::string& fresh, std::string (*reload)(std::istream&)) {
  INFO(name);
  if (fresh.size() > 200'000) {  // too large to keep, so its checksum stands for it
    const std::string checksum = fresh.substr(fresh.size() - test::checksum_size);
    CHECK((golden_bytes(name + ".sum", checksum) == checksum));
    return test::check_file(fresh, reload);
  }
  const std::string bytes = golden_bytes(name + ".bin", fresh);
  test::check_file(bytes, reload);
  if (name == "server_key" || name == "blocks_server_key") {  // these files have no sections for public keys
    CHECK((test::with_payload(fresh, test::sections_up_to(test::payload_of(fresh), 5)) == bytes));
  } else if (!differs_each_time(name)) {
    CHECK((fresh == bytes));
  }
}

TEST_CASE("every type has a golden file, which loads, saves unchanged, and is what its seed makes") {
  std::set<std::string> types;
  test::for_each_saved_type([&]<class T>(const char* name, const T& object) {
    const std::string fresh = test::bytes_of(object, {.simulated = true});
    types.insert(fresh.substr(12, 4));
    check_golden(name, fresh, test::reload<T>);
  });
  for (std::uint32_t type = 0; type < 256; ++type) {
    const bool known = !test::contains(detail::type_name(static_cast<detail::ObjectType>(type)), "unknown");
    CHECK(types.contains(test::little_endian(type, 4)) == known);
  }
}

TEST_CASE("the golden keys compute on the golden ciphertexts") {
  const auto client = golden<ClientKey<P>>("client_key");
  const Evaluator evaluator(golden<ServerKey<P>>("server_key"));
  const auto bit = evaluator.bind(golden<Ciphertext<bool, P>>("bool"));
  CHECK(client.decrypt(bit & bit));
  CHECK(client.decrypt(evaluator.bind(golden<Ciphertext<Small<3>, P>>("small")) + 1) == 6);
  CHECK(client.decrypt(evaluator.bind(golden<Ciphertext<Int<5>, P>>("integer")) + 1) == -10);
  CHECK(client.decrypt(golden<Ciphertext<std::uint32_t, P>>("seeded")) == 0xdeadbeef);
  CHECK(client.decrypt(golden<std::vector<Ciphertext<bool, P>>>("list")) == std::vector{true, false});
  const std::vector<std::int8_t> values{-128, 5, 127};
  CHECK(client.decrypt(golden<std::vector<Ciphertext<std::int8_t, P>>>("seeded_list")) == values);
  CHECK(client.decrypt(golden<CompactList<std::int8_t, P>>("compact_list")) == values);
  CHECK(client.decrypt(golden<PackedList<std::int8_t, P>>("packed_list")) == values);
  const auto array = evaluator.bind(golden<ArrayCiphertext<std::int8_t, P>>("array"));
  CHECK(client.decrypt(array.values()) == values);
  CHECK(client.decrypt(golden<Ciphertext<Fixed<3, 4>, P>>("fixed")) == -2.5625);
  CHECK(client.decrypt(golden<Ciphertext<Text<3>, P>>("text")) == "ok");
  using Parts = std::tuple<Ciphertext<bool, P>, std::vector<Ciphertext<UInt<2>, P>>>;
  CHECK(client.decrypt(golden<Parts>("tuple")) == std::tuple{true, std::vector{UInt<2>(3)}});
  CHECK(client.decrypt(golden<CompactList<std::pair<Small<3>, Text<1>>, P>>("record_list")).at(0).second == "x");
  CHECK(client.decrypt(golden<Ciphertext<Addend<Int<5>>, P>>("addend")).value == -11);
  CHECK(client.decrypt(3 * evaluator.bind(golden<Ciphertext<Linear<20>, P>>("linear"))) == -231);
  CHECK(client.decrypt(evaluator.bind(golden<Ciphertext<LinearVector<12>, P>>("linear_vector"))[1]) == 5);
  CHECK(client.decrypt(cast<int>(evaluator.bind(golden<Ciphertext<Linear<20>, P>>("linear_exact")))) == -231);
  const auto rough = golden<Ciphertext<Linear<24>, P>>("linear_approximate");
  CHECK_THROWS_AS(client.decrypt(rough), ApproximateError);
  CHECK(std::abs(client.decrypt_approximate(rough) + 11) < 2000);
  const auto score = client.decrypt(golden<Ciphertext<Linear<32>, P>>("linear_in_steps"));
  CHECK(std::abs(golden<ModelDescription>("steps_description").decode(std::array{score})[0] - 5) < 0.01);
  CHECK(client.decrypt(evaluator.pack(evaluator.bind((!bit).ciphertext()))) == std::vector{false});
  const TreeEnsemble stump(2, {{{{1, 0.25F, 1, 2}, {.value = -1}, {.value = 2}}}}, {0.5}, 2);
  const auto scores = stump.evaluate(evaluator, golden<ModelInput<P>>("model_input"));
  CHECK(golden<ModelDescription>("ranks_description").decode(client.decrypt(scores)) == std::vector{2.5});

  const auto stored = golden<StoredList<std::int8_t, P>>("stored_list");
  CHECK(client.decrypt(evaluator.bind(stored)) == values);
  const auto adopted = golden<ClientKey<P>>("adopted_client_key");
  CHECK(adopted.decrypt(golden<TransferKey<P>>("transfer_key").bind(Evaluator(adopted.server_key()), stored)) ==
        values);
  const auto changed = client.decrypt(evaluator.bind(golden<StoredList<std::int8_t, P>>("changed_list"), 0, 3));
  CHECK(changed == std::vector<std::int8_t>{1, -7, 1});
  const auto worn = evaluator.bind(golden<ArrayCiphertext<std::int8_t, P>>("refreshing_array"));
  CHECK(client.decrypt(worn.values()) == std::vector<std::int8_t>{-128, 6, 127});
  using namespace std::chrono;
  const std::tuple everyday{-1.5F, Decimal<3, 1>(12.5), weeks(-3), sys_days(days(19782)), 2024y / 2 / 29};
  CHECK((client.decrypt(golden<CompactList<std::remove_const_t<decltype(everyday)>, P>>("everyday_list")).at(0) ==
         everyday));
  CHECK((client.decrypt(golden<CompactList<std::pair<double, UInt<130>>, P>>("wide_list")).at(0) ==
         std::pair{0.1, UInt<130>(77)}));
  CHECK(client.decrypt(golden<Ciphertext<Addend<UInt<5>>, P>>("unsigned_addend")).value == 21);
  CHECK_FALSE(client.decrypt(golden<Ciphertext<bool, P>>("keyless_constant")));
  const auto squashed = golden<SquashedList<Int<4>, P>>("squashed_list");
  CHECK(combine(squashed, {golden<KeyShare<P>>("key_share").decrypt(squashed),
                           golden<PartialDecryption<P>>("partial_decryption")})
            .at(0) == -3);

  const auto in = [&](auto value) { return evaluator.bind(golden<PublicKey<P>>("public_key").encrypt(value)); };
  CHECK(client.decrypt(lookup(bit, golden<EncryptedTable<bool, Small<2>, P>>("small_table"))) == 3);
  const auto tree = golden<EncryptedTable<UInt<3>, bool, P>>("tree_table");
  CHECK(client.decrypt(lookup(in(UInt<3>(6)), tree) & !lookup(in(UInt<3>(5)), tree)));
  const auto large = golden<EncryptedTable<UInt<9>, bool, P>>("large_table");
  CHECK(client.decrypt(lookup(in(UInt<9>(300)), large) & !lookup(in(UInt<9>(44)), large)));
}

TEST_CASE("a golden key of blocks, with a key switch through a ring, computes") {
  using B = test::GoldenBlocks;
  const auto client = golden<ClientKey<B>>("blocks_client_key");
  const Evaluator evaluator(golden<ServerKey<B>>("blocks_server_key"));
  CHECK(client.decrypt(
            lookup(evaluator.bind(client.encrypt(Small<2>(1))), [](unsigned x) { return Small<2>(3 - x); })) == 2);
}

TEST_CASE("the golden simulated keys compute") {
  using Tiny = params::insecure::TinyStandard;
  const Evaluator evaluator(golden<ServerKey<Tiny>>("simulated_server_key"));
  CHECK(evaluator.keys() == Keys::large_tables);
  const auto value = evaluator.bind(golden<Ciphertext<Int<5>, Tiny>>("simulated_ciphertext"));
  CHECK(golden<ClientKey<Tiny>>("simulated_client_key").decrypt(value + 1) == -2);
}

template <class... Sets>
std::string fingerprints() {
  return ((std::string(reinterpret_cast<const char*>(detail::set_fingerprint<Sets>().data()), 16)) + ...);
}

TEST_CASE("the named sets keep their numbers") {
  using namespace params;
  const auto further =
      detail::fingerprint_of<Gates::TraceGadget, Integers::TraceGadget, Table2::TraceGadget, Table3::TraceGadget,
                             Table4::TraceGadget, Table5::TraceGadget, Table6::TraceGadget, Nibbles::TraceGadget,
                             Circuit::TraceGadget, Circuit::SchemeSwitchGadget, Circuit::CircuitGadget>();
  const std::string fresh =
      fingerprints<Gates, Integers, Circuit, Table2, Table3, Table4, Table5, Table6, Nibbles, PrimeGates, Torus128,
                   variants::Chaining, variants::Circuit, variants::ManyLut, variants::MultiValue, variants::PubMux,
                   variants::Sliced, variants::Tensor, variants::Trgsw>() +
      std::string(further.begin(), further.end());
  CHECK((golden_bytes("named_sets.sum", fresh) == fresh));
  using FastCircuit = FastIntegers::CircuitSet;
  const auto gadgets =
      detail::fingerprint_of<FastGates::TraceGadget, FastIntegers::TraceGadget, FastTable5::TraceGadget,
                             FastTable6::TraceGadget, FastCircuit::TraceGadget, FastCircuit::SchemeSwitchGadget,
                             FastCircuit::CircuitGadget>();
  const std::string fast = fingerprints<FastGates, FastIntegers, FastCircuit, FastTable5, FastTable6>() +
                           std::string(gadgets.begin(), gadgets.end());
  CHECK((golden_bytes("fast_sets.sum", fast) == fast));

  auto random = test::seeded_random(3);
  const auto client = ClientKey<Integers>::generate(random);
  golden_bytes("integers_client_key.bin", test::bytes_of(client));
  golden_bytes("integers_seeded.bin", test::bytes_of(client.encrypt_seeded(std::uint32_t{1600}, random)));
  CHECK(golden<ClientKey<Integers>>("integers_client_key")
            .decrypt(golden<Ciphertext<std::uint32_t, Integers>>("integers_seeded")) == 1600);
}

TEST_CASE("the golden request is answered, and the golden reply decrypts") {
  using Tiny = params::insecure::TinyStandard;
  const auto client = test::golden_asker();
  const Evaluator request(golden<ServerKey<Tiny>>("ladder_server_key"), {.deferred = true});
  const auto rows = request.bind(golden<CompactList<std::pair<Int<5>, bool>, Tiny>>("bit_list"));
  CHECK(client.decrypt(request.pack(select(rows[0].second, rows[0].first, rows[1].first)))[0] == -11);
  CHECK(request.bootstrap_count() == 0);
  CHECK(client.decrypt(golden<PackedList<Int<5>, Tiny>>("ladder_list"))[0] == -4);
  const Evaluator small(golden<ServerKey<Tiny>>("request_key"), {.deferred = true});
  const auto fresh = small.bind(golden<Ciphertext<Int<5>, Tiny>>("fresh_ciphertext"));
  CHECK(client.decrypt(small.pack(fresh * fresh))[0] == 9);
  const auto sent = small.bind(golden<CompactList<Int<5>, Tiny>>("public_bit_list"))[0];
  CHECK(client.decrypt(small.pack(fresh * sent))[0] == 14);
  const auto scores = test::golden_ensemble().evaluate(small, golden<ModelInput<Tiny>>("model_upload"));
  CHECK(golden<ModelDescription>("named_description").decode(client.decrypt(small.pack(scores))) == std::vector{2.5});
  CHECK(client.decrypt(golden<StoredList<Int<5>, Tiny>>("ready_list")).at(0) == -9);
  const auto paged = small.bind(golden<CompactList<std::pair<Text<2>, UInt<130>>, Tiny>>("paged_bit_list"));
  CHECK((client.decrypt(small.pack(paged)).at(0) == std::pair{Text<2>("ok"), UInt<130>(77)}));
  const std::string standard = fingerprints<params::Standard, params::Standard::CircuitSet>();
  CHECK((golden_bytes("standard.sum", standard) == standard));
}

}  // namespace
