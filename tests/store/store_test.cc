#include <set>

#include "server/base/random.h"
#include "store/either_database.h"

namespace scorenet {
namespace {

class StoreTest : public EitherDatabase {};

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
  Run("UPDATE scorenet_chunks SET bytes = 'weighty'");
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
