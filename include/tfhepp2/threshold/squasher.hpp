#pragma once

// The server's part of threshold decryption: a bootstrap into a ring whose noise is 2^52 times below its margin.

#include <cstddef>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "tfhepp2/graph/price.hpp"
#include "tfhepp2/io/save.hpp"
#include "tfhepp2/runtime/evaluator.hpp"
#include "tfhepp2/threshold/squashed_list.hpp"

namespace tfhepp2 {

/// What a server needs, beside its `ServerKey`, to prepare results for a committee. `deal` makes one.
template <class P>
class SquashingKey {
  static_assert(detail::takes_squashing<P>);

 public:
  [[nodiscard]] const KeyId& key_id() const { return key_id_; }

 private:
  friend detail::Access;
  friend detail::Serializer<SquashingKey>;

  struct Contents {
    Committee committee;
    SeededRotationKey<detail::Squashing<P>> rotation;
  };

  SquashingKey(const KeyId& key_id, const Committee& committee, SeededRotationKey<detail::Squashing<P>> rotation)
      : key_id_(key_id), contents_{committee, std::move(rotation)} {}

  KeyId key_id_;
  Contents contents_;
};

/// A squashing key, expanded. On the default sets that takes 3 GB. Its copies share that, and threads may share it.
template <class P>
class Squasher {
  using Squashing = detail::Squashing<P>;

 public:
  /// Throws `KeyMismatchError` unless both are of one deal.
  Squasher(const Evaluator<P>& server, const SquashingKey<P>& key)
      : server_(server),
        committee_(detail::Access::contents(key).committee),
        seed_(detail::Access::contents(key).rotation.mask_seed()) {
    detail::require_same_key(key.key_id(), server.key_id());
    rotation_ = backend().pool().with_workspace([&](Workspace& workspace) {
      return std::make_shared<const RotationKey<Squashing>>(detail::Access::contents(key).rotation, workspace,
                                                            server.simd());
    });
  }

  /// Takes a range of results, or just one, and computes those that are pending. Its products are exact, so equal
  /// samples give equal lists on every machine, under the same keys. Throws `KeyMismatchError` on a value of another
  /// key.
  template <class Values>
  [[nodiscard]] auto squash(const Values& values) const {
    using namespace detail;
    if constexpr (List<Values>) {
      const Handles leaves = resting_leaves(values);
      Deferral deferral(are_settled(leaves));
      const Handles parts = slots_of(Access::runtime(server_), leaves, SlotNoise::quiet);
      deferral.finish();
      std::vector<Tlwe<RestingLwe<P>>> slots;
      for (const Handle& leaf : parts) {
        for (const Block& block : settled_blocks(leaf)) slots.push_back(to_sample<P>(block));
      }
      mask(slots);
      return Access::construct<SquashedList<ClearForm<std::ranges::range_value_t<Values>>, P>>(
          server_.key_id(), committee_, bootstrap(slots));
    } else {
      return squash(std::span(&values, 1));
    }
  }

 private:
  [[nodiscard]] const detail::Backend& backend() const { return backend_of(*detail::Access::runtime(server_)); }

  /// A constant would pass the bootstrap in the clear, and equal slots would stay equal. A party must be able to repeat
  /// the list, so the randomness of the zeros is a hash of the slots and of the squashing key's seed.
  void mask(std::vector<Tlwe<RestingLwe<P>>>& slots) const {
    const auto& zeros = detail::CpuBackend<P>::of(backend()).zeros();
    constexpr double most = noise::budget<P>.key_switch / detail::passing_ratio;
    zeros.require_within(most);
    const std::string label = "squash " + std::string(seed_.begin(), seed_.end());
    Random random(detail::SecretSeed(detail::digest_of(slots)).derive(label).bytes());
    for (Tlwe<RestingLwe<P>>& slot : slots) add_zero(slot, zeros, random, backend().simd);
  }

  /// A slot has a 2-norm of at most 5, as in a packed list, and the ring reads it at least as finely as the set's own
  /// does. So this fails no more often than a table of the set.
  [[nodiscard]] std::vector<Tlwe<detail::SquashedLwe>> bootstrap(const std::vector<Tlwe<RestingLwe<P>>>& slots) const {
    using namespace detail;
    const auto run = [key = rotation_](const Backend& backend, const Work& work, Workspace& workspace) {
      const auto identity = make_test_vector<params::SquashingRing, table_bits<P>>(encode<Uint128, table_bits<P>>);
      std::vector<Tlwe<typename P::Lwe>> switched(work.size());
      std::vector<Tlwe<SquashedLwe>> squashed(work.size());
      switch_operands(std::span(switched), CpuBackend<P>::of(backend).key().key_switch, work, workspace,
                      set_shape<P>.compensation);
      functional_bootstrap<Squashing>(squashed, *key, switched, identity, workspace);
      for (std::size_t i = 0; i < work.size(); ++i) {
        work.output(i)->bytes.resize(bytes_of<Tlwe<SquashedLwe>>);
        store_words(*work.output(i), squashed[i]);
      }
    };
    const WordType type = WordType::of_samples(slots.size());
    const Handle in = make_settled(Access::runtime(server_), type, [&](std::size_t i) {
      return Block{adopt(backend(), Sort::block, slots[i]), 15, unrated};
    });
    const Node node{.kind = Kind::rotating_kernel, .to = Sort::foreign, .log2_failure = backend().model.log2_failure};
    Deferral apart(true);
    const Handle out =
        record(op::kernel, {&in, 1}, type, kernel_attributes(node, {kernel_table({run}, squash_price)}, true));
    apart.finish();
    return map_list(settled_blocks(out),
                    [&](const Block& block) { return read_sample<Tlwe<SquashedLwe>>(backend(), block.sample.get()); });
  }

  Evaluator<P> server_;
  Committee committee_;
  Seed seed_;
  std::shared_ptr<const RotationKey<Squashing>> rotation_;
};

template <class P>
struct detail::Serializer<SquashingKey<P>> : SetSerializer<ObjectType::squashing_key, P> {
  static void write(Writer& writer, const SquashingKey<P>& key) {
    write_committee(writer, key.contents_.committee);
    write_part(writer, key.contents_.rotation);
  }

  static SquashingKey<P> read(Reader& reader) {
    const Committee committee = read_committee(reader);
    return {reader.key_id(), committee, read_part<SeededRotationKey<Squashing<P>>>(reader)};
  }
};

}  // namespace tfhepp2
