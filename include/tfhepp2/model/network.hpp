#pragma once

// Linear models and dense networks, on `Linear` values; see docs/models.md.

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <utility>
#include <vector>

#include "tfhepp2/base/owned.hpp"
#include "tfhepp2/linear/linear.hpp"
#include "tfhepp2/model/description.hpp"
#include "tfhepp2/model/quantiser.hpp"
#include "tfhepp2/runtime/evaluator.hpp"

namespace tfhepp2 {

namespace detail {

template <class R>
concept NumberRows = List<R> && NumberList<std::ranges::range_value_t<R>>;

template <NumberRows R>
std::vector<std::vector<double>> rows_of(const R& rows) {
  return map_list(rows, [](const auto& row) { return doubles_of(row); });
}

}  // namespace detail

/// Dense layers, quantised. Its sums take no bootstrap. Each hidden unit takes two, and makes the scores approximate.
/// Threads may share it.
class Network {
 public:
  /// `samples` is rows of features, on which the scales are calibrated. Every layer but the last has an activation, and
  /// the last has none. Throws `SizeError` if the sizes do not fit together or there are no samples, and `RangeError`
  /// on a number that is not finite.
  template <detail::NumberRows Rows>
  Network(const std::vector<DenseLayer>& layers, const Rows& samples)
      : Network(detail::quantise(layers, detail::rows_of(samples))) {}

  [[nodiscard]] const ModelDescription& description() const { return description_; }

  /// The scores in the clear, with the rounded weights. Throws as `ModelDescription::encrypt` does.
  template <detail::NumberList Row = std::vector<double>>
  [[nodiscard]] std::vector<double> predict(const Row& row) const {
    const detail::ModelCodes& codes = detail::codes_of(description_);
    return codes.decode(layers_->predict(codes.encode(detail::doubles_of(row))));
  }

  /// By how much an approximate score may differ from `predict` on the set P, but for its failure rate. It is 0 without
  /// a hidden layer.
  template <class P>
  [[nodiscard]] double error() const {
    return errors<P>().bound;
  }

  /// The most that the root mean square of that difference can be.
  template <class P>
  [[nodiscard]] double typical_error() const {
    return errors<P>().typical;
  }

  /// An integer for each score, which decodes to just what `predict` gives. Throws `ApproximateError` if there is a
  /// hidden layer or the set is too noisy, and `KeyMismatchError` on an input of another key or model.
  template <class P>
  [[nodiscard]] std::vector<Encrypted<Linear<32>, P>> evaluate(const Evaluator<P>& server,
                                                               const ModelInput<P>& input) const {
    if (layers_->units.size() > 1)
      throw ApproximateError("a network with a hidden layer has no exact scores; evaluate_approximate allows an error");
    return evaluate_approximate(server, input);
  }

  /// `evaluate` with any number of layers. With a hidden one, the scores are approximate, within `error<P>()`.
  template <class P>
  [[nodiscard]] std::vector<Encrypted<Linear<32>, P>> evaluate_approximate(const Evaluator<P>& server,
                                                                           const ModelInput<P>& input) const {
    using namespace detail;
    const auto samples = input_samples(input, description_, server.key_id());
    const auto handles =
        map_list(samples, [&](const auto& sample) { return linear_handle(Access::runtime(server), sample); });
    const auto scores = as_one_program([&] { return layers_->write(handles, fresh_deviation<P>()); });
    return map_list(scores,
                    [](const LinearValue& score) { return Access::construct<Encrypted<Linear<32>, P>>(score); });
  }

 private:
  explicit Network(detail::Quantised model)
      : layers_(std::move(model.layers)),
        description_(detail::Access::construct<ModelDescription>(std::move(model.codes))) {}

  template <class P>
  static double fresh_deviation() {
    return std::sqrt(noise::fresh<typename P::Ring>);
  }

  template <class P>
  [[nodiscard]] detail::NetworkErrors errors() const {
    return layers_->errors(detail::model_of<P>({}), fresh_deviation<P>());
  }

  detail::Owned<detail::QuantisedLayers> layers_;
  ModelDescription description_;
};

/// A linear or logistic regression: a network of one layer. Its scores take no bootstrap, and equal `predict` exactly.
class LinearModel : public Network {
 public:
  template <detail::NumberRows Rows>
  LinearModel(const DenseLayer& layer, const Rows& samples) : Network(std::vector{layer}, samples) {}

  /// Whether each score of `predict` is above zero, which is the class of a logistic regression. The client then need
  /// not learn the score. It is exact, for about ten bootstraps each.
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
};

}  // namespace tfhepp2
