#pragma once

// An encrypted `Linear`, whatever its width and its set.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tfhepp2/backend/masking.hpp"
#include "tfhepp2/linear/linear_bounds.hpp"
#include "tfhepp2/runtime/record.hpp"

namespace tfhepp2::detail {

inline constexpr WordType linear_type = WordType::of_samples(1);

/// Its noise is rated as it is recorded, since an operation that would make it inexact must throw.
struct LinearValue {
  struct Rotation {
    std::uint64_t name;
    int weight;
  };

  Handle handle = {};
  LinearBounds bounds = {};
  /// The deviations of what comes from no rotation, added up, which bounds any correlation.
  double other_deviation = 0;
  std::vector<Rotation> rotations = {};
};

template <class Sample>
Handle linear_handle(const SharedRuntime& runtime, const Sample& sample) {
  return make_settled(runtime, linear_type, [&](std::size_t) {
    return Block{adopt(backend_of(*runtime), Sort::block, sample), turn / ordinary_unit, unrated};
  });
}

/// Adds so many rotations to a value, with names that no others of the process have. Returns the first.
TFHEPP2_COMPILED std::uint64_t new_rotations(LinearValue& x, std::size_t count);

/// Sets the deviation of a value from its parts. Throws as `require_quiet` does.
TFHEPP2_COMPILED void rate_noise(LinearValue& x, const Model& model, const char* approximate_call = "");

/// Throws `ApproximateError` if noise would make an exact value inexact, naming the width that would do and any call
/// that allows it. Throws `RangeError` if noise would drown an approximate one.
TFHEPP2_COMPILED void require_quiet(const LinearBounds& bounds, const Model& model, const char* approximate_call = "");

struct LinearTerm {
  const LinearValue* value;
  std::int64_t weight;
};

/// The sum of at least one term of one width, and of a constant. Throws `RangeError` if it could overflow or is too
/// noisy, and otherwise as `record` does.
TFHEPP2_COMPILED LinearValue linear_sum(std::span<const LinearTerm> terms, std::int64_t constant);

/// The same value in fewer bits.
TFHEPP2_COMPILED LinearValue narrowed(const LinearValue& x, unsigned bits);

/// An integer or a flag as a value of so many bits, for a rotation to four bits.
TFHEPP2_COMPILED LinearValue linear_from_blocks(const Handle& x, unsigned bits, bool is_approximate);

/// Masks a ring sample whose first so many coefficients hold values, and floods those with all the noise that still
/// rounds away. None does once a table has misread the value. Throws as `ZeroSource::require_within` does.
template <class P>
void mask_linear(const Backend& backend, const LinearBounds& bounds, Trlwe<typename P::Ring>& sample,
                 std::size_t count) {
  const DefaultFloatingPoint environment;
  const double variance = square(bounds.deviation);
  const double room = square(bounds.most_exact_deviation(backend.model)) - variance;
  const double most = std::max(room, variance / (bounds.is_approximate ? passing_ratio : lasting_ratio));
  require_zeros_within<P>(backend, most);
  mask_list<P>(backend, sample, bounds.misread == 0 ? count : 0, room);
}

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/linear/linear_value.inl"
#endif
