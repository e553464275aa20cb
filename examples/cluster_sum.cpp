// Adds up the bytes of a file that stays encrypted with AES, over the ranks of an MPI program.

#include <tfhepp2/interop/mpi.hpp>
#include <tfhepp2/tfhepp2.hpp>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/hex.hpp"

namespace {

using namespace tfhepp2;
using P = params::Integers;

constexpr std::string_view usage = R"(usage: mpirun -n RANKS --bind-to none cluster_sum FILE KEY_HEX IV_HEX
FILE comes from: openssl enc -aes-128-ctr -K KEY_HEX -iv IV_HEX -in TEXT -out FILE
Only rank 0 reads it. Each 16 bytes take a few seconds on one rank.
)";

/// Where a piece of the file starts, and its bytes.
using Job = std::pair<std::uint64_t, std::vector<std::uint8_t>>;

/// One piece for each rank, in whole blocks of AES.
std::vector<Job> read_jobs(const std::filesystem::path& path, std::uint64_t ranks) {
  const std::uint64_t size = std::filesystem::file_size(path);
  const std::uint64_t piece = (size + 16 * ranks - 1) / (16 * ranks) * 16;
  std::ifstream file(path, std::ios::binary);
  std::vector<Job> jobs;
  for (std::uint64_t offset = 0; offset < size; offset += piece) {
    auto& bytes = jobs.emplace_back(offset, std::min(piece, size - offset)).second;
    if (!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
      throw IoError("cannot read '" + path.string() + "'");
  }
  return jobs;
}

void add_up(const example::Arguments& arguments) {
  if (arguments.size() != 3) throw example::UsageError("expected a file, a key and an IV");
  const AesBlock aes_key = example::parse_block("the key", arguments[1]);
  const AesBlock counter = example::parse_block("the IV", arguments[2]);

  // The root plays the client too. Its secret stays there.
  const Cluster cluster;
  std::optional<ClientKey<P>> client;
  std::vector<Job> jobs;
  const auto keys = cluster.broadcast([&] {
    jobs = read_jobs(arguments[0], static_cast<std::uint64_t>(cluster.size()));
    client = ClientKey<P>::generate();
    return std::pair(client->server_key(Keys::aes), encrypt_aes_key(*client, aes_key));
  });
  const auto evaluator = cluster.run([&] { return Evaluator<P>(keys.first); });
  const auto aes = cluster.run([&] { return Aes<P>(evaluator, keys.second); });

  const auto sums = cluster.map(jobs, [&](const Job& job) {
    auto total = evaluator.constant(0U);
    ProgressBar bar("rank " + std::to_string(cluster.rank()));
    for (std::size_t done = 0; done < job.second.size(); done += 256) {  // few encrypted bytes are held at a time
      const auto bytes = std::span(job.second).subspan(done, std::min<std::size_t>(256, job.second.size() - done));
      const auto progress = [&](std::uint64_t more) { bar(done + more, job.second.size()); };
      total += sum<unsigned>(aes.transcipher(bytes, counter, {.offset = job.first + done, .progress = progress}));
    }
    return total;
  });
  if (!client) return;
  const auto total = sums.empty() ? evaluator.constant(0U) : sum(evaluator.bind(sums));
  std::cout << sums.size() << " of " << cluster.size() << " ranks had work, and the bytes add up to "
            << client->decrypt(total) << '\n';
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, add_up); }
