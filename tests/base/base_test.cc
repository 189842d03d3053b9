#include <gtest/gtest.h>

#include <atomic>

#include "server/base/hash.h"
#include "server/base/machine.h"
#include "server/base/status.h"
#include "server/base/workers.h"
#include "server/kernels/packed_rows.h"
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

TEST(PackedRows, KeepIndicesExactlyAndValuesClosely) {
  const std::vector<Entry> entries = {{0, -1e12F}, {PackedRows::kMaxWidth - 1, 0.3337F}, {7, 1.999F}};
  PackedRows rows;
  rows.AddRow({});
  rows.AddRow(entries);
  Array<Entry> storage;
  EXPECT_TRUE(rows.Unpack(0, storage).empty());
  ASSERT_EQ(rows.Unpack(1, storage).size(), 3);
  for (size_t i = 0; i < entries.size(); ++i) {
    EXPECT_EQ(storage[i].index, entries[i].index);
    EXPECT_NEAR(storage[i].value / entries[i].value, 1, 0.004);
  }
}

TEST(Workers, RunsEachTaskOnceEvenFromInsideATask) {
  Workers workers(3);
  std::vector<std::atomic<int>> runs(400);
  workers.ForEach(20, [&](size_t i) { workers.ForEach(20, [&](size_t j) { ++runs[20 * i + j]; }); });
  EXPECT_EQ(std::ranges::count(runs, 1, [](const auto& count) { return count.load(); }), 400);
}

TEST(Workers, RethrowsWhatATaskThrows) {
  Workers workers(2);
  const auto task = [](size_t i) {
    if (i == 7) throw std::bad_alloc();
  };
  EXPECT_THROW(workers.ForEach(10, task), std::bad_alloc);
}

}  // namespace
}  // namespace scorenet
