// The operations that are set beside other libraries, all on one thread, and the same on two threads.
// A "same" row uses the parameters of TFHE-rs.

#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <fstream>
#include <optional>

#include "bootstraps.hpp"

namespace bench {
namespace {

/// From nothing to an evaluator.
template <class P>
void keygen(benchmark::State& state) {
  std::optional<ClientKey<P>> client;
  std::optional<Evaluator<P>> evaluator;
  Random random;
  for ([[maybe_unused]] auto iteration : state) {
    evaluator.reset();
    client = ClientKey<P>::generate();
    evaluator.emplace(client->server_key(random, 1), EvaluatorOptions{.threads = 1});
  }
  check(state,
        client && evaluator && client->decrypt(evaluator->bind(client->encrypt(true)) & evaluator->constant(true)));
  state.counters["security_bits"] = security_bits<P>;
  state.counters["log2_failure"] = log2_failure<P>;
}

double resident_megabytes() {
#ifdef __GLIBC__
  ::malloc_trim(0);
#endif
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(::sysconf(_SC_PAGESIZE)) / 1e6;
}

/// Expanding a server key, and the resident memory that the evaluator holds once it has bootstrapped.
template <class P>
void expand(benchmark::State& state) {
  const auto client = ClientKey<P>::generate();
  const auto key = client.server_key();
  for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(Evaluator<P>(key, {.threads = 1}).simd());
  const double before = resident_megabytes();
  const Evaluator<P> evaluator(key, {.threads = 1});
  const auto bit = evaluator.bind(client.encrypt(true));
  check(state, client.decrypt(bit & bit));
  state.counters["resident_mb"] = resident_megabytes() - before;
}

using params::FastGates;
using params::FastIntegers;
using params::Gates;
using params::Integers;
using params::paper::TfheRsGates;
using params::paper::TfheRsIntegers;

TFHEPP2_BENCHMARK("compare/pbs4-same", table<TfheRsIntegers, 1>);
TFHEPP2_BENCHMARK("compare/pbs4-same-x64", table<TfheRsIntegers, 64>);
TFHEPP2_BENCHMARK("compare/nand-same", nand_gate<TfheRsGates, 1>);
TFHEPP2_BENCHMARK("compare/nand", nand_gate<Gates, 1>);
TFHEPP2_BENCHMARK("compare/nand-x64", nand_gate<Gates, 64>);
TFHEPP2_BENCHMARK("compare/pbs4", table<Integers, 1>);
TFHEPP2_BENCHMARK("compare/pbs4-x64", table<Integers, 64>);
TFHEPP2_BENCHMARK("compare/standard-pbs4-x64", table<Sized<params::Standard>, 64>);
TFHEPP2_BENCHMARK("compare/fast-nand", nand_gate<FastGates, 1>);
TFHEPP2_BENCHMARK("compare/fast-nand-x64", nand_gate<FastGates, 64>);
TFHEPP2_BENCHMARK("compare/fast-pbs4", table<FastIntegers, 1>);
TFHEPP2_BENCHMARK("compare/fast-pbs4-x64", table<FastIntegers, 64>);
TFHEPP2_BENCHMARK("compare/fast-pbs6-x32", table<params::FastTable6, 32>);
TFHEPP2_BENCHMARK("compare/torus128", table<params::Torus128, 1>);
TFHEPP2_BENCHMARK("compare/keygen", keygen<Sized<Integers>>);

TFHEPP2_BENCHMARK("two_threads/pbs4-same-x64", table<TfheRsIntegers, 64, 2>);
TFHEPP2_BENCHMARK("two_threads/pbs4-x64", table<Integers, 64, 2>);
TFHEPP2_BENCHMARK("two_threads/fast-pbs4-x64", table<FastIntegers, 64, 2>);
TFHEPP2_BENCHMARK("two_threads/nand-x64", nand_gate<Gates, 64, 2>);

TFHEPP2_BENCHMARK("expand/TfheRsIntegers", expand<Sized<TfheRsIntegers>>);
TFHEPP2_BENCHMARK("expand/Integers", expand<Sized<Integers>>);
TFHEPP2_BENCHMARK("expand/FastIntegers", expand<Sized<FastIntegers>>);

}  // namespace
}  // namespace bench
