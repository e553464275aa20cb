#pragma once

// What a client knows of a model: how to encode a row of features, and how to decode the scores.

#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/scheme/client_key.hpp"

namespace tfhepp2 {

namespace detail {

inline constexpr std::size_t most_model_features = std::size_t{1} << 20U;
inline constexpr std::size_t most_model_outputs = std::size_t{1} << 16U;

/// A feature as an integer. One of a tree ensemble is its *rank*: how many thresholds it has reached. Any other counts
/// steps from its centre, up to `limit` of them either way.
struct FeatureCode {
  std::vector<float> thresholds = {};
  double centre = 0;
  double step = 0;  ///< zero if the feature never varied

  [[nodiscard]] IntegerShape rank_shape() const {
    return {static_cast<unsigned>(std::bit_width(thresholds.size())), false};
  }
  friend bool operator==(const FeatureCode&, const FeatureCode&) = default;
};

/// A score is `offset` plus `step` for each multiple of 2^shift in its integer.
struct ScoreCode {
  double step = 1;
  double offset = 0;

  /// One rounding, on every machine.
  [[nodiscard]] double at(double steps) const { return std::fma(step, steps, offset); }
  /// The fewest steps whose score is above zero, if that is within 2^32 of zero, and otherwise the nearer end.
  [[nodiscard]] TFHEPP2_COMPILED std::int64_t least_positive() const;

  friend bool operator==(const ScoreCode&, const ScoreCode&) = default;
};

struct ModelCodes {
  bool by_ranks = false;
  std::int32_t limit = 0;
  unsigned input_shift = 0;  ///< a step of a feature is 2^input_shift in its `Linear<32>`
  unsigned score_shift = 0;
  std::vector<FeatureCode> features = {};
  std::vector<ScoreCode> scores = {};

  /// Throws `SizeError` on another number of features, and `RangeError` on one that is not finite.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<double> clamp(std::span<const double> row) const;
  /// Throws as `clamp` does, and `RangeError` on a feature that `clamp` would change.
  [[nodiscard]] TFHEPP2_COMPILED std::vector<std::int64_t> encode(std::span<const double> row) const;
  /// The samples of an input, and their phases for those integers.
  [[nodiscard]] TFHEPP2_COMPILED std::size_t sample_count() const;
  [[nodiscard]] TFHEPP2_COMPILED std::vector<std::uint64_t> points(std::span<const std::int64_t> codes) const;
  [[nodiscard]] TFHEPP2_COMPILED std::vector<double> decode(std::span<const std::int64_t> integers) const;

  TFHEPP2_COMPILED void write(Writer& writer) const;
  TFHEPP2_COMPILED static ModelCodes read(Reader& reader);
  /// A hash of what `write` writes.
  [[nodiscard]] TFHEPP2_COMPILED Fingerprint identity() const;

  friend bool operator==(const ModelCodes&, const ModelCodes&) = default;
};

template <class R>
concept NumberList = List<R> && std::is_arithmetic_v<std::ranges::range_value_t<R>>;

template <NumberList R>
std::vector<double> doubles_of(const R& numbers) {
  return map_list(numbers, [](auto number) { return static_cast<double>(number); });
}

}  // namespace detail

/// One row of features, encrypted for one model. It takes 8 bytes for each feature, or for each two bits of a rank.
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
  };

  ModelInput(const KeyId& key_id, const detail::Fingerprint& model, detail::SeededTlwes<RestingLwe<P>> samples)
      : key_id_(key_id), contents_{model, std::move(samples)} {}

  KeyId key_id_;
  Contents contents_;
};

/// All that a client needs of a model. It has none of the weights or leaves, but it shows the number of features, the
/// range or the thresholds of each, and the scale of each score. It can be saved.
class ModelDescription {
 public:
  [[nodiscard]] std::size_t features() const { return contents_->codes.features.size(); }
  [[nodiscard]] std::size_t outputs() const { return contents_->codes.scores.size(); }

  /// Encrypts a range of numbers. Throws `SizeError` unless there are `features()`, and `RangeError` on one that is NaN
  /// or infinite, or lies outside what the model can encode; see `clamp`.
  template <class P, detail::NumberList Row = std::vector<double>>
  [[nodiscard]] ModelInput<P> encrypt(const ClientKey<P>& client, const Row& row, Random& random) const {
    const detail::ModelCodes& codes = contents_->codes;
    std::vector<std::uint64_t> points = codes.points(codes.encode(detail::doubles_of(row)));
    detail::SeededTlwes<RestingLwe<P>> samples(
        points.size(), [&](std::size_t i) { return points[i]; }, detail::Access::ring_key(client).extracted(), random);
    return detail::Access::construct<ModelInput<P>>(client.key_id(), contents_->identity, std::move(samples));
  }
  template <class P, detail::NumberList Row = std::vector<double>>
  [[nodiscard]] ModelInput<P> encrypt(const ClientKey<P>& client, const Row& row) const {
    Random system;
    return encrypt(client, row, system);
  }

  /// The row with each feature moved into the range that the model can encode, for `encrypt` and `predict`. Trees take
  /// every float. Throws as `encrypt` does on all else.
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

/// The samples of an input. Throws `KeyMismatchError` if it is for another model, or under another key.
template <class P>
std::vector<Tlwe<RestingLwe<P>>> input_samples(const ModelInput<P>& input, const ModelDescription& description,
                                               const KeyId& key_id) {
  require_same_key(input.key_id(), key_id);
  const auto& [model, samples] = Access::contents(input);
  if (model != Access::contents(description)->identity || samples.size() != codes_of(description).sample_count())
    throw KeyMismatchError("the input was encrypted with the description of another model");
  return samples.expand();
}

template <>
struct Serializer<ModelDescription> : SerializerBase<ObjectType::model_description, false> {
  static void write(Writer& writer, const ModelDescription& description) { codes_of(description).write(writer); }
  static ModelDescription read(Reader& reader) { return Access::construct<ModelDescription>(ModelCodes::read(reader)); }
};

template <class P>
struct Serializer<ModelInput<P>> : SetSerializer<ObjectType::model_input, false, P> {
  static void write(Writer& writer, const ModelInput<P>& input) {
    writer.words(std::span(input.contents_.model));
    writer.number(static_cast<std::uint32_t>(input.contents_.samples.size()));
    input.contents_.samples.write(writer);
  }
  static ModelInput<P> read(Reader& reader) {
    Fingerprint model{};
    reader.words(std::span(model));
    const std::uint64_t count = reader.number<std::uint32_t>();
    reader.require(8 * count);
    return {reader.key_id(), model, {static_cast<std::size_t>(count), reader}};
  }
};

}  // namespace detail
}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/description.inl"
#endif
