#include <benchmark/benchmark.h>
#include <tfhepp2/simd/path.hpp>

#include <cstddef>
#include <iostream>
#include <string>

#include "harness.hpp"

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::AddCustomContext("tfhepp2_simd", std::string(to_string(tfhepp2::default_simd())));
  // The harness's own warning about a debug build describes its library, not this program.
#ifdef __OPTIMIZE__
  benchmark::AddCustomContext("tfhepp2_build", "optimised, " __VERSION__);
#else
  benchmark::AddCustomContext("tfhepp2_build", "NOT optimised, " __VERSION__);
#endif
  benchmark::SetDefaultTimeUnit(benchmark::kMillisecond);
  const std::size_t matched = benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return matched == 0 || bench::any_wrong ? 1 : 0;
} catch (const tfhepp2::Error& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 1;
}
