// The server of the demo. It computes on the files that demo_client left in FOLDER, and never sees a secret.

#include <tfhepp2/server.hpp>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;
using P = params::Standard;

void serve(const example::Arguments& arguments) {
  if (arguments.size() != 1) throw example::UsageError("expected one folder");
  const std::filesystem::path folder(arguments[0]);
  const Evaluator<P> evaluator(load<ServerKey<P>>(folder / "server.key"), {.threads = 1});
  const auto n = evaluator.bind(load<Ciphertext<std::uint32_t, P>>(folder / "n.ct"));
  const auto a = evaluator.bind(load<Ciphertext<bool, P>>(folder / "a.ct"));
  const auto b = evaluator.bind(load<Ciphertext<bool, P>>(folder / "b.ct"));
  const auto x = evaluator.bind(load<Ciphertext<Small<4>, P>>(folder / "x.ct"));
  const auto y = evaluator.bind(load<Ciphertext<Small<4>, P>>(folder / "y.ct"));

  const auto start = std::chrono::steady_clock::now();
  const auto out = select(n > 10U, n * n, n + 2U);
  const auto both = a & b;
  const auto not_both = nand(a, b);
  const auto either = a | b;
  const auto differ = a ^ b;
  const auto chosen = select(lookup(x, [](unsigned v) { return v >= 8; }), a, b);
  const auto sum = (x + y).ciphertext();
  const auto mapped = lookup(evaluator.bind(sum), [](unsigned v) { return (v * v + 1) % 16; });
  const std::chrono::duration<double, std::milli> elapsed = std::chrono::steady_clock::now() - start;

  save(folder / "out.ct", out);
  save(folder / "and.ct", both);
  save(folder / "nand.ct", not_both);
  save(folder / "or.ct", either);
  save(folder / "xor.ct", differ);
  save(folder / "mux.ct", chosen);
  save(folder / "sum.ct", sum);
  save(folder / "table.ct", mapped);
  std::ofstream report(folder / "report.txt");
  report << "  SIMD path: " << to_string(evaluator.simd()) << "\n  time per bootstrap: " << std::fixed
         << std::setprecision(1) << elapsed.count() / static_cast<double>(evaluator.bootstrap_count())
         << " ms on one thread\n";
  if (!report.flush()) throw IoError("cannot write the report");
  std::cout << "server: evaluated " << evaluator.bootstrap_count() << " bootstraps\n";
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, "usage: demo_server FOLDER\n", serve); }
