// The large functions that are no templates, of records, fixed point and text; see base/compiled.hpp. Each header comes
// before its definitions.

#include "tfhepp2/container/leaves.hpp"
#include "tfhepp2/container/leaves.inl"
#include "tfhepp2/fixed/fixed_nodes.hpp"
#include "tfhepp2/fixed/fixed_nodes.inl"
#include "tfhepp2/text/text_nodes.hpp"
#include "tfhepp2/text/text_nodes.inl"
