#include "tfhepp2/precompiled/server.hpp"

namespace tfhepp2 {
TFHEPP2_CLIENT_INSTANCES(, params::Gates)
TFHEPP2_SWITCH_INSTANCE(, params::Gates)
TFHEPP2_SERVER_INSTANCES(, params::Gates)
}  // namespace tfhepp2
