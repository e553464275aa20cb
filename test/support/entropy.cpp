#include "entropy.hpp"

#include <sys/random.h>

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace {
std::atomic<bool> failing{false};  // NOLINT(*-avoid-non-const-global-variables)
}  // namespace

extern "C" int getentropy(void* buffer, std::size_t length) {  // NOLINT(*-inconsistent-declaration-parameter-name)
  if (!failing) return ::getrandom(buffer, length, 0) < 0 ? -1 : 0;
  errno = ENOSYS;
  return -1;
}

void test::without_entropy(const std::function<void()>& body) {
  struct Restore {
    ~Restore() { failing = false; }
  } const restore;
  failing = true;
  body();
}
