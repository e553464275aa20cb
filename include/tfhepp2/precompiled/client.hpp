#pragma once

// What tfhepp2::precompiled holds of a client, for each default set. `prefix` is `extern` where the instances are used,
// and nothing where they are compiled. Only a function that is defined outside its class can be left to the library.

#include <cstddef>
#include <span>

#include "tfhepp2/params/sets/fast_integers.hpp"
#include "tfhepp2/params/sets/gates.hpp"
#include "tfhepp2/params/sets/insecure/tiny.hpp"
#include "tfhepp2/params/sets/integers.hpp"
#include "tfhepp2/params/sets/standard.hpp"
#include "tfhepp2/scheme/client_key.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TFHEPP2_CLIENT_INSTANCES(prefix, P)                                                                           \
  prefix template detail::ClientSecrets<P>::ClientSecrets(detail::SecretSeed, bool);                                  \
  prefix template ServerKey<P> detail::make_server_key(const detail::ClientSecrets<P>&, Random&, std::size_t);        \
  prefix template ServerKey<P> detail::make_server_key(const detail::ClientSecrets<P>&, Keys, Random&, std::size_t);  \
  prefix template SeededBootstrapKey<P> SeededBootstrapKey<P>::generate(                                              \
      const TlweKey<P::Lwe>&, const TrlweKey<P::Ring>&, Random&, Workspace&);                                         \
  prefix template void detail::Serializer<ServerKey<P>>::write(detail::Writer&, const ServerKey<P>&);                 \
  prefix template ServerKey<P> detail::Serializer<ServerKey<P>>::read(detail::Reader&);                               \
  prefix template PublicKey<P>::PublicKey(const KeyId&, const TrlweKey<P::Ring>&, const detail::Entropy&);            \
  prefix template void PublicKey<P>::append(detail::RoundedSlots<P::Ring>&, std::span<const P::Ring::Torus>, Random&) \
      const;                                                                                                          \
  prefix template class detail::SeededTlwes<RestingLwe<P>>;
// NOLINTEND(bugprone-macro-parentheses)

#ifdef TFHEPP2_PRECOMPILED
namespace tfhepp2 {
TFHEPP2_CLIENT_INSTANCES(extern, params::Gates)
TFHEPP2_CLIENT_INSTANCES(extern, params::Integers)
TFHEPP2_CLIENT_INSTANCES(extern, params::FastIntegers)
TFHEPP2_CLIENT_INSTANCES(extern, params::Standard)
TFHEPP2_CLIENT_INSTANCES(extern, params::insecure::TinyIntegers)
TFHEPP2_CLIENT_INSTANCES(extern, params::insecure::TinyStandard)
}  // namespace tfhepp2
#endif
