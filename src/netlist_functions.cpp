// The large functions that are no templates, of netlists; see base/compiled.hpp. Each header comes before its
// definitions.

#include "tfhepp2/netlist/netlist.hpp"
#include "tfhepp2/netlist/netlist.inl"
