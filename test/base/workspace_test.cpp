#include "tfhepp2/base/workspace.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <string>
#include <thread>
#include <vector>

#include "support/catch.hpp"
#include "support/heap.hpp"
#include "support/process.hpp"

namespace {

using namespace tfhepp2;

TEST_CASE("loans do not overlap, and their memory is used again") {
  Workspace workspace;
  const auto borrow_two = [&] {
    const auto first = workspace.borrow<int>(100);
    const auto second = workspace.borrow<int>(200);
    std::ranges::fill(first, 1);
    std::ranges::fill(second, 2);
    return std::ranges::count(first, 1);
  };
  CHECK(borrow_two() == 100);
  CHECK(test::heap_use(borrow_two).allocations == 0);
  CHECK(test::heap_use([&] { static_cast<void>(workspace.borrow<int>(1000)); }).allocations > 0);
}

TEST_CASE("runs cover every item once") {
  const std::size_t threads = GENERATE(1U, 2U, 5U);
  const std::size_t count = GENERATE(0U, 1U, 4U, 16U, 17U, 100U);
  Workspace workspace(threads);
  std::vector<std::atomic<int>> visits(count);
  std::atomic<bool> well_formed = true;
  workspace.for_each_run(count, 16, [&](std::size_t first, std::size_t size, Workspace& own) {
    if (size == 0 || size > 16 || own.threads() != 1) well_formed = false;
    for (std::size_t i = first; i < first + size; ++i) ++visits[i];
  });
  CHECK(well_formed);
  CHECK(std::ranges::all_of(visits, [](const auto& each) { return each == 1; }));
}

#ifdef _OPENMP
TEST_CASE("a slow thread leaves its share of the runs to the others") {
  std::atomic<std::size_t> done = 0;
  std::size_t seen = 0;
  Workspace(2).for_each_run(8, 1, [&](std::size_t first, std::size_t /*size*/, Workspace& /*own*/) {
    for (int tries = 0; first == 0 && (seen = done) < 7 && tries < 60'000; ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    ++done;
  });
  CHECK(seen == 7);
}
#endif

TEST_CASE("an exception on a worker thread reaches the caller") {
  Workspace workspace(3);
  const auto fail_last = [](std::size_t first, std::size_t /*size*/, Workspace& /*own*/) {
    if (first == 8) throw RangeError("the last item");
  };
  CHECK_THROWS_AS(workspace.for_each_run(9, 1, fail_last), RangeError);
}

TEST_CASE("a workspace keeps its loans through a move to itself, and works on after a move") {
  Workspace workspace;
  const auto loan = workspace.borrow<int>(4);
  loan[3] = 7;
  Workspace& same = workspace;
  workspace = std::move(same);
  CHECK(workspace.borrow<int>(4).data() != loan.data());
  CHECK(loan[3] == 7);

  Workspace source;
  const int* lent = source.borrow<int>().data();
  Workspace target = std::move(source);
  CHECK(target.borrow<int>().data() == lent);
  CHECK(source.borrow<int>().data() != lent);  // NOLINT(*-use-after-move, *.Move)
}

TEST_CASE("a run may have no limit") {
  std::size_t done = 0;
  Workspace().for_each_run(5, SIZE_MAX,
                           [&](std::size_t /*first*/, std::size_t size, Workspace& /*own*/) { done += size; });
  CHECK(done == 5);
}

TEST_CASE("bad thread counts are refused") {
  CHECK_THROWS_AS(Workspace(0), RangeError);
  CHECK_THROWS_AS(Workspace(static_cast<std::size_t>(-1)), RangeError);
}

#ifndef _WIN32
TEST_CASE("a forked child can use threads after its parent has", "[fork][threaded-child]") {
  const auto count_items = [] {
    std::atomic<std::size_t> total = 0;
    Workspace(2).for_each_run(10, 1,
                              [&](std::size_t /*first*/, std::size_t size, Workspace& /*own*/) { total += size; });
    return std::to_string(total);
  };
  CHECK(count_items() == "10");
  CHECK(test::in_child_process(count_items) == "10");
  CHECK(count_items() == "10");
}

#ifdef _OPENMP
int own_to_thread = 0;  // NOLINT(*-avoid-non-const-global-variables)
#pragma omp threadprivate(own_to_thread)

TEST_CASE("a fork leaves the parent's OpenMP threads their values, and the child has threads of its own",
          "[fork][threaded-child]") {
#pragma omp parallel num_threads(2)
  own_to_thread = 1 + omp_get_thread_num();
  const auto on_two_threads = [] {
    std::array<std::thread::id, 2> threads;
    std::atomic<int> arrived = 0;
    Workspace(2).for_each_run(2, 1, [&](std::size_t first, std::size_t /*size*/, Workspace& /*own*/) {
      threads.at(first) = std::this_thread::get_id();
      for (++arrived; arrived < 2;) std::this_thread::yield();
    });
    return std::string(threads[0] != threads[1] ? "two" : "one");
  };
  CHECK(on_two_threads() == "two");
  CHECK(test::in_child_process(on_two_threads) == "two");
  int total = 0;
#pragma omp parallel num_threads(2) reduction(+ : total)
  total += own_to_thread;
  CHECK(total == 3);
}

TEST_CASE("the library's threads leave a forked child free to run parallel regions of its own",
          "[fork][threaded-child]") {
  const auto own_region = [] {
    int team = 0;
#pragma omp parallel num_threads(2) reduction(+ : team)
    ++team;
    return std::to_string(team);
  };
  std::string found;
  test::on_small_stack([&] {  // a thread that has led no team yet
    Workspace(2).for_each_run(2, 1, [](std::size_t /*first*/, std::size_t /*size*/, Workspace& /*own*/) {});
    found = test::in_child_process(own_region);
  });
  CHECK(found == "2");
}
#endif
#endif

}  // namespace
