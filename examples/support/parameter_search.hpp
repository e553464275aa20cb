#pragma once

// The search behind find_parameters: the cheapest set, by the cost model, that the noise and security models accept.

#include <tfhepp2/params/cost_model.hpp>
#include <tfhepp2/params/noise.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <optional>
#include <vector>

namespace example {

struct Request {
  tfhepp2::EncodingShape encoding{0, 0, 3};
  double security_bits = 128;
  double log2_failure = -128;
  unsigned torus_bits = 64;
  double batch_weight = 0.5;  ///< 0 for the time of a lone bootstrap, 1 for the time in a batch
  double max_stored_bytes = std::numeric_limits<double>::infinity();
  double max_rotation_variance = std::numeric_limits<double>::infinity();
  unsigned max_unfolding = 3;
  bool compensate = true;
  bool trim_rotation = false;  ///< whether the rotation key may have short words
  unsigned block = 0;          ///< of a block secret; then the ring's secret is capped, and may be ternary
  unsigned max_extension = 1;
  bool through_ring = false;
};

class ParameterSearch {
 public:
  explicit ParameterSearch(const Request& request) : request_(request) {
    for (std::size_t n = 450; n <= 1600; ++n) {
      for (const double bits : {16.0, 32.0}) {
        if ((request.block > 0 && n % request.block != 0) || (request.through_ring && bits != 32)) continue;
        const auto secret = request.block > 0 ? tfhepp2::SecretShape::of_blocks(request.block) : tfhepp2::SecretShape{};
        if (const auto key = secure_key({n, bits, 0, secret})) lwe_keys_.push_back(*key);
      }
    }
    namespace secret = tfhepp2::secret;
    std::vector ring_secrets{secret::Binary::shape};
    if (request.block > 0)
      ring_secrets = {secret::Capped<secret::Binary>::shape, secret::Capped<secret::Ternary>::shape};
    for (std::size_t degree = 256; degree <= 16384; degree *= 2) {
      if (degree >> request.encoding.table_bits() < 2) continue;
      for (std::size_t rank = 1; rank <= 8 && (rank == 1 || rank * degree <= 4096); ++rank) {
        for (const tfhepp2::SecretShape& ring_secret : ring_secrets) {
          if (const auto key = secure_key({rank * degree, 1.0 * request.torus_bits, 0, ring_secret}))
            search({degree, *key, request.torus_bits > 64, request.torus_bits > 64});
        }
      }
    }
  }

  /// Whether the security model knows any key of the requested strength.
  [[nodiscard]] bool knows_keys() const { return !lwe_keys_.empty(); }
  [[nodiscard]] const std::optional<tfhepp2::SetShape>& best() const { return best_; }

  /// The `TraceGadget` of fewest levels with which a set packs lists, and packs a table for less noise than a rotation
  /// adds; failing that, one that packs lists alone, if there is any.
  static std::optional<tfhepp2::GadgetShape> trace_gadget(const tfhepp2::SetShape& set) {
    namespace model = tfhepp2::noise_model;
    const tfhepp2::RingShape& ring = set.rotation.ring;
    const auto budget = model::budget(set, model::blind_rotation(set.rotation));
    const auto in_table = [&](const GadgetShape& gadget) {
      return model::times_box(model::trace(ring, gadget), ring.degree >> set.encoding.table_bits());
    };
    std::optional<GadgetShape> for_lists;
    for (unsigned levels = 1; levels <= 8; ++levels) {
      const GadgetShape gadget = with_best_base({0, levels}, widest_base(ring, levels), in_table);
      if (!tfhepp2::detail::packed_rounding(set, budget, gadget).fits) continue;
      if (in_table(gadget) <= budget.rotation) return gadget;
      if (!for_lists) for_lists = gadget;
    }
    return for_lists;
  }

 private:
  using Cost = tfhepp2::cost_model::Cost;
  using GadgetShape = tfhepp2::GadgetShape;
  using KeyWords = tfhepp2::KeyWords;
  using Compensation = tfhepp2::Compensation;

  struct Switch {
    GadgetShape gadget;
    Cost cost;
  };

  /// The least noise that is secure, rounded up to the four digits that get printed.
  [[nodiscard]] std::optional<tfhepp2::LweShape> secure_key(tfhepp2::LweShape key) const {
    const double least = tfhepp2::security::least_noise(key, request_.security_bits);
    if (least == 0) return std::nullopt;
    const double unit = std::pow(10.0, std::floor(std::log10(least)) - 3);
    key.noise_stddev = (std::floor(least / unit) + 1) * unit;
    return key;
  }

  [[nodiscard]] Compensation compensation() const {
    return request_.compensate ? Compensation::mean : Compensation::none;
  }

  [[nodiscard]] double score(const Cost& cost) const {
    return request_.batch_weight * cost.batch_time + (1 - request_.batch_weight) * cost.single_time;
  }

  [[nodiscard]] bool affordable(const Cost& cost) const {
    return score(cost) < best_score_ && cost.stored_bytes <= request_.max_stored_bytes;
  }

  /// The base, up to `most_bits`, that gives the least variance. Variance first falls with the base and then rises.
  template <class Variance>
  static GadgetShape with_best_base(GadgetShape gadget, unsigned most_bits, const Variance& variance) {
    gadget.base_bits = 1;
    for (double least = variance(gadget); gadget.base_bits < most_bits;) {
      GadgetShape next = gadget;
      ++next.base_bits;
      const double candidate = variance(next);
      if (candidate >= least) break;
      gadget = next;
      least = candidate;
    }
    return gadget;
  }

  static unsigned widest_base(const tfhepp2::RingShape& ring, unsigned levels) {
    return std::min((static_cast<unsigned>(ring.lwe.modulus_bits) - 1) / levels, ring.exact_products ? 127U : 30U);
  }

  /// The ways to step through the key, without a gadget.
  [[nodiscard]] std::vector<tfhepp2::RotationShape> strategies(const tfhepp2::RingShape& ring) const {
    std::vector<tfhepp2::RotationShape> found;
    const tfhepp2::LweShape& lwe = lwe_keys_.front();
    for (unsigned extension = 1; extension <= request_.max_extension && extension * ring.degree <= 16384;
         extension *= 2) {
      if (request_.block > 0 || extension > 1)
        found.push_back(
            {.lwe = lwe, .ring = ring, .unfolding = lwe.secret.block, .blockwise = true, .extension = extension});
    }
    for (unsigned unfolding = 1; request_.block == 0 && unfolding <= request_.max_unfolding; ++unfolding) {
      found.push_back({lwe, ring, {}, unfolding});
      if (request_.compensate && !ring.exact_products) found.push_back({lwe, ring, {}, unfolding, Compensation::mean});
    }
    return found;
  }

  /// The ways to rotate in a ring. The best base does not depend on n.
  [[nodiscard]] std::vector<tfhepp2::RotationShape> rotations(const tfhepp2::RingShape& ring) const {
    std::vector<tfhepp2::RotationShape> found;
    for (unsigned levels = 1; levels <= 8; ++levels) {
      for (tfhepp2::RotationShape shape : strategies(ring)) {
        for (const KeyWords words : {KeyWords::full, KeyWords::trimmed}) {
          if (words == KeyWords::trimmed && (!request_.trim_rotation || ring.exact_products || shape.extension > 1))
            continue;
          shape.gadget = with_best_base({0, levels, words}, widest_base(ring, levels), [&](const GadgetShape& gadget) {
            shape.gadget = gadget;
            return tfhepp2::noise_model::blind_rotation(shape);
          });
          found.push_back(shape);
        }
      }
    }
    return found;
  }

  /// The ways to switch between two keys, the cheapest first.
  [[nodiscard]] std::vector<Switch> switches(const tfhepp2::LweShape& from, const tfhepp2::LweShape& to) const {
    std::vector<Switch> found;
    const auto word_bits = static_cast<unsigned>(to.modulus_bits);
    for (unsigned levels = 1; levels < word_bits && levels <= 24; ++levels) {
      if (request_.through_ring) {
        const GadgetShape gadget{1, levels, KeyWords::full, tfhepp2::KeyRows::through_ring};
        found.push_back({gadget, tfhepp2::cost_model::key_switch(from, to, gadget)});
        continue;
      }
      for (const KeyWords words : {KeyWords::full, KeyWords::trimmed}) {
        const GadgetShape gadget =
            with_best_base({0, levels, words}, (word_bits - 1) / levels, [&](const GadgetShape& g) {
              return tfhepp2::noise_model::key_switch(from, to, g, compensation()).total();
            });
        found.push_back({gadget, tfhepp2::cost_model::key_switch(from, to, gadget)});
      }
    }
    std::sort(found.begin(), found.end(),
              [&](const Switch& a, const Switch& b) { return score(a.cost) < score(b.cost); });
    return found;
  }

  [[nodiscard]] bool reliable(const tfhepp2::noise_model::Budget& budget) const {
    return tfhepp2::noise_model::log2_set_failure(budget, request_.encoding) <= request_.log2_failure;
  }

  void search(const tfhepp2::RingShape& ring) {
    if (lwe_keys_.empty()) return;
    auto candidates = rotations(ring);
    for (const tfhepp2::LweShape& lwe : lwe_keys_) {
      if (lwe.modulus_bits <= std::log2(2.0 * static_cast<double>(ring.degree * request_.max_extension))) continue;
      std::vector<Switch> ways;
      // Time and all noise but the key switch's grow with n, so a rotation that is out stays out.
      std::erase_if(candidates, [&](tfhepp2::RotationShape rotation) {
        rotation.lwe = lwe;
        const double rounding =
            tfhepp2::noise_model::modulus_switch(lwe, rotation.switched_modulus() / 2, compensation());
        const Cost cost = tfhepp2::cost_model::rotation(rotation, rotation.key_count());
        const double variance = tfhepp2::noise_model::blind_rotation(rotation);
        if (!affordable(cost) || variance > request_.max_rotation_variance || !reliable({variance, 0, rounding})) {
          return lwe.modulus_bits == 32;  // a 16-bit word rounds a little worse
        }
        if (ways.empty()) ways = switches(ring.lwe, lwe);
        try_switches(rotation, cost, variance, ways);
        return false;
      });
    }
  }

  void try_switches(const tfhepp2::RotationShape& rotation, const Cost& cost, double variance,
                    const std::vector<Switch>& ways) {
    for (const Switch& way : ways) {
      if (!affordable(cost + way.cost)) continue;
      const tfhepp2::SetShape set{rotation, way.gadget, request_.encoding, tfhepp2::Order::key_switch_first,
                                  compensation()};
      if (!reliable(tfhepp2::noise_model::budget(set, variance))) continue;
      best_ = set;
      best_score_ = score(cost + way.cost);
      return;
    }
  }

  Request request_;
  std::vector<tfhepp2::LweShape> lwe_keys_;
  std::optional<tfhepp2::SetShape> best_;
  double best_score_ = std::numeric_limits<double>::infinity();
};

}  // namespace example
