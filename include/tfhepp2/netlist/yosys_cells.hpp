#pragma once

// The cells and constants that Yosys names in a BLIF file without defining them.

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace tfhepp2::detail {

/// A cover with the output `Y`. Each input is one letter, and the rows stand end to end.
struct YosysGate {
  std::string_view name;
  std::string_view inputs;
  std::string_view rows;
  bool lists_zeros = false;
};

inline constexpr std::array<YosysGate, 16> yosys_gates{{{"$_BUF_", "A", "1"},
                                                        {"$_NOT_", "A", "0"},
                                                        {"$_AND_", "AB", "11"},
                                                        {"$_NAND_", "AB", "11", true},
                                                        {"$_OR_", "AB", "00", true},
                                                        {"$_NOR_", "AB", "00"},
                                                        {"$_XOR_", "AB", "0110"},
                                                        {"$_XNOR_", "AB", "0110", true},
                                                        {"$_ANDNOT_", "AB", "10"},
                                                        {"$_ORNOT_", "AB", "01", true},
                                                        {"$_MUX_", "ABS", "1-0-11"},
                                                        {"$_NMUX_", "ABS", "1-0-11", true},
                                                        {"$_AOI3_", "ABC", "11---1", true},
                                                        {"$_OAI3_", "ABC", "1-1-11", true},
                                                        {"$_AOI4_", "ABCD", "11----11", true},
                                                        {"$_OAI4_", "ABCD", "00----00"}}};

/// `write_blif -impltf` leaves them undriven.
inline bool is_yosys_constant(std::string_view name) { return name == "$false" || name == "$true" || name == "$undef"; }

/// How to get a file without this cell, as the end of a message.
inline std::string advice_on_cell(std::string_view cell) {
  constexpr std::array<std::string_view, 6> checks{"$assert", "$assume", "$check", "$cover", "$fair", "$live"};
  if (!cell.starts_with('$')) return "";
  if (std::find(checks.begin(), checks.end(), cell) != checks.end()) return ": let Yosys run chformal -remove";
  if (cell == "$_DFF_P_" || cell == "$_DFF_N_" || cell == "$_FF_")
    return ": run write_blif without -icells, which drops the initial values of flip-flops";
  return ": let Yosys run synth, async2sync and dffunmap";
}

}  // namespace tfhepp2::detail
