#pragma once

// What client.hpp has, and what a server needs: the evaluator, gates, integers, tables, arrays, records, text,
// fixed and floating point, times and linear values. AES is in aes/aes.hpp, models are in model/, and netlists in
// netlist/netlist.hpp.

#include "tfhepp2/client.hpp"
#include "tfhepp2/container/array.hpp"
#include "tfhepp2/container/groups.hpp"
#include "tfhepp2/container/sets.hpp"
#include "tfhepp2/container/shuffle.hpp"
#include "tfhepp2/fixed/decimal.hpp"
#include "tfhepp2/fixed/functions.hpp"
#include "tfhepp2/floating/operators.hpp"
#include "tfhepp2/integer/saturating.hpp"
#include "tfhepp2/integer/table.hpp"
#include "tfhepp2/linear/linear_vector.hpp"
#include "tfhepp2/precompiled/server.hpp"
#include "tfhepp2/runtime/evaluator.hpp"
#include "tfhepp2/runtime/progress_bar.hpp"
#include "tfhepp2/runtime/transfer_key.hpp"
#include "tfhepp2/text/parts.hpp"
#include "tfhepp2/time/dates.hpp"
