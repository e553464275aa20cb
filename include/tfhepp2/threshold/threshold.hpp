#pragma once

// Threshold decryption with a trusted dealer; see docs/services.md. A party needs only key_share.hpp.

#include <utility>
#include <vector>

#include "tfhepp2/scheme/client_key.hpp"
#include "tfhepp2/threshold/key_share.hpp"
#include "tfhepp2/threshold/squasher.hpp"

namespace tfhepp2 {

/// All that a dealer hands out.
template <class P>
struct DealtKeys {
  ServerKey<P> server_key;
  SquashingKey<P> squashing_key;
  PublicKey<P> public_key;
  std::vector<KeyShare<P>> shares;  ///< by party
};

namespace detail {

template <class P>
DealtKeys<P> deal_from(const ClientKey<P>& client, const Committee& committee, Keys keys, Random& random) {
  const auto secret = TrlweKey<params::SquashingRing>::generate(random);
  Workspace workspace(default_threads());
  DealtKeys<P> dealt{client.server_key(keys, random),
                     Access::construct<SquashingKey<P>>(
                         client.key_id(), committee,
                         SeededRotationKey<Squashing<P>>::generate(client.lwe_key(), secret, random, workspace)),
                     client.public_key(random),
                     {}};
  for (Pieces& pieces : Pieces::deal(committee, secret.extracted(), random))
    dealt.shares.push_back(Access::construct<KeyShare<P>>(client.key_id(), std::move(pieces)));
  return dealt;
}

}  // namespace detail

/// Makes the keys of a committee. The secrets that they come from are wiped before it returns, so from then on only
/// the committee can decrypt. Throws `RangeError` unless there are 1 to 13 parties, and the threshold is from 1 to
/// that.
template <class P>
DealtKeys<P> deal(const Committee& committee, Keys keys = Keys::none) {
  detail::require_valid<RangeError>(committee);
  Random system;
  return detail::deal_from(ClientKey<P>::generate(), committee, keys, system);
}

/// Deals the secret of `ClientKey::generate(random)`, which is not drawn again if it does not suit requests.
template <class P>
DealtKeys<P> deal(const Committee& committee, Keys keys, Random& random) {
  detail::require_valid<RangeError>(committee);
  return detail::deal_from(ClientKey<P>::generate(random), committee, keys, random);
}

}  // namespace tfhepp2
