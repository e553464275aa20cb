#pragma once

// Linear and logistic regressions on `Linear` values, which take no rotation; see docs/models.md.

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tfhepp2/linear/linear.hpp"
#include "tfhepp2/model/layer.hpp"
#include "tfhepp2/model/trained_model.hpp"

namespace tfhepp2 {

namespace detail {

struct LinearWeights {
  std::vector<std::vector<std::int64_t>> rows;

  /// Fills in the codes. Throws as the constructor of `LinearModel` does.
  TFHEPP2_COMPILED LinearWeights(ModelCodes& codes, const Layer& output, const RealRows& samples);

  [[nodiscard]] TFHEPP2_COMPILED std::vector<double> predict(const ModelCodes& codes,
                                                             std::span<const double> row) const;
  [[nodiscard]] TFHEPP2_COMPILED std::vector<LinearValue> scores(const ModelCodes& codes,
                                                                 const BoundInput& input) const;
};

}  // namespace detail

/// Its scores take no bootstrap, and equal `predict` exactly. Each has a scale of its own. Threads may share it.
class LinearModel {
 public:
  /// `samples` is rows of features, on which the scales are chosen. Throws `SizeError` if the sizes do not fit together
  /// or there are no samples, and `RangeError` on a number that is not finite, or if there is an activation.
  template <detail::NumberRows Rows>
  LinearModel(const Layer& output, const Rows& samples) : LinearModel({}, output, detail::rows_of(samples)) {}
  template <detail::NumberRows Rows>
  LinearModel(const DenseLayer& layer, const Rows& samples) : LinearModel(detail::stack({layer}), samples) {}

  [[nodiscard]] const ModelDescription& description() const { return description_; }

  /// The scores in the clear, with the rounded weights. Throws as `ModelDescription::encrypt` does.
  template <detail::NumberList Row = std::vector<double>>
  [[nodiscard]] std::vector<double> predict(const Row& row) const {
    return weights_->predict(detail::codes_of(description_), detail::doubles_of(row));
  }

  /// An integer for each score, which decodes to just what `predict` gives. Throws `ApproximateError` if the set is too
  /// noisy, and `KeyMismatchError` on an input of another key or model.
  template <class P>
  [[nodiscard]] std::vector<Encrypted<Linear<32>, P>> evaluate(const Evaluator<P>& server,
                                                               const ModelInput<P>& input) const {
    using namespace detail;
    const BoundInput features = bind_input(server, input, description_);
    return map_list(as_one_program([&] { return weights_->scores(codes_of(description_), features); }),
                    [](const LinearValue& score) { return Access::construct<Encrypted<Linear<32>, P>>(score); });
  }

  /// Whether each score of `predict` is above zero, which is the class of a logistic regression. The client then need
  /// not learn the score. It is exact, for about seven bootstraps each.
  template <class P>
  [[nodiscard]] std::vector<Encrypted<bool, P>> classify(const Evaluator<P>& server, const ModelInput<P>& input) const {
    using namespace detail;
    Deferral deferral;
    const auto scores = evaluate(server, input);
    auto flags = map_indices(scores.size(), [&](std::size_t i) {
      const std::int64_t bound = codes_of(description()).scores[i].least_positive();
      return Access::construct<Encrypted<bool, P>>(linear_at_least(Access::contents(scores[i]), bound));
    });
    deferral.finish();
    return flags;
  }

 private:
  LinearModel(detail::ModelCodes codes, const Layer& output, const detail::RealRows& samples)
      : weights_({codes, output, samples}),
        description_(detail::Access::construct<ModelDescription>(std::move(codes))) {}

  detail::Owned<detail::LinearWeights> weights_;
  ModelDescription description_;
};

}  // namespace tfhepp2

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/model/linear_model.inl"
#endif
