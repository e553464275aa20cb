#include "tfhepp2/simd/dispatch.hpp"
#include "tfhepp2/simd/instances.hpp"

TFHEPP2_KERNEL_INSTANCES()
