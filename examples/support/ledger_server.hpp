#pragma once

// The server of the example `ledger`. Each tenant has a folder, named by the identifier of its key, with its server key
// and its balances. The server learns which accounts a request names, and nothing of any amount or balance.

#include <tfhepp2/server.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ledger {

using namespace tfhepp2;
using P = params::Standard;
using Money = Decimal<12, 2>;
using Amounts = CompactList<Money, P>;
using Balances = StoredList<Money, P>;

inline constexpr std::size_t most_amounts = 1000;
inline constexpr std::size_t most_request_bytes = 4'000'000;

class Server {
 public:
  Server(std::filesystem::path folder, std::uint64_t most_rotations)
      : folder_(std::move(folder)), most_rotations_(most_rotations) {}

  /// Without accounts, it opens one for each amount. Otherwise the first account pays an amount to each of the others.
  /// The reply says for each amount whether it was booked. If this throws, no balance has changed.
  std::vector<std::byte> answer(std::span<const std::byte> body, const std::vector<std::size_t>& accounts) {
    const KeyId tenant = inspect(body).key_id;
    const std::filesystem::path file = folder_ / to_string(tenant) / "balances";
    const Evaluator<P> request(evaluator_of(tenant), {.deferred = true});
    const auto upload = from_bytes<Amounts>(body, {.max_bytes = most_request_bytes});
    if (upload.empty() || upload.size() > most_amounts) throw SizeError("a request has from 1 to 1,000 amounts");
    if (!accounts.empty() && accounts.size() != upload.size() + 1) throw SizeError("each amount needs one payee");
    Balances balances = exists(file) ? load<Balances>(file) : request.store(std::vector<Encrypted<Money, P>>());

    const Changes changes =
        accounts.empty() ? open(request.bind(upload)) : pay(request, request.bind(upload), balances, accounts);
    if (const std::uint64_t rotations = request.cost().rotations; rotations > most_rotations_)
      throw RangeError("the request would take " + std::to_string(rotations) + " rotations, and the limit is " +
                       std::to_string(most_rotations_));

    const Balances stored = request.store(changes.balances);
    accounts.empty() ? balances.append(stored) : balances.set(changes.accounts, stored);
    std::vector<std::byte> reply = to_bytes(request.pack(changes.booked));
    save(file, balances);  // a kill at any moment leaves the old file or the new one, whole
    return reply;
  }

 private:
  struct Changes {
    std::vector<std::size_t> accounts;
    std::vector<Encrypted<Money, P>> balances;
    std::vector<Encrypted<bool, P>> booked;
  };

  static Changes open(const std::vector<Encrypted<Money, P>>& amounts) {
    Changes changes;
    for (const auto& amount : amounts) {
      changes.booked.push_back(amount >= 0);
      changes.balances.push_back(max(amount, 0));
    }
    return changes;
  }

  /// No balance is negative, so a sum that wraps is.
  static Changes pay(const Evaluator<P>& request, const std::vector<Encrypted<Money, P>>& amounts,
                     const Balances& balances, const std::vector<std::size_t>& accounts) {
    std::map<std::size_t, Encrypted<Money, P>> live;
    for (const std::size_t account : accounts) live[account] = request.bind(balances, account);
    Changes changes;
    for (std::size_t i = 0; i < amounts.size(); ++i) {
      auto& from = live[accounts[0]];
      auto& to = live[accounts[i + 1]];
      changes.booked.push_back((amounts[i] >= 0) & (amounts[i] <= from) & (to + amounts[i] >= 0));
      const auto moved = select(changes.booked.back(), amounts[i], 0);
      from -= moved;
      to += moved;
    }
    for (const auto& [account, balance] : live) {
      changes.accounts.push_back(account);
      changes.balances.push_back(balance);
    }
    return changes;
  }

  /// A tenant's keys are expanded for its first request, and all later ones share them.
  const Evaluator<P>& evaluator_of(const KeyId& tenant) {
    if (!evaluators_.contains(tenant)) {
      const std::filesystem::path key = folder_ / to_string(tenant) / "server.key";
      if (!exists(key)) throw KeyMismatchError("no tenant has the key " + to_string(tenant));
      evaluators_.emplace(tenant, load<ServerKey<P>>(key));
    }
    return evaluators_.at(tenant);
  }

  std::filesystem::path folder_;
  std::uint64_t most_rotations_;
  std::unordered_map<KeyId, Evaluator<P>> evaluators_;
};

}  // namespace ledger
