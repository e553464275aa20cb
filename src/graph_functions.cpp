// The large functions that are no templates, of files, graphs and runs; see base/compiled.hpp. Each header comes before
// its definitions.

#include "tfhepp2/graph/cost.hpp"
#include "tfhepp2/graph/cost.inl"
#include "tfhepp2/graph/graph.hpp"
#include "tfhepp2/graph/graph.inl"
#include "tfhepp2/graph/noise.inl"
#include "tfhepp2/graph/passes/merge_equal.inl"
#include "tfhepp2/io/load.hpp"
#include "tfhepp2/io/load.inl"
#include "tfhepp2/io/save.hpp"
#include "tfhepp2/io/save.inl"
#include "tfhepp2/lower/blocks.hpp"
#include "tfhepp2/lower/definitions/blocks.inl"
#include "tfhepp2/lower/definitions/uploads.inl"
#include "tfhepp2/runtime/record.hpp"
#include "tfhepp2/runtime/record.inl"
