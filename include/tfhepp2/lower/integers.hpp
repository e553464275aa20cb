#pragma once

// The definitions of all operations that ir/operations.hpp declares.

#include "tfhepp2/lower/gates.hpp"
#include "tfhepp2/lower/tables/clear_digits.hpp"

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/lower/definitions/arithmetic.inl"
#include "tfhepp2/lower/definitions/bits.inl"
#include "tfhepp2/lower/definitions/choices.inl"
#include "tfhepp2/lower/definitions/comparisons.inl"
#include "tfhepp2/lower/definitions/lists.inl"
#endif
