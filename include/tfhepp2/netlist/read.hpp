#pragma once

#include <string_view>

#include "tfhepp2/base/compiled.hpp"
#include "tfhepp2/netlist/aiger.hpp"
#include "tfhepp2/netlist/blif.hpp"
#include "tfhepp2/netlist/bristol.hpp"

namespace tfhepp2::detail {

/// Tells the format by the first word.
TFHEPP2_RARE inline Design read_design(std::string_view contents, std::string_view name) {
  Lines lines(contents, name);
  lines.place.limit(contents.size(), most_netlist_bytes, "bytes");
  lines.expect("a netlist begins");
  const std::string_view first = lines.words[0];
  if (first == "aag" || first == "aig") return AigerReader(lines).read();
  if (first.starts_with('.')) return BlifReader(lines, contents.substr(0, contents.size() - lines.rest.size())).read();
  if (first[0] >= '0' && first[0] <= '9') return BristolReader(lines).read();
  lines.place.fail("this is no Bristol, BLIF or AIGER file: it starts with " + in_quotes(first));
}

}  // namespace tfhepp2::detail
