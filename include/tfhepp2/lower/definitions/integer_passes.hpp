#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "tfhepp2/ir/passes/choose_terms.hpp"
#include "tfhepp2/ir/passes/collect_sums.hpp"
#include "tfhepp2/ir/passes/fuse_bits.hpp"
#include "tfhepp2/ir/passes/fuse_tables.hpp"
#include "tfhepp2/ir/passes/narrow.hpp"
#include "tfhepp2/ir/passes/recognise_carries.hpp"
#include "tfhepp2/ir/passes/share_carries.hpp"
#include "tfhepp2/ir/passes/share_comparisons.hpp"
#include "tfhepp2/ir/passes/split_sums.hpp"

namespace tfhepp2::detail {

/// The first three give equal programs one form. The last four hide patterns from the others.
inline constexpr std::array integer_passes{Pass{"collect_sums", 1, collect_sums},
                                           Pass{"recognise_carries", 1, recognise_carries},
                                           Pass{"choose_terms", 1, choose_terms},
                                           Pass{"fuse_tables", 1, fuse_tables},
                                           Pass{"share_carries", 1, share_carries},
                                           Pass{"rank_bytes", 1, rank_bytes},
                                           Pass{"share_comparisons", 1, share_comparisons},
                                           Pass{"narrow", 1, narrow},
                                           Pass{"split_sums", 1, split_sums},
                                           Pass{"fuse_bits", 1, fuse_bits}};

inline WideInteger clear_flag(bool holds) { return WideInteger::of(holds ? 1 : 0); }

/// The bound of a result that is one of the operands.
inline std::uint64_t largest_bound(Bounds in) { return *std::max_element(in.begin(), in.end()); }

}  // namespace tfhepp2::detail
