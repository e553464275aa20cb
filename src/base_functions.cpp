// The functions that need heavy headers: the hashes, AES and threads; see base/compiled.hpp. Each header comes before
// its definitions.

#include "tfhepp2/base/digest.hpp"
#include "tfhepp2/base/digest.inl"
#include "tfhepp2/base/parallel.hpp"
#include "tfhepp2/base/parallel.inl"
#include "tfhepp2/random/key_stream.hpp"
#include "tfhepp2/random/key_stream.inl"
