#pragma once

// The two halves of a bootstrap key, expanded on a device as its kernels read them.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tfhepp2/cuda/context.hpp"
#include "tfhepp2/cuda/specialise.hpp"
#include "tfhepp2/simd/unit_circle.hpp"

namespace tfhepp2::detail::cuda {

/// All of it throws `DeviceError`.
class ExpandedKeys {
 public:
  ExpandedKeys(const Context& context, const Shape& shape, const UntypedRows& rotation, const UntypedRows& key_switch,
               Workspace& workspace)
      : context_(&context),
        roots_(context, Place::device),
        rotation_(context, Place::device),
        zeros_(context, Place::device),
        key_switch_(context, Place::device) {
    Stream stream(context);
    load_roots(stream, std::max(shape.point_bits, shape.switch_point_bits));
    load_zeros(stream, shape, rotation);

    // Zeros fill up the last step of an unfolded key, and the one after it.
    const std::size_t rotation_rows = (shape.steps() + 1) * shape.terms() * shape.rows();
    load_transformed(stream, rotation_, rotation, rotation_rows, shape.degree(), rotation_key_kernel(shape), workspace);
    if (shape.switch_point_bits == 0) {
      load_table(stream, shape, key_switch, workspace);
    } else {
      load_transformed(stream, key_switch_, key_switch, key_switch.count, key_switch.words / 2,
                       switch_key_kernel(shape), workspace);
    }
  }

  [[nodiscard]] const kernels::Roots& roots() const { return first_roots_; }
  [[nodiscard]] const kernels::Complex* rotation() const { return rotation_.at<kernels::Complex>(); }
  [[nodiscard]] const std::uint64_t* zeros() const { return zeros_.at<std::uint64_t>(); }
  [[nodiscard]] const void* key_switch() const { return key_switch_.at<void>(); }

 private:
  /// The host expands so many words of a key at a time, which are 8 MB.
  static constexpr std::size_t piece_words = std::size_t{1} << 20U;

  template <class T>
  static void load(Stream& stream, Memory& memory, const std::vector<T>& elements) {
    memory.reserve(elements.size() * sizeof(T));
    stream.run([&] { stream.upload(memory.address(), elements.data(), elements.size() * sizeof(T)); });
  }

  /// In bit-reversed order, the table for fewer points is the start of this one.
  void load_roots(Stream& stream, std::uint32_t point_bits) {
    std::vector<kernels::Complex> table(std::size_t{1} << point_bits);
    for (std::uint32_t i = 0; i < table.size(); ++i) put_root(table[i].re, table[i].im, kernels::reversed(i) * 0x1p-34);
    load(stream, roots_, table);
    std::copy_n(table.begin(), std::size(first_roots_.first), first_roots_.first);
    first_roots_.all = roots_.at<kernels::Complex>();
  }

  /// As in a `RotationKey`: the top rows of the first two polynomials, times the base.
  void load_zeros(Stream& stream, const Shape& shape, const UntypedRows& rotation) {
    std::vector<std::uint64_t> words(2 * rotation.words);
    for (std::size_t i = 0; i < 2; ++i)
      rotation.expand(std::span(words).subspan(i * rotation.words, rotation.words), i * shape.levels);
    for (std::uint64_t& word : words) word <<= shape.base_bits;
    load(stream, zeros_, words);
  }

  /// So many rows, of which those past the key's own are zero.
  void load_transformed(Stream& stream, Memory& memory, const UntypedRows& rows, std::size_t count, std::size_t degree,
                        const KernelName& kernel, Workspace& workspace) {
    const Function transform = context_->function(kernel);
    const std::size_t row_bytes = rows.words * sizeof(std::uint64_t);  // which a transform does not change
    const std::size_t piece = std::min(piece_words / rows.words, count);
    std::vector<std::uint64_t> words(piece * rows.words);
    const Memory sent(*context_, Place::device, piece * row_bytes);
    memory.reserve(count * row_bytes);
    for (std::size_t first = 0; first < count; first += piece) {
      const std::size_t size = std::min(piece, count - first);
      for_each_item(size, workspace, [&](std::size_t i, Workspace& /*own*/) {
        const auto row = std::span(words).subspan(i * rows.words, rows.words);
        first + i < rows.count ? rows.expand(row, first + i) : std::fill(row.begin(), row.end(), 0);
      });
      stream.run([&] {
        stream.upload(sent.address(), words.data(), size * row_bytes);
        stream.launch(transform, size * rows.words / degree,
                      kernels::TransformArguments{.roots = first_roots_,
                                                  .words = sent.at<std::uint64_t>(),
                                                  .key = memory.at<kernels::Complex>(),
                                                  .first = static_cast<std::uint32_t>(first * rows.words / degree)});
      });
    }
  }

  /// For `TableSwitch`.
  void load_table(Stream& stream, const Shape& shape, const UntypedRows& rows, Workspace& workspace) {
    const std::size_t width = shape.switched();
    std::vector<std::uint32_t> table(rows.count * width);
    for_each_item(rows.count, workspace, [&](std::size_t row, Workspace& own) {
      const auto words = own.borrow<std::uint64_t>(rows.words);
      rows.expand(words, row);
      for (std::size_t i = 0; i < rows.words; ++i)
        table[row * width + i % (width / 4) * 4 + i / (width / 4)] = static_cast<std::uint32_t>(words[i] >> 32U);
    });
    load(stream, key_switch_, table);
  }

  const Context* context_;
  kernels::Roots first_roots_{};
  Memory roots_;
  Memory rotation_;
  Memory zeros_;
  Memory key_switch_;
};

}  // namespace tfhepp2::detail::cuda
