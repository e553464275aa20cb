// Every operation's recipe on clear phases, against Crypto++'s integers.

#include <cryptopp/integer.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "support/sampling.hpp"
#include "support/strayed_recipe.hpp"
#include "tfhepp2/lower/digits/columns.hpp"

namespace {

using namespace tfhepp2::detail;
using Big = CryptoPP::Integer;
using Shape = IntegerShape;
using test::StrayedRecipe;
using Numerals = std::span<const Numeral>;

Big wrap(const Big& value, Shape shape) {
  const Big rest = value.Modulo(Big::Power2(shape.bits));
  return shape.is_signed && rest.GetBit(shape.bits - 1) ? rest - Big::Power2(shape.bits) : rest;
}

WideInteger wide(const Big& value) {
  const Big rest = value.AbsoluteValue();
  WideInteger result;
  for (std::size_t i = 0; 2 * i < rest.BitCount(); ++i) result.set_digit(i, rest.GetBits(2 * i, 2));
  return value.IsNegative() ? -result : result;
}

Big bits_of_value(const Big& x, Shape s) { return wrap(x, {s.bits, false}); }
Big truncated(const Big& x, const Big& y) {
  return x.IsNegative() == y.IsNegative() ? x.AbsoluteValue() / y.AbsoluteValue()
                                          : -(x.AbsoluteValue() / y.AbsoluteValue());
}
Big power(const Big& y) {
  return Big::Power2(y.IsNegative() || y > 600 ? 600 : static_cast<std::size_t>(y.ConvertToLong()));
}
Big truth(bool value) { return value ? Big::One() : Big::Zero(); }

Big rotated(const Big& x, const Big& y, Shape s) {
  const Big moved = bits_of_value(x, s) * power(y.Modulo(Big(static_cast<long>(s.bits))));
  return moved + moved / Big::Power2(s.bits);
}

long zeros(const Big& x, Shape s, bool leading) {
  unsigned count = 0;
  while (count < s.bits && !bits_of_value(x, s).GetBit(leading ? s.bits - 1 - count : count)) ++count;
  return count;
}

long ones(const Big& x, Shape s) {
  long count = 0;
  for (unsigned i = 0; i < s.bits; ++i) count += bits_of_value(x, s).GetBit(i) ? 1 : 0;
  return count;
}

struct Operation {
  const char* name;
  std::function<Numeral(Builder&, const Numeral&, const Numeral&, Shape)> build;
  std::function<Big(const Big&, const Big&, Shape)> expected;
  bool is_bool = false;
};

#define OPERATION(name, recipe, value, is_bool)                                                                     \
  Operation {                                                                                                       \
    name,                                                                                                           \
        []([[maybe_unused]] Builder& c, const Numeral& x, [[maybe_unused]] const Numeral& y,                        \
           [[maybe_unused]] Shape s) { return recipe; },                                                            \
        [](const Big& x, [[maybe_unused]] const Big& y, [[maybe_unused]] Shape s) -> Big { return value; }, is_bool \
  }

std::vector<Operation> operations() {
  return {
      OPERATION("+", add(c, x, y, s, 1), x + y, false),
      OPERATION("-", add(c, x, y, s, -1), x - y, false),
      OPERATION("*", multiply(c, x, y, s), x * y, false),
      OPERATION("/", divide(c, x, y, s).quotient, y.IsZero() ? Big(-1L) : truncated(x, y), false),
      OPERATION("%", divide(c, x, y, s).remainder, y.IsZero() ? x : x - truncated(x, y) * y, false),
      OPERATION("^", bitwise(c, x, y, s, std::bit_xor<>{}), bits_of_value(x, s) ^ bits_of_value(y, s), false),
      OPERATION("<<", shift(c, x, y, s, true), x * power(y), false),
      OPERATION(">>", shift(c, x, y, s, false), x / power(y), false),
      OPERATION("rotl", rotate(c, x, y, s, true), rotated(x, y, s), false),
      OPERATION("rotr", rotate(c, x, y, s, false), rotated(x, -y, s), false),
      OPERATION("min", extreme(c, x, y, s, false), std::min(x, y), false),
      OPERATION("max", extreme(c, x, y, s, true), std::max(x, y), false),
      OPERATION("<", Numeral::bit(compare(c, x, y, {1, 0, 0})), truth(x < y), true),
      OPERATION("==", Numeral::bit(compare(c, x, y, {0, 1, 0})), truth(x == y), true),
      OPERATION("+ overflows", reported(c, add(c, x, y, sum_shape(x.shape, y.shape, false), 1), s)[1],
                truth(wrap(x + y, s) != x + y), true),
      OPERATION("- overflows", reported(c, add(c, x, y, sum_shape(x.shape, y.shape, true), -1), s)[1],
                truth(wrap(x - y, s) != x - y), true),
      OPERATION("* overflows", reported(c, multiply(c, x, y, product_shape(x.shape, y.shape)), s)[1],
                truth(wrap(x * y, s) != x * y), true),
      OPERATION("abs", negate_if(c, is_negative(c, resize(c, x, s)), resize(c, x, s)), wrap(x, s).AbsoluteValue(),
                false),
      OPERATION("~", complement(resize(c, x, s)), -x - 1, false),
      OPERATION("bool", Numeral::bit(is_nonzero(c, x)), truth(!x.IsZero()), true),
      OPERATION("popcount", count_ones(c, resize(c, x, s)), ones(x, s), false),
      OPERATION("countl_zero", count_zeros(c, resize(c, x, s), true), zeros(x, s, true), false),
      OPERATION("countr_zero", count_zeros(c, resize(c, x, s), false), zeros(x, s, false), false),
  };
}

Big random_value(test::Inputs& inputs, Shape shape) {
  Big value;
  for (unsigned length = 1 + inputs.below(shape.bits + 2); length > 0; --length)
    value = value + value + truth(inputs.bit());
  return wrap(inputs.bit() ? value : -value, shape);
}

/// All values of a narrow shape, and otherwise the edges and some random ones.
std::vector<Big> values_of(Shape shape, test::Inputs& inputs) {
  std::vector<Big> values;
  for (long i = 0; shape.bits <= 5 && i >> shape.bits == 0; ++i) values.push_back(wrap(i, shape));
  if (!values.empty()) return values;
  const Big half = Big::Power2(shape.bits - 1);
  for (const Big& edge : {Big(0L), Big(1L), Big(-1L), half, half - 1, Big(shape.bits - 1L), Big(shape.bits + 0L)})
    values.push_back(wrap(edge, shape));
  for (int i = 0; i < 4; ++i) values.push_back(random_value(inputs, shape));
  return values;
}

void require_result(const Operation& operation, const StrayedRecipe& recipe, const std::vector<WideInteger>& secrets,
                    const Big& x, const Big& y, Shape shape, test::Inputs& inputs) {
  const WideInteger found = recipe.run(secrets, inputs.word<std::uint64_t>());
  const Big expected = operation.expected(x, y, shape);
  if (found == wide(operation.is_bool ? expected : wrap(expected, shape))) return;
  FAIL(operation.name << " of " << x << " and " << y << " in " << shape_name(shape) << " gave " << found.to_string());
}

void check_encrypted(Shape shape, Shape second, std::size_t threads, std::string_view only = {}, bool moves = true) {
  test::Inputs inputs(shape.bits);
  Model model = test::default_model();
  model.moves = moves;
  for (const Operation& operation : operations()) {
    if (!only.empty() && only.find(operation.name) == std::string_view::npos) continue;
    INFO(operation.name << ' ' << shape_name(shape) << " on " << threads << " threads");
    const StrayedRecipe recipe(
        {shape, second}, [&](Builder& c, Numerals w) { return operation.build(c, w[0], w[1], shape); }, threads, model);
    for (const Big& x : values_of(shape, inputs)) {
      for (const Big& y : values_of(second, inputs))
        require_result(operation, recipe, {wide(x), wide(y)}, x, y, shape, inputs);
    }
  }
  SUCCEED();
}

TEST_CASE(
    "every operation is right on all narrow values and on the edges of wide ones, with the least work and the fewest "
    "layers") {
  for (const unsigned bits : {1U, 2U, 3U, 4U, 5U, 6U, 7U, 8U, 9U, 16U, 27U, 32U, 64U}) {
    for (const bool is_signed : {false, true}) {
      for (const std::size_t threads : {1U, 256U}) check_encrypted({bits, is_signed}, {bits, is_signed}, threads);
      check_encrypted({bits, is_signed}, {bits, is_signed}, 1, "* / % << >> rotl rotr min max abs", false);
    }
  }
  check_encrypted({128, true}, {128, true}, 1);
  check_encrypted({255, true}, {255, true}, 1, "+ - * min << >>");
  check_encrypted({256, false}, {256, false}, 1, "+ * / < rotl popcount");
}

TEST_CASE("an amount may be of any type") {
  for (const Shape shape : {Shape{5, true}, Shape{6, false}, Shape{32, true}}) {
    for (const Shape amount : {Shape{1, true}, Shape{2, false}, Shape{5, true}, Shape{40, false}}) {
      for (const bool moves : {false, true}) check_encrypted(shape, amount, 1, "<< >> rotl rotr", moves);
    }
  }
}

TEST_CASE("every operation takes a clear operand of any size on either side") {
  test::Inputs inputs(1);
  for (const Shape shape :
       {Shape{1, true}, Shape{3, false}, Shape{4, true}, Shape{5, false}, Shape{16, true}, Shape{33, false}}) {
    std::vector<Big> clears = values_of(shape.bits < 6 ? Shape{5, true} : shape, inputs);
    for (const long value : {3L, 7L, 10L, 16L, -17L, 31L, 32L, 300L, -70000L}) clears.emplace_back(value);
    clears.push_back(Big::Power2(100) + 5);
    for (const Operation& operation : operations()) {
      for (const Big& clear : clears) {
        const WideInteger value = wide(clear);
        const Numeral constant = Numeral::constant(value, value.wrapped(shape) == value ? shape : value.shape());
        INFO(operation.name << ' ' << shape_name(shape) << ' ' << clear);
        const StrayedRecipe right({shape},
                                  [&](Builder& c, Numerals w) { return operation.build(c, w[0], constant, shape); });
        const StrayedRecipe left({shape},
                                 [&](Builder& c, Numerals w) { return operation.build(c, constant, w[0], shape); });
        for (const Big& secret : values_of(shape, inputs)) {
          require_result(operation, right, {wide(secret)}, secret, clear, shape, inputs);
          require_result(operation, left, {wide(secret)}, clear, secret, shape, inputs);
        }
      }
    }
  }
  SUCCEED();
}

StrayedRecipe dot_recipe(Shape in, Shape out, const std::vector<WideInteger>& factors, std::size_t threads = 1,
                         const tfhepp2::EvaluatorOptions& options = {}) {
  return {std::vector(factors.size(), in), [&](Builder& c, Numerals w) { return linear_map(c, w, factors, out)[0]; },
          threads, test::default_model(options)};
}

TEST_CASE("dot products are right with each technique, and each saves bootstraps") {
  test::Inputs inputs(2);
  const std::vector<std::tuple<std::size_t, Shape, Shape>> cases{{1, {64, false}, {64, false}},
                                                                 {9, {7, true}, {21, true}},
                                                                 {40, {3, false}, {9, false}},
                                                                 {300, {16, false}, {16, false}}};
  for (const auto& [count, in, out] : cases) {
    std::vector<Big> factors(count);
    for (Big& factor : factors) factor = wrap(Big(static_cast<long>(inputs.word<std::uint64_t>())), {out.bits, true});
    std::vector<WideInteger> clear(count);
    std::transform(factors.begin(), factors.end(), clear.begin(), wide);
    std::vector<std::size_t> costs;
    for (const auto& [smoothie, head_start, threads] :
         {std::tuple{false, false, 1U}, {true, false, 1U}, {true, true, 1U}, {false, true, 64U}}) {
      const StrayedRecipe recipe =
          dot_recipe(in, out, clear, threads, {.smoothie = smoothie, .head_start = head_start});
      costs.push_back(recipe.cost().rotations);
      for (int round = 0; round < 12; ++round) {
        Big sum;
        std::vector<WideInteger> values;
        for (const Big& factor : factors) {
          const Big value = round < 2 ? wrap(Big(-1L * round), in) : random_value(inputs, in);
          values.push_back(wide(value));
          sum += factor * value;
        }
        REQUIRE(recipe.run(values, inputs.word<std::uint64_t>()) == wide(wrap(sum, out)));
      }
    }
    CHECK(costs[1] < costs[0]);
    CHECK(costs[2] <= costs[1]);
    if (count == 300) CHECK(3 * costs[2] < costs[0]);
  }
}

TEST_CASE("Head Start recomposes every sum, however far each stage misreads") {
  REQUIRE(supports_head_start(test::default_model()));
  for (std::size_t count = 1; count <= 21; ++count) {
    const StrayedRecipe recipe(std::vector(count, Shape{2, false}), [](Builder& c, Numerals w) {
      Columns sum(c, 8);
      for (const Numeral& numeral : w)
        sum.add(0, c.lookup(numeral.digits[0], [](int value) { return value; }, wide_unit));
      return std::move(sum).numeral();
    });
    for (std::size_t total = 0; total <= 3 * count; ++total) {
      std::vector<WideInteger> values(count);
      for (std::size_t i = 0; 3 * i < total; ++i) values[i] = WideInteger::of(std::min<std::size_t>(total - 3 * i, 3));
      for (const std::uint64_t strays : {0x0ULL, ~0x0ULL, 0x5555555555555555ULL, 0xaaaaaaaaaaaaaaaaULL})
        REQUIRE(recipe.run(values, strays) == WideInteger::of(total));
    }
  }
}

TEST_CASE("few threads get the least work, and many the fewest layers") {
  const auto adder = [](std::size_t threads) {
    return StrayedRecipe(
        {{64, false}, {64, false}}, [](Builder& c, Numerals w) { return add(c, w[0], w[1], w[0].shape, 1); }, threads);
  };
  CHECK(adder(1).cost().rotations == 32);
  CHECK(adder(2).cost().rotations == 32);
  CHECK(adder(64).cost().depth == 7);
}

TEST_CASE("the work of a dot product grows no faster than its terms") {
  test::Inputs inputs(3);
  const auto cost = [&](std::size_t count) {
    std::vector<WideInteger> factors(count);
    for (WideInteger& factor : factors) factor = WideInteger::of(inputs.word<std::uint16_t>());
    return dot_recipe({16, false}, {16, false}, factors).cost().rotations;
  };
  CHECK(cost(2000) < 8 * cost(250));
}

}  // namespace
