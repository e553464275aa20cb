#pragma once

// Every header that includes a part of Crypto++ includes this one before it.

#include <cryptopp/config.h>

#if CRYPTOPP_VERSION < 830
#error "tfhepp2 needs Crypto++ 8.3 or later: earlier releases do not compile as C++20"
#endif
