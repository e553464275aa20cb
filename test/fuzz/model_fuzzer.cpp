// Feeds bytes to the readers of trained models, which may only throw an `Error`. What they accept is quantised, and
// must then give finite scores.

#include <tfhepp2/interop/models.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <variant>
#include <vector>

namespace {

using namespace tfhepp2;

void check(const TrainedModel& model, const std::vector<double>& row) {
  if (std::ranges::any_of(model.predict(row), detail::is_nan)) std::abort();
}

void check(const detail::SavedTrees& trees) {
  const TreeEnsemble model = trees.quantised(24);
  check(model, std::vector<double>(trees.features, 0.5));
}

void check(const detail::SavedLayers& layers) {
  const detail::RealNetwork& network = detail::tensor_of(layers.output).draft->network;
  if (network.features + network.hidden.size() > 300) return;
  const auto samples = detail::map_indices(3, [&](std::size_t row) {
    return detail::map_indices(network.features, [&](std::size_t i) { return static_cast<double>((row + i) % 3); });
  });
  check(Network(layers.output, samples, {.tolerance = 1}), samples[0]);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    std::visit([](const auto& model) { check(model); },
               detail::read_model({reinterpret_cast<const char*>(data), size}, {}));
  } catch (const Error&) {  // NOLINT(*-empty-catch): refusing is right
  }
  return 0;
}
