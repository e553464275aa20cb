#include "tfhepp2/precompiled/server.hpp"

namespace tfhepp2 {
TFHEPP2_CLIENT_INSTANCES(, params::Standard)
TFHEPP2_SWITCH_INSTANCE(, params::Standard)
TFHEPP2_SERVER_INSTANCES(, params::Standard)
TFHEPP2_LADDER_INSTANCE(, params::Standard)
TFHEPP2_INTEGER_INSTANCES(, params::Standard)
}  // namespace tfhepp2
