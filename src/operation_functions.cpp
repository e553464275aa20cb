// The large functions that are no templates, of the operations on flags and integers; see base/compiled.hpp. Each
// header comes before its definitions.

#include "tfhepp2/lower/definitions/arithmetic.inl"
#include "tfhepp2/lower/definitions/bits.inl"
#include "tfhepp2/lower/definitions/choices.inl"
#include "tfhepp2/lower/definitions/comparisons.inl"
#include "tfhepp2/lower/definitions/gates.inl"
#include "tfhepp2/lower/definitions/lists.inl"
#include "tfhepp2/lower/tables/wide_table.hpp"
#include "tfhepp2/lower/tables/wide_table.inl"
