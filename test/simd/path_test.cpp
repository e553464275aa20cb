#include "tfhepp2/simd/path.hpp"

#include <cstdlib>
#include <string>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/sampling.hpp"

namespace {

using namespace tfhepp2;

std::string chosen_with(const std::string& name) {
  return test::in_child_process([&] {
    ::setenv("TFHEPP2_SIMD", name.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): the child has one thread
    try {
      return std::string(to_string(default_simd()));
    } catch (const SimdError& error) {
      return std::string("SimdError: ") + error.what();
    }
  });
}

TEST_CASE("the fastest path is the default, and TFHEPP2_SIMD overrides it", "[fork]") {
  CHECK(chosen_with("") == to_string(test::supported_paths().back()));
  for (const Simd path : all_simd_paths) {
    const std::string name(to_string(path));
    CHECK(chosen_with(name) ==
          (is_supported(path) ? name : "SimdError: this CPU cannot run the SIMD path '" + name + "'"));
  }
  CHECK(chosen_with("AVX3") == "SimdError: TFHEPP2_SIMD is 'AVX3'; expected avx512, avx2 or portable");
}

}  // namespace
