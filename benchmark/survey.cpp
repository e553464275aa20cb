// A search for what is slow: each kind of operation in each way that it can be called, on few values and on more.
//
// The counter `slowness` is the time over what the work should take. For a program that is its `cost()`. For the rest
// it is the time of hashing its bytes once, as `save` must, and of its rotations and its products by a key.

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "operations.hpp"
#include "sample_models.hpp"
#include "sample_netlists.hpp"

namespace bench {
namespace {

using P = Sized<params::Standard, params::insecure::TinyStandard>;
using Number = std::int16_t;
using Secret = Encrypted<Number, P>;
using Secrets = std::vector<Secret>;
using Program = std::function<Secrets(const Secrets&)>;

// Of one core of a Zen 5.
constexpr double byte_seconds = 0.6e-9;
constexpr double product_seconds = 6e-6;
constexpr double rotation_seconds = 2e-3;

/// All rows share their keys.
struct Setup {
  ClientKey<P> client = ClientKey<P>::generate();
  ClientKey<P> heir = ClientKey<P>::generate();
  PublicKey<P> public_key = client.public_key();
  TransferKey<P> transfer = TransferKey<P>::generate(heir, client);
  Evaluator<P> server{client.server_key(), {.threads = 1}};
  Evaluator<P> for_arrays{client.server_key(Keys::large_tables), {.threads = 1}};

  static const Setup& get() {
    static const Setup setup;
    return setup;
  }
};

std::vector<Number> numbers(std::size_t count) { return words<Number>(0x6a09e667f3bcc909, count); }

std::string row_name(const std::string& name, const std::string& way, std::size_t count) {
  return "survey/" + name + "/" + way + "/" + std::to_string(count);
}

void time_beside(benchmark::State& state, double seconds, const std::function<void()>& body) {
  const auto start = std::chrono::steady_clock::now();
  for ([[maybe_unused]] auto iteration : state) body();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  state.counters["slowness"] = taken.count() / static_cast<double>(state.iterations()) / seconds;
}

enum class Way : std::uint8_t { eager, deferred, packed };

/// Its results must be the simulator's.
void time_program(benchmark::State& state, const Program& program, Way way, bool is_fresh, std::size_t count) {
  const Setup& s = Setup::get();
  static const auto pretender = ClientKey<P>::simulated();
  static const Evaluator<P> simulator(pretender.server_key(), {.deferred = true});
  const auto expected =
      pretender.decrypt(program(simulator.bind(pretender.encrypt(numbers(count), {.digits_alone = true}))));

  const auto upload = s.client.encrypt_compact(numbers(count), {.digits_alone = !is_fresh});
  const Evaluator<P> planner(s.server, {.deferred = true});
  const Secrets planned = program(planner.bind(upload));
  const double seconds = (way == Way::packed ? planner.cost(planned) : planner.cost()).seconds;
  const double blocks = 8.0 * static_cast<double>(count + expected.size());

  Secrets results;
  std::optional<PackedList<Number, P>> reply;
  time_beside(state, seconds + blocks * sizeof(std::uint64_t) * P::Ring::degree * byte_seconds / 4, [&] {
    const Evaluator<P> server(s.server, {.deferred = way != Way::eager});
    results = program(server.bind(upload));
    way == Way::packed ? void(reply = server.pack(results)) : server.run();
  });
  check(state, (reply ? s.client.decrypt(*reply) : s.client.decrypt(results)) == expected);
}

void add_program(const std::string& name, const Program& program) {
  for (const std::size_t count : {std::size_t{2}, std::size_t{tiny ? 0 : 13}}) {
    for (const auto& [way, word] :
         {std::pair{Way::eager, "eager"}, {Way::deferred, "deferred"}, {Way::packed, "packed"}}) {
      for (const bool is_fresh : {true, false}) {
        if (count == 0 || (tiny && is_fresh != (way == Way::packed))) continue;
        add_timed(row_name(name, std::string(word) + (is_fresh ? "/fresh" : "/digits"), count), 1,
                  [=, own = way](benchmark::State& state) { time_program(state, program, own, is_fresh, count); });
      }
    }
  }
}

/// Applies it to each value and the next.
void add_operator(const std::string& name, const std::function<Secret(const Secret&, const Secret&)>& operation) {
  add_program(name, [=](const Secrets& in) {
    Secrets out;
    for (std::size_t i = 0; i + 1 < in.size(); i += 4) out.push_back(operation(in[i], in[i + 1]));
    return out;
  });
}

void add_programs() {
  using Real = Fixed<8, 8>;
  add_operator("add", std::plus<>{});
  add_operator("multiply", std::multiplies<>{});
  add_operator("divide", std::divides<>{});
  add_operator("scale", [](const Secret& a, const Secret& /*b*/) { return a * 1234 + a % 10; });
  add_operator("bits", [](const Secret& a, const Secret& b) { return ~(a ^ b) & (a >> 3); });
  add_operator("shift", [](const Secret& a, const Secret& b) { return a << (b & 15); });
  add_operator("move", [](const Secret& a, const Secret& /*b*/) { return cast<Number>(cast<std::uint8_t>(a >> 4)); });
  add_operator("count-bits",
               [](const Secret& a, const Secret& b) { return cast<Number>(popcount(a) + countl_zero(b)); });
  add_operator("select", [](const Secret& a, const Secret& b) { return select(a < b, abs(a), b); });
  add_operator("table", [](const Secret& a, const Secret& /*b*/) {
    return lookup(cast<std::uint8_t>(a), [](std::uint8_t x) { return static_cast<Number>(x * x % 1009); });
  });
  add_operator("fixed", [](const Secret& a, const Secret& b) {
    return cast<Number>(sigmoid(cast<Real>(a >> 12)) * cast<Real>(b >> 9));
  });
  add_program("sum", [](const Secrets& in) { return Secrets{sum(in), dot(in, numbers(in.size()))}; });
  add_program("extremes", [](const Secrets& in) { return Secrets{min(in), cast<Number>(argmax(in))}; });
  add_program("count", [](const Secrets& in) {
    return Secrets{cast<Number>(count_if(in, [](const Secret& x) { return x > 99; }))};
  });
  add_program("find", [](const Secrets& in) { return Secrets{cast<Number>(find(in, in.back()).first)}; });
  add_program("element", [](const Secrets& in) {
    return Secrets{element_at(in, in[0] & 1), element_at(numbers(300), in[1] & 255)};
  });
  add_program("sort", [](Secrets in) { return sort(in), in; });
}

/// For the other types. `make(client, count)` encrypts the inputs, and gives a function of an evaluator. Its results
/// must be the simulator's. Each input counts as so many samples that are copied.
template <class Make>
void add_other(const std::string& name, double samples, const Make& make) {
  for (const std::size_t count : {std::size_t{2}, std::size_t{tiny ? 0 : 29}}) {
    for (const bool deferred : {false, true}) {
      if (count == 0) continue;
      add_timed(row_name(name, deferred ? "deferred" : "eager", count), 1, [=](benchmark::State& state) {
        const Setup& s = Setup::get();
        const Evaluator<P>& keys = name == "array" ? s.for_arrays : s.server;
        const auto pretender = ClientKey<P>::simulated();
        const auto expected =
            pretender.decrypt(make(pretender, count)(Evaluator<P>(pretender.server_key(keys.keys()))));
        const auto program = make(s.client, count);
        auto results = program(keys);  // which also expands the keys
        const Evaluator<P> planner(keys, {.deferred = true});
        const auto planned = program(planner);
        const double bytes = samples * static_cast<double>(count) * sizeof(std::uint64_t) * P::Ring::degree;
        time_beside(state, planner.cost().seconds + bytes * byte_seconds / 4, [&] {
          const Evaluator<P> server(keys, {.deferred = deferred});
          results = program(server);
          server.run();
        });
        check(state, s.client.decrypt(results) == expected);
      });
    }
  }
}

void add_others() {
  using Client = const ClientKey<P>&;
  using Host = const Evaluator<P>&;
  add_other("text", 4, [](Client client, std::size_t count) {
    return [count, title = client.encrypt(Text<32>("The Quick Brown Fox Jumps Over"))](Host server) {
      const auto text = to_lower(server.bind(title));
      return std::vector{contains(text, std::string("own fox jumps over the lazy dog").substr(0, count)),
                         like(text, "%b_own%")};
    };
  });
  add_other("array", 1, [](Client client, std::size_t count) {
    return
        [stored = client.encrypt_array(numbers(10 * count)), place = client.encrypt(std::uint16_t{13})](Host server) {
          auto array = server.bind(stored);
          const auto index = server.bind(place);
          array.set(index + 1, array.get(index));
          return std::vector{array.get(14)};
        };
  });
  add_other("linear", 4, [](Client client, std::size_t count) {
    const auto values = detail::map_list(numbers(count), [](Number x) { return Linear<26>(x >> 8, -128, 127); });
    return [count, in = client.encrypt(values)](Host server) {
      const auto score = dot(server.bind(in), words<std::int8_t>(first_operand, count));
      return std::vector{cast<int>(score), cast<int>(lookup(score, [](std::int64_t x) { return x > 99; }))};
    };
  });
  add_other("linear-vector", 2, [](Client client, std::size_t count) {
    const auto row = words<std::int8_t>(first_operand, 10 * count);
    return [rows = std::vector(10 * count, row), in = client.encrypt(LinearVector<24>(row))](Host server) {
      return std::vector{matrix_product(rows, server.bind(in))[1]};
    };
  });
  const auto add_model = [](const std::string& name, TrainedModel (*train)(std::mt19937_64&, std::size_t)) {
    add_other(name, 1, [=](Client client, std::size_t count) {
      std::mt19937_64 random(first_operand);
      const TrainedModel model = train(random, count);
      return [model, row = model.description().encrypt(client, std::vector<double>(count, 0.1))](Host server) {
        return model.evaluate(server, row);
      };
    });
  };
  add_model("trees", [](std::mt19937_64& random, std::size_t count) -> TrainedModel {
    return TreeEnsemble(count, sample::random_trees(random, count, 5, count), {0});
  });
  add_model("network", [](std::mt19937_64& random, std::size_t count) -> TrainedModel {
    const std::vector layers{sample::random_layer(random, count, count, relu), sample::random_layer(random, count, 2)};
    return Network(layers, sample::random_rows(random, 99, count));
  });
  add_other("netlist", 2, [](Client client, std::size_t count) {
    const auto bits = detail::map_list(numbers(2 * count), [](Number x) { return x > 0; });
    return [adder = Netlist::parse(sample::adder(count).bristol()), in = client.encrypt(bits)](Host server) {
      return adder.evaluate(server, server.bind(in));
    };
  });
}

using Body = std::vector<std::byte>;

/// `make(setup, values)` gives what travels, with so many products and rotations for each value. It is made, saved,
/// loaded, and then decrypted and, if a server takes it, bound.
template <class Make>
void add_message(const std::string& name, double products, double rotations, const Make& make) {
  for (const std::size_t count : {std::size_t{1}, std::size_t{tiny ? 0U : rotations > 0 ? 37U : 777U}}) {
    const auto add = [&](const std::string& step, double own_rotations, auto timed) {
      if (count == 0) return;
      add_timed(row_name(name, step, count), count == 1 ? 20 : 2, [=](benchmark::State& state) {
        const Setup& s = Setup::get();
        const auto maker = make(s, numbers(count));
        const auto object = maker();
        const Body bytes = to_bytes(object);
        const auto values = static_cast<double>(count);
        time_beside(state,
                    static_cast<double>(bytes.size()) * byte_seconds + (1 + products * values) * product_seconds +
                        own_rotations * values * rotation_seconds,
                    [&] { timed(s, maker, object, bytes); });
        check(state, s.client.decrypt(object) == numbers(count));
      });
    };
    using Object = decltype(make(Setup::get(), {})());
    add("make", name == "store" ? 0 : rotations,
        [](const Setup&, const auto& maker, const Object&, const Body&) { maker(); });
    add("save", 0, [](const Setup&, const auto&, const Object& object, const Body&) { to_bytes(object); });
    add("load", 0, [](const Setup&, const auto&, const Object&, const Body& bytes) {
      benchmark::DoNotOptimize(from_bytes<Object>(bytes));
    });
    add("decrypt", 0, [](const Setup& s, const auto&, const Object& object, const Body&) {
      benchmark::DoNotOptimize(s.client.decrypt(object));
    });
    if constexpr (!std::is_same_v<Object, PackedList<Number, P>>) {
      add("bind", name == "store" ? rotations : 0, [](const Setup& s, const auto&, const Object& object, const Body&) {
        benchmark::DoNotOptimize(s.server.bind(object));
      });
    }
  }
}

void add_messages() {
  using Values = std::vector<Number>;
  const auto digits = [](const Setup& s, const Values& values) {
    return s.server.bind(s.client.encrypt(values, {.digits_alone = true}));
  };
  add_message("encrypt", 0, 0, [](const Setup& s, const Values& v) { return [&s, v] { return s.client.encrypt(v); }; });
  add_message("seeded", 8, 0,
              [](const Setup& s, const Values& v) { return [&s, v] { return s.client.encrypt_seeded(v); }; });
  add_message("compact", 1, 0,
              [](const Setup& s, const Values& v) { return [&s, v] { return s.client.encrypt_compact(v); }; });
  add_message("public", 1, 0,
              [](const Setup& s, const Values& v) { return [&s, v] { return s.public_key.encrypt_compact(v); }; });
  add_message("result", 0, 0, [=](const Setup& s, const Values& v) {
    return [in = digits(s, v)] { return detail::map_list(in, [](const Secret& x) { return x.ciphertext(); }); };
  });
  add_message("pack", 4, 0,
              [=](const Setup& s, const Values& v) { return [&s, in = digits(s, v)] { return s.server.pack(in); }; });
  add_message("reply", 1, 0, [](const Setup& s, const Values& v) {
    return [&s, upload = s.client.encrypt_compact(v)] {
      const Evaluator<P> request(s.server, {.deferred = true});
      return request.pack(request.bind(upload));
    };
  });
  add_message("store", 4, 8,
              [=](const Setup& s, const Values& v) { return [&s, in = digits(s, v)] { return s.server.store(in); }; });
  add_message("transfer", 8, 8, [](const Setup& s, const Values& v) {
    return [&s, old = s.heir.encrypt(v)] {
      return detail::map_list(s.transfer.bind(s.server, old), [](const Secret& x) { return x.ciphertext(); });
    };
  });
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(*-throwing-static-initialization)
  add_programs();
  add_others();
  add_messages();
  return true;
}();

}  // namespace
}  // namespace bench
