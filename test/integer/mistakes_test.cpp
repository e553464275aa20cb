// The overloads that refuse ordinary mistakes keep out of a correct program's way. Their messages are tested in
// project/compile_errors.

#include <concepts>
#include <cstdint>
#include <ostream>
#include <sstream>

#include "support/catch.hpp"
#include "support/session.hpp"
#include "tfhepp2/tfhepp2.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::Tiny;

template <class T>
concept Printable = requires(std::ostream& out, const T& value) { out << value; };

template <class A, class B>
concept Addable = requires(const A& a, const B& b) { a + b; };

TEST_CASE("generic code that asks is told that a mistaken operation is absent") {
  STATIC_REQUIRE(Addable<Encrypted<int, Tiny>, Encrypted<bool, Tiny>>);
  STATIC_REQUIRE(!Addable<Encrypted<bool, Tiny>, Encrypted<bool, Tiny>>);
  STATIC_REQUIRE(!Addable<Encrypted<int, Tiny>, double>);
  STATIC_REQUIRE(!Addable<Ciphertext<int, Tiny>, int>);
  STATIC_REQUIRE(std::equality_comparable<Ciphertext<int, Tiny>>);
  STATIC_REQUIRE(!std::totally_ordered<Ciphertext<int, Tiny>>);
  STATIC_REQUIRE(!Printable<Encrypted<bool, Tiny>>);
  STATIC_REQUIRE(!Printable<Encrypted<int, Tiny>>);
  STATIC_REQUIRE(!Printable<Ciphertext<int, Tiny>>);
}

template <class T, class P>
std::ostream& operator<<(std::ostream& out, const Encrypted<T, P>& /*value*/) {
  return out << "hidden";
}

template <class T, class P>
Encrypted<T, P> operator*(const Encrypted<T, P>& value, double factor) {
  return tfhepp2::operator*(value, static_cast<int>(4 * factor)) / 4;
}

template <class T, class P>
long operator+(const Ciphertext<T, P>& /*value*/, long other) {
  return other;
}

TEST_CASE("a program's own overload for such operands is the one that is called") {
  Session s;
  const auto x = s.in(std::uint8_t{12});
  std::ostringstream out;
  out << x << ' ' << (x < 3);
  CHECK(out.str() == "hidden hidden");
  CHECK(s.out(x * 0.5F) == 6);
  CHECK(x.ciphertext() + 7 == 7);
}

}  // namespace
