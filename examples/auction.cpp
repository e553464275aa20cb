// A sealed-bid auction in which the winner pays the second price. Each command is one party's, and they only exchange
// files. Nobody can read a bid: two of the three members of a committee open the winner and the price, and nothing
// else.

#include <tfhepp2/params/sets/fast_integers.hpp>
#include <tfhepp2/server.hpp>
#include <tfhepp2/threshold/threshold.hpp>

#include <cstdint>
#include <filesystem>
#include <iostream>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/arguments.hpp"

namespace {

using namespace tfhepp2;
using P = params::FastIntegers;
using Path = std::filesystem::path;
using Bid = CompactList<std::uint32_t, P>;
using Outcome = SquashedList<std::pair<std::uint16_t, std::uint32_t>, P>;  // the winner's place, and the price

constexpr std::string_view usage = R"(usage: auction deal FOLDER                       the dealer writes all keys there
       auction bid PUBLIC_KEY AMOUNT BID         a bidder seals an amount
       auction settle SERVER_KEY SQUASHING_KEY OUTCOME BID BID...   the server finds the outcome; it needs 4 GB
       auction open SHARE OUTCOME PART           a member of the committee decrypts it in part
       auction announce OUTCOME PART PART...     anyone joins the parts
Bidders are numbered from 1, in the order of their bids. Of equal bids, the first wins.
)";

void deal_keys(const Path& folder) {
  create_directories(folder);
  if (exists(folder / "public.key")) throw IoError("'" + folder.string() + "' already holds the keys of an auction");
  const DealtKeys<P> keys = deal<P>({.threshold = 2, .parties = 3});
  // The shares go first: if those of an earlier deal are there, this throws before its other keys are replaced.
  for (const KeyShare<P>& share : keys.shares)
    save_secret(folder / ("share" + std::to_string(share.party()) + ".key"), share);
  save(folder / "server.key", keys.server_key);
  save(folder / "squashing.key", keys.squashing_key);
  save(folder / "public.key", keys.public_key);
}

void settle(const Path& server_key, const Path& squashing_key, const Path& outcome,
            std::span<const std::string_view> files) {
  if (files.size() > UINT16_MAX) throw example::UsageError("there are at most 65,535 bidders");
  const Evaluator<P> server(load<ServerKey<P>>(server_key), {.deferred = true});
  std::vector<std::pair<Encrypted<std::uint16_t, P>, Encrypted<std::uint32_t, P>>> bids;
  for (const Path file : files) {
    const auto bid = load<Bid>(file, {.max_bytes = 1U << 20U});
    if (bid.size() != 1 || bid.key_id() != server.key_id())
      throw RangeError("'" + file.string() + "' is not one bid of this auction");
    bids.emplace_back(server.constant(static_cast<std::uint16_t>(bids.size() + 1)), server.bind(bid)[0]);
  }

  // Only the winner and the price are kept, so the highest bid is never made ready to be opened.
  const auto result = [&] {
    const auto best = top_k(bids, 2, [](const auto& bid) { return bid.second; });
    return std::pair{best[0].first, best[1].second};
  }();
  std::cout << server.cost() << '\n' << std::flush;
  server.run({.progress = ProgressBar("settling")});
  save(outcome, Squasher<P>(server, load<SquashingKey<P>>(squashing_key)).squash(result));
}

void announce(const Path& outcome, std::span<const std::string_view> files) {
  std::vector<PartialDecryption<P>> parts;
  for (const Path file : files) parts.push_back(load<PartialDecryption<P>>(file));
  for (const auto& [winner, price] : combine(load<Outcome>(outcome), parts))
    std::cout << "bidder " << winner << " wins, and pays " << price << '\n';
}

void run_command(const example::Arguments& words) {
  const std::string_view command = words.empty() ? "" : words[0];
  if (command == "deal" && words.size() == 2) {
    deal_keys(words[1]);
  } else if (command == "bid" && words.size() == 4) {
    const auto amount = example::parse_number<std::uint32_t>("AMOUNT", words[2], 0, UINT32_MAX);
    save(Path(words[3]), load<PublicKey<P>>(Path(words[1])).encrypt_compact(amount));
  } else if (command == "settle" && words.size() >= 6) {
    settle(words[1], words[2], words[3], std::span(words).subspan(4));
  } else if (command == "open" && words.size() == 4) {
    save(Path(words[3]), load<KeyShare<P>>(Path(words[1])).decrypt(load<Outcome>(Path(words[2]))));
  } else if (command == "announce" && words.size() >= 3) {
    announce(words[1], std::span(words).subspan(2));
  } else {
    throw example::UsageError("expected one of these commands, with its files");
  }
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, run_command); }
