#pragma once

#include "tfhepp2/base/wide_integer.hpp"
#include "tfhepp2/runtime/value.hpp"

namespace tfhepp2::detail {

/// An operand as a number.
struct IntegerOperand {
  const Handle* handle;  ///< null if it is clear
  IntegerShape shape;
  bool is_small = false;
  WideInteger clear = {};
};

}  // namespace tfhepp2::detail
