#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::Session;
using test::simulated;
using test::Tiny;

/// Short texts over few letters, so that matches are common.
std::string random_text(test::Inputs& inputs, std::size_t capacity, std::string_view letters) {
  std::string text(inputs.word<std::uint32_t>() % (capacity + 1), ' ');
  for (char& letter : text) letter = letters[inputs.word<std::uint32_t>() % letters.size()];
  return text;
}

bool is_like(std::string_view text, std::string_view pattern, char escape) {
  if (pattern.empty()) return text.empty();
  const bool escaped = pattern[0] == escape;
  if (escaped && pattern.size() == 1) return false;
  if (!escaped && pattern[0] == '%')
    return is_like(text, pattern.substr(1), escape) || (!text.empty() && is_like(text.substr(1), pattern, escape));
  const bool fits = !text.empty() && (escaped ? text[0] == pattern[1] : pattern[0] == '_' || text[0] == pattern[0]);
  return fits && is_like(text.substr(1), pattern.substr(escaped ? 2 : 1), escape);
}

template <class S, class A, class B>
void check_pair(const S& s, const A& a, const B& b, const std::string& text, const std::string& part,
                std::size_t capacity) {
  CAPTURE(text, part);
  const auto order = s.client.decrypt(std::array{a == b, a != b, (a < b), a <= b, (a > b), a >= b});
  CHECK(order == std::vector{text == part, text != part, (text < part), text <= part, (text > part), text >= part});
  const bool found = text.find(part) != std::string::npos;
  CHECK(s.client.decrypt(std::array{starts_with(a, b), ends_with(a, b), contains(a, b)}) ==
        std::vector{text.starts_with(part), text.ends_with(part), found});
  CHECK(s.client.decrypt(find(a, b)) ==
        std::pair{static_cast<std::uint32_t>(found ? text.find(part) : capacity), found});
}

template <class P>
void check_texts(Session<P>& s, int rounds) {
  test::Inputs inputs(1);
  for (int round = 0; round < rounds; ++round) {
    // The last two differ from the first in one digit, and are no ASCII.
    const std::string_view letters = round % 4 == 0 ? "ab\xe1\x21" : "ab";
    const std::string text = random_text(inputs, 7, letters);
    const std::string part = random_text(inputs, round % 2 == 0 ? 5 : 2, letters);
    const auto a = s.in(Text<7>(text));
    const auto b = s.in(Text<5>(part));
    check_pair(s, a, b, text, part, 7);
    check_pair(s, b, a, part, text, 5);
    check_pair(s, a, part, text, part, 7);
    check_pair(s, b, text, part, text, 5);
    check_pair(s, text, b, text, part, text.size());
    CHECK(s.out(length(a)) == text.size());
  }
}

template <class P>
void check_like(Session<P>& s, int rounds) {
  test::Inputs inputs(2);
  for (int round = 0; round < rounds; ++round) {
    const char escape = round % 3 == 0 ? '!' : round % 31 == 0 ? '%' : '\0';
    const std::string text = random_text(inputs, round % 2 == 0 ? 10 : 3, escape == '\0' ? "ab" : "aa%_!");
    const std::string pattern = random_text(inputs, 5, escape == '\0' ? "ab%%_" : "a%_!");
    CAPTURE(text, pattern, escape);
    const auto secret = s.in(Text<10>(text));
    const bool expected = is_like(text, pattern, escape);
    CHECK(s.out(like(secret, s.in(Text<5>(pattern)), escape)) == expected);
    CHECK(s.out(like(secret, s.evaluator.constant(Text<5>(pattern)), escape)) == expected);
    if ((pattern.size() - pattern.find_last_not_of(escape) - 1) % 2 == 0) {
      CHECK(s.out(like(secret, pattern, escape)) == expected);
    } else {
      CHECK_THROWS_AS(like(secret, pattern, escape), RangeError);
    }
  }
}

TEST_CASE("text agrees with std::string", "[text]") {
  Session<params::Integers> eager(simulated);
  Session<params::FastIntegers> deferred(simulated, {.threads = 1, .deferred = true});
  Session real;
  check_texts(eager, 60);
  check_texts(deferred, 30);
  check_texts(real, 3);
  check_like(eager, 600);
  check_like(deferred, 100);
  check_like(real, 8);
}

TEST_CASE("text works on a set that cannot move blocks", "[text]") {
  Session<params::Torus128> s(simulated);
  check_texts(s, 20);
  check_like(s, 100);
}

TEST_CASE("case mapping changes ASCII letters alone", "[text]") {
  std::string all;
  for (int byte = 1; byte < 256; ++byte) all.push_back(static_cast<char>(byte));
  std::string lower = all;
  std::string upper = all;
  for (std::size_t i = 0; i < 26; ++i) std::swap(lower['A' - 1 + i], upper['a' - 1 + i]);
  Session s(simulated);
  const auto text = s.in(Text<256>(all));
  CHECK(s.cost([&] { CHECK(s.out(to_lower(text)) == lower); }) == 3 * 256);
  CHECK(s.out(to_upper(text)) == upper);
  CHECK(s.out(length<std::uint16_t>(text)) == 255);
  CHECK(s.out(to_upper(s.in(Text("gr\xc3\xbcn")))) == "GR\xc3\xbcN");
}

TEST_CASE("text is never cut", "[text]") {
  Session s;
  CHECK_THROWS_AS(Text<3>("four"), SizeError);
  CHECK_THROWS_AS(Text<3>(std::string("a\0b", 3)), RangeError);
  const auto text = s.in(Text<3>("abc"));
  CHECK_THROWS_AS(select(s.in(true), text, "four"), SizeError);
  CHECK_THROWS_AS(contains(text, std::string(1, '\0')), RangeError);
  CHECK_THROWS_AS(contains(text, std::string(65537, 'a')), SizeError);
  CHECK_THROWS_AS(length<UInt<1>>(text), RangeError);
  CHECK(s.out(select(s.in(false), text, "no")) == "no");
  CHECK(s.out(cast<Text<9>>(text)) == "abc");
  CHECK(s.out(select(s.in(true), cast<Text<4>>(text), s.in(Text<4>("four")))) == "abc");
  CHECK(Text<3>::from_bytes({'a', 0, 'c'}).bytes() == std::array<char, 3>{'a', 0, 0});
}

TEST_CASE("a file shows the capacity of a text and not its length", "[text]") {
  Session s;
  CHECK(test::bytes_of(s.client.encrypt_seeded(Text<9>(""))).size() ==
        test::bytes_of(s.client.encrypt_seeded(Text<9>("nine long"))).size());
  const auto sent = s.client.public_key().encrypt_compact(Text<9>("oak"));
  CHECK(s.client.decrypt(s.evaluator.pack(s.evaluator.bind(sent))) == std::vector<Text<9>>{"oak"});
  const std::string bytes = "oak";
  CHECK(s.client.decrypt(s.client.encrypt(std::span(bytes))) == std::vector{'o', 'a', 'k'});
}

}  // namespace
