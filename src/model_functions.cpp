// The large functions that are no templates, of linear values and models; see base/compiled.hpp. Each header comes
// before its definitions.

#include "tfhepp2/linear/linear_reading.hpp"
#include "tfhepp2/linear/linear_reading.inl"
#include "tfhepp2/linear/linear_value.hpp"
#include "tfhepp2/linear/linear_value.inl"
#include "tfhepp2/model/description.hpp"
#include "tfhepp2/model/description.inl"
#include "tfhepp2/model/layers.hpp"
#include "tfhepp2/model/layers.inl"
#include "tfhepp2/model/quantiser.hpp"
#include "tfhepp2/model/quantiser.inl"
#include "tfhepp2/model/tree_nodes.hpp"
#include "tfhepp2/model/tree_nodes.inl"
#include "tfhepp2/model/trees.hpp"
#include "tfhepp2/model/trees.inl"
