#include "tfhepp2/precompiled/server.hpp"

namespace tfhepp2 {
TFHEPP2_CLIENT_INSTANCES(, params::insecure::TinyIntegers)
TFHEPP2_SWITCH_INSTANCE(, params::insecure::TinyIntegers)
TFHEPP2_SERVER_INSTANCES(, params::insecure::TinyIntegers)
TFHEPP2_INTEGER_INSTANCES(, params::insecure::TinyIntegers)

TFHEPP2_CLIENT_INSTANCES(, params::insecure::TinyStandard)
TFHEPP2_SWITCH_INSTANCE(, params::insecure::TinyStandard)
TFHEPP2_SERVER_INSTANCES(, params::insecure::TinyStandard)
TFHEPP2_LADDER_INSTANCE(, params::insecure::TinyStandard)
}  // namespace tfhepp2
