#include "server/registry/registry.h"

#include <future>
#include <latch>
#include <set>

#include "server/base/random.h"
#include "server/decisions/recorder.h"
#include "server/training/train.h"
#include "store/either_database.h"

namespace scorenet {
namespace {

Table SomeRows() {
  Table table{.rows = 60, .width = 1};
  for (size_t row = 0; row < table.rows; ++row) {
    table.dense.push_back(static_cast<float>(row));
    table.labels.Add({.text = row < 30 ? "low" : "high"});
  }
  return table;
}

TrainedModel SmallModel(ThreadPool& workers) {
  JobMonitor monitor;
  v1::Settings settings;
  settings.mutable_hidden()->add_units(2);
  settings.set_members(3);
  settings.set_epochs(3);
  TrainingSet rows(LabelReader(settings, {}), {}, monitor);
  Must(rows.Add(SomeRows()));
  return Must(Train({settings, rows, Spool(monitor)}, {workers, monitor, size_t{1} << 30}));
}

struct Operation {
  enum Kind { kAdd, kAddHeldBack, kPromote, kStage, kDeleteVersion, kUnstage, kDeleteModel };

  Kind kind;
  uint32_t version;
  // Of the outcome.
  Code code = Code::kOk;
  uint32_t result = 0;
};

// One name of the registry, as plainly as it can be said.
struct PlainModel {
  uint32_t last = 0;
  std::set<uint32_t> versions;
  Aliases aliases;

  uint32_t At(const char* alias) const { return aliases.contains(alias) ? aliases.at(alias) : 0; }

  std::pair<Code, uint32_t> Apply(const Operation& operation) {
    const uint32_t version = operation.version;
    if (operation.kind <= Operation::kAddHeldBack) {
      if (version != At("live")) return {Code::kAborted, 0};
      versions.insert(++last);
      if (operation.kind == Operation::kAdd) aliases["live"] = last;
      return {Code::kOk, last};
    }
    if (operation.kind == Operation::kUnstage)
      return {aliases.erase("staging") > 0 ? Code::kOk : Code::kNotFound, 0};
    if (operation.kind == Operation::kDeleteModel) {
      aliases.clear();
      return {std::exchange(versions, {}).empty() ? Code::kNotFound : Code::kOk, 0};
    }
    if (!versions.contains(version)) return {Code::kNotFound, 0};
    if (operation.kind != Operation::kDeleteVersion)
      return {Code::kOk,
              std::exchange(aliases[operation.kind == Operation::kPromote ? "live" : "staging"], version)};
    if (version == At("live") || version == At("staging")) return {Code::kFailedPrecondition, 0};
    versions.erase(version);
    return {Code::kOk, 0};
  }
};

absl::StatusOr<uint32_t> Perform(Registry& registry, const TrainedModel& trained,
                                 const Operation& operation) {
  const auto done = [](const absl::Status& status) {
    return status.ok() ? absl::StatusOr<uint32_t>(0) : status;
  };
  switch (operation.kind) {
    case Operation::kAdd:
    case Operation::kAddHeldBack:
      return registry.Add({.name = "m",
                           .held_back = operation.kind == Operation::kAdd ? "" : "asked",
                           .expected_live = operation.version},
                          trained.info, trained.model);
    case Operation::kDeleteVersion:
      return done(registry.Change([&](Store& store) { return store.DeleteVersion("m", operation.version); }));
    case Operation::kUnstage:
      return done(registry.Change([&](Store& store) { return store.DeleteAlias("m", "staging"); }));
    case Operation::kDeleteModel:
      return done(registry.Change([&](Store& store) { return store.DeleteModel("m"); }));
    default: {
      ASSIGN_OR_RETURN(const Store::Move move,
                       registry.SetAlias({"m", operation.version},
                                         operation.kind == Operation::kPromote ? "live" : "staging", {}));
      return move.from;
    }
  }
}

Operation RandomOperation(const PlainModel& plain, Random& random) {
  const auto kind = random.Below(30) == 0
                        ? Operation::kDeleteModel
                        : static_cast<Operation::Kind>(random.Below(Operation::kDeleteModel));
  return {kind, kind <= Operation::kAddHeldBack
                    ? plain.At("live")
                    : plain.last + 1 - random.Below(std::min(plain.last + 1, 4U))};
}

// Finds an order in which the plain model gives the same outcomes and ends in the same state.
bool Linearize(const std::vector<Operation>& operations, const PlainModel& stored, PlainModel& plain) {
  std::vector<size_t> order = {0, 1, 2, 3};
  do {
    PlainModel trial = plain;
    const bool agrees = std::ranges::all_of(order, [&](size_t i) {
      return trial.Apply(operations[i]) == std::pair(operations[i].code, operations[i].result);
    });
    if (agrees && trial.versions == stored.versions && trial.aliases == stored.aliases) {
      plain = trial;
      return true;
    }
  } while (std::next_permutation(order.begin(), order.end()));
  return false;
}

PlainModel StoredState(Store& store) {
  PlainModel stored{.aliases = Must(store.AliasesChangedAfter(-1))["m"].aliases};
  for (const StoredVersion& version :
       store.ListVersions("m", UINT32_MAX, 1000).value_or(std::vector<StoredVersion>()))
    stored.versions.insert(version.version);
  return stored;
}

class RegistryTest : public EitherDatabase {
 protected:
  ThreadPool workers{4};
  TrainedModel trained = SmallModel(workers);
  Budget memory{"memory", size_t{1} << 30};
  std::array<std::unique_ptr<Registry>, 2> replicas = {Must(Registry::Open(OpenStore(), memory)),
                                                       Must(Registry::Open(OpenStore(), memory))};
};

INSTANTIATE_TEST_SUITE_P(On, RegistryTest, BothDatabases(), DatabaseName);

TEST_P(RegistryTest, ConcurrentOperationsOnTwoReplicasMatchAPlainModel) {
  Random random(7);
  PlainModel plain;
  for (int round = 0; round < 200; ++round) {
    std::vector<Operation> operations(4);
    std::ranges::generate(operations, [&] { return RandomOperation(plain, random); });
    workers.ForEach(4, [&](size_t i) {
      const absl::StatusOr<uint32_t> outcome = Perform(*replicas[i % 2], trained, operations[i]);
      operations[i].code = outcome.status().code();
      operations[i].result = outcome.value_or(0);
      replicas[1 - i % 2]->Resolve("m").IgnoreError();
    });
    ASSERT_TRUE(Linearize(operations, StoredState(replicas[0]->store()), plain)) << "round " << round;
  }
  EXPECT_GT(plain.last, 100);
  for (const auto& replica : replicas) {
    const auto serves = [&](const char* alias) {
      const VersionHandle version = replica->Find({"m", 0, alias});
      return (version == nullptr ? 0 : version->number()) == plain.At(alias);
    };
    EXPECT_TRUE(Eventually([&] { return serves("live") && serves("staging"); }));
  }
}

TEST_P(RegistryTest, TrafficThatIsCountedWhileItIsSavedAddsUpOverReplicas) {
  Must(replicas[0]->Add({.name = "m"}, trained.info, trained.model));
  const Table table = SomeRows();
  workers.ForEach(400, [&](size_t i) {
    Registry& registry = *replicas[i % 2];
    const VersionHandle version = Must(registry.Resolve("m@1"));
    Scores scores;
    Must(Score(version->model, table, nullptr, scores, &version->explainer()));
    registry.drift().Count(*version, scores);
    if (i % 25 == 0) Must(registry.drift().Save());
  });
  replicas[1].reset();
  EXPECT_EQ(Must(replicas[0]->drift().Drift(*Must(replicas[0]->Resolve("m")), 24)).rows(), 400 * table.rows);
}

TEST_P(RegistryTest, RecordersStoreEveryDecisionThatTheyAcknowledgeAndNoneOfADeletedModel) {
  Must(replicas[0]->Add({.name = "m"}, trained.info, trained.model));
  std::array<Recorder, 2> recorders = {Recorder(*replicas[0], memory), Recorder(*replicas[1], memory)};
  const auto record = [&](size_t i) {
    const auto stored = std::make_shared<std::promise<absl::Status>>();
    PendingDecisions pending{
        {"m", {{.time = 1, .serial = static_cast<int64_t>(i) + 1, .id = "id", .version = 1}}}};
    recorders[i % 2].Submit(std::move(pending),
                            [stored](const absl::Status& status) { stored->set_value(status); });
    return stored->get_future().get();
  };
  const auto count = [&] {
    return Must(Must(connector())->Number("SELECT count(*) FROM scorenet_decisions"));
  };
  workers.ForEach(200, [&](size_t i) { Must(record(i)); });
  EXPECT_EQ(count(), 200);
  std::atomic<size_t> refused = 0;
  workers.ForEach(200, [&](size_t i) {
    if (i == 50) Must(replicas[0]->store().DeleteModel("m", /*force=*/true));
    refused += record(200 + i).ok() ? 0 : 1;
  });
  EXPECT_GT(refused, 0);
  EXPECT_EQ(count(), 0);
}

TEST_P(RegistryTest, AVersionInHandOutlivesItsDeletion) {
  Must(replicas[0]->Add({.name = "m"}, trained.info, trained.model));
  const VersionHandle held = Must(replicas[0]->Resolve("m"));
  Must(replicas[0]->Change([](Store& store) { return store.DeleteModel("m"); }));
  EXPECT_THAT(replicas[0]->Resolve("m@1"), FailsWith(Code::kNotFound, "no model"));
  Scores scores;
  Must(Score(held->model, SomeRows(), nullptr, scores));
  EXPECT_EQ(scores.probabilities.size(), 120);
}

}  // namespace
}  // namespace scorenet
