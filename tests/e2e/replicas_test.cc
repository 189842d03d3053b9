#include <atomic>
#include <future>
#include <set>

#include "support/postgres.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

class Replicas : public testing::Test {
 protected:
  Postgres postgres;
  TestServer first{{"--database", postgres.url()}};
  TestServer second{{"--database", postgres.url()}};
};

TEST_F(Replicas, NumbersNeverCollideAndWorkEverywhereAtOnce) {
  const auto train = [](const TestServer& here, const TestServer& there) {
    std::set<uint32_t> numbers;
    for (uint64_t seed = 0; seed < 10; ++seed) {
      const uint32_t number = Must(here->Train("m", Halves(), Quickly(seed))).version();
      const std::string exact = "m@" + std::to_string(number);
      EXPECT_EQ(ProbabilitiesOf(there->Predict(exact, Halves(2))),
                ProbabilitiesOf(here->Predict(exact, Halves(2))));
      numbers.insert(number);
    }
    return numbers;
  };
  auto theirs = std::async(std::launch::async, [&] { return train(second, first); });
  std::set<uint32_t> numbers = train(first, second);
  numbers.merge(theirs.get());
  EXPECT_EQ(numbers.size(), 20);
  Must(first->SetAlias("m@3"));
  EXPECT_TRUE(Eventually([&] { return Must(second->Predict("m", Halves(1))).version() == 3; }));
}

TEST_F(Replicas, UpdatesOnBothFormOneChain) {
  Must(first->Train("m", Loans(500, 1), LoanOptions()));
  const auto update = [](const TestServer& server) {
    for (uint64_t seed = 0; seed < 8; ++seed) Must(server->Update("m", Loans(20, seed)));
  };
  auto theirs = std::async(std::launch::async, [&] { update(second); });
  update(first);
  theirs.get();
  const std::vector<v1::VersionInfo> versions = Must(first->ListVersions("m"));
  EXPECT_EQ(versions.size(), 17);
  for (const v1::VersionInfo& info : versions) {
    EXPECT_EQ(info.parent(), info.version() - 1);
  }
}

TEST_F(Replicas, TheClientBalancesAndDriftIsMerged) {
  Must(first->Train("m", Halves(), Quickly()));
  const Client both(first.address() + "," + second.address());
  for (int call = 0; call < 200; ++call) Must(both.Predict("m", Halves(1)));
  const uint64_t on_first = Must(first->GetDrift("m")).rows();
  EXPECT_GT(on_first, 20);
  EXPECT_EQ(Must(second->GetDrift("m")).rows(), 200);
}

TEST_F(Replicas, LosingAReplicaAndThenTheDatabaseFailsNoPredict) {
  for (int i = 0; i < 2; ++i) Must(first->Train("m", Halves(), Quickly()));
  Must(second->SetAlias("m@1", "staging"));
  const Client both(first.address() + "," + second.address());
  std::atomic<int> answered = 0;
  std::vector<std::jthread> load(4);
  for (std::jthread& thread : load) {
    thread = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        EXPECT_EQ(both.Predict(++answered % 2 == 0 ? "m" : "m@staging", Halves(1)).status(),
                  absl::OkStatus());
      }
    });
  }
  const auto under_load = [&] { return Eventually([&, goal = answered + 1000] { return answered > goal; }); };
  EXPECT_TRUE(under_load());
  first.Kill();
  EXPECT_TRUE(under_load());
  postgres.Stop();
  EXPECT_TRUE(Eventually([&] { return second.log().contains("serving from memory"); }));
  EXPECT_THAT(second->SetAlias("m@1"), FailsWith(Code::kUnavailable, "database"));
  EXPECT_TRUE(under_load());
  postgres.Start();
  EXPECT_EQ(Must(second->Train("m", Halves(), Quickly())).version(), 3);
  EXPECT_TRUE(under_load());
}

TEST_F(Replicas, ARollingRestartFailsNoCall) {
  Must(first->Train("m", Halves(), Quickly()));
  const Client both(first.address() + "," + second.address());
  std::atomic<int> answered = 0;
  std::vector<std::jthread> load;
  // Small calls, streams and synchronous calls.
  for (const size_t rows : {1, 1, 1, 150'000, 0}) {
    load.emplace_back([&, sent = Halves(rows)](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++answered) {
        EXPECT_EQ(sent.size() == 0 ? both.GetModel("m").status() : both.Predict("m", sent).status(),
                  absl::OkStatus());
      }
    });
  }
  for (int round = 0; round < 10; ++round) {
    TestServer& server = round % 2 == 0 ? first : second;
    EXPECT_EQ(server.Stop(), 0);
    server.Start();
    // As a readiness probe would, wait until the client has found it again.
    std::this_thread::sleep_for(std::chrono::milliseconds(700));
  }
  EXPECT_GT(answered, 100);
}

TEST_F(Replicas, ManyChangesAtOnceShareAFewSessions) {
  Must(first->Train("m", Halves(), Quickly()));
  std::vector<std::future<absl::Status>> changes(250);
  for (size_t i = 0; i < changes.size(); ++i)
    changes[i] = std::async(std::launch::async,
                            [&, i] { return first->SetAlias("m@1", "a" + std::to_string(i % 50)).status(); });
  for (auto& change : changes) {
    EXPECT_EQ(change.get(), absl::OkStatus());
  }
}

TEST(Libraries, BehaveAsTheVersionsThatArePinned) {
  const TestServer server;
  EXPECT_THAT(server.log(), testing::Not(testing::HasSubstr("event_engine_listener")))
      << "gRPC no longer has this switch";
  EXPECT_THAT(server.log(), testing::ContainsRegex("Unicode 1[5-7][.]"))
      << "a later Unicode may change the scores of stored text models";
}

}  // namespace
}  // namespace scorenet
