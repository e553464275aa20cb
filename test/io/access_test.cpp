// Who may open a file after `save` has replaced it.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <tuple>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/session.hpp"

#ifdef __linux__

namespace {

using namespace tfhepp2;
using test::Tiny;
namespace fs = std::filesystem;

constexpr uid_t owner = 54321;
constexpr uid_t saver = 54322;
constexpr gid_t team = 54323;
constexpr gid_t denied = 54324;
constexpr const char* own_list = "system.posix_acl_access";

/// The list `user::rw-, group::r--, group:denied:RIGHTS, mask::r--, other::r--`, as Linux stores it.
std::string list_with(unsigned rights) {
  const auto entry = [](unsigned tag, unsigned bits, std::uint32_t id = UINT32_MAX) {
    return test::little_endian(tag, 2) + test::little_endian(bits, 2) + test::little_endian(id, 4);
  };
  return test::little_endian(2, 4) + entry(1, 6) + entry(4, 4) + entry(8, rights, denied) + entry(16, 4) + entry(32, 4);
}

bool set_list(const fs::path& path, const char* name, const std::string& list) {
  return ::setxattr(path.c_str(), name, list.data(), list.size(), 0) == 0;
}

using Rights = std::tuple<uid_t, gid_t, mode_t, std::string>;

Rights access_of(const fs::path& path) {
  struct stat status{};
  REQUIRE(::stat(path.c_str(), &status) == 0);
  std::string list(1000, 0);
  const ssize_t size = ::getxattr(path.c_str(), own_list, list.data(), list.size());
  list.resize(size < 0 ? 0 : static_cast<std::size_t>(size));
  return {status.st_uid, status.st_gid, status.st_mode & 0777U, list};
}

TEST_CASE("saving keeps a file's access list, and takes none from its folder") {
  const test::TemporaryFolder folder;
  const auto bit = ClientKey<Tiny>::generate().encrypt(true);
  std::ofstream(folder / "listed") << "old";
  std::ofstream(folder / "plain") << "old";
  ::chmod((folder / "plain").c_str(), 0640);
  if (!set_list(folder / "listed", own_list, list_with(0))) {
    WARN("This file system has no access lists.");
    return;
  }
  REQUIRE(set_list(folder.path(), "system.posix_acl_default", list_with(4)));
  for (const char* name : {"listed", "plain"}) {
    const Rights before = access_of(folder / name);
    save(folder / name, bit);
    CHECK((access_of(folder / name) == before));
  }
}

TEST_CASE("saving keeps a file's owner and group where it may, and otherwise lets nobody new in", "[fork]") {
  const test::TemporaryFolder folder;
  const fs::path path = folder / "file";
  const auto client = ClientKey<Tiny>::generate();
  const auto bit = client.encrypt(true);
  fs::permissions(folder.path(), fs::perms::all);
  const auto make_file = [&](mode_t mode) {
    fs::remove(path);
    std::ofstream(path) << "old";
    return ::chmod(path.c_str(), mode) == 0 && ::chown(path.c_str(), owner, team) == 0;
  };
  const auto save_as_member_of = [&](gid_t group, bool replace = false) {
    return test::in_child_process([&]() -> std::string {
      if (::setgroups(1, &group) != 0 || ::setgid(saver) != 0 || ::setuid(saver) != 0) return "still the superuser";
      save(path, bit, {.replace = replace});
      return "saved";
    });
  };
  if (!make_file(0640)) {
    WARN("Only the superuser can give files to another user, so this test is left out.");
    return;
  }
  save(path, bit);
  CHECK((access_of(path) == Rights{owner, team, 0640, ""}));
  CHECK(save_as_member_of(team) == "saved");
  CHECK((access_of(path) == Rights{saver, team, 0640, ""}));

  for (const auto& [before, after] : {std::tuple(0644U, 0644U), {0664, 0644}, {0604, 0600}}) {
    make_file(before);
    CHECK(save_as_member_of(saver) == "saved");
    CHECK((access_of(path) == Rights{saver, saver, after, ""}));
  }
  make_file(0644);
  if (set_list(path, own_list, list_with(0))) {
    CHECK(save_as_member_of(saver) == "saved");
    CHECK((access_of(path) == Rights{saver, saver, 0600, ""}));
  }

  make_file(0640);
  CHECK(test::contains(save_as_member_of(saver), "it may hold a secret, and cannot be read: Permission denied"));
  CHECK(save_as_member_of(saver, true) == "saved");
  CHECK((access_of(path) == Rights{saver, saver, 0600, ""}));

  make_file(0644);
  save_secret(path, client, {.replace = true});
  CHECK((access_of(path) == Rights{::geteuid(), ::getegid(), 0600, ""}));
}

}  // namespace

#endif
