#include "tfhepp2/base/buffer.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "support/catch.hpp"
#include "support/heap.hpp"

namespace {

using namespace tfhepp2;
using detail::Buffer;
using detail::SecretBuffer;

TEST_CASE("a buffer is zeroed and aligned, and its copies are its own") {
  for (const std::size_t size : {1U, 1000U, 3'000'000U}) {
    Buffer<std::uint32_t> buffer(size);
    CHECK(reinterpret_cast<std::uintptr_t>(buffer.data()) % 64 == 0);
    CHECK(std::ranges::count(buffer.span(), 0U) == static_cast<std::ptrdiff_t>(size));
    Buffer<std::uint32_t> copy(7);
    buffer.span().back() = 1;
    copy = buffer;
    buffer.span().back() = 2;
    CHECK(copy.size() == size);
    CHECK(copy.span().back() == 1);
  }
  CHECK_THROWS_AS(Buffer<std::uint64_t>(SIZE_MAX / 4), std::bad_alloc);
}

TEST_CASE("a buffer that was moved from throws, until it is assigned to") {
  Buffer<int> from(4);
  const Buffer<int> to(std::move(from));
  CHECK_THROWS_AS(from.data(), EmptyError);  // NOLINT(*-use-after-move, *.Move)
  from = to;
  CHECK(from.span().size() == 4);
}

template <class AnyBuffer>
bool is_wiped() {
  std::optional<AnyBuffer> buffer(std::in_place, 100);
  std::ranges::fill(buffer->span(), 0x55);
  return test::released_as_zeros(buffer->data(), 100 * sizeof(int), [&] { buffer.reset(); });
}

TEST_CASE("a secret buffer is move-only and wiped") {
  STATIC_REQUIRE(!std::is_copy_constructible_v<SecretBuffer<int>>);
  STATIC_REQUIRE(!std::is_copy_assignable_v<SecretBuffer<int>>);
  CHECK(is_wiped<SecretBuffer<int>>());
  CHECK_FALSE(is_wiped<Buffer<int>>());
}

}  // namespace
