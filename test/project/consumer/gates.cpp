#include <tfhepp2/server.hpp>

#include <iostream>

extern unsigned square_of(unsigned value);  // in table.cpp, on another set

int main() try {
  using P = tfhepp2::params::insecure::TinyGates;
  const auto client = tfhepp2::ClientKey<P>::generate();
  const tfhepp2::Evaluator<P> evaluator(client.server_key());
  const auto bit = evaluator.bind(client.encrypt(true));
  std::cout << client.decrypt(bit & bit) << client.decrypt(bit ^ bit) << ' ' << square_of(3) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
