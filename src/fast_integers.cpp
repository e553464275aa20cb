#include "tfhepp2/precompiled/server.hpp"

namespace tfhepp2 {
TFHEPP2_CLIENT_INSTANCES(, params::FastIntegers)
TFHEPP2_SERVER_INSTANCES(, params::FastIntegers)
TFHEPP2_LADDER_INSTANCE(, params::FastIntegers)
TFHEPP2_INTEGER_INSTANCES(, params::FastIntegers)
}  // namespace tfhepp2
