#include <tfhepp2/server.hpp>

unsigned square_of(unsigned value) {  // NOLINT(misc-use-internal-linkage)
  using P = tfhepp2::params::insecure::TinyIntegers;
  const auto client = tfhepp2::ClientKey<P>::generate();
  const tfhepp2::Evaluator<P> evaluator(client.server_key());
  const auto x = evaluator.bind(client.encrypt(tfhepp2::Small<4>(value)));
  return client.decrypt(lookup(x, [](unsigned v) { return v * v % 16; }));
}
