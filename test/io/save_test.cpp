#include <array>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <latch>
#include <numeric>
#include <string>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::bytes_of;
using test::contents_of;
using test::Tiny;
namespace fs = std::filesystem;

std::ptrdiff_t files_in(const test::TemporaryFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator());
}

TEST_CASE("a stream that fails gives IoError, whether or not it throws itself") {
  const auto bit = ClientKey<Tiny>::generate().encrypt(true);
  std::ofstream closed;
  CHECK_THROWS_AS(save(closed, bit), IoError);
  std::ofstream throwing;
  throwing.exceptions(std::ios::badbit | std::ios::failbit);
  CHECK_THROWS_AS(save(throwing, bit), IoError);
}

TEST_CASE("a save replaces a file whole, whatever its name, or leaves it as it was") {
  const test::TemporaryFolder folder;
  const fs::path path = folder.path() / u8"cl\u00e9 \u9375.key";
  const auto client = ClientKey<Tiny>::generate();
  const auto key = client.server_key();  // has every byte, those that end a line or a text too
  save_secret(path, client);
  CHECK(load<ClientKey<Tiny>>(path).key_id() == client.key_id());
  save(path, key, {.replace = true});
  CHECK_THROWS_AS(save(path, Ciphertext<bool, Tiny>{}), EmptyError);
  CHECK((contents_of(path) == bytes_of(key)));
  CHECK_THROWS_AS(load<ClientKey<Tiny>>(path), WrongTypeError);
  CHECK_THROWS_AS(save(folder.path(), key), IoError);
  CHECK(test::contains(test::message_of<IoError>([&] { save(path / "below", key); }), "cl\xc3\xa9 \xe9\x8d\xb5.key"));
  CHECK(files_in(folder) == 1);
}

TEST_CASE("a secret replaces other contents only on request") {
  const test::TemporaryFolder folder;
  const fs::path path = folder / "client.key";
  const auto client = ClientKey<Tiny>::generate();
  const std::string own = bytes_of(client);
  const std::string other = bytes_of(ClientKey<Tiny>::generate());
  for (const std::string& old : {other, std::string("x"), own + 'x', own.substr(0, own.size() - 1)}) {
    std::ofstream(path, std::ios::binary) << old;
    CHECK(test::contains(test::message_of<FileExistsError>([&] { save_secret(path, client); }), "{.replace = true}"));
    CHECK((contents_of(path) == old));
    save_secret(path, client, {.replace = true});
    CHECK((contents_of(path) == own));
  }
  for (const std::string& old : {own, std::string()}) {  // nothing is lost
    std::ofstream(path, std::ios::binary) << old;
    save_secret(path, client);
    CHECK((contents_of(path) == own));
  }
  CHECK(files_in(folder) == 1);
}

TEST_CASE("a plain save replaces a secret only on request, wherever in the file that is") {
  const test::TemporaryFolder folder;
  const fs::path path = folder / "file";
  const auto client = ClientKey<Tiny>::generate();
  const auto bit = client.encrypt(true);
  const std::vector bits{bit, bit};
  std::vector<std::vector<ClientKey<Tiny>>> keys(2);
  keys[1].push_back(ClientKey<Tiny>::generate());
  const std::string key = bytes_of(client);
  for (const std::string& old :
       {key, key.substr(0, key.size() - 1), bytes_of(client.lwe_key()), bytes_of(client.ring_key()), bytes_of(keys),
        bytes_of(bits) + key, bytes_of(std::pair(std::pair(bit, bits), std::tie(client)))}) {
    std::ofstream(path, std::ios::binary) << old;
    CHECK(test::contains(test::message_of<FileExistsError>([&] { save(path, bit); }), "it holds a secret key"));
    CHECK((contents_of(path) == old));
    save(path, bit, {.replace = true});
    CHECK((contents_of(path) == bytes_of(bit)));
  }
  const std::string list = bytes_of(bits);
  for (const std::string& old :
       {std::string(100, 'x'), list + list, bytes_of(std::pair(bit, bits)), list.substr(0, 70),
        test::with_number(list, 48, UINT64_MAX, 8), test::with_number(list, 68, 0 - 12ULL, 8)}) {
    std::ofstream(path, std::ios::binary) << old;
    save(path, bit);
    CHECK((contents_of(path) == bytes_of(bit)));
  }
}

TEST_CASE("of saves that race for one path, none replaces the key of another") {
  const test::TemporaryFolder folder;
  const auto bit = ClientKey<Tiny>::generate().encrypt(true);
  constexpr std::size_t racers = 4;
  for (int round = 0; round < 40; ++round) {
    const fs::path path = folder.path() / std::to_string(round);
    if (round % 2 == 1) std::ofstream{path}.close();
    std::array<std::string, racers> saved;
    std::latch start(racers);
    std::vector<std::thread> threads;
    threads.reserve(racers);
    for (std::size_t i = 0; i < racers; ++i) {
      threads.emplace_back([&, i] {
        const auto client = ClientKey<Tiny>::generate();
        start.arrive_and_wait();
        try {
          i == 0 ? save(path, bit) : save_secret(path, client);
          saved.at(i) = i == 0 ? bytes_of(bit) : bytes_of(client);
        } catch (const IoError&) {
          saved.at(i).clear();
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
    CHECK((std::accumulate(saved.begin(), saved.end(), std::string()) == contents_of(path)));
  }
  CHECK(files_in(folder) == 40);
}

TEST_CASE("a path with a zero byte is refused, and not cut there") {
  const test::TemporaryFolder folder;
  const auto client = ClientKey<Tiny>::generate();
  const fs::path path = (folder / "file").string() + std::string("\0.ct", 4);
  const auto refuses = [](const auto& call) { return test::contains(test::message_of<IoError>(call), "zero byte"); };
  CHECK(refuses([&] { save(path, client.encrypt(true)); }));
  CHECK(refuses([&] { save_secret(path, client); }));
  CHECK(files_in(folder) == 0);
  save_secret(folder / "file", client);
  CHECK(refuses([&] { static_cast<void>(load<ClientKey<Tiny>>(path)); }));
}

TEST_CASE("a file stream that is not binary gets the very bytes, or is refused") {
  const test::TemporaryFolder folder;
  const auto key = ClientKey<Tiny>::generate().server_key();
  std::ofstream binary(folder / "binary", std::ios::binary | std::ios::app);
  save(binary, key);
  CHECK((contents_of(folder / "binary") == bytes_of(key)));
  std::ofstream text(folder / "text");
#ifdef _WIN32
  CHECK(test::contains(test::message_of<IoError>([&] { save(text, key); }), "std::ios::binary"));
#else
  save(text, key);
  CHECK((contents_of(folder / "text") == bytes_of(key)));
#endif
}

#ifdef _WIN32

TEST_CASE("a device is written in place, and gets no secret") {
  const auto client = ClientKey<Tiny>::generate();
  CHECK_NOTHROW(save("NUL", client.encrypt(true)));
  CHECK_THROWS_AS(save_secret("NUL", client), IoError);
}

#else

constexpr auto owner_only = fs::perms::owner_read | fs::perms::owner_write;

TEST_CASE("a secret is its owner's alone, even in place of a public file") {
  const test::TemporaryFolder folder;
  const auto client = ClientKey<Tiny>::generate();
  std::ofstream(folder / "old.key") << "old";
  fs::permissions(folder / "old.key", fs::perms::all);
  for (const char* name : {"new.key", "old.key"}) {
    save_secret(folder / name, client, {.replace = true});
    CHECK(fs::status(folder / name).permissions() == owner_only);
    CHECK(load<ClientKey<Tiny>>(folder / name).key_id() == client.key_id());
  }
  CHECK(files_in(folder) == 2);
}

TEST_CASE("saving keeps a file's mode, and follows links") {
  const test::TemporaryFolder folder;
  const auto bit = ClientKey<Tiny>::generate().encrypt(true);
  std::ofstream(folder / "real.ct") << "old";
  fs::permissions(folder / "real.ct", owner_only | fs::perms::group_write);
  fs::create_symlink("real.ct", folder / "link.ct");
  save((folder / "link.ct").string(), bit);
  CHECK(fs::is_symlink(folder / "link.ct"));
  CHECK(contents_of(folder / "real.ct") == bytes_of(bit));
  CHECK(fs::status(folder / "real.ct").permissions() == (owner_only | fs::perms::group_write));
  fs::create_symlink("loop.ct", folder / "loop.ct");
  CHECK_THROWS_AS(save(folder / "loop.ct", bit), IoError);
}

TEST_CASE("a save ends although the caller holds a lock on the file") {
  const test::TemporaryFolder folder;
  const auto bit = ClientKey<Tiny>::generate().encrypt(true);
  const int file = ::open((folder / "state.ct").c_str(), O_WRONLY | O_CREAT, 0644);
  REQUIRE(::flock(file, LOCK_EX) == 0);
  save(folder / "state.ct", bit);
  ::close(file);
  CHECK((contents_of(folder / "state.ct") == bytes_of(bit)));
}

TEST_CASE("a failed save leaves the old file whole, and nothing else", "[fork]") {
  const test::TemporaryFolder folder;
  const auto key = ClientKey<Tiny>::generate().server_key();
  std::ofstream(folder / "server.key") << "old";
  const auto on_a_full_disk = [&] {
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    const rlimit small{5000, 5000};
    ::setrlimit(RLIMIT_FSIZE, &small);
    return test::message_of<IoError>([&] { save(folder / "server.key", key); });
  };
  CHECK(test::contains(test::in_child_process(on_a_full_disk), "server.key': File too large"));
  CHECK_THROWS_AS(save(folder / "server.key", Ciphertext<bool, Tiny>{}), EmptyError);
  CHECK_THROWS_AS(save(folder / "absent/server.key", key), IoError);
  CHECK_THROWS_AS(save(folder.path(), key), IoError);
  CHECK(contents_of(folder / "server.key") == "old");
  CHECK(files_in(folder) == 1);
}

std::string descriptor_path(int descriptor) { return "/dev/fd/" + std::to_string(descriptor); }

TEST_CASE("a path that names an open descriptor is written in place", "[fork]") {
  const test::TemporaryFolder folder;
  const auto bit = ClientKey<Tiny>::generate().encrypt(true);
  const int flags = GENERATE(O_APPEND, O_TRUNC);  // as the shell's >> and >
  std::ofstream(folder / "log") << "old";
  fs::create_symlink("/dev/stdout", folder / "link");
  CHECK(test::in_child_process([&] {
          const int log = ::open((folder / "log").c_str(), O_WRONLY | flags);
          ::dup2(log, STDOUT_FILENO);
          save("/dev/stdout", bit);
          save(folder / "link", bit);
          save(descriptor_path(log), bit);
          return std::to_string(::write(log, "end", 3));
        }) == "3");
  CHECK((contents_of(folder / "log") ==
         (flags == O_APPEND ? "old" : "") + bytes_of(bit) + bytes_of(bit) + bytes_of(bit) + "end"));
  CHECK(files_in(folder) == 2);
}

TEST_CASE("a secret that is written through a descriptor makes its file private") {
  const test::TemporaryFolder folder;
  const int file = ::open((folder / "client.key").c_str(), O_WRONLY | O_CREAT, 0644);
  const auto client = ClientKey<Tiny>::generate();
  save_secret(descriptor_path(file), client);
  ::close(file);
  CHECK(fs::status(folder / "client.key").permissions() == owner_only);
  CHECK(load<ClientKey<Tiny>>(folder / "client.key").key_id() == client.key_id());
  CHECK_THROWS_AS(save_secret(descriptor_path(file), client), IoError);
}

TEST_CASE("a socket that does not block gets every byte") {
  const auto key = ClientKey<Tiny>::generate().server_key(Keys::aes);
  std::array<int, 2> ends{};
  REQUIRE(::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  const int least = 1;
  ::setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &least, sizeof least);
  ::fcntl(ends[0], F_SETFL, O_NONBLOCK);
  std::string received;
  std::thread reader([&] { received = test::read_to_end(ends[1]); });
  CHECK_NOTHROW(save(descriptor_path(ends[0]), key));
  ::close(ends[0]);
  reader.join();
  ::close(ends[1]);
  CHECK((received == bytes_of(key)));
}

TEST_CASE("a closed pipe gives IoError, and the program's own signals are as they were", "[fork]") {
  const auto bit = ClientKey<Tiny>::generate().encrypt(true);
  const auto into_closed_pipe = [&] {
    static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
    std::array<int, 2> ends{};
    if (::pipe(ends.data()) != 0) return std::string("no pipe");
    ::dup2(ends[1], STDOUT_FILENO);
    ::close(ends[0]);
    std::string messages = test::message_of<IoError>([&] { save("/dev/stdout", bit); });
    messages += "; " + test::message_of<IoError>([&] { save(std::cout, bit); });
    sigset_t blocked;
    ::pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    return messages + (sigismember(&blocked, SIGPIPE) == 0 ? "" : "; still blocked");
  };
  CHECK(test::in_child_process(into_closed_pipe) ==
        "cannot write '/dev/stdout': Broken pipe; cannot write to the stream");
}

TEST_CASE("only a path that leads to nothing counts as absent") {
  const test::TemporaryFolder folder;
  const auto bit = ClientKey<Tiny>::generate().encrypt(true);
  fs::create_symlink("new.ct", folder / "dangling.ct");
  save(folder / "dangling.ct", bit);
  CHECK(contents_of(folder / "new.ct") == bytes_of(bit));
  // The system gives up after 40 links in all. Here half of them lead to the folder, and the rest to the file.
  fs::create_symlink(".", folder / "here");
  fs::path path = folder.path();
  std::string next = "new.ct";
  for (int link = 0; link < 25; ++link) {
    path /= "here";
    fs::create_symlink(next, folder.path() / std::to_string(link));
    next = std::to_string(link);
  }
  CHECK(
      test::contains(test::message_of<IoError>([&] { save(path / next, bit); }), "Too many levels of symbolic links"));
}

TEST_CASE("another user's link in a shared folder is not followed, and their pipe gets no secret") {
  const test::TemporaryFolder folder;
  const auto client = ClientKey<Tiny>::generate();
  fs::permissions(folder.path(), fs::perms::all | fs::perms::sticky_bit);
  std::ofstream(folder / "ours") << "old";
  fs::create_symlink("ours", folder / "link");
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0666) == 0);
  const int reader = ::open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK);
  save_secret(folder / "pipe", client);
  CHECK(test::read_to_end(reader) == bytes_of(client));

  constexpr uid_t stranger = 54321;
  if (::lchown((folder / "link").c_str(), stranger, stranger) == 0 &&
      ::chown((folder / "pipe").c_str(), stranger, stranger) == 0) {
    CHECK_THROWS_AS(save(folder / "link", client.encrypt(true)), IoError);
    CHECK(contents_of(folder / "ours") == "old");
    CHECK(test::contains(test::message_of<IoError>([&] { save_secret(folder / "pipe", client); }), "another user"));
    CHECK(test::read_to_end(reader).empty());
  } else {
    WARN("Only the superuser can give files to another user, so the rest of this test is left out.");
  }
  ::close(reader);
}

#endif

}  // namespace
