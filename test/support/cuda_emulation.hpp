#pragma once

// The CUDA kernels on the CPU: a phase is a loop over the threads of a block.

#include <tfhepp2/backend/untyped_key.hpp>
#include <tfhepp2/cuda.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace test {

namespace cuda = tfhepp2::detail::cuda;

/// The shared memory of a block on an H100.
inline constexpr std::uint32_t emulated_shared_bytes = 232'448;

/// The order of the blocks of a launch, and of the threads of a phase. A kernel with a race depends on it.
enum class ThreadOrder : std::uint8_t { rising, falling, shuffled };

class EmulatedBlock {
 public:
  /// Like shared memory, it starts as bytes of 0xff, which make no number.
  template <class T>
  class Local {
   public:
    explicit Local(const EmulatedBlock& block) : each_(block.threads_.size()) {
      std::memset(static_cast<void*>(each_.data()), 0xff, each_.size() * sizeof(T));
    }
    T& operator[](std::uint32_t thread) { return each_[thread]; }

   private:
    std::vector<T> each_;
  };

  EmulatedBlock(std::uint32_t index, std::uint32_t threads, ThreadOrder order)
      : index_(index), order_(order), threads_(in_order(threads, order)) {}

  [[nodiscard]] std::uint32_t index() const { return index_; }

  void phase(tfhepp2::detail::FunctionRef<void(std::uint32_t)> body) {
    if (order_ == ThreadOrder::shuffled) std::shuffle(threads_.begin(), threads_.end(), engine_);
    for (const std::uint32_t thread : threads_) body(thread);
  }

  static std::vector<std::uint32_t> in_order(std::uint32_t count, ThreadOrder order) {
    std::vector<std::uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0U);
    if (order != ThreadOrder::rising) std::ranges::reverse(numbers);
    return numbers;
  }

 private:
  std::uint32_t index_;
  ThreadOrder order_;
  std::vector<std::uint32_t> threads_;
  std::minstd_rand engine_;
};

struct EmulatedKernel {
  cuda::kernels::Needs needs;
  /// Copies the arguments of a launch, and gives what runs it.
  std::function<void()> (*launch)(const void* arguments, std::uint32_t blocks, ThreadOrder order);

  template <class Kernel>
  static EmulatedKernel of() {
    static_assert(sizeof(typename Kernel::Shared) <= Kernel::needs.shared_bytes);
    const auto launch = [](const void* given, std::uint32_t blocks, ThreadOrder order) -> std::function<void()> {
      return [=, arguments = *static_cast<const typename Kernel::Arguments*>(given)] {
        const auto shared = std::make_unique<typename Kernel::Shared>();
        for (const std::uint32_t index : EmulatedBlock::in_order(blocks, order)) {
          std::memset(static_cast<void*>(shared.get()), 0xff, sizeof *shared);
          EmulatedBlock block(index, Kernel::needs.threads, order);
          Kernel::run(block, *shared, arguments);
        }
      };
    };
    return {Kernel::needs, launch};
  }
};

/// By `KernelName::type`.
using EmulatedKernels = std::map<std::string, EmulatedKernel>;

template <cuda::Shape S, std::uint32_t Inputs>
void add_emulated_rotation(EmulatedKernels& all) {
  constexpr cuda::Tiling tiling = cuda::tiling_of(S, Inputs, emulated_shared_bytes);
  if constexpr (cuda::has_blocks_of(S, Inputs, emulated_shared_bytes))
    all[cuda::rotation_kernel(S, tiling).type] = EmulatedKernel::of<cuda::kernels::Rotate<S, tiling>>();
}

template <cuda::Shape S>
void add_emulated_kernels(EmulatedKernels& all) {
  using namespace cuda::kernels;
  all[cuda::rotation_key_kernel(S).type] =
      EmulatedKernel::of<TransformKey<S.point_bits, S.tail_bits, S.step_polynomials()>>();
  all[cuda::combine_kernel(S).type] = EmulatedKernel::of<Combine<S>>();
  if constexpr (S.switch_point_bits == 0) {
    all[cuda::switch_kernel(S).type] = EmulatedKernel::of<TableSwitch<S>>();
  } else {
    all[cuda::switch_key_kernel(S).type] = EmulatedKernel::of<TransformKey<S.switch_point_bits, 0, 1>>();
    all[cuda::switch_kernel(S).type] = EmulatedKernel::of<RingSwitch<S>>();
  }
  constexpr auto inputs = cuda::block_inputs(S, emulated_shared_bytes);
  add_emulated_rotation<S, inputs[0]>(all);
  add_emulated_rotation<S, inputs[1]>(all);
  add_emulated_rotation<S, inputs[2]>(all);
}

/// The kernels of some parameter sets.
template <class... P>
EmulatedKernels emulated_kernels() {
  EmulatedKernels all;
  (add_emulated_kernels<cuda::shape_of(tfhepp2::detail::untyped_set<P>)>(all), ...);
  return all;
}

}  // namespace test
