#include <tfhepp2/interop/tfhe_rs.hpp>
#include <tfhepp2/tfhepp2.hpp>

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <vector>

#include "support/catch.hpp"

#include "support/session.hpp"

namespace {

using namespace tfhepp2;

/// The numbers of `peer export tiny`, in benchmark/peer, which wrote the files in tfhe_rs/.
struct Exported {
  struct Lwe {
    using Torus = std::uint32_t;
    static constexpr std::size_t dimension = 4;
    static constexpr double noise_bound = 0x1p-24;
  };
  struct Ring {
    using Torus = std::uint64_t;
    static constexpr std::size_t degree = 256;
    static constexpr std::size_t rank = 1;
    static constexpr double noise_bound = 0x1p-47;
  };
  using RotationGadget = Gadget<15, 2>;
  using KeySwitchGadget = Gadget<4, 4>;
  using Encoding = Blocks<2, 2, 5>;
  static constexpr bool allow_low_security = true;
};

std::vector<std::uint64_t> words_of(const std::filesystem::path& path) {
  std::vector<std::uint64_t> words(static_cast<std::size_t>(file_size(path)) / 8);
  std::ifstream(path, std::ios_base::binary)
      .read(reinterpret_cast<char*>(words.data()), static_cast<std::streamsize>(8 * words.size()));
  return words;
}

template <class P>
void check_adoption(const std::filesystem::path& folder) {
  const auto secret = [&](const char* name) {
    return detail::map_list(words_of(folder / name), [](std::uint64_t bit) { return static_cast<std::int32_t>(bit); });
  };
  const auto adopt = [&] {
    return ClientKey<P>::from_secrets(
        TlweKey<typename P::Lwe>::from_coefficients(secret("lwe_secret.bin")),
        TrlweKey<typename P::Ring>(TlweKey<RestingLwe<P>>::from_coefficients(secret("ring_secret.bin"))));
  };
  const auto client = test::from_bytes<ClientKey<P>>(test::bytes_of(adopt()));
  CHECK(client.key_id() == adopt().key_id());

  const auto rotation = words_of(folder / "bootstrap_key.bin");
  const ServerKey<P> key(client.key_id(),
                         bootstrap_key_from_tfhe_rs<P>(rotation, words_of(folder / "keyswitch_key.bin")));
  CHECK_THROWS_AS(bootstrap_key_from_tfhe_rs<P>(rotation, rotation), SizeError);

  using Block = Tlwe<RestingLwe<P>>;
  const auto words = words_of(folder / "blocks.bin");
  const Ciphertext<std::uint8_t, P> theirs(
      client.key_id(), detail::map_indices(4, [&](std::size_t i) {
        return Block::from_words(std::span(words).subspan(i * Block::word_count, Block::word_count));
      }));
  CHECK(client.decrypt(theirs) == 0b1110'0100);
  for (const ServerKey<P>& either : {test::from_bytes<ServerKey<P>>(test::bytes_of(key)), client.server_key()}) {
    const Evaluator<P> server(either);
    CHECK(client.decrypt(server.bind(theirs) * server.bind(client.encrypt(std::uint8_t{77}))) == 228 * 77 % 256);
  }
}

TEST_CASE("keys and ciphertexts that TFHE-rs made are adopted, saved and computed on", "[adoption]") {
  check_adoption<Exported>(TFHEPP2_SOURCE_DIR "/test/interop/tfhe_rs");
  // What `peer export full` writes has 120 MB, and is not kept.
  if (const char* folder = std::getenv("TFHEPP2_EXPORTED_KEYS")) check_adoption<params::paper::TfheRsIntegers>(folder);
}

TEST_CASE("an adopted client key has the optional keys too", "[adoption]") {
  using P = params::FastIntegers;
  Random random;
  const auto client =
      ClientKey<P>::from_secrets(TlweKey<P::Lwe>::generate(random), TrlweKey<P::Ring>::generate(random));
  const Evaluator<P> server(client.server_key(Keys::large_tables));
  const auto array = server.bind(client.encrypt_array(std::vector<std::uint8_t>{5, 77}));
  CHECK(client.decrypt(array.get(server.bind(client.encrypt(UInt<1>(1))))) == 77);
}

}  // namespace
