#pragma once

// The hash functions. They are Crypto++'s, whose headers a precompiled build never reads.

#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/base/function_ref.hpp"

namespace tfhepp2::detail {

using Checksum = std::array<std::uint8_t, 32>;
using Sink = FunctionRef<void(std::span<const std::uint8_t>)>;

/// SHA-256 of all that `write` gives its sink.
TFHEPP2_COMPILED Checksum sha256(FunctionRef<void(Sink)> write);

/// In constant time, since they may be those of a secret.
TFHEPP2_COMPILED bool same_checksum(const Checksum& a, const Checksum& b);

/// Fills `out` with SHAKE256 of the parts, end to end.
TFHEPP2_COMPILED void shake256(std::span<std::uint8_t> out, std::initializer_list<std::span<const std::uint8_t>> parts);

}  // namespace tfhepp2::detail

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/base/digest.inl"
#endif
