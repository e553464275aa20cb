#pragma once

// What a client needs: keys, encryption, decryption and files, on `params::Integers` and `params::Gates`.
// Any other named set has a header under params/sets/.

#include "tfhepp2/base/version.hpp"
#include "tfhepp2/io/bytes.hpp"
#include "tfhepp2/precompiled/client.hpp"
#include "tfhepp2/runtime/mistakes.hpp"
