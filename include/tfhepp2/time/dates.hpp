#pragma once

// The parts of an encrypted `std::chrono::year_month_day`, and the way between one and a `std::chrono::sys_days`.
//
// Both ways count from the 1st of March, so that a leap day ends its year. Then each five months have 153 days, each
// four years 1,461, and each four centuries 146,097, of which the last has the odd day.

#include <chrono>
#include <concepts>
#include <cstdint>

#include "tfhepp2/time/durations.hpp"

namespace tfhepp2 {

namespace detail {

template <class A>
concept SecretDate = std::same_as<ValueOf<A>, std::chrono::year_month_day>;

/// The count starts in the year -32,800, which 400 divides and which is before every date. The 1st of March of the year
/// 0 is 719,468 days before 1970.
inline constexpr int first_year = -32'800;
inline constexpr int days_before_epoch = 719'468 - first_year / 400 * 146'097;

}  // namespace detail

/// These take no bootstrap. The month is from 1 to 12, and the day from 1 to 31.
template <detail::SecretDate A>
auto year_of(const A& date) {
  return detail::apply<std::int16_t>(detail::op::slice, {10}, date);
}
template <detail::SecretDate A>
auto month_of(const A& date) {
  return detail::apply<UInt<4>>(detail::op::slice, {6}, date);
}
template <detail::SecretDate A>
auto day_of(const A& date) {
  return detail::apply<UInt<6>>(detail::op::slice, {}, date);
}

/// The date must be `ok()`.
template <std::same_as<std::chrono::sys_days> To, detail::SecretDate A>
auto cast(const A& date) {
  using namespace detail;
  return as_one_program([&] {
    const auto year = cast<UInt<17>>(year_of(date)) - (month_of(date) <= 2) - first_year;
    const auto centuries = cast<std::int32_t>(year / 100);
    const auto month = cast<UInt<12>>(select(month_of(date) <= 2, month_of(date) + 9, month_of(date) - 3));
    const auto years = cast<std::int32_t>(year);
    return retyped<To>(365 * years + (years >> 2) - centuries + (centuries >> 2) +
                       cast<std::int32_t>((153 * month + 2) / 5) + cast<std::int32_t>(day_of(date)) -
                       (days_before_epoch + 1));
  });
}

/// The day must lie in a year that a date can have.
template <std::same_as<std::chrono::year_month_day> To, class A>
  requires std::same_as<detail::ValueOf<A>, std::chrono::sys_days>
auto cast(const A& days) {
  using namespace detail;
  return as_one_program([&] {
    // Quarters of a day, three of them ahead, so that the longer century or year is the last of its four.
    const auto [centuries, in_century] = divmod(4 * (cast<UInt<28>>(raw_of(days)) + days_before_epoch) + 3, 146'097);
    const auto [years, in_year] = divmod(cast<UInt<18>>(in_century) | 3, 1461);
    const auto [month, in_month] = divmod(5 * cast<UInt<12>>(in_year >> 2) + 2, 153);
    const auto is_next_year = cast<UInt<4>>(month) >= 10;
    using Raw = RawOf<To>;
    // The next year is 1,024 more, and its months are 12 less.
    return retyped<To>(1024 * (100 * cast<Raw>(centuries) + cast<Raw>(years) + first_year) +
                       64 * (cast<Raw>(cast<UInt<4>>(month)) + 3) + select(is_next_year, Raw(1024 - 12 * 64), Raw(0)) +
                       cast<Raw>(cast<std::uint8_t>(in_month) / 5) + 1);
  });
}

}  // namespace tfhepp2
