// A bootstrap on each named set that compare.cpp leaves out, beside the cost model's prediction.

#include "bootstraps.hpp"

namespace bench {
namespace {

TFHEPP2_BENCHMARK("set/Table2", table<params::Table2, 1>);
TFHEPP2_BENCHMARK("set/Table2-x32", table<params::Table2, 32>);
TFHEPP2_BENCHMARK("set/Table3", table<params::Table3, 1>);
TFHEPP2_BENCHMARK("set/Table3-x32", table<params::Table3, 32>);
TFHEPP2_BENCHMARK("set/Table4", table<params::Table4, 1>);
TFHEPP2_BENCHMARK("set/Table4-x32", table<params::Table4, 32>);
TFHEPP2_BENCHMARK("set/Table5", table<params::Table5, 1>);
TFHEPP2_BENCHMARK("set/Table5-x32", table<params::Table5, 32>);
TFHEPP2_BENCHMARK("set/Table6", table<params::Table6, 1>);
TFHEPP2_BENCHMARK("set/Table6-x32", table<params::Table6, 32>);
TFHEPP2_BENCHMARK("set/FastTable5", table<params::FastTable5, 1>);
TFHEPP2_BENCHMARK("set/FastTable5-x32", table<params::FastTable5, 32>);
TFHEPP2_BENCHMARK("set/FastTable6", table<params::FastTable6, 1>);
TFHEPP2_BENCHMARK("set/TfheLibrary", nand_gate<params::paper::TfheLibrary, 1>);

}  // namespace
}  // namespace bench
