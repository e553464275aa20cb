#include <filesystem>
#include <iostream>
#include <tfhepp2/client.hpp>
using namespace tfhepp2;
using P = params::Standard;

int main(int argc, char** /*argv*/) {  // NOLINT(*-exception-escape)
  if (argc == 1) {
    if (!std::filesystem::exists("client.key")) save_secret("client.key", ClientKey<P>::generate());
    const auto client = load<ClientKey<P>>("client.key");
    save("server.key", client.server_key());
    save("a.ct", client.encrypt(std::uint32_t{40}));
  } else {  // with any argument, once the server has run
    std::cout << load<ClientKey<P>>("client.key").decrypt(load<PackedList<std::uint32_t, P>>("out.ct"))[0] << '\n';
  }
}
