#pragma once

// What an `Encrypted` refers to. None of it depends on the parameter set.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

#include "tfhepp2/base/lean_vector.hpp"
#include "tfhepp2/base/recycler.hpp"
#include "tfhepp2/graph/node.hpp"

namespace tfhepp2::detail {

/// It never changes once it is computed, so any number of values may share it.
struct Sample {
  explicit Sample(std::size_t size) : bytes(size) {}
  void reset() {
    form_ = nullptr;
    has_form_.store(false, std::memory_order_relaxed);
  }

  /// The form in which a kernel uses the sample, which `make()` gives once. All who ask must want the same type. Only
  /// making it takes a lock, and all samples share that, since one each would add much to a simulated sample.
  template <class Make>
  const auto& form(const Make& make) {
    using Made = decltype(make());
    if (!has_form_.load(std::memory_order_acquire)) {
      static std::mutex mutex;
      const std::scoped_lock lock(mutex);
      if (!form_) form_ = std::make_shared<const Made>(make());
      has_form_.store(true, std::memory_order_release);
    }
    return *static_cast<const Made*>(form_.get());
  }

  Sort sort = Sort::block;
  Phase clear = 0;  ///< on the simulator
  /// The words of the sample. On the simulator, the phases of a vector's boxes or of a ring sample's coefficients.
  LeanVector<std::byte> bytes;

 private:
  std::shared_ptr<const void> form_;
  std::atomic<bool> has_form_ = false;
};
using SampleRef = Recycler<Sample>::Ref;

/// Those of a simulated vector or ring sample.
inline std::span<std::uint32_t> phases_of(Sample& sample) {
  return {reinterpret_cast<std::uint32_t*>(sample.bytes.data()), sample.bytes.size() / sizeof(Phase)};
}

/// One sample of a value, with public bounds on what it holds.
struct Block {
  SampleRef sample;  ///< a constant has none
  /// The message is at most this, and is this in a constant. From 2^table_bits on, the padding bit may be set.
  int largest = 0;
  double norm = 0;  ///< as in a `Source`
};
using BlockList = LeanVector<Block, 1>;

class Program;

/// An operation whose nodes are written only when its result is needed, so that it can join later ones.
class Postponed {
 public:
  Postponed() = default;
  Postponed(const Postponed&) = delete;
  Postponed& operator=(const Postponed&) = delete;
  virtual ~Postponed() = default;

  /// Gives the value of this number its wires, by `Program::define`.
  virtual void write(Program& program, std::uint32_t number) const = 0;
};

/// A value is pending in a program until that has run, and is settled from then on.
struct Value {
  explicit Value(std::size_t /*size*/) {}
  void reset() {
    blocks.clear();
    wires.clear();
    basis.clear();
    postponed = nullptr;
    pending.store(false, std::memory_order_relaxed);
  }

  std::atomic<bool> pending = false;
  BlockList blocks;  ///< once it is settled

  // While it is pending. But for `program`, they are read and written under that program's lock.
  Program* program = nullptr;
  std::uint32_t number = 0;
  Wires wires;
  /// A flag may have one wire from 0 to 3, whose high bit it is. A choice by that spares the flag its own rotation.
  LeanVector<Wire> basis;
  std::unique_ptr<Postponed> postponed;  ///< which gives it wires, if it has none
  bool may_clean = false;                ///< whether it is cleaned before it settles, as an integer is
};
using ValueRef = Recycler<Value>::Ref;

class Runtime;
using SharedRuntime = std::shared_ptr<Runtime>;
struct Scope;

/// A value with the evaluator that it belongs to. Inside `evaluate`, it also has the scope of that call.
struct Handle {
  SharedRuntime runtime;
  ValueRef value;
  std::shared_ptr<const Scope> scope = nullptr;
};

}  // namespace tfhepp2::detail
