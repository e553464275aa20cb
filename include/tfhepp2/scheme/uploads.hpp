#pragma once

// The bits and the ladders that a client uploads; graph/bit_layout.hpp has their places. No branch and no address here
// depends on a value.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/core/rounded_slots.hpp"
#include "tfhepp2/graph/bit_layout.hpp"
#include "tfhepp2/params/ladder_noise.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

inline BitLayout layout_of(std::span<const ValueType> types, std::size_t rows) {
  LeanVector<BitField> columns;
  for (const ValueType& type : types)
    columns.push_back(type.kind == ValueKind::text ? BitField{0, type.bits, 8} : field_of_integer(type.bits));
  return {std::move(columns), rows};
}

/// The bits in each block of a leaf, but for the last.
constexpr unsigned bits_per_block(const ValueType& type) { return type.kind == ValueKind::small ? type.bits : 2; }

/// Reads the number of rows of a list. Its file has at least a byte for each slot.
inline BitLayout read_layout(Reader& reader, std::span<const ValueType> types) {
  const auto rows = reader.number<std::uint64_t>();
  const std::size_t each = layout_of(types, 1).slots();
  if (rows > SIZE_MAX / 32 / each) throw CorruptFileError("a list has too many values");
  reader.require(rows * each);
  return layout_of(types, static_cast<std::size_t>(rows));
}

/// A page of an upload stands for two ring samples: one of the bits at 2^-24, and one of the ladders. Its head is a
/// seed, its number, and whether it has masks; if not, they come from the seed. Then each sample has the top of the
/// words of its mask, and of those of its body that belong to a slot or to the zero above one.
class UploadPage {
 public:
  static constexpr std::size_t head_bytes = sizeof(Seed) + sizeof(std::uint64_t) + 1;
  static constexpr std::size_t slot_bytes = 2 * (bit_word_bits + rung_word_bits) / 8;
  /// For each coefficient of both masks.
  static constexpr std::size_t mask_bytes = (bit_word_bits + rung_word_bits + 2 * mask_spare_bits) / 8;

  explicit UploadPage(std::span<const std::byte> bytes) : bytes_(bytes) {}

  [[nodiscard]] std::uint64_t number() const {
    std::uint64_t own = 0;
    std::memcpy(&own, bytes_.data() + sizeof(Seed), sizeof own);
    return own;
  }

  [[nodiscard]] bool has_masks() const { return bytes_[head_bytes - 1] != std::byte{}; }

  /// Calls `visit(word, dropped, byte)` for each word of one sample that it has. All but so many low bits of the word
  /// stand from that byte on.
  template <class Visit>
  void for_each_word(std::size_t degree, std::size_t which, const Visit& visit) const {
    const std::size_t masks = has_masks() ? degree : 0;
    const std::size_t slots = (bytes_.size() - head_bytes - masks * mask_bytes) / slot_bytes;
    std::size_t byte = head_bytes + which * (masks * (bit_word_bits + mask_spare_bits) + 2 * slots * bit_word_bits) / 8;
    const auto next = [&](std::size_t word, unsigned bits) {
      visit(word, 64 - bits, std::exchange(byte, byte + bits / 8));
    };
    const unsigned bits = which == 0 ? bit_word_bits : rung_word_bits;
    for (std::size_t i = 0; i < masks; ++i) next(i, bits + mask_spare_bits);
    for (std::size_t address = 0; address < slots; ++address) {
      const std::size_t lower = degree + first_coefficient(degree, address);
      next(lower, bits);
      next(lower + degree / 2, bits);
    }
  }

  /// Writes one sample: its mask, which on the simulator is empty, and its body.
  TFHEPP2_RARE void expand(std::size_t which, std::span<std::uint64_t> mask, std::span<std::uint64_t> body) const {
    Seed seed{};
    std::memcpy(seed.data(), bytes_.data(), sizeof seed);
    if (!mask.empty() && !has_masks()) expand_mask<Masks::aes>(mask, seed, 2 * number() + which);
    std::ranges::fill(body, 0);
    for_each_word(body.size(), which, [&](std::size_t i, unsigned dropped, std::size_t byte) {
      std::uint64_t word = 0;
      for (unsigned place = dropped; place < 64; place += 8)
        word |= std::to_integer<std::uint64_t>(bytes_[byte++]) << place;
      if (i < mask.size()) mask[i] = word;
      if (i >= body.size()) body[i - body.size()] = word;
    });
  }

 private:
  std::span<const std::byte> bytes_;
};

/// Rows of values as pages, at 20 bytes a slot, or 44 with masks.
class Upload {
 public:
  /// What block i of a row holds.
  using Messages = FunctionRef<unsigned(std::size_t)>;

  struct Cipher {
    std::size_t degree;
    Seed seed;  ///< with masks, it only tells this upload from others
    bool has_masks;
    /// Writes sample i as an encryption of zero. On the simulator it does nothing, so the bodies are the messages.
    FunctionRef<void(std::span<std::uint64_t>, std::size_t)> encrypt_zero;
  };

  /// `for_each_row(add)` calls `add` for each row.
  TFHEPP2_RARE Upload(std::vector<ValueType> types, std::size_t rows,
                      FunctionRef<void(FunctionRef<void(Messages)>)> for_each_row, const Cipher& cipher)
      : types_(std::move(types)),
        layout_(layout_of(types_, rows)),
        degree_(cipher.degree),
        seed_(cipher.seed),
        has_masks_(cipher.has_masks) {
    const std::size_t n = degree_;
    SecretBuffer<std::uint64_t> plain(layout_.pages(n) * n);  // for each page, the bits and then the rungs
    std::size_t row = 0;
    for_each_row([&](Messages message) { write_plain(plain.data(), row++, message); });

    SecretBuffer<std::uint64_t> buffer(2 * n);
    const std::span<std::uint64_t> sample = buffer.span();
    for (std::size_t i = 0; i < 2 * layout_.pages(n); ++i) {
      std::ranges::fill(sample, 0);
      cipher.encrypt_zero(sample, i);
      for (std::size_t j = 0; j < n / 2; ++j) sample[n + j] += plain.data()[i * n / 2 + j];
      std::vector<std::byte>& page = i % 2 == 0 ? add_page() : pages_.back();
      UploadPage(page).for_each_word(n, i % 2, [&](std::size_t j, unsigned dropped, std::size_t byte) {
        const std::uint64_t word = sample[j] + (std::uint64_t{1} << (dropped - 1));
        for (unsigned place = dropped; place < 64; place += 8)
          page[byte++] = static_cast<std::byte>(word >> place & 0xffU);
      });
    }
  }

  TFHEPP2_RARE Upload(std::vector<ValueType> types, std::size_t degree, Reader& reader)
      : types_(std::move(types)), layout_(read_layout(reader, types_)), degree_(degree) {
    reader.words(std::span(seed_));
    const auto masks = reader.number<std::uint8_t>();
    if (masks > 1) throw CorruptFileError("an upload has masks of an unknown kind");
    has_masks_ = masks == 1;
    while (pages_.size() < layout_.pages(degree)) {
      std::vector<std::byte>& page = add_page();
      reader.words(
          std::span(reinterpret_cast<std::uint8_t*>(page.data()), page.size()).subspan(UploadPage::head_bytes));
    }
  }

  TFHEPP2_RARE void write(Writer& writer) const {
    writer.number(std::uint64_t{layout_.rows()});
    writer.words(std::span(seed_));
    writer.number(static_cast<std::uint8_t>(has_masks_));
    for (const std::vector<std::byte>& page : pages_) {
      writer.words(
          std::span(reinterpret_cast<const std::uint8_t*>(page.data()), page.size()).subspan(UploadPage::head_bytes));
    }
  }

  [[nodiscard]] const BitLayout& layout() const { return layout_; }
  [[nodiscard]] std::span<const std::vector<std::byte>> pages() const { return pages_; }

  /// The blocks of a row, in which 1 stands at this many times 2^-24.
  template <class Ring>
  [[nodiscard]] std::vector<Tlwe<Extracted<Ring>>> blocks(std::size_t row, std::int64_t unit) const {
    std::vector<Tlwe<Extracted<Ring>>> all;
    Trlwe<Ring> bits;
    std::size_t page = SIZE_MAX;
    for (std::size_t leaf = 0; leaf < types_.size(); ++leaf) {
      const BitField field = layout_[row * types_.size() + leaf];
      const unsigned each = bits_per_block(types_[leaf]);
      for (std::size_t bit = 0; bit < field.bits; ++bit) {
        const BitField piece = field[bit / field.piece];
        if (std::exchange(page, piece.page(degree_)) != piece.page(degree_))
          UploadPage(pages_[page]).expand(0, bits.mask(), bits.body());
        if (bit % each == 0) all.emplace_back();
        add_extracted(all.back(), bits, piece.coefficient(degree_, bit % field.piece), unit << bit % each);
      }
    }
    return all;
  }

 private:
  TFHEPP2_RARE void write_plain(std::uint64_t* plain, std::size_t row, Messages message) const {
    std::size_t first = 0;
    for (std::size_t leaf = 0; leaf < types_.size(); first += types_[leaf++].blocks()) {
      const BitField field = layout_[row * types_.size() + leaf];
      const unsigned each = bits_per_block(types_[leaf]);
      for (std::size_t i = 0; i < field.pieces(); ++i) {
        const BitField piece = field[i];
        std::uint64_t* page = plain + piece.page(degree_) * degree_;
        std::uint64_t rung = 0;
        // A ladder has as many rungs as its piece has slots, so the sign goes on through the others.
        for (std::size_t k = 0, place = i * field.piece; k < piece.width(); ++k, ++place) {
          const std::uint64_t bit = k < piece.bits ? message(first + place / each) >> place % each & 1U : 0;
          const std::uint64_t top = k >= piece.bits && types_[leaf].shape().is_signed ? rung >> 63U : bit;
          const std::size_t coefficient = piece.coefficient(degree_, k);
          page[coefficient] = bit << (64 - bit_place);
          page[degree_ / 2 + coefficient] = rung = rung / 2 | top << 63U;
        }
      }
    }
  }

  /// With its head.
  std::vector<std::byte>& add_page() {
    const std::uint64_t number = pages_.size();
    const std::size_t slots = layout_.slots_in(degree_, pages_.size());
    std::vector<std::byte>& page = pages_.emplace_back(UploadPage::head_bytes + UploadPage::slot_bytes * slots +
                                                       (has_masks_ ? UploadPage::mask_bytes * degree_ : 0));
    page[UploadPage::head_bytes - 1] = static_cast<std::byte>(has_masks_);
    std::memcpy(page.data(), seed_.data(), sizeof seed_);
    std::memcpy(page.data() + sizeof seed_, &number, sizeof number);
    return page;
  }

  std::vector<ValueType> types_;
  BitLayout layout_;
  std::size_t degree_;
  Seed seed_{};
  bool has_masks_ = false;
  std::vector<std::vector<std::byte>> pages_;
};

/// The upload of a range of values.
template <class Values>
std::shared_ptr<const Upload> upload_of(const Values& values, const Upload::Cipher& cipher) {
  using T = std::ranges::range_value_t<Values>;
  if constexpr (!std::ranges::sized_range<const Values>) {
    return upload_of(map_list(values, std::identity{}), cipher);
  } else {
    const auto rows = [&](FunctionRef<void(Upload::Messages)> add) {
      for (const T& value : values) add([&](std::size_t i) { return message_of(value, i); });
    };
    return std::make_shared<const Upload>(value_types<T>(), length_of(values), rows, cipher);
  }
}

}  // namespace tfhepp2::detail
