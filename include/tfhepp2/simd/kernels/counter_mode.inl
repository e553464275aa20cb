// AES-256-CTR, written once over a vector of blocks; see vector_aes.hpp.

/// Fills `bytes` with the key stream whose counter starts at `row` * 2^64 + `first`, while `upcoming` is prefetched.
inline void write_key_stream(std::span<std::byte> bytes, const AesRoundKeys& keys, std::uint64_t row,
                             std::uint64_t first, std::span<const std::byte> upcoming) {
  std::byte* const out = bytes.data();
  const std::size_t size = bytes.size();
  constexpr std::size_t in_flight = 8;
  constexpr std::size_t blocks = sizeof(Blocks) / 16;
  Blocks counter{};
  Blocks step{};
  for (std::size_t block = 0; block < blocks; ++block) {
    counter[2 * block] = static_cast<long long>(row);
    counter[2 * block + 1] = static_cast<long long>(first) + static_cast<long long>(block);
    step[2 * block + 1] = blocks;
  }
  for (std::size_t done = 0; done < size; done += in_flight * sizeof(Blocks)) {
    Blocks state[in_flight];
    for (std::size_t i = done; i < done + sizeof state && i < upcoming.size(); i += 64)
      __builtin_prefetch(upcoming.data() + i, 0, 2);
    TFHEPP2_UNROLL
    for (Blocks& each : state) {
      each = first_round(swap_bytes(counter), repeat(keys.data()));
      counter += step;
    }
    TFHEPP2_UNROLL
    for (std::size_t round = 1; round <= 14; ++round) {
      const Blocks key = repeat(keys.data() + 4 * round);
      TFHEPP2_UNROLL
      for (Blocks& each : state) each = round < 14 ? middle_round(each, key) : last_round(each, key);
    }
    if (size - done >= sizeof state) {
      __builtin_memcpy(out + done, state, sizeof state);
    } else {
      __builtin_memcpy(out + done, state, size - done);
    }
  }
}
