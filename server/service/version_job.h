#pragma once

#include "server/base/machine.h"
#include "server/registry/publish.h"
#include "server/service/jobs.h"

namespace scorenet::service {

// Steps shared by Train, Update and Import: queue, check the request id, wait for a turn, and record the
// result.
class VersionJob {
 public:
  VersionJob(Call& call, v1::TrainResponse& response);

  // Takes a place in the queue and reads the first request. Null means that it repeats an earlier call, whose
  // answer is now in the response.
  template <typename Request>
  absl::StatusOr<const Request*> Open(const RequestStream<Request>& requests) {
    RETURN_IF_ERROR(ticket_.Open());
    ASSIGN_OR_RETURN(const Request* first, requests.First());
    // Only an update may name a version.
    const size_t end =
        std::is_same_v<Request, v1::UpdateRequest> ? first->model().find('@') : std::string::npos;
    options = {first->model().substr(0, end), first->request_id(), first->promotion()};
    ASSIGN_OR_RETURN(options.author, call_.AuthorWith(first->note()));
    RETURN_IF_ERROR(options.Check());
    ASSIGN_OR_RETURN(const bool is_repeat, AnswerRepeatedRequest(call_.backend.registry, options, response_));
    return is_repeat ? nullptr : first;
  }

  // Adds one request's labelled rows to `set`, and its validation rows to the job's own.
  absl::Status AddRows(const v1::Rows& rows, const v1::Rows& validation, TrainingSet& set);
  // Adds the model's recorded decisions that have an outcome. `settings` are those that `set` reads labels
  // by. Decisions do not hold the names of a vector's elements, so those come from `parent`, which may be
  // null.
  absl::Status AddRecorded(const v1::Settings& settings, const Version* parent, TrainingSet& set);
  // Notes in a new version's record how far it, or the version that it continues, has learned the recorded
  // decisions.
  void NoteRecorded(const v1::TrainingInfo& parent, v1::TrainingInfo& training) const;
  // Call it after the last request. `settings` say where the validation rows have their labels.
  absl::Status AwaitTurn(const v1::Settings& settings, size_t parent_bytes);
  // Fails if the caller has gone.
  absl::Status StartStoring();
  // Logs and counts the version in the response.
  absl::Status Finish() const;

  // One training's rows and networks may take a third of the process's memory.
  Resources resources() {
    return {call_.backend.trainers, call_.monitor, call_.backend.budgets.process_bytes / 3, &memory_};
  }
  const Spool& validation() const { return validation_; }

  Reservation& memory() { return memory_; }

  PublishOptions options;

 private:
  absl::Status AddTable(Table table, TrainingSet& set);

  Call& call_;
  v1::TrainResponse& response_;
  TrainingQueue::Ticket ticket_;
  Reservation memory_;
  Reservation scratch_;
  HeapTrimmer trimmer_;
  Spool validation_;
  size_t row_bytes_ = 0;
  int64_t recorded_until_ = 0;
};

void LogStored(const Call& call, const v1::TrainResponse& response);

}  // namespace scorenet::service
