#pragma once

#include "tfhepp2/base/wide_integer.hpp"
#include "tfhepp2/runtime/value.hpp"
#include "tfhepp2/scheme/values.hpp"

namespace tfhepp2::detail {

/// An operand as a number.
struct IntegerOperand {
  const Handle* handle;  ///< null if it is clear
  IntegerShape shape;
  bool is_small = false;
  WideInteger clear = {};
  bool is_addend = false;

  static IntegerOperand of(const Handle& handle, const ValueType& type) {
    return {&handle, type.shape(), type.kind == ValueKind::small, {}, type.is_addend()};
  }
};

}  // namespace tfhepp2::detail
