#include "tfhepp2/precompiled/server.hpp"

namespace tfhepp2 {
TFHEPP2_CLIENT_INSTANCES(, params::Integers)
TFHEPP2_SWITCH_INSTANCE(, params::Integers)
TFHEPP2_SERVER_INSTANCES(, params::Integers)
TFHEPP2_INTEGER_INSTANCES(, params::Integers)
}  // namespace tfhepp2
