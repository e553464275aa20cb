#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "tfhepp2/base/error.hpp"
#include "tfhepp2/base/os.hpp"
#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/random/seed.hpp"

namespace tfhepp2 {
namespace detail {
struct Entropy;
}

/// The source of all keys, masks and noise. Each operation draws one seed from it. Threads may share a generator.
class Random {
 public:
  /// Asks the operating system for every seed. Nothing is buffered, so a `fork()` or a restored snapshot has no state
  /// to repeat. Operations throw `EntropyError` if the system fails.
  Random() = default;

  /// Gives the same results for the same seed and sequence of operations, on any machine and at any thread count.
  /// The seed must be secret and used for one run only. A forked child would repeat its parent's masks, so there an
  /// inherited generator throws `EntropyError`.
  explicit Random(const Seed& seed) : seeded_(std::make_unique<Seeded>(seed)) {}

 private:
  friend detail::Entropy;

  struct Seeded {
    explicit Seeded(const Seed& seed) : root(seed) {}
    detail::SecretSeed root;
    std::atomic<std::uint64_t> draws{0};
    std::int64_t process = detail::os::process_id();
  };
  detail::Owned<std::unique_ptr<Seeded>> seeded_;
};

namespace detail {

/// The randomness of one operation. Its mask seed may be published; that says nothing of its noise seed.
struct Entropy {
  Seed mask;
  SecretSeed noise;

  static SecretSeed draw_seed(Random& random) {
    if (const auto& seeded = *random.seeded_) {
      if (seeded->process != os::process_id()) {
        throw EntropyError("a seeded generator was inherited across fork() and would repeat its parent's output");
      }
      return seeded->root.derive("draw", seeded->draws++);
    }
    SecretSeed seed;
    os::fill_with_entropy(seed.bytes());
    return seed;
  }

  static Entropy draw(Random& random) {
    const SecretSeed seed = draw_seed(random);
    return {seed.derive("mask").bytes(), seed.derive("noise")};
  }
};

}  // namespace detail
}  // namespace tfhepp2
