#include "server/decisions/recorder.h"

#include <spdlog/spdlog.h>

#include <ranges>

#include "server/base/background.h"
#include "server/base/cancellation.h"
#include "server/base/limits.h"
#include "server/decisions/codec.h"

namespace scorenet {
namespace {

using namespace std::chrono_literals;

// Longer than storing a large model, which takes SQLite's only turn to write.
constexpr auto kStoreWaitTimeout = 20s;
// Eigen's pool would run a task on the caller's thread beyond 1,024.
constexpr size_t kWaitingShadows = 1'000;

absl::Status NotRecorded(const absl::Status& cause) {
  return Error(cause.code(), "the scores are withheld, since the decisions could not be recorded: {}",
               MessageOf(cause));
}

}  // namespace

Recorder::Recorder(Registry& registry, Budget& memory)
    : registry_(registry),
      shadow_memory_("memory", memory.limit() / 32, &memory),
      expirer_([this](const std::stop_token& stop) { ExpireUntil(stop); }),
      writer_([this](const std::stop_token& stop) { WriteUntil(stop); }) {}

void Recorder::Submit(PendingDecisions decisions, Done done) {
  {
    const std::lock_guard lock(mutex_);
    waiting_.push_back({std::move(decisions), std::move(done)});
  }
  submitted_.notify_one();
}

void Recorder::WriteUntil(const std::stop_token& stop) {
  stopping_ = stop;
  for (std::vector<Waiting> group;; group.clear()) {
    {
      std::unique_lock lock(mutex_);
      if (!submitted_.wait(lock, stop, [this] { return !waiting_.empty(); })) return;
      group.swap(waiting_);
    }
    Write(group);
  }
}

void Recorder::Write(std::vector<Waiting>& group) {
  std::vector<bool> is_stored;
  const absl::Status status = !registry_.reaches_store()
                                  ? absl::UnavailableError("the database does not answer")
                                  : WithWaitTimeout(kStoreWaitTimeout, [&] {
                                      std::vector<const DecisionBatch*> batches;
                                      batches.reserve(group.size());
                                      for (const Waiting& waiting : group)
                                        batches.push_back(&waiting.decisions.batch);
                                      ASSIGN_OR_RETURN(is_stored, registry_.store().decisions().Add(batches));
                                      return absl::OkStatus();
                                    });
  for (size_t i = 0; i < group.size(); ++i) {
    auto& [decisions, done] = group[i];
    const absl::Status own =
        !status.ok() || is_stored[i] ? status : absl::UnavailableError("their version has been deleted");
    CatchExceptions([&] {
      if (done) done(own.ok() ? own : NotRecorded(own));
      if (own.ok() && decisions.shadow != 0) StartShadow(std::move(decisions));
      return absl::OkStatus();
    }).IgnoreError();
  }
}

void Recorder::StartShadow(PendingDecisions decisions) {
  const size_t rows = decisions.batch.decisions.size();
  const size_t bytes = decisions.memory->bytes();
  const auto job = std::make_shared<PendingDecisions>(std::move(decisions));
  const auto run = [this, job, rows] {
    const CancellationScope scope(
        [this] { return stopping_.stop_requested() ? absl::CancelledError() : absl::OkStatus(); });
    // The error is not logged, as it may quote a cell.
    if (!CatchExceptions([&] { return RunShadow(*job); }).ok()) unshadowed_rows_ += rows;
  };
  if (!job->memory.emplace(shadow_memory_).TryResize(bytes) || !shadows_.TrySchedule(kWaitingShadows, run))
    unshadowed_rows_ += rows;
}

absl::Status Recorder::RunShadow(PendingDecisions& decisions) {
  RETURN_IF_ERROR(CancellationScope::Check());
  ASSIGN_OR_RETURN(const VersionHandle shadow,
                   registry_.Resolve(ModelRef{decisions.batch.name, std::exchange(decisions.shadow, 0)}));
  constexpr size_t kRowsAtOnce = 128;
  v1::Verdict verdict;
  Scores scores;
  for (const std::span<StoredDecision> stored :
       std::span(decisions.batch.decisions) | std::views::chunk(kRowsAtOnce)) {
    Yield();
    std::vector<v1::Decision> decoded(stored.size());
    for (size_t i = 0; i < stored.size(); ++i) RETURN_IF_ERROR(DecodeDecision(stored[i], decoded[i]));
    RETURN_IF_ERROR(ForEachTable(decoded, [&](const Table& table, std::span<const size_t> positions) {
      RETURN_IF_ERROR(Score(shadow->model, table, nullptr, scores));
      const size_t classes = shadow->model.classes.names.size();
      for (size_t row = 0; row < table.rows; ++row) {
        SetVerdict(shadow->model, std::span(scores.probabilities).subspan(row * classes, classes), verdict);
        verdict.set_version(shadow->number());
        stored[positions[row]].shadow = EncodeShadow(verdict);
      }
      return absl::OkStatus();
    }));
  }
  decisions.batch.is_of_shadows = true;
  Submit(std::move(decisions), nullptr);
  return absl::OkStatus();
}

void Recorder::ExpireUntil(const std::stop_token& stop) {
  MoveToBackground();
  const CancellationScope scope(
      [&] { return stop.stop_requested() ? absl::CancelledError() : absl::OkStatus(); });
  std::mutex mutex;
  std::unique_lock lock(mutex);
  do {
    const absl::Status status =
        CatchExceptions([this] { return registry_.store().decisions().DeleteExpired(); });
    if (!status.ok() && !stop.stop_requested() && registry_.reaches_store())
      spdlog::error("expired decisions could not be deleted: {}", MessageOf(status));
  } while (
      !std::condition_variable_any().wait_for(lock, stop, 1min, [&stop] { return stop.stop_requested(); }));
}

}  // namespace scorenet
