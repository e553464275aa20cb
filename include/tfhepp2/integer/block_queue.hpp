#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/graph/wire.hpp"

namespace tfhepp2::detail {

/// Blocks by the layer in which they are ready, and within a layer in the order that they came. A column of any height
/// has few layers, so each operation takes a constant time.
class BlockQueue {
 public:
  [[nodiscard]] bool empty() const { return size_ == 0; }

  [[gnu::noinline]] void push(Wire wire, unsigned depth) {
    std::size_t place = layers_.size();
    while (place > 0 && layers_[place - 1].depth > depth) --place;
    if (place == 0 || layers_[place - 1].depth != depth) {
      layers_.emplace_back().depth = depth;
      for (std::size_t i = layers_.size() - 1; i > place; --i) std::swap(layers_[i], layers_[i - 1]);
      ++place;
    }
    layers_[place - 1].wires.push_back(std::move(wire));
    ++size_;
  }

  void for_each(FunctionRef<void(const Wire&)> visit) const {
    for (const Layer& layer : layers_) {
      for (std::size_t i = layer.first; i < layer.wires.size(); ++i) visit(layer.wires[i]);
    }
  }

  /// Removes the earliest blocks that `takes` accepts, until it has refused so many.
  [[gnu::noinline]] void take(int refusals, FunctionRef<bool(const Wire&)> takes) {
    for (Layer& layer : layers_) {
      for (std::size_t i = layer.first; i < layer.wires.size() && refusals > 0; ++i) {
        if (!takes(layer.wires[i])) {
          --refusals;
          continue;
        }
        // Those that were refused move up, and keep their order.
        for (std::size_t j = i; j > layer.first; --j) layer.wires[j] = std::move(layer.wires[j - 1]);
        ++layer.first;
        --size_;
      }
      if (layer.first == layer.wires.size()) layer = {layer.depth};
    }
  }

 private:
  struct Layer {
    unsigned depth = 0;
    std::size_t first = 0;  ///< those before it are gone
    std::vector<Wire> wires = {};
  };

  std::vector<Layer> layers_;
  std::size_t size_ = 0;
};

}  // namespace tfhepp2::detail
