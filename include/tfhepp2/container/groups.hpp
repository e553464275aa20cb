#pragma once

// Counts, sums, means and variances of rows, by a small code that each row has.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "tfhepp2/container/search.hpp"

namespace tfhepp2 {

/// The sum of a projection of each element, as `sum` gives it. The range may be any view.
template <class Result = void, detail::List R, class Projection>
  requires detail::SecretsIn<detail::Projected<Projection, R>>::all
auto sum(const R& range, const Projection& projection) {
  using namespace detail;
  return as_one_program(
      [&] { return sum<Result>(map_list(range, [&](const auto& element) { return project(projection, element); })); });
}

/// What `group_by` gives. Each function returns a vector with a value for each group, which is 0 for one without rows.
/// A projection gives an encrypted integer, `Decimal`, `Fixed` or duration.
template <class Row, class P>
class Groups {
 public:
  /// Throws `RangeError` if the number of rows does not fit in `Result`.
  template <detail::ClearInteger Result = std::uint32_t>
  [[nodiscard]] auto count() const {
    detail::require_position<Result>("count", keys_.size());
    return for_each_group<Result>({}, detail::group_sums);
  }

  /// It wraps in `Result`, which is by default the type of the terms. In a request, that is also the fastest.
  template <class Result = void, class Projection = std::identity>
  [[nodiscard]] auto sum(const Projection& projection = {}) const {
    using T = typename detail::FirstNotVoid<Result, Number<Projection>>::Type;
    static_assert(detail::adds_up_to<Number<Projection>, T>,
                  "a sum has the kind of its terms, and their fraction bits, places or tick");
    return of_numbers<T>(projection, detail::group_sums);
  }

  /// Rounded towards zero. Nothing wraps on the way.
  template <class Projection = std::identity>
  [[nodiscard]] auto mean(const Projection& projection = {}) const {
    return of_numbers<Number<Projection>>(projection, detail::group_means);
  }

  /// The mean of the squared distances from the exact mean, rounded down, in the type of twice the width.
  template <class Projection = std::identity>
  [[nodiscard]] auto variance(const Projection& projection = {}) const {
    static_assert(detail::ClearInteger<Number<Projection>>, "a variance is of integers: cast the values to one");
    return of_numbers<typename detail::Doubled<Number<Projection>>::Type>(projection, detail::group_variances);
  }

 private:
  friend detail::Access;

  template <class Projection>
  using Number = detail::ValueOf<detail::Base<detail::Projected<Projection, std::vector<Row>>>>;

  using Function = decltype(&detail::group_sums);

  Groups(std::vector<Row> rows, detail::Handles keys, std::size_t count)
      : rows_(std::move(rows)), keys_(std::move(keys)), count_(count) {}

  template <class T>
  auto for_each_group(const detail::Handles& numbers, Function function) const {
    using namespace detail;
    if (keys_.empty()) return std::vector(count_, secret_form<P>(T{}, keyless_runtime<P>()));
    return map_list(as_one_program(function, keys_, numbers, count_, word_type<T>),
                    [](const Handle& result) { return Access::construct<SecretForm<T, P>>(result); });
  }

  template <class T, class Projection>
  auto of_numbers(const Projection& projection, Function function) const {
    using namespace detail;
    static_assert(ClearInteger<Number<Projection>> || Quantity<Number<Projection>>,
                  "a group adds up encrypted integers, Decimal, Fixed or durations: name one by a projection, such as "
                  "&Row::cents");
    return as_one_program([&] {
      const Handles numbers = map_list(rows_, [&](const Row& row) { return handle_as<T>(project(projection, row)); });
      return for_each_group<T>(numbers, function);
    });
  }

  std::vector<Row> rows_;
  detail::Handles keys_;  ///< by row
  std::size_t count_;
};

/// Puts each row into the group that its key names, which is an encrypted integer, enum or flag. A row whose key is not
/// from 0 to below `groups` is in none. The work grows with the rows times the groups, so it throws `RangeError` on
/// over 4,096.
template <detail::List R, class Projection = std::identity>
  requires detail::SecretIntegral<detail::Base<detail::Projected<Projection, R>>> ||
           std::is_enum_v<detail::ValueOf<detail::Projected<Projection, R>>>
auto group_by(const R& rows, std::size_t groups, const Projection& key = {}) {
  using namespace detail;
  if (groups > 4096) throw RangeError("group_by makes at most 4,096 groups, not " + std::to_string(groups));
  return as_one_program([&] {
    auto all = elements_in(rows);
    using Row = typename decltype(all)::value_type;
    Handles keys = map_list(all, [&](const Row& row) { return handle_as<bool>(project(key, row)); });
    return Access::construct<Groups<Row, SetOf<Base<Projected<Projection, R>>>>>(std::move(all), std::move(keys),
                                                                                 groups);
  });
}

}  // namespace tfhepp2
