#pragma once

// The public functional key switch of Chillotti, Gama, Georgieva and Izabachene: a key switch that applies a known
// linear map f(x_0, ..., x_(p-1)) = sum of F_z x_z on the way. Each output takes the next p inputs.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "tfhepp2/keyswitch/key_switch.hpp"
#include "tfhepp2/poly/polynomial.hpp"

namespace tfhepp2 {
namespace detail {

/// The non-zero terms of the polynomials F_z of a map into a ring.
template <class Ring, class Visit>
void for_each_term(const PolynomialOf<Ring>& factor, const Visit& visit) {
  for (std::size_t exponent = 0; exponent < Ring::degree; ++exponent) {
    if (factor.words()[exponent] != 0) visit(exponent, factor.words()[exponent]);
  }
}

inline void require_map(const char* what, std::size_t outputs, std::size_t inputs, std::size_t factors) {
  if (factors == 0) throw SizeError(std::string(what) + ": a linear map needs at least one factor");
  require_size(what, inputs, outputs * factors);
}

/// Switches groups of `group` samples into a ring, and gives each to `add(out, switched, z)`, `out` starting at zero.
template <class Ring, class Key, class In, class Add>
void switch_and_add(std::span<Trlwe<Ring>> out, const Key& key, std::span<const In> in, std::size_t group,
                    Workspace& workspace, const Add& add) {
  constexpr std::size_t run = table_run<Ring>;
  workspace.for_each_run(out.size(), run, [&](std::size_t first, std::size_t size, Workspace& own) {
    const auto switched = own.borrow<Trlwe<Ring>>(std::min(run, size * group));
    for (Trlwe<Ring>& sample : out.subspan(first, size)) sample.set_zero();
    for (std::size_t i = first * group; i < (first + size) * group; i += run) {
      const std::size_t count = std::min(run, (first + size) * group - i);
      key_switch(switched.first(count), key, in.subspan(i, count), own);
      for (std::size_t j = 0; j < count; ++j) add(out[(i + j) / group], switched[j], (i + j) % group);
    }
  });
}

}  // namespace detail

/// To LWE samples, with integers F_z. The map comes first, so the switch adds `noise::key_switch<From, To, G>` once.
/// Throws `SizeError` unless there are `factors.size()` inputs for each output.
template <class From, LweParams To, class G>
void public_key_switch(detail::Batch<Tlwe<To>> out, const KeySwitchKey<From, To, G>& key,
                       detail::Batch<const Tlwe<From>> in, std::span<const std::int64_t> factors,
                       Workspace& workspace) {
  detail::require_map("public_key_switch", out.size(), in.size(), factors.size());
  const auto sums = workspace.borrow<Tlwe<From>>(out.size());
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (i % factors.size() == 0) sums[i / factors.size()].set_zero();
    sums[i / factors.size()].add_scaled(in[i], factors[i % factors.size()]);
  }
  key_switch(out, key, sums, workspace);
}

/// To ring samples, with integer polynomials F_z. Each input is switched and then multiplied, so the key's
/// `added_noise` is multiplied by the F_z too. Its time grows with p and with their terms; `PackingKey` suits dense
/// maps.
template <class From, RingParams Ring, class G>
void public_key_switch(detail::Batch<Trlwe<Ring>> out, const KeySwitchKey<From, Ring, G>& key,
                       detail::Batch<const Tlwe<From>> in, detail::Batch<const PolynomialOf<Ring>> factors,
                       Workspace& workspace) {
  detail::require_map("public_key_switch", out.size(), in.size(), factors.size());
  detail::switch_and_add(out, key, in, factors.size(), workspace, [&](auto& sum, const auto& term, std::size_t z) {
    detail::for_each_term<Ring>(factors[z], [&](std::size_t exponent, auto factor) {
      detail::add_rotated<Ring::degree, typename Ring::Torus>(sum.words(), term.words().data(), exponent, factor);
    });
  });
}

/// Packs each group of p = `in.size() / out.size()` samples into one: sample z goes to coefficient z N / bit_ceil(p).
/// Every coefficient gets p times the key's white noise. Throws `SizeError` unless p is whole and from 1 to N.
template <class From, RingParams Ring, class G>
void pack(detail::Batch<Trlwe<Ring>> out, const KeySwitchKey<From, Ring, G>& key, detail::Batch<const Tlwe<From>> in,
          Workspace& workspace) {
  const std::size_t group = detail::group_size("pack", in.size(), out.size(), Ring::degree);
  detail::switch_and_add(out, key, in, group, workspace, [&](auto& sum, const auto& term, std::size_t z) {
    detail::add_rotated<Ring::degree, typename Ring::Torus>(sum.words(), term.words().data(),
                                                            z * Ring::degree / std::bit_ceil(group), 1);
  });
}

}  // namespace tfhepp2
