// The large functions that are no templates; see base/compiled.hpp.

#include "tfhepp2/integer/arithmetic.inl"
#include "tfhepp2/integer/comparison.inl"
#include "tfhepp2/integer/numeral.inl"
#include "tfhepp2/integer/schedule.inl"
#include "tfhepp2/integer/shifts.inl"
#include "tfhepp2/io/load.inl"
#include "tfhepp2/io/save.inl"
