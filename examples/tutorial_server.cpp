#include <tfhepp2/server.hpp>
using namespace tfhepp2;
using P = params::Standard;

int main() {  // NOLINT(*-exception-escape)
  const Evaluator<P> evaluator(load<ServerKey<P>>("server.key"), {.deferred = true});
  auto a = evaluator.bind(load<Ciphertext<std::uint32_t, P>>("a.ct"));
  save("out.ct", evaluator.pack(select(a > 10U, a * a, a + 2U)));
}
