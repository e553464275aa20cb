// Each pass on words, by the program that it prints.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/pass_check.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;

struct Passes : test::Session<params::FastIntegers> {
  explicit Passes(Keys keys = Keys::none) : Session(test::simulated, {.threads = 1, .deferred = true}, keys) {}

  /// The program of a function after the last change by a pass, or nothing if that made none.
  template <class Function>
  std::string after(std::string_view pass, const Function& function) {
    std::string text;
    detail::PassObserver& observer = detail::Access::runtime(evaluator)->observer;
    observer = [&](const char* name, const detail::Program& before, const detail::Program& now) {
      test::check_pass(name, before, now);
      if (name == pass) text = '\n' + to_text(now);
    };
    const auto result = function();
    evaluator.run();
    observer = {};
    return text;
  }

  Encrypted<unsigned, params::FastIntegers> a = in(1U), b = in(2U), c = in(3U);
  Encrypted<bool, params::FastIntegers> p = in(true), q = in(false), r = in(true);
};

// Inputs are numbered as they are first read, so no expression here leaves that order to the compiler.

TEST_CASE_METHOD(Passes, "constants are folded, equal operations merged, and dead ones dropped") {
  const auto program = [&] {
    static_cast<void>(a / b);
    const auto first = a ^ (evaluator.constant(6U) * 7);
    return first | (a ^ 42);
  };
  CHECK(after("simplify", program) == R"(
w0: u32 = constant 42
w1: u32 = input
w2: u32 = xor w1 w0
w3: u32 = or w2 w2
return w3
)");
}

TEST_CASE_METHOD(Passes, "a long sum of fresh inputs becomes a tree") {
  const auto total = [&](std::size_t terms) { return sum(evaluator.bind(client.encrypt(std::vector(terms, 1U)))); };
  CHECK(after("split_sums", [&] { return total(32); }).empty());
  const std::string text = after("split_sums", [&] { return total(33); });
  CHECK(text.substr(text.find("w68:")) == R"(w68: u32 = sum w65
w69: u32 = sum w66 + w67 + w68
return w69
)");
}

TEST_CASE_METHOD(Passes, "a long search of a fresh text becomes a tree") {
  const auto search = [&](const auto& text) {
    const auto pattern = evaluator.bind(client.encrypt(Text<8>("n o")));
    return contains(evaluator.bind(client.encrypt(text)), pattern);
  };
  CHECK(after("split_searches", [&] { return search(Text<2>("on")); }).empty());
  const std::string text = after("split_searches", [&] { return search(Text<4>("on o")); });
  CHECK(text.substr(text.find("w4:")) == R"(w4: flag = contains<1> w1 w3
w5: flag = contains<2> w1 w3
w6: flag = or w4 w5
return w6
)");
}

TEST_CASE_METHOD(Passes, "sums are collected into linear forms") {
  const auto nested = [&] {
    const auto tripled = (a + b) * 3;
    return tripled - (a - c) + 5;
  };
  CHECK(after("collect_sums", nested) == R"(
w0: u32 = input
w1: u32 = input<1>
w2: u32 = sum w0 + w1
w3: u32 = input<2>
w4: u32 = constant 5
w5: u32 = sum 3 w2 - w0 + w3 + w4
return w5
)");
  const auto filtered = [&] {
    const auto chosen = p * a;
    return chosen + b * c;
  };
  CHECK(after("collect_sums", filtered) == R"(
w0: flag = input
w1: u32 = input<1>
w2: u32 = input<2>
w3: u32 = input<3>
w4: u32 = constant 0
w5: u32 = select w0 w1 w4
w6: u32 = sum w5 + w2 * w3
return w6
)");
  // A sum that is needed anyway is not computed twice.
  const auto shared = [&] {
    const auto sum = a + b;
    return std::pair(sum, sum + c);
  };
  CHECK(after("collect_sums", shared).empty());
}

TEST_CASE_METHOD(Passes, "a test for an overflow reads the terms") {
  CHECK(after("recognise_carries", [&] { return a + b < a; }) == R"(
w0: u32 = input
w1: u32 = input<1>
w2: u32 = complement w1
w3: flag = compare<1> w0 w2
return w3
)");
  CHECK(after("recognise_carries", [&] { return overflowing_sub(a, b).second; }) == R"(
w0: u32 = input
w1: u32 = input<1>
w2: flag = compare<4> w0 w1
return w2
)");
  CHECK(after("recognise_carries", [&] { return a + b < c; }).empty());
  CHECK(after("recognise_carries", [&] { return cast<int>(a) + cast<int>(b) < cast<int>(a); }).empty());
}

TEST_CASE_METHOD(Passes, "a choice between a sum and one of its terms chooses the others") {
  CHECK(after("choose_terms", [&] { return select(p, a - b, a); }) == R"(
w0: u32 = input
w1: u32 = input<1>
w2: flag = input<2>
w3: u32 = constant 0
w4: u32 = select w2 w1 w3
w5: u32 = sum w0 - w4
return w5
)");
  CHECK(after("choose_terms", [&] { return select(p, a - b, c); }).empty());
}

TEST_CASE_METHOD(Passes, "an expression of few digits becomes a table") {
  const auto x = in(UInt<4>(9));
  CHECK(after("fuse_tables", [&] { return (x * x + 3) % 7; }) == R"(
w0: u4 = input
w1: u4 = digit_table w0
return w1
)");
  CHECK(after("fuse_tables", [&] { return (a * a + 3) % 7; }).empty());
}

TEST_CASE_METHOD(Passes, "a comparison shares the carries of a sum") {
  const auto beside_difference = [&](const auto& other) { return [&] { return std::pair{a >= other, a - b}; }; };
  CHECK(after("share_carries", beside_difference(b)) == R"(
w0: u32 = input
w1: u32 = input<1>
w2: u33 = sum w0 - w1
w3: flag = slice<32> w2
w4: flag = complement w3
w5: u32 = slice w2
return w4 w5
)");
  CHECK(after("share_carries", beside_difference(c)).empty());
}

TEST_CASE("comparisons of one word with constants share their work") {
  Passes s(Keys::large_tables);
  const auto x = s.in(std::uint8_t{9});
  const auto each = [](const auto& value, std::size_t count) {
    return [&, count] { return detail::map_indices(count, [&](std::size_t i) { return value < 17 * i + 20; }); };
  };
  CHECK(s.after("rank_bytes", each(x, 2)) == R"(
w0: u8 = input
w1: u2 = byte_rank<20> w0
w2: u2 = constant 2
w3: flag = compare<4> w1 w2
w4: u2 = byte_rank<37> w0
w5: flag = compare<4> w4 w2
return w3 w5
)");
  CHECK(s.after("share_comparisons", each(s.a, 4)) == R"(
w0: u32 = constant 20
w1: u32 = input
w2: u32 = constant 37
w3: u32 = constant 54
w4: u32 = constant 71
w5: flag, w6: flag, w7: flag, w8: flag = compare_each w1 w0 w2 w3 w4
return w5 w6 w7 w8
)");
}

TEST_CASE_METHOD(Passes, "a word is as narrow as its bound") {
  CHECK(after("narrow", [&] { return (a & 255) * 3; }) == R"(
w0: u32 = constant 255
w1: u32 = input
w2: u32 = and w1 w0
w3: u8 = slice w2
w4: u32 = slice w3
w5: u32 = sum 3 w4
w6: u10 = slice w5
w7: u32 = slice w6
return w7
)");
  CHECK(after("narrow", [&] { return a * b + 1; }).empty());
}

TEST_CASE_METHOD(Passes, "bitwise operations on three moved words become one") {
  const auto mixed = [&] {
    const auto first = rotr(a, 7U);
    const auto two = first ^ rotr(a, 18U);
    return two ^ (a >> 3U);
  };
  CHECK(after("fuse_bits", mixed) == R"(
w0: u32 = input
w1: u32 = bit_function w0 w0 w0
return w1
)");
  CHECK(after("fuse_bits", [&] { return (a ^ b) ^ c; }).empty());  // splitting three words would cost more
}

TEST_CASE_METHOD(Passes, "gates are gathered into regions") {
  const auto adder = [&] {
    const auto differ = p ^ q;
    return std::pair{differ ^ r, select(differ, r, p)};
  };
  CHECK(after("gather_gates", adder) == R"(
w0: flag = input
w1: flag = input<1>
w2: flag = input<2>
w3: flag, w4: flag = gates w0 w1 w2
return w3 w4
)");
}

TEST_CASE_METHOD(Passes, "a word keeps the slots that it came from") {
  const auto stored = evaluator.store(std::vector(200, a));  // too many to be ready
  CHECK(after("keep_slots", [&] { return evaluator.pack(evaluator.bind(stored, 0)); }) == R"(
w0: samples u8 = input
w1: samples u1 = pack w0
return w1
)");
}

TEST_CASE("the check of a pass finds one that is wrong") {
  using namespace detail;
  const auto program = [](const Definition& definition) {
    const WordType type = word_type<unsigned>;
    Program own;
    const std::array in{own.add(op::input, {}, {&type, 1}, {0}), own.add(op::input, {}, {&type, 1}, {1})};
    own.outputs = {own.add(definition, in, {&type, 1})};
    return own;
  };
  CHECK_NOTHROW(test::check_pass("right", program(op::bit_or), program(op::bit_or)));
  CHECK_THROWS_AS(test::check_pass("wrong", program(op::bit_or), program(op::bit_xor)), std::logic_error);
}

}  // namespace
