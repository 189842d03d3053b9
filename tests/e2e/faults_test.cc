#include <sqlite3.h>
#include <sys/resource.h>

#include <future>
#include <set>

#include "grpc/health/v1/health.grpc.pb.h"
#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

using testing::HasSubstr;

// What a server holds of the model "m".
struct Holdings {
  std::set<uint32_t> versions;
  uint32_t live = 0;

  bool operator==(const Holdings&) const = default;
};

// Every version must be whole enough to score.
Holdings ReadHoldings(const Client& client) {
  Holdings held;
  for (const v1::VersionInfo& info : client.ListVersions("m").value_or(std::vector<v1::VersionInfo>())) {
    held.versions.insert(Must(client.Predict("m@" + std::to_string(info.version()), Halves(1))).version());
    if (!info.aliases().empty()) held.live = info.version();
  }
  return held;
}

// Makes one change, and puts in `after` what it leaves if it takes effect.
absl::Status ChangeSomething(const Client& client, Dice& dice, uint32_t next_number, Holdings& after) {
  const size_t kind = after.versions.size() < 2 ? 0 : dice.Below(21);
  if (kind < 8) {
    after.versions.insert(after.live = next_number);
    return (kind < 4 ? client.Train("m", Halves(), Quickly()) : client.Update("m", Halves(10))).status();
  }
  if (kind == 20) {
    after = {};
    return client.Delete("m");
  }
  const uint32_t other =
      *after.versions.begin() == after.live ? *after.versions.rbegin() : *after.versions.begin();
  if (kind < 12) return client.SetAlias("m@" + std::to_string(after.live = other)).status();
  after.versions.erase(other);
  return client.Delete("m@" + std::to_string(other));
}

TEST(Faults, TwoHundredKillsLoseNothingAcknowledgedAndLeaveNothingHalfMade) {
  TestServer server({"--threads", "1"});
  Dice dice(1);
  Holdings acknowledged;
  uint32_t last_number = 0;
  size_t changes = 0;
  // Follows the machine's pace, so that a slow or busy one gets changes done too.
  uint32_t window_us = 40'000;
  for (int round = 0; round < 200; ++round) {
    const Client client(server.address(), {.max_attempts = 1});
    const std::chrono::microseconds delay(dice.Below(window_us));
    const size_t changes_before = changes;
    std::jthread killer([&] {
      std::this_thread::sleep_for(delay);
      server.Kill();
    });
    Holdings attempted = acknowledged;
    absl::Status status;
    for (; (status = ChangeSomething(client, dice, last_number + 1, attempted)).ok(); ++changes) {
      acknowledged = attempted;
      last_number = std::max(last_number, attempted.live);
    }
    killer.join();
    window_us = changes > changes_before ? std::max(40'000U, window_us / 8 * 7) : window_us / 7 * 8;
    ASSERT_EQ(status.code(), Code::kUnavailable) << status;
    server.Start();
    const Holdings found = ReadHoldings(Client(server.address()));
    ASSERT_TRUE(found == acknowledged || found == attempted) << "round " << round;
    acknowledged = found;
    last_number = std::max(last_number, found.live);
  }
  EXPECT_GT(changes, 20);
}

TEST(Faults, AWriteThatFindsNoRoomFailsAndServingGoesOn) {
  TestServer server;
  Must(server->Train("m", Halves(), Quickly()));
  const std::vector<float> before = ProbabilitiesOf(server->Predict("m", Halves(3)));
  const auto limit_files = [&](rlim_t bytes) {
    const rlimit limit{bytes, RLIM_INFINITY};
    ASSERT_EQ(prlimit(server.process().pid(), RLIMIT_FSIZE, &limit, nullptr), 0);
  };
  limit_files(50'000);
  const Client once(server.address(), {.max_attempts = 1});
  EXPECT_THAT(std::string(once.Train("m", Halves()).status().message()), HasSubstr("the database failed"));
  EXPECT_THAT(once.Train("m", Halves(20'000)), FailsWith(Code::kResourceExhausted, "TMPDIR"));
  EXPECT_EQ(ProbabilitiesOf(server->Predict("m", Halves(3))), before);
  limit_files(RLIM_INFINITY);
  EXPECT_EQ(Must(server->Train("m", Halves())).version(), 2);
}

TEST(Faults, ADamagedModelIsNamedWhileTheOthersServe) {
  TestServer server;
  Must(server->Train("sound", Halves(), Quickly(1)));
  Must(server->Train("broken", Halves(), Quickly(2)));
  server.Stop();
  sqlite3* database = nullptr;
  sqlite3_open((server.data_dir() + "/scorenet.db").c_str(), &database);
  ASSERT_EQ(sqlite3_exec(database,
                         "UPDATE scorenet_blobs SET bytes = zeroblob(length(bytes)) WHERE id IN (SELECT blob "
                         "FROM scorenet_pieces WHERE name = 'broken')",
                         nullptr, nullptr, nullptr),
            SQLITE_OK);
  sqlite3_close(database);
  server.Start();
  EXPECT_THAT(server.log(), HasSubstr("broken@1 is damaged"));
  EXPECT_THAT(server->Predict("broken", Halves(1)), FailsWith(Code::kDataLoss, "broken@1 is damaged"));
  Must(server->Predict("sound", Halves(1)));
  EXPECT_TRUE(Must(server->Train("broken", Halves())).live());
}

TEST(Faults, ASecondServerOnTheSamePortOrFolderExitsWithAMessage) {
  const TestServer server;
  EXPECT_THAT(RefusalToStart({"--listen", server.address()}), HasSubstr("another server has the port"));
  EXPECT_THAT(RefusalToStart({"--listen", "127.0.0.1:0", "--data-dir", server.data_dir()}),
              HasSubstr("another server is using it"));
  const TempFolder folder;
  const Process first({std::string(SCORENET_BIN) + "/scorenet-server", "--data-dir", folder / "data",
                       "--listen", "unix:" + folder / "socket"},
                      folder / "log");
  ASSERT_TRUE(Eventually([&] { return Contents(folder / "log").find("serving") != std::string::npos; }));
  EXPECT_THAT(RefusalToStart({"--listen", "unix:" + folder / "socket"}),
              HasSubstr("another server has the port"));
  EXPECT_THROW(TestServer({}, {"env", "SCORENET_MEMORY_MB=2Gi"}), std::runtime_error);
}

// Gives some rows, and then fails as a file that is cut short would.
class BrokenFile : public RowStream {
 public:
  absl::StatusOr<bool> Next(v1::Rows& rows) override {
    if (std::exchange(has_given_, true)) return absl::DataLossError("cut short");
    rows = Halves().messages()[0];
    return true;
  }

 private:
  bool has_given_ = false;
};

TEST(Faults, ATrainingThatIsCancelledOrLateLeavesNothing) {
  TestServer server;
  BrokenFile broken;
  EXPECT_THAT(server->Train("m", broken), FailsWith(Code::kDataLoss, "cut short"));
  TrainOptions endless;
  endless.settings = Parsed<v1::Settings>("epochs: 100000 patience: 0");
  size_t reports = 0;
  endless.on_progress = [&](const v1::Progress& /*progress*/) { ++reports; };
  const Client hasty(server.address(), {.stream_timeout = std::chrono::seconds(2)});
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(hasty.Train("m", Halves(5000), endless).status().code(), Code::kDeadlineExceeded);
  }
  EXPECT_GT(reports, 0);
  EXPECT_EQ(Must(server->Train("m", Halves(), Quickly())).version(), 1);
}

TEST(Faults, AStopTurnsHealthOffAndLetsCallsUnderWayFinish) {
  using Health = grpc::health::v1::Health;
  const std::string probes = FreeAddress();
  TestServer server({"--health", probes, "--stop-seconds", "60"});
  const auto is_serving = [&] {
    return Must(Call(probes, &Health::Stub::Check, "")).status() ==
           grpc::health::v1::HealthCheckResponse::SERVING;
  };
  EXPECT_TRUE(is_serving());
  grpc::ClientContext context;
  const auto stream = Stub(ChannelTo(server.address())).TrainStream(&context);
  auto request = Parsed<v1::TrainRequest>("model: 'm'");
  *request.mutable_rows() = Halves().messages()[0];
  v1::TrainEvent event;
  ASSERT_TRUE(stream->Write(request) && stream->Read(&event));

  auto stopped = std::async(std::launch::async, [&] { return server.Stop(); });
  EXPECT_TRUE(Eventually([&] { return !is_serving(); }));
  stream->WritesDone();
  while (stream->Read(&event)) {
  }
  Must(StatusIn(stream->Finish()));
  EXPECT_EQ(stopped.get(), 0);
  server.Start();
  Must(server->Predict("m", Halves(1)));
}

TEST(Faults, TrainingAndDeletingLeavesNothingOnDiskButTheHistory) {
  TestServer server;
  const auto size_after = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      Must(server->Train("m", Halves(), Quickly()));
      Must(server->Predict("m", Halves(1)));
      Must(server->GetDrift("m"));
      Must(server->Delete("m"));
    }
    server.Stop();
    sqlite3* database = nullptr;
    sqlite3_open((server.data_dir() + "/scorenet.db").c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, "DELETE FROM scorenet_history", nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(database);
    const size_t size = std::filesystem::file_size(server.data_dir() + "/scorenet.db");
    server.Start();
    return size;
  };
  const size_t at_first = size_after(1);
  EXPECT_EQ(size_after(200), at_first);
}

}  // namespace
}  // namespace scorenet
