#pragma once

// The little that differs between a device and its emulation on the host. The other files of this folder are the same
// text for both. They include nothing that a device would need, and have no directives inside `TFHEPP2_DEVICE_CODE`.
//
// A kernel is a class with `Arguments`, `Shared` memory, and `run(block, shared, arguments)`. That is a series of
// phases: `block.phase(body)` calls `body(thread)` for each thread, and then waits for all. What a thread keeps from
// one phase to the next is in a `Block::Local`. Between phases, nothing depends on the thread, or reads shared memory.
//
// No product meets a sum except in `fused`, so no compiler can contract them, and all agree bit for bit.

#include <bit>
#include <cmath>
#include <cstdint>
#include <string_view>

/// All from here to a closing parenthesis is code in the namespace of kernels, and `name` is its text. The opening one
/// is hidden here, so that tools lay out what follows as ordinary code.
#define TFHEPP2_DEVICE_CODE(name) TFHEPP2_CODE_AND_TEXT(name,
#define TFHEPP2_CODE_AND_TEXT(name, ...)                 \
  namespace tfhepp2::detail::cuda::kernels {             \
  inline constexpr std::string_view name = #__VA_ARGS__; \
  __VA_ARGS__                                            \
  }

#define TFHEPP2_DEVICE_INLINE inline
#define TFHEPP2_DEVICE_UNROLL
#define TFHEPP2_DEVICE_LOOP

namespace tfhepp2::detail::cuda::kernels {

using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using I64 = std::int64_t;

inline double fused(double a, double b, double c) { return std::fma(a, b, c); }
inline U64 to_bits(double x) { return std::bit_cast<U64>(x); }
inline double from_bits(U64 bits) { return std::bit_cast<double>(bits); }

inline U32 reversed(U32 x) {
  for (U32 width = 16, low = 0xffff; width > 0; width /= 2, low ^= low << width)
    x = (x & low) << width | (x >> width & low);
  return x;
}

/// The emulation runs one thread at a time.
inline void add_atomically(U32& sum, U32 term) { sum += term; }

// These only hold the device's compiler to an order. It must not move a read past `keep_order`, or the computing of a
// number past `keep_number`. It takes `zero_after` for a function of its number, and so waits for that.
inline void keep_order() {}
inline void keep_number(double& /*number*/) {}
inline U32 zero_after(double /*number*/) { return 0; }

/// Reads 16 aligned bytes that no kernel is writing.
template <class T>
T read_only(const T* from) {
  return *from;
}

/// Begins to copy 16 aligned bytes to shared memory. They are there once the thread has ended their group, and has
/// waited for all but so many of its latest groups.
template <class T>
void copy_soon(T* to, const T* from) {
  *to = *from;
}
inline void end_group() {}
template <U32 Latest>
void wait_for_groups() {}

inline constexpr std::string_view device_intrinsics = R"(
#define TFHEPP2_DEVICE_INLINE __forceinline__
#define TFHEPP2_DEVICE_UNROLL _Pragma("unroll")
#define TFHEPP2_DEVICE_LOOP _Pragma("unroll 1")

using U16 = unsigned short;
using U32 = unsigned;
using U64 = unsigned long long;
using I64 = long long;

inline double fused(double a, double b, double c) { return __fma_rn(a, b, c); }
inline U64 to_bits(double x) { return __double_as_longlong(x); }
inline double from_bits(U64 bits) { return __longlong_as_double(bits); }
inline U32 reversed(U32 x) { return __brev(x); }
inline void add_atomically(U32& sum, U32 term) { atomicAdd(&sum, term); }
inline void keep_order() { __syncwarp(); }
inline void keep_number(double& number) { asm volatile("" : "+d"(number)); }
inline U32 zero_after(double number) { return __double2loint(number) & blockIdx.z; }

template <class T>
inline T read_only(const T* from) {
  double2 bytes;
  asm volatile("ld.global.v2.f64 {%0, %1}, [%2];" : "=d"(bytes.x), "=d"(bytes.y) : "l"(from));
  return __builtin_bit_cast(T, bytes);
}

template <class T>
inline void copy_soon(T* to, const T* from) {
  const U32 place = __cvta_generic_to_shared(to);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" : : "r"(place), "l"(from) : "memory");
}
inline void end_group() { asm volatile("cp.async.commit_group;" : : : "memory"); }
template <U32 Latest>
inline void wait_for_groups() { asm volatile("cp.async.wait_group %0;" : : "n"(Latest) : "memory"); }

template <U32 Threads>
struct DeviceBlock {
  template <class T>
  struct Local {
    T own;
    explicit Local(const DeviceBlock&) {}
    T& operator[](U32) { return own; }
  };

  U32 own_thread = threadIdx.x;

  U32 index() const { return blockIdx.x; }

  template <class Body>
  __forceinline__ void phase(const Body& body) {
    // The compiler must not know that it has the same thread as before, or it hoists all addresses out of a loop.
    U32 thread;
    asm volatile("mov.u32 %0, %1;" : "=r"(thread) : "r"(own_thread));
    __builtin_assume(thread < Threads);
    body(thread);
    __syncthreads();
  }
};

template <class Kernel>
__forceinline__ void run_on_device(const typename Kernel::Arguments& arguments) {
  extern __shared__ double2 memory[];
  DeviceBlock<Kernel::needs.threads> block;
  Kernel::run(block, *reinterpret_cast<typename Kernel::Shared*>(memory), arguments);
}
)";

}  // namespace tfhepp2::detail::cuda::kernels
