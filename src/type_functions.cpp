// The large functions that are no templates, of records, arrays, fixed point, text and AES; see base/compiled.hpp. Each
// header comes before its definitions.

#include "tfhepp2/aes/keyed_cipher.hpp"
#include "tfhepp2/aes/keyed_cipher.inl"
#include "tfhepp2/container/array_operations.hpp"
#include "tfhepp2/container/array_operations.inl"
#include "tfhepp2/container/leaves.hpp"
#include "tfhepp2/container/leaves.inl"
#include "tfhepp2/container/queries.inl"
#include "tfhepp2/fixed/definitions.hpp"
#include "tfhepp2/fixed/definitions.inl"
#include "tfhepp2/text/definitions.hpp"
#include "tfhepp2/text/definitions.inl"
