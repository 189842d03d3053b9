#include <set>

#include "server/base/cancellation.h"
#include "server/base/random.h"
#include "store/either_database.h"

namespace scorenet {
namespace {

class StoreTest : public EitherDatabase {};

TEST_P(StoreTest, AChildStoresOnlyItsChangeAndOutlivesItsParent) {
  std::string model(1'000'000, 0);
  Random random(1);
  std::ranges::generate(model, [&] { return static_cast<char>(random.Next()); });
  const auto stored_bytes = [&] {
    return Must(Must(connector())->Number("SELECT coalesce(sum(length(bytes)), 0) FROM scorenet_blobs"));
  };
  const auto store = OpenStore();
  Must(store->Commit({"m", "i", model}));
  Must(store->Commit({"copy", "i", model}));
  EXPECT_EQ(stored_bytes(), 1'000'000);
  for (uint32_t parent = 1; parent <= 20; ++parent) {
    model.insert(random.Below(model.size()), "a change");
    Must(
        store->Commit({.name = "m", .info = "i", .model = model, .expected_live = parent, .parent = parent}));
  }
  EXPECT_LT(stored_bytes(), 1'020'000);
  Must(store->SetAlias({"m", 3}, "staging", {}));
  EXPECT_EQ(Must(store->Prune("m", 2)).size(), 18);
  Must(store->DeleteModel("copy"));
  EXPECT_TRUE(Must(store->ReadModel("m", 21)) == model);
  Must(store->DeleteModel("m"));
  EXPECT_EQ(stored_bytes(), 0);
}

TEST_P(StoreTest, StoringTheSameModelAgainMendsItsBlobs) {
  const auto store = OpenStore();
  Must(store->Commit({"m", "i", "weights"}));
  Run("UPDATE scorenet_blobs SET bytes = 'weighty'");
  Must(store->Commit({"other", "i", "weights"}));
  EXPECT_EQ(Must(store->ReadModel("m", 1)), "weights");
}

TEST_P(StoreTest, AChangeThatIsCancelledWhileItWaitsLeavesNothing) {
  const auto store = OpenStore();
  const auto holder = Must(connector());
  Must(holder->Begin(false));
  Must(holder->Do("UPDATE scorenet_state SET revision = revision"));
  {
    const CancellationScope scope(
        [checks = 0]() mutable { return ++checks < 3 ? absl::OkStatus() : absl::CancelledError("gone"); });
    EXPECT_THAT(store->Commit({"m", "i", "a"}), FailsWith(Code::kCancelled, "gone"));
  }
  Must(holder->Do("COMMIT"));
  EXPECT_EQ(Must(store->Commit({"m", "i", "a"})).version, 1);
}

INSTANTIATE_TEST_SUITE_P(On, StoreTest, BothDatabases(), DatabaseName);

TEST_P(StoreTest, KeepsEveryByteOfAModelOfSeveralChunks) {
  std::string model;
  model.resize(9'000'001);
  Random random(1);
  std::ranges::generate(model, [&] { return static_cast<char>(random.Next()); });
  const std::string info("a\0'b", 4);
  Must(OpenStore()->Commit({"m", info, model}));
  EXPECT_TRUE(Must(OpenStore()->ReadModel("m", 1)) == model);
  EXPECT_EQ(*Must(OpenStore()->Describe({"m", 1})).info, info);
}

TEST_P(StoreTest, NeverUsesANumberAgain) {
  const auto store = OpenStore();
  Must(store->Commit({"m", "i", "a"}));
  Must(store->DeleteModel("m"));
  EXPECT_EQ(Must(store->Commit({"m", "i", "b"})).version, 2);
}

TEST_P(StoreTest, StoresARepeatedRequestOnceAndALostRaceNotAtAll) {
  const auto store = OpenStore();
  EXPECT_TRUE(Must(store->Commit({"m", "i", "a", "request"})).is_new);
  EXPECT_FALSE(Must(store->Commit({"m", "i", "a", "request"})).is_new);
  EXPECT_THAT(store->Commit({"m", "i", "b"}), FailsWith(Code::kAborted, "is version 1"));
  EXPECT_EQ(Must(store->ListVersions("m", UINT32_MAX, 10)).size(), 1);
}

TEST_P(StoreTest, NamesADamagedVersion) {
  const auto store = OpenStore();
  Must(store->Commit({"m", "i", "weights"}));
  Run("UPDATE scorenet_blobs SET bytes = 'weighty'");
  EXPECT_THAT(store->ReadModel("m", 1), FailsWith(Code::kDataLoss, "m@1 is damaged"));
}

TEST_P(StoreTest, RefusesADatabaseOfALaterFormat) {
  OpenStore();
  Run("UPDATE scorenet_state SET format = 99");
  EXPECT_THAT(Store::Open(connector), FailsWith(Code::kFailedPrecondition, "format 99"));
}

TEST_P(StoreTest, KeepsEachReplicasLatestTrafficOfLivingVersions) {
  const auto store = OpenStore();
  Must(store->Commit({"m", "i", "a"}));
  Must(store->SaveTraffic(
      1, std::vector<StoredTraffic>{{"m", 1, 9, "old"}, {"m", 1, 10, "first"}, {"m", 2, 10, "orphan"}}));
  Must(store->SaveTraffic(1, std::vector<StoredTraffic>{{"m", 1, 10, "again"}}));
  Must(store->SaveTraffic(2, std::vector<StoredTraffic>{{"m", 1, 10, "other"}}));
  EXPECT_THAT(Must(store->ReadTraffic("m", 1, 10)), testing::UnorderedElementsAre("again", "other"));
  EXPECT_THAT(Must(store->ReadTraffic("m", 2, 0)), testing::IsEmpty());
  Must(store->ForgetTraffic(10));
  EXPECT_EQ(Must(store->ReadTraffic("m", 1, 0)).size(), 2);
  Must(store->DeleteModel("m"));
  EXPECT_THAT(Must(store->ReadTraffic("m", 1, 0)), testing::IsEmpty());
}

TEST(ModelRef, RefusesWhatIsNoName) {
  for (const char* text : {"", "../x", "a b", "-a", "a@", "a@0", "a@-1", "a@b@c", "a@99999999999", "é"}) {
    EXPECT_FALSE(ModelRef::Parse(text).ok()) << text;
  }
  EXPECT_EQ(Must(ModelRef::Parse("a.b@3")).version, 3);
  EXPECT_EQ(Must(ModelRef::Parse("a")).alias, "live");
}

}  // namespace
}  // namespace scorenet
