#pragma once

// The release of the library, for `#if`. The CMake project reads it from here.

// NOLINTBEGIN(modernize-macro-to-enum)
#define TFHEPP2_VERSION_MAJOR 1
#define TFHEPP2_VERSION_MINOR 2
#define TFHEPP2_VERSION_PATCH 0
// NOLINTEND(modernize-macro-to-enum)
