#pragma once

// Bootstraps on a device with nothing around them, for looking at their bits and their noise.

#include <tfhepp2/backend/untyped_key.hpp>
#include <tfhepp2/cuda.hpp>
#include <tfhepp2/tfhepp2.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sampling.hpp"

namespace test {

template <class P>
class DeviceProbe {
 public:
  using Ring = typename P::Ring;
  using Block = tfhepp2::Tlwe<tfhepp2::Extracted<Ring>>;

  /// Its secrets are those that the noise model speaks of.
  DeviceProbe(const tfhepp2::Device& device, std::uint8_t seed)
      : random(seeded_random(seed)),
        ring(tfhepp2::detail::modelled_secret<tfhepp2::Extracted<Ring>>(random)),
        inputs_(seed),
        model_(tfhepp2::detail::model_of<P>({})) {
    tfhepp2::Workspace workspace(tfhepp2::default_threads());
    const auto lwe = tfhepp2::detail::modelled_secret<typename P::Lwe>(random);
    key_ = tfhepp2::detail::load_key(device, tfhepp2::SeededBootstrapKey<P>::generate(lwe, ring, random, workspace),
                                     workspace);
    model_.offload = device.offload(tfhepp2::detail::untyped_set<P>);
  }

  tfhepp2::Random random;
  tfhepp2::TrlweKey<Ring> ring;

  /// Encryptions of phases from 1/8 to 3/8, which no noise takes out of the first half turn.
  std::vector<Block> encrypt_some(std::size_t count) {
    std::vector<Block> blocks;
    blocks.reserve(count);
    while (blocks.size() < count)
      blocks.push_back(
          encrypt((inputs_.word<std::uint64_t>() >> 2U) + (std::uint64_t{1} << 61U), ring.extracted(), random));
    return blocks;
  }

  /// The outputs of a table for each block in turn, in batches of this size.
  [[nodiscard]] std::vector<Block> apply(const tfhepp2::detail::TableData& table, std::span<const Block> blocks,
                                         std::size_t batch) const {
    using namespace tfhepp2::detail;
    Graph graph(model_);
    std::vector<SampleRef> samples;
    for (const Block& block : blocks) {
      graph.input(1);
      store_words(*samples.emplace_back(std::make_shared<Sample>(Sort::block, model_.bytes(Sort::block))), block);
    }
    Plan plan;
    std::vector<std::uint32_t> steps;
    const Node node{.table = graph.number(share(table)), .outputs = table.outputs};
    for (std::uint32_t i = 0; i < blocks.size(); ++i) {
      const Wire in = Wire::of(i, 0, 15, ordinary_unit);
      const std::uint32_t first = graph.add_apart(node, {&in, 1});
      plan.steps.push_back({steps.emplace_back(i), node.table, i * table.outputs, table.outputs});
      for (std::uint32_t j = 0; j < table.outputs; ++j) {
        plan.results.push_back(plan.sources.push_back(first + j));
        samples.push_back(std::make_shared<Sample>(Sort::block, 0));
      }
    }
    const auto run = key_->begin(graph, plan);
    for (std::size_t first = 0; first < steps.size(); first += batch)
      run->run({&graph, &plan, std::span(steps).subspan(first, std::min(batch, steps.size() - first)), samples});
    std::vector<Block> outputs(plan.results.size());
    for (std::size_t i = 0; i < outputs.size(); ++i) load_words(outputs[i], samples[plan.results[i]]->bytes.data());
    return outputs;
  }

  /// A test vector with a step for each coefficient, up to a whole turn. So an output is twice the phase that its
  /// rotation saw.
  static tfhepp2::detail::TableData ramp(std::uint32_t outputs = 1) {
    tfhepp2::detail::TableData table{.outputs = outputs};
    for (std::size_t j = 0; j < Ring::degree; ++j)
      table.entries.push_back(static_cast<tfhepp2::detail::Phase>(j * tfhepp2::detail::turn / Ring::degree));
    return table;
  }

  /// Adds the errors of so many rotations in batches of this size, with `outputs` from each. The test vector is 1/4
  /// throughout.
  void measure_rotations(tfhepp2::NoiseMeter& noise, std::size_t count, std::size_t batch, std::uint32_t outputs) {
    for (const Block& block :
         apply({.entries = {tfhepp2::detail::turn / 4}, .outputs = outputs}, encrypt_some(count), batch)) {
      const double found = tfhepp2::to_real(phase(block, ring.extracted()));
      noise.add(std::abs(found) - 0.25);
    }
  }

  /// Adds the errors of the phases that so many rotations see.
  void measure_switches(tfhepp2::NoiseMeter& noise, std::size_t count) {
    const std::vector<Block> in = encrypt_some(count);
    const std::vector<Block> out = apply(ramp(), in, 1024);
    // A coefficient serves the phases from its own up to the next that a rotation can reach.
    const double middle = std::ldexp(0.25 / Ring::degree, static_cast<int>(tfhepp2::rotation_shape<P>.theta));
    for (std::size_t i = 0; i < count; ++i) {
      const double seen = tfhepp2::to_real(phase(out[i], ring.extracted()) / 2) + middle;
      noise.add(seen - tfhepp2::to_real(phase(in[i], ring.extracted())));
    }
  }

  /// What the model predicts of those. The ramp adds half of a rotation's error, and shows the steps of an extended
  /// rotation only to a whole coefficient.
  static constexpr double switches =
      tfhepp2::noise::switches<P> + tfhepp2::noise::blind_rotation<P> / 4 +
      (1 - 1 / tfhepp2::detail::square(tfhepp2::rotation_shape<P>.extension)) / (48.0 * Ring::degree * Ring::degree);

 private:
  Inputs inputs_;
  tfhepp2::detail::Model model_;
  std::unique_ptr<const tfhepp2::detail::DeviceKey> key_;
};

}  // namespace test
