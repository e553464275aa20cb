// The default number of threads. The control groups are files in a folder that stands for the system's root.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "support/catch.hpp"
#include "support/process.hpp"
#include "tfhepp2/base/os/cpu_quota.hpp"
#include "tfhepp2/base/parallel.hpp"

namespace {

using namespace tfhepp2;
using detail::os::no_quota;

struct MockSystem {
  void write(const std::string& name, const std::string& text) const {
    const std::filesystem::path path = root.path() / name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  }
  [[nodiscard]] std::uint64_t quota() const { return detail::os::cpu_quota(root.path().string()); }

  test::TemporaryFolder root;
};

TEST_CASE("the quota of version 2 is the least of a group and those above it, rounded up") {
  const MockSystem system;
  CHECK(system.quota() == no_quota);
  system.write("proc/self/cgroup", "0::/pods/one/worker");
  system.write("proc/self/mountinfo",
               "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
               "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 master:2 - cgroup2 cgroup2 rw,nsdelegate");
  system.write("sys/fs/cgroup/pods/two/cpu.max", "100000 100000");
  system.write("sys/fs/cgroup/pods/one/worker/cpu.max", "max 100000");
  CHECK(system.quota() == no_quota);
  system.write("sys/fs/cgroup/pods/one/worker/cpu.max", "800000 100000");
  CHECK(system.quota() == 8);
  system.write("sys/fs/cgroup/pods/cpu.max", "125000 50000");
  CHECK(system.quota() == 3);
  system.write("sys/fs/cgroup/cpu.max", "1000 100000");
  CHECK(system.quota() == 1);
  system.write("proc/self/cgroup", "0::/");  // as a container sees its own group
  CHECK(system.quota() == 1);
  system.write("proc/self/cgroup", "0::/../other");
  CHECK(system.quota() == no_quota);
  system.write("proc/self/cgroup", "0::/");
  for (const char* nonsense : {"", "100", "100 0", "0 100", "-5 -5", "99999999999999999999 1"}) {
    system.write("sys/fs/cgroup/cpu.max", nonsense);
    CHECK(system.quota() == no_quota);
  }
}

TEST_CASE("the quota of version 1 is found where the cpu controller is mounted") {
  const MockSystem system;
  system.write("proc/self/cgroup", "5:cpuset:/small\n4:cpu,cpuacct:/box:a\\x2db/job\n0::/");
  system.write("proc/self/mountinfo",
               "31 30 0:27 / /groups/unified rw - cgroup2 cgroup2 rw\n"
               "32 30 0:28 / /groups/cpuset rw - cgroup cgroup rw,cpuset\n"
               "33 30 0:29 /box /groups/other rw - cgroup cgroup rw,cpu,cpuacct\n"
               "34 30 0:29 /box:a\\134x2db /groups/cpu\\040time rw - cgroup cgroup rw,cpu,cpuacct");
  const auto set = [&](const std::string& group, const char* quota) {
    system.write("groups/" + group + "/cpu.cfs_quota_us", quota);
    system.write("groups/" + group + "/cpu.cfs_period_us", "100000");
  };
  for (const char* unrelated : {"cpuset", "other", "cpu time/small"}) set(unrelated, "100000");
  set("cpu time/job", "-1");
  CHECK(system.quota() == no_quota);
  set("cpu time", "400000");
  CHECK(system.quota() == 4);
  set("cpu time/job", "150000");
  CHECK(system.quota() == 2);
}

#ifdef _OPENMP

// OpenMP reads its variables once, so test/CMakeLists.txt runs each of these in a process of its own.

TEST_CASE("with no variable set, the default threads keep to the quota", "[.threads-unset]") {
  omp_set_num_threads(6);
  CHECK(detail::threads_within(no_quota) == 6);
  CHECK(detail::threads_within(4) == 4);
  CHECK(default_threads() == detail::threads_within(detail::os::cpu_quota()));
}

TEST_CASE("OMP_NUM_THREADS=5 goes before the quota, and OMP_THREAD_LIMIT=3 before both", "[.threads-limited]") {
  CHECK(default_threads() == 3);
  CHECK(detail::threads_within(1) == 3);
}

#endif

}  // namespace
