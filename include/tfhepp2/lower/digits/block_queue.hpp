#pragma once

#include <climits>
#include <cstddef>
#include <utility>

#include "tfhepp2/base/function_ref.hpp"
#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/graph/wire.hpp"

namespace tfhepp2::detail {

/// Blocks by the layer in which they are ready, and within a layer in the order that they came. A column of any height
/// has few layers, so each operation takes a constant time.
class BlockQueue {
 public:
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// The layer of the earliest block, or one past all if there is none.
  [[nodiscard]] unsigned earliest() const {
    for (const Layer& layer : layers_) {
      if (layer.first < layer.wires.size()) return layer.depth;
    }
    return UINT_MAX;
  }

  [[gnu::noinline]] void push(Wire wire, unsigned depth) {
    std::size_t place = layers_.size();
    while (place > 0 && layers_[place - 1].depth > depth) --place;
    if (place == 0 || layers_[place - 1].depth != depth) {
      layers_.push_back({}).depth = depth;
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

  /// Removes the earliest blocks, for as long as `takes` accepts them.
  [[gnu::noinline]] void take_while(FunctionRef<bool(const Wire&)> takes) {
    for (Layer& layer : layers_) {
      for (; layer.first < layer.wires.size(); ++layer.first, --size_) {
        if (!takes(layer.wires[layer.first])) return;
      }
      layer = {layer.depth};
    }
  }

 private:
  struct Layer {
    unsigned depth = 0;
    std::size_t first = 0;  ///< those before it are gone
    LeanVector<Wire> wires = {};
  };

  LeanVector<Layer> layers_;
  std::size_t size_ = 0;
};

}  // namespace tfhepp2::detail
