#pragma once

// What a client knows of a model: how to encode a row of features, and how to decode the scores.

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/model/rank_layout.hpp"
#include "tfhepp2/scheme/client_key.hpp"

namespace tfhepp2 {

namespace detail {

template <class R>
concept NumberList = List<R> && std::is_arithmetic_v<std::ranges::range_value_t<R>>;

template <NumberList R>
std::vector<double> doubles_of(const R& numbers) {
  return map_list(numbers, [](auto number) { return static_cast<double>(number); });
}

template <class R>
concept NumberRows = List<R> && NumberList<std::ranges::range_value_t<R>>;

template <NumberRows R>
RealRows rows_of(const R& rows) {
  return map_list(rows, [](const auto& row) { return doubles_of(row); });
}

}  // namespace detail

/// One row of features, encrypted for one model. It takes 8 bytes for each feature, or for each two bits of a rank. On
/// a set that answers requests without rotations, a rank takes about 100 bytes a bit.
template <class P>
class ModelInput {
  static_assert(detail::takes_linear<P>);

 public:
  [[nodiscard]] const KeyId& key_id() const { return key_id_; }

 private:
  friend detail::Access;
  friend detail::Serializer<ModelInput>;

  struct Contents {
    detail::Fingerprint model;
    detail::SeededTlwes<RestingLwe<P>> samples;
    std::shared_ptr<const detail::Upload> upload;  ///< the words of a `RankLayout`, in place of samples
  };

  ModelInput(const KeyId& key_id, const detail::Fingerprint& model, detail::SeededTlwes<RestingLwe<P>> samples,
             std::shared_ptr<const detail::Upload> upload)
      : key_id_(key_id), contents_{model, std::move(samples), std::move(upload)} {}

  KeyId key_id_;
  Contents contents_;
};

/// All that a client needs of a model. It has none of the weights or leaves, but it shows the number of features, the
/// name and the range or the thresholds of each, and the scale of each score. It can be saved.
class ModelDescription {
 public:
  [[nodiscard]] std::size_t features() const { return contents_->codes.features.size(); }
  [[nodiscard]] std::size_t outputs() const { return contents_->codes.scores.size(); }
  /// One for each feature, or none if the model has no names.
  [[nodiscard]] const std::vector<FeatureName>& names() const { return contents_->codes.names; }

  /// Encrypts a range of numbers, in which NaN is a missing feature. Throws `SizeError` unless there are `features()`,
  /// and `FeatureError` on one that is infinite, that is missing where the model takes none, or that lies outside what
  /// the model can encode; see `clamp`.
  template <class P, detail::NumberList Row = std::vector<double>>
  [[nodiscard]] ModelInput<P> encrypt(const ClientKey<P>& client, const Row& row, Random& random) const {
    using namespace detail;
    const ModelCodes& codes = contents_->codes;
    const std::vector<std::int64_t> encoded = codes.encode(doubles_of(row));
    const auto input = [&](std::size_t count, FunctionRef<std::uint64_t(std::size_t)> point,
                           std::shared_ptr<const Upload> upload) {
      SeededTlwes<RestingLwe<P>> samples(count, point, Access::ring_key(client).extracted(), random);
      return Access::construct<ModelInput<P>>(client.key_id(), contents_->identity, std::move(samples),
                                              std::move(upload));
    };
    if (!codes.by_ranks())
      return input(encoded.size(), [&](std::size_t i) { return linear_point(encoded[i], 32) << codes.input_shift; },
                   {});
    const RankLayout layout(codes);
    const std::vector<std::uint32_t> words = layout.write(encoded);
    // Each two bits are an ordinary block, in which 1 stands at 2^-5.
    const auto block = [&](std::size_t i) { return std::uint64_t{words[i / 16] >> i % 16 * 2 & 3U} << 59U; };
    if constexpr (HasLadders<P>) {
      const auto list = client.encrypt_compact(words, random);
      return input(0, block, Access::contents(list));
    } else {
      return input(layout.blocks(), block, {});
    }
  }
  template <class P, detail::NumberList Row = std::vector<double>>
  [[nodiscard]] ModelInput<P> encrypt(const ClientKey<P>& client, const Row& row) const {
    Random system;
    return encrypt(client, row, system);
  }

  /// The row with NaN in place of each feature that equals `sentinel`, for `encrypt` and `predict`. A model on floats
  /// compares them as floats.
  template <detail::NumberList Row = std::vector<double>>
  [[nodiscard]] std::vector<double> mark_missing(const Row& row, double sentinel) const {
    return contents_->codes.mark_missing(detail::doubles_of(row), sentinel);
  }

  /// The row with each feature moved into the model's range, for `encrypt` and `predict`. Trees take every float.
  /// Throws as `encrypt` does on all else.
  template <detail::NumberList Row = std::vector<double>>
  [[nodiscard]] std::vector<double> clamp(const Row& row) const {
    return contents_->codes.clamp(detail::doubles_of(row));
  }

  /// The scores, from the decryption of what the model's `evaluate` gave. Throws `SizeError` unless there are
  /// `outputs()`.
  template <detail::List Integers>
    requires std::convertible_to<std::ranges::range_value_t<Integers>, std::int64_t>
  [[nodiscard]] std::vector<double> decode(const Integers& decrypted) const {
    return contents_->codes.decode(detail::map_list(decrypted, [](std::int64_t integer) { return integer; }));
  }

  friend bool operator==(const ModelDescription& a, const ModelDescription& b) {
    return a.contents_->codes == b.contents_->codes;
  }

 private:
  friend detail::Access;

  struct Contents {
    detail::Fingerprint identity;
    detail::ModelCodes codes;
  };

  explicit ModelDescription(detail::ModelCodes codes) : contents_({codes.identity(), std::move(codes)}) {}

  detail::Owned<Contents> contents_;
};

namespace detail {

inline const ModelCodes& codes_of(const ModelDescription& description) { return Access::contents(description)->codes; }

template <>
struct Serializer<ModelDescription> : SerializerBase<ObjectType::model_description> {
  static void write(Writer& writer, const ModelDescription& description) { codes_of(description).write(writer); }
  static ModelDescription read(Reader& reader) { return Access::construct<ModelDescription>(ModelCodes::read(reader)); }
};

template <class P>
struct Serializer<ModelInput<P>> : SetSerializer<ObjectType::model_input, P> {
  static void write(Writer& writer, const ModelInput<P>& input) {
    writer.words(std::span(input.contents_.model));
    writer.number(static_cast<std::uint32_t>(input.contents_.samples.size()));
    input.contents_.samples.write(writer);
    if (input.contents_.upload) input.contents_.upload->write(writer);
  }
  static ModelInput<P> read(Reader& reader) {
    Fingerprint model{};
    reader.words(std::span(model));
    const std::uint64_t count = reader.number<std::uint32_t>();
    reader.require(8 * count);
    SeededTlwes<RestingLwe<P>> samples(static_cast<std::size_t>(count), reader);
    std::shared_ptr<const Upload> upload;
    if (HasLadders<P> && count == 0 && !reader.at_end())
      upload = std::make_shared<const Upload>(value_types<std::uint32_t>(), P::Ring::degree, reader);
    return {reader.key_id(), model, std::move(samples), std::move(upload)};
  }
};

}  // namespace detail
}  // namespace tfhepp2
