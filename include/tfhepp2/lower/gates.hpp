#pragma once

// The definitions of the operations on flags that ir/operations.hpp declares.

#include "tfhepp2/ir/operations.hpp"

#ifndef TFHEPP2_PRECOMPILED
#include "tfhepp2/lower/definitions/gates.inl"
#endif
