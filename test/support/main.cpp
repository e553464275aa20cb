// The entry point for Catch2 version 2, whose packages do not all ship one.

#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>
