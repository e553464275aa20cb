#pragma once

// The whole library, but for the FFTW back end in poly/fftw.hpp.

#include "tfhepp2/bootstrap/functional_bootstrap.hpp"
#include "tfhepp2/core/external_product.hpp"
#include "tfhepp2/core/serializers.hpp"
#include "tfhepp2/io/load.hpp"
#include "tfhepp2/io/save.hpp"
#include "tfhepp2/params/describe.hpp"
#include "tfhepp2/params/noise.hpp"
#include "tfhepp2/params/sets/gates.hpp"
#include "tfhepp2/params/sets/insecure/tiny.hpp"
#include "tfhepp2/params/sets/integers.hpp"
#include "tfhepp2/params/sets/paper/tfhe_library.hpp"
#include "tfhepp2/params/sets/paper/tfhe_rs.hpp"
#include "tfhepp2/params/sets/table2.hpp"
#include "tfhepp2/params/sets/table3.hpp"
#include "tfhepp2/params/sets/table4.hpp"
#include "tfhepp2/params/sets/table5.hpp"
#include "tfhepp2/params/sets/table6.hpp"
#include "tfhepp2/params/sets/torus128.hpp"
#include "tfhepp2/scheme/client_key.hpp"
#include "tfhepp2/scheme/evaluator.hpp"
