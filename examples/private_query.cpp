// A client keeps its table of staff on a server, and asks about it. The server learns neither the table, nor the
// question, nor the answer. They are separate runs of this program, which exchange files in a folder.

#include <tfhepp2/params/sets/fast_integers.hpp>
#include <tfhepp2/server.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <ostream>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/arguments.hpp"
#include "support/table_file.hpp"

namespace {

using namespace tfhepp2;
using P = params::FastIntegers;
using std::filesystem::path;

constexpr std::string_view usage = R"(usage: private_query store FOLDER TABLE       the client encrypts its table
       private_query ask FOLDER LOW HIGH NAME  the client encrypts a question
       private_query serve FOLDER              the server answers it
       private_query read FOLDER               the client decrypts the answer
TABLE is CSV with the columns id, name, age and salary, in that order unless it has a header. A name has up to 16 bytes.
The answer has the sum and the mean of the salaries at the ages from LOW to HIGH, the row of NAME, and the three
highest salaries.
Only the client needs FOLDER/client.key.
)";

using Name = Text<16>;

struct Employee {
  std::uint16_t id = 0;
  Name name;
  std::uint8_t age = 0;
  std::uint32_t salary = 0;
};
TFHEPP2_RECORD(Employee, id, name, age, salary);

struct Question {
  std::uint8_t low = 0;
  std::uint8_t high = 0;
  Name name;
};
TFHEPP2_RECORD(Question, low, high, name);

constexpr std::size_t most_rows = 4096;
using Total = UInt<44>;  // holds that many salaries

struct Answer {
  std::uint16_t count = 0;
  Total total;
  Total mean;
  std::pair<Employee, bool> named;
  std::array<Employee, 3> top;
};
TFHEPP2_RECORD(Answer, count, total, mean, named, top);

/// The server's program.
Encrypted<Answer, P> answer(const Evaluator<P>& server, const std::vector<Encrypted<Employee, P>>& staff,
                            const Encrypted<Question, P>& question) {
  auto result = server.constant(Answer{});
  for (const auto& employee : staff) {
    const auto matches = employee.age >= question.low && employee.age <= question.high;
    result.count += matches;
    result.total += cast<Total>(select(matches, employee.salary, 0U));
  }
  result.mean = result.total / cast<Total>(max(result.count, 1));
  result.named = find_element(staff, question.name, &Employee::name);
  std::ranges::move(top_k(staff, result.top.size(), &Employee::salary), result.top.begin());
  return result;
}

void serve(const path& folder) {
  const Evaluator<P> server(load<ServerKey<P>>(folder / "server.key"), {.deferred = true});
  const auto table = load<std::vector<SeededCiphertext<Employee, P>>>(folder / "staff.ct");
  if (table.size() > most_rows) throw std::runtime_error("the table has more than 4096 rows");
  const auto result =
      answer(server, server.bind(table), server.bind(load<Ciphertext<Question, P>>(folder / "question.ct")));
  std::cout << table.size() << " rows: " << server.cost()
            << std::endl;  // NOLINT(performance-avoid-endl): before the wait
  server.run({.progress = ProgressBar("answering")});
  save(folder / "answer.ct", server.pack(result));
}

void store(const path& folder, const std::string& name) {
  std::ifstream file(name, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open " + name);
  example::Table table(file, name, 4, {{"id"}, {"name"}, {"age"}, {"salary"}});
  std::vector<Employee> staff;
  table.for_each_row([&] {
    if (table.is_blank()) return;
    if (staff.size() == most_rows) throw std::runtime_error("a table has at most 4096 rows");
    if (table.text(1).size() > 16) table.fail(1, "a name has at most 16 bytes");
    staff.push_back({static_cast<std::uint16_t>(table.whole_number(0, UINT16_MAX)), table.text(1),
                     static_cast<std::uint8_t>(table.whole_number(2, UINT8_MAX)), table.whole_number(3, UINT32_MAX)});
  });

  // A key that is there is kept, since other files may be under it.
  std::filesystem::create_directories(folder);
  if (!std::filesystem::exists(folder / "client.key")) save_secret(folder / "client.key", ClientKey<P>::generate());
  const auto client = load<ClientKey<P>>(folder / "client.key");
  save(folder / "server.key", client.server_key());
  save(folder / "staff.ct", client.encrypt_seeded(staff));
}

void ask(const path& folder, const Question& question) {
  save(folder / "question.ct", load<ClientKey<P>>(folder / "client.key").encrypt_seeded(question));
}

std::ostream& operator<<(std::ostream& out, const Employee& employee) {
  return out << employee.name << " (id " << employee.id << ", age " << +employee.age << ") earns " << employee.salary;
}

void read(const path& folder) {
  const auto client = load<ClientKey<P>>(folder / "client.key");
  const Answer result = client.decrypt(load<PackedList<Answer, P>>(folder / "answer.ct")).at(0);
  std::cout << "at those ages: " << result.count << ", who earn " << result.total << " in all and " << result.mean
            << " on average\n";
  if (result.named.second) {
    std::cout << "by that name: " << result.named.first << '\n';
  } else {
    std::cout << "by that name: nobody\n";
  }
  for (const Employee& employee : result.top) {
    if (!employee.name.empty()) std::cout << "top: " << employee << '\n';
  }
}

void run(const example::Arguments& arguments) {
  const auto is = [&](std::string_view command, std::size_t count) {
    return arguments.size() == count && arguments[0] == command;
  };
  const auto age = [](std::string_view what, std::string_view text) {
    return static_cast<std::uint8_t>(example::parse_number<unsigned>(what, text, 0, UINT8_MAX));
  };
  if (is("store", 3)) return store(arguments[1], std::string(arguments[2]));
  if (is("ask", 5)) return ask(arguments[1], {age("LOW", arguments[2]), age("HIGH", arguments[3]), arguments[4]});
  if (is("serve", 2)) return serve(arguments[1]);
  if (is("read", 2)) return read(arguments[1]);
  throw example::UsageError("expected one of these commands, with its arguments");
}

}  // namespace

int main(int argc, char** argv) { return example::run(argc, argv, usage, run); }
