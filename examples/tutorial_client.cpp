#include <iostream>
#include <tfhepp2/client.hpp>
using namespace tfhepp2;
using P = params::Integers;

int main(int argc, char** /*argv*/) {  // NOLINT(*-exception-escape)
  if (argc == 1) {
    const auto client = ClientKey<P>::generate();
    save_secret("client.key", client);
    save("server.key", client.server_key());
    save("a.ct", client.encrypt(std::uint32_t{40}));
  } else {  // with any argument, once the server has run
    std::cout << load<ClientKey<P>>("client.key").decrypt(load<Ciphertext<std::uint32_t, P>>("out.ct")) << '\n';
  }
}
