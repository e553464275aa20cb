#pragma once

// What trees and networks have in common; see docs/models.md.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/container/sort.hpp"
#include "tfhepp2/linear/linear_value.hpp"
#include "tfhepp2/model/description.hpp"
#include "tfhepp2/runtime/evaluator.hpp"

namespace tfhepp2 {

namespace detail {

/// An input on the server: a sample for each feature, or the words of a `RankLayout`.
struct BoundInput {
  Handles words;
  double deviation = 0;  ///< of those samples
  bool has_unary = false;
};

/// A model on integers.
class Scorer {
 public:
  Scorer() = default;
  Scorer(const Scorer&) = delete;
  Scorer& operator=(const Scorer&) = delete;
  virtual ~Scorer() = default;

  [[nodiscard]] virtual std::vector<std::int64_t> scores(std::span<const std::int64_t> codes) const = 0;
  /// Records the same, as words of that type.
  [[nodiscard]] virtual Handles scores(const BoundInput& input) const = 0;
};

struct QuantisedModel {
  ModelCodes codes;
  std::shared_ptr<const Scorer> scorer;
  double rounding_error = 0;
};

/// Whether an input with so many samples, or with this upload, is one for a model. So is one for the same ranks that
/// could have no missing feature.
TFHEPP2_RARE inline bool is_input_of(const ModelDescription& description, const Fingerprint& identity,
                                     std::size_t samples, const Upload* upload) {
  const auto has_size_of = [&](const ModelCodes& codes) {
    if (!codes.by_ranks()) return upload == nullptr && samples == codes.features.size();
    return upload != nullptr ? upload->layout().rows() == RankLayout(codes).words()
                             : samples == RankLayout(codes).blocks();
  };
  if (identity == Access::contents(description)->identity) return has_size_of(codes_of(description));
  ModelCodes complete = codes_of(description);
  complete.missing = MissingRank::refused;
  return identity == complete.identity() && has_size_of(complete);
}

/// Throws `KeyMismatchError` if it is for another model, or under another key.
template <class P>
BoundInput bind_input(const Evaluator<P>& server, const ModelInput<P>& input, const ModelDescription& description) {
  require_same_key(input.key_id(), server.key_id());
  const auto& [identity, seeded, upload] = Access::contents(input);
  if (!is_input_of(description, identity, seeded.size(), upload.get()))
    throw KeyMismatchError("the input was encrypted with the description of another model");
  const SharedRuntime& runtime = Access::runtime(server);
  if constexpr (HasLadders<P>) {
    if (upload) return {.words = leaves_of(bind_upload<std::uint32_t, P>(runtime, *upload)), .has_unary = true};
  }
  const auto samples = seeded.expand();
  if (!codes_of(description).by_ranks()) {
    return {map_list(samples, [&](const auto& sample) { return linear_handle(runtime, sample); }),
            std::sqrt(noise::fresh<typename P::Ring>)};
  }
  constexpr std::size_t each = RankLayout::word_bits / 2;
  return {map_indices(RankLayout(codes_of(description)).words(), [&](std::size_t word) {
    return make_settled(runtime, word_type<std::uint32_t>, [&](std::size_t i) {
      if (each * word + i >= samples.size()) return Block{nullptr, 0, 0};
      return Block{adopt(backend_of(*runtime), Sort::block, samples[each * word + i], ordinary_unit), 3, 1};
    });
  })};
}

/// The sum of some words as a score.
inline Handle score_of(const Handles& words) {
  if (words.size() == 1) return record(op::slice, words, word_type<std::int64_t>);
  return record(op::sum, words, word_type<std::int64_t>, total_attributes(words.size()));
}

}  // namespace detail

/// A `TreeEnsemble` or a `Network`. Its decrypted scores equal those of `predict`, under every key and on the
/// simulator. Threads may share it.
class TrainedModel {
 public:
  [[nodiscard]] const ModelDescription& description() const { return description_; }

  /// The scores in the clear, exactly as the client will decode them. Throws as `ModelDescription::encrypt` does.
  template <detail::NumberList Row = std::vector<double>>
  [[nodiscard]] std::vector<double> predict(const Row& row) const {
    return detail::codes_of(description_).decode(integers(detail::doubles_of(row)));
  }

  /// The index of the first largest score. With only one score, it is 1 if that is above zero, and otherwise 0.
  template <detail::NumberList Row = std::vector<double>>
  [[nodiscard]] std::uint16_t predict_label(const Row& row) const {
    const std::vector<std::int64_t> scores = integers(detail::doubles_of(row));
    if (scores.size() == 1) return scores[0] >= least_positive() ? 1 : 0;
    return static_cast<std::uint16_t>(std::ranges::max_element(scores) - scores.begin());
  }

  /// How far `predict` is from the model as it was trained. For trees that bounds every score. For a network it is the
  /// root mean square on its samples, of the worst score.
  [[nodiscard]] double rounding_error() const {
    scorer_.require();
    return rounding_error_;
  }

  /// An integer for each score. They have one scale and one offset, so they compare as the scores do. Throws
  /// `KeyMismatchError` on an input of another key or model, and `RangeError` if the set is too noisy for a network.
  template <class P>
  [[nodiscard]] std::vector<Encrypted<std::int64_t, P>> evaluate(const Evaluator<P>& server,
                                                                 const ModelInput<P>& input) const {
    using namespace detail;
    return map_list(as_one_program([&] { return (*scorer_)->scores(bind_input(server, input, description_)); }),
                    [](const Handle& score) { return Access::construct<Encrypted<std::int64_t, P>>(score); });
  }

  /// What `predict_label` gives, so that the client need not learn the scores. Throws as `evaluate` does.
  template <class P>
  [[nodiscard]] Encrypted<std::uint16_t, P> evaluate_label(const Evaluator<P>& server,
                                                           const ModelInput<P>& input) const {
    return detail::as_one_program([&] {
      const auto scores = evaluate(server, input);
      return scores.size() == 1 ? cast<std::uint16_t>(scores[0] >= least_positive()) : argmax<std::uint16_t>(scores);
    });
  }

 protected:
  explicit TrainedModel(detail::QuantisedModel model)
      : scorer_(std::move(model.scorer)),
        rounding_error_(model.rounding_error),
        description_(detail::Access::construct<ModelDescription>(std::move(model.codes))) {}

 private:
  [[nodiscard]] std::vector<std::int64_t> integers(std::span<const double> row) const {
    return (*scorer_)->scores(detail::codes_of(description_).encode(row));
  }
  [[nodiscard]] std::int64_t least_positive() const {
    return detail::codes_of(description_).scores[0].least_positive();
  }

  detail::Owned<std::shared_ptr<const detail::Scorer>> scorer_;
  double rounding_error_;
  ModelDescription description_;
};

}  // namespace tfhepp2
