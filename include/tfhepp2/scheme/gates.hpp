#pragma once

// The gates are in boolean/gates.hpp. Programs may include them by this path too.

#include "tfhepp2/boolean/gates.hpp"  // IWYU pragma: export
