#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

namespace {

using namespace tfhepp2;
using test::bytes_of;
using test::contents_of;
using test::Tiny;
namespace fs = std::filesystem;

constexpr auto owner_only = fs::perms::owner_read | fs::perms::owner_write;

std::ptrdiff_t files_in(const test::TemporaryFolder& folder) {
  return std::distance(fs::directory_iterator(folder.path()), fs::directory_iterator());
}

TEST_CASE("a secret is its owner's alone, even in place of a public file") {
  const test::TemporaryFolder folder;
  const auto client = ClientKey<Tiny>::generate();
  std::ofstream(folder / "old.key") << "old";
  fs::permissions(folder / "old.key", fs::perms::all);
  for (const char* name : {"new.key", "old.key"}) {
    save_secret(folder / name, client);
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

TEST_CASE("a stream that fails gives IoError, whether or not it throws itself") {
  const auto bit = ClientKey<Tiny>::generate().encrypt(true);
  std::ofstream closed;
  CHECK_THROWS_AS(save(closed, bit), IoError);
  std::ofstream throwing;
  throwing.exceptions(std::ios::badbit | std::ios::failbit);
  CHECK_THROWS_AS(save(throwing, bit), IoError);
}

}  // namespace
