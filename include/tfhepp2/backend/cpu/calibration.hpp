#pragma once

// How long this CPU takes for a batch, measured in a fraction of a second.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "tfhepp2/backend/cpu/backend.hpp"
#include "tfhepp2/graph/cost.hpp"

namespace tfhepp2::detail {

/// The least time of `count` bootstraps in seconds, of three tries, or of one if that is slow. Their time does not
/// depend on what the samples hold, as long as the masks are not zero.
template <class P>
double time_bootstraps(const BootstrapKey<P>& key, std::size_t count, Workspace& workspace) {
  using Torus = typename RestingLwe<P>::Torus;
  const auto blocks = workspace.borrow<Tlwe<RestingLwe<P>>>(count);
  const PolynomialOf<typename P::Ring> table;
  double least = std::numeric_limits<double>::max();
  std::uint64_t bits = 0;
  for (int tries = 0; tries < 3 && (tries == 0 || least < 0.2); ++tries) {
    for (auto& block : blocks) {
      for (Torus& word : block.words()) word = to_torus<Torus>(static_cast<std::int32_t>(bits = hash_in(bits, 1)));
    }
    const auto start = std::chrono::steady_clock::now();
    bootstrap<P>(blocks, key, blocks, table, workspace);
    least = std::min(least, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  return least;
}

template <class P>
Timing time_key(const BootstrapKey<P>& key, const DeviceKey* on_device, double expansion_seconds,
                Workspace& workspace) {
  const double single = time_bootstraps(key, 1, workspace);
  // Threads slow each other down, so all of them work. Each times itself, since the system may take as long as a batch
  // to give a new thread a core. A very slow set gains nothing from a batch.
  const std::size_t each = single < 0.05 ? rotation_run : 2;
  LeanVector<double> times(workspace.threads());
  for_each_item(times.size(), workspace,
                [&](std::size_t i, Workspace& own) { times[i] = time_bootstraps(key, each, own); });
  double batch = 0;
  for (const double time : times) batch += time / static_cast<double>(times.size());
  const double further = std::max(batch - single, 0.0) / static_cast<double>(each - 1);
  // The host takes the steps of a device that is lost.
  Timing timing{.single = single,
                .further = further,
                .byte = expansion_seconds / BootstrapKey<P>::memory_bytes,
                .device_single = single,
                .device_further = further / static_cast<double>(times.size())};
  if (on_device != nullptr) on_device->time(timing);
  return timing;
}

/// The simulator tells what the real run would take, so it times a key of the same size that encrypts nothing. So does
/// a back end that has none.
template <class P>
Timing calibrate(const Backend& backend) {
  return backend.pool().with_workspace([&](Workspace& workspace) {
    if (!backend.simulated() && backend.model.rotates) {
      const CpuBackend<P>& cpu = CpuBackend<P>::of(backend);
      return time_key(cpu.key(), cpu.device_key(), cpu.expansion_seconds(), workspace);
    }
    using Seeded = SeededBootstrapKey<P>;
    const auto start = std::chrono::steady_clock::now();
    const Seeded seeded{typename Seeded::Rotation(Seed{}), typename Seeded::KeySwitch(Seed{})};
    const BootstrapKey<P> blank(seeded, workspace, backend.simd);
    const std::chrono::duration<double> expansion = std::chrono::steady_clock::now() - start;
    const auto on_device = backend.model.offload.width > 0 ? load_key(*backend.device, seeded, workspace) : nullptr;
    return time_key(blank, on_device.get(), expansion.count(), workspace);
  });
}

}  // namespace tfhepp2::detail
