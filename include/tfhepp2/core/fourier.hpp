#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/buffer.hpp"
#include "tfhepp2/base/workspace.hpp"
#include "tfhepp2/core/trgsw.hpp"
#include "tfhepp2/poly/engine.hpp"
#include "tfhepp2/poly/karatsuba.hpp"
#include "tfhepp2/poly/limbs.hpp"
#include "tfhepp2/poly/ntt.hpp"

namespace tfhepp2 {
namespace detail {

/// A TRLev or TRGSW in the form that its ring's back end multiplies by. It is immutable, and copies share it.
/// The samples of a key share one block of memory, so that each product can prefetch the next sample.
template <class Derived, class Ring, class G, std::size_t Groups>
class FourierRows {
  using Torus = typename Ring::Torus;
  static constexpr std::size_t row_count = Groups * RingGadgetTraits<G, Ring>::value.levels;

 public:
  using Multiplier = Engine<typename RingTraits<Ring>::Backend, Torus, Ring::degree, G, Groups, Ring::rank + 1>;
  using Element = typename Multiplier::Element;
  static constexpr std::size_t memory_bytes = Multiplier::size * sizeof(Element);

  /// Transforms `count` samples into one block. `get_row(words, sample, row)` supplies their rows, from any thread.
  static std::vector<Derived> transform_all(std::size_t count, Simd simd, Workspace& workspace,
                                            FunctionRef<void(std::span<Torus>, std::size_t, std::size_t)> get_row) {
    require_supported(simd);
    const auto block = std::make_shared<Buffer<Element>>(count * Multiplier::size);
    workspace.for_each_run(count, 64, [&](std::size_t first, std::size_t size, Workspace& own) {
      Multiplier engine(simd, own);
      const auto words = own.borrow<Torus>(Trlwe<Ring>::word_count);
      for (std::size_t sample = first; sample < first + size; ++sample) {
        for (std::size_t row = 0; row < row_count; ++row) {
          get_row(std::span<Torus>(words), sample, row);
          for (std::size_t column = 0; column <= Ring::rank; ++column) {
            engine.set_entry(block->data() + sample * Multiplier::size, row, column,
                             words.data() + column * Ring::degree);
          }
        }
      }
    });
    std::vector<Derived> samples;
    samples.reserve(count);
    for (std::size_t sample = 0; sample < count; ++sample) samples.push_back(Derived(FourierRows(block, sample, simd)));
    return samples;
  }

  [[nodiscard]] Simd simd() const {
    static_cast<void>(block());  // throws if it was moved from
    return simd_;
  }

  friend const Element* matrix_of(const FourierRows& rows) {
    return rows.block().data() + rows.index_ * Multiplier::size;
  }

  friend Upcoming bytes_of_matrix(const FourierRows& rows) {
    return std::as_bytes(std::span(matrix_of(rows), Multiplier::size));
  }

  /// Share `part` of `parts` of the `span` samples that start `span` samples after this one, as far as the block goes.
  friend Upcoming upcoming_after(const FourierRows& rows, std::size_t span, std::size_t part, std::size_t parts) {
    const Upcoming all = std::as_bytes(rows.block().span());
    const std::size_t share = span * memory_bytes / parts;
    const std::size_t first = std::min(all.size(), (rows.index_ + span) * memory_bytes + part * share);
    return all.subspan(first, std::min(share, all.size() - first));
  }

 protected:
  template <class Rows>
  static Derived transform(const Rows& rows, Simd simd) {
    Workspace workspace;
    return transform_all(1, simd, workspace,
                         [&](std::span<Torus> words, std::size_t /*sample*/, std::size_t row) {
                           std::copy_n(rows.row(row).data(), words.size(), words.data());
                         })
        .front();
  }

 private:
  using Block = Buffer<Element>;

  FourierRows(std::shared_ptr<const Block> block, std::size_t index, Simd simd)
      : block_(std::move(block)), index_(index), simd_(simd) {}

  [[nodiscard]] const Block& block() const {
    if (!block_) throw EmptyError("a Fourier form was used after it was moved from");
    return *block_;
  }

  std::shared_ptr<const Block> block_;
  std::size_t index_;
  Simd simd_;
};

}  // namespace detail

/// A TRLev, ready to multiply by. Its form is opaque, belongs to one SIMD path and is never saved.
template <class Ring, class G>
class FourierTrlev : public detail::FourierRows<FourierTrlev<Ring, G>, Ring, G, 1> {
  using Base = detail::FourierRows<FourierTrlev, Ring, G, 1>;

 public:
  explicit FourierTrlev(const Trlev<Ring, G>& sample, Simd simd = default_simd())
      : Base(Base::transform(sample, simd)) {}
  explicit FourierTrlev(Base rows) : Base(std::move(rows)) {}
};

/// A TRGSW, ready to multiply by. Its form is opaque, belongs to one SIMD path and is never saved.
template <class Ring, class G>
class FourierTrgsw : public detail::FourierRows<FourierTrgsw<Ring, G>, Ring, G, Ring::rank + 1> {
  using Base = detail::FourierRows<FourierTrgsw, Ring, G, Ring::rank + 1>;

 public:
  explicit FourierTrgsw(const Trgsw<Ring, G>& sample, Simd simd = default_simd())
      : Base(Base::transform(sample, simd)) {}
  explicit FourierTrgsw(Base rows) : Base(std::move(rows)) {}
};

/// Transforms many TRGSW samples into one block of memory, over the workspace's threads.
template <class Ring, class G>
std::vector<FourierTrgsw<Ring, G>> to_fourier(std::span<const Trgsw<Ring, G>> samples, Simd simd,
                                              Workspace& workspace) {
  return FourierTrgsw<Ring, G>::transform_all(
      samples.size(), simd, workspace, [&](auto words, std::size_t sample, std::size_t row) {
        std::copy_n(samples[sample].row(row).data(), words.size(), words.data());
      });
}

}  // namespace tfhepp2
