#pragma once

// entropy.cpp stands in for the C library's `getentropy` in every test program.

#include <functional>

namespace test {

/// Runs `body` on a system that has no entropy to give.
void without_entropy(const std::function<void()>& body);

}  // namespace test
