// A libFuzzer target for `load`, of every type. Each input is tried as it is, and with its header and checksums
// repaired, so that it reaches the parser. Only a `FormatError` may come of it. What loads must save and load again
// to the same bytes, and must be safe to use.

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "support/catalogue.hpp"
#include "support/files.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using P = test::Golden;

struct Target {
  std::string name;
  std::string sample;
  std::function<void(const std::string&)> load;
};

template <class Set = P>
const ClientKey<Set>& client() {
  static const auto key = [] {
    if constexpr (std::is_same_v<Set, P>) {
      return test::golden_client();
    } else {
      return test::golden_asker();
    }
  }();
  return key;
}

template <class Set, class List>
void decrypt_all(const List& list) {
  if (list.key_id() == client<Set>().key_id() && client<Set>().decrypt(list).size() != list.size()) std::abort();
}

template <class T>
void use(const T& /*object*/) {}
template <class T>
void use(const SeededCiphertext<T, P>& ciphertext) {
  static_cast<void>(ciphertext.expand());
}
template <class T, class Set>
void use(const CompactList<T, Set>& list) {
  if (!list.empty()) static_cast<void>(list.expand(list.size() - 1));
}
template <class T, class Set>
void use(const PackedList<T, Set>& list) {
  decrypt_all<Set>(list);
}
template <class T, class Set>
void use(const StoredList<T, Set>& list) {
  decrypt_all<Set>(list);
}
template <class T>
void use(const ArrayCiphertext<T, P>& array) {
  decrypt_all<P>(array);
}
template <detail::AnyLinear T>
void use(const Ciphertext<T, P>& ciphertext) {
  if (ciphertext.key_id() == client().key_id()) static_cast<void>(client().decrypt_approximate(ciphertext));
}
template <class T>
void use(const SquashedList<T, P>& list) {
  try {
    static_cast<void>(combine(list, {}));
    std::abort();
  } catch (const SizeError&) {  // NOLINT(*-empty-catch): no committee is empty
  }
}
void use(const ModelDescription& description) {
  static_cast<void>(description.encrypt(client(), description.clamp(std::vector<double>(description.features(), 1))));
}
void use(const PublicKey<P>& key) { static_cast<void>(key.encrypt(true)); }
void use(const ServerKey<P>& key) {
  const Evaluator evaluator(key, {.threads = 1});
  const auto bit = evaluator.bind(Ciphertext<bool, P>(key.key_id(), {Ciphertext<bool, P>::Sample{}}));
  static_cast<void>(bit & bit);
}

template <class T>
std::string file_of(const T& object) {
  return test::bytes_of(object, {.simulated = true});
}

template <class T>
void try_loading(const std::string& bytes) {
  std::optional<T> object;
  try {
    object.emplace(test::from_bytes<T>(bytes, {.max_bytes = 1U << 20U, .simulated = true}));
  } catch (const FormatError&) {
    return;
  }
  const std::string saved = file_of(*object);
  if (file_of(test::from_bytes<T>(saved, {.simulated = true})) != saved) std::abort();
  if (!inspect(bytes).is_simulated) use(*object);
}

const std::vector<Target>& targets() {
  static const auto all = [] {
    std::vector<Target> list;
    test::for_each_saved_type(
        [&]<class T>(const char* name, const T& object) { list.push_back({name, file_of(object), try_loading<T>}); });
    const auto also = [&](const std::string& name, const auto& load) {
      const auto found = std::find_if(list.begin(), list.end(), [&](const Target& t) { return t.name == name; });
      list.push_back({name + "_expanded", found->sample, load});
    };
    also("seeded", try_loading<Ciphertext<std::uint32_t, P>>);
    also("seeded_list", try_loading<std::vector<Ciphertext<std::int8_t, P>>>);
    also("nested_list", try_loading<std::vector<std::vector<Ciphertext<bool, P>>>>);
    return list;
  }();
  return all;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

/// An input is a byte that picks the type, then a file. If the last argument is a folder, it gets one for each type.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  const std::filesystem::path folder((*argv)[*argc - 1]);
  for (std::size_t i = 0; i < targets().size() && is_directory(folder); ++i)
    std::ofstream(folder / targets()[i].name, std::ios::binary) << static_cast<char>(i) << targets()[i].sample;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const Target& target = targets()[data[0] % targets().size()];
  std::string file(reinterpret_cast<const char*>(data) + 1, size - 1);
  const bool whole = file.size() >= test::header_size + test::checksum_size;
  if (!whole || file != test::resealed(file)) target.load(file);
  if (!whole) return 0;
  if (data[0] >= 128) target.load(test::resealed(file));  // with the length and the fingerprint that it claims
  file.replace(0, 12, target.sample, 0, 12).replace(16, 16, target.sample, 16, 16);
  target.load(test::with_payload(file, test::payload_of(file)));
  return 0;
}

// NOLINTEND(readability-identifier-naming)
