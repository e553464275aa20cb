// The only source of the tester that includes the library's operations.

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "everyday_rows.hpp"
#include "integer_rows.hpp"
#include "other_rows.hpp"

namespace programs {
namespace {

template <class P>
Catalogue catalogue_of(std::string set) {
  Rows<P> table;
  for (const auto add :
       {add_inputs<P>, add_sums<P>, add_products<P>, add_bits<P>, add_choices<P>, add_gates<P>, add_tables<P>,
        add_casts<P>, add_reals<P>, add_texts<P>, add_lists<P>, add_records<P>, add_arrays<P>, add_linears<P>,
        add_floats<P>, add_coded<P>, add_queries<P>, add_extras<P>, add_runs<P>})
    add(table);
  const auto open = [](const Setting& setting) -> std::unique_ptr<Machine> {
    return std::make_unique<Session<P>>(setting);
  };
  return std::move(table).finish(std::move(set), open);
}

}  // namespace

const std::vector<Catalogue>& catalogues() {
  static const std::vector all{catalogue_of<params::insecure::TinyStandard>("params::insecure::TinyStandard"),
                               catalogue_of<params::Integers>("params::Integers"),
                               catalogue_of<params::FastIntegers>("params::FastIntegers")};
  return all;
}

}  // namespace programs
