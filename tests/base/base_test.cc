#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <future>

#include "server/base/hash.h"
#include "server/base/machine.h"
#include "server/base/status.h"
#include "server/base/thread_pool.h"
#include "support/process.h"

namespace scorenet {
namespace {

TEST(Machine, TakesTheTightestLimitOfAControlGroupAndItsAncestors) {
  const TempFolder root;
  root.Write("proc/self/cgroup", "0::/pod/server\n");
  root.Write("sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
  root.Write("sys/fs/cgroup/pod/server/cpu.max", "max 100000\n");
  root.Write("sys/fs/cgroup/pod/memory.max", "536870912\n");
  root.Write("sys/fs/cgroup/pod/server/memory.max", "268435456\n");
  EXPECT_EQ(ReadMachine(root.path()).cpus, 1);
  EXPECT_EQ(ReadMachine(root.path()).memory_bytes, 268435456);
}

TEST(Machine, ReadsVersionOneGroupsAndIgnoresNoLimit) {
  const TempFolder root;
  const Machine whole = ReadMachine(root.path());
  root.Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  root.Write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "104857600\n");
  EXPECT_EQ(ReadMachine(root.path()).cpus, whole.cpus);
  EXPECT_EQ(ReadMachine(root.path()).memory_bytes, 104857600);
  root.Write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n");
  EXPECT_EQ(ReadMachine(root.path()).cpus, std::min<size_t>(2, whole.cpus));
}

TEST(Hash, IsXxh3) { EXPECT_EQ(Hash(""), 0x2d06800538d394c2); }

TEST(Quoted, EscapesWhatCouldBreakALogLineOrAStatus) {
  EXPECT_EQ(Quoted("a\nb\xff"
                   "é"),
            "\"a\\x0ab\\xffé\"");
  EXPECT_LT(Quoted(std::string(1000, 'x')).size(), 70);
}

TEST(ThreadPool, BackgroundThreadsAreBatchThreadsThatKeepTheirShare) {
  ThreadPool workers(1, ThreadPool::Priority::kBackground);
  std::promise<std::pair<int, int>> seen;
  workers.Schedule([&] { seen.set_value({sched_getscheduler(0), getpriority(PRIO_PROCESS, gettid())}); });
  EXPECT_THAT(seen.get_future().get(), testing::Pair(SCHED_BATCH, getpriority(PRIO_PROCESS, 0)));
}

TEST(ThreadPool, RunsEachTaskOnceEvenFromInsideATask) {
  ThreadPool workers(3);
  std::vector<std::atomic<int>> runs(400);
  workers.ForEach(20, [&](size_t i) { workers.ForEach(20, [&](size_t j) { ++runs[20 * i + j]; }); });
  EXPECT_EQ(std::ranges::count(runs, 1, [](const auto& count) { return count.load(); }), 400);
}

TEST(ThreadPool, RethrowsWhatATaskThrows) {
  ThreadPool workers(2);
  const auto task = [](size_t i) {
    if (i == 7) throw std::bad_alloc();
  };
  EXPECT_THROW(workers.ForEach(10, task), std::bad_alloc);
}

}  // namespace
}  // namespace scorenet
