#include "server/service/version_job.h"

#include <google/protobuf/util/time_util.h>

#include "server/base/machine.h"
#include "server/decisions/codec.h"
#include "server/messages/rows.h"
#include "server/training/version_record.h"

namespace scorenet::service {
namespace {

// Outcomes are stored as class names, but training applies the label map to them again. Returns a label that
// the map turns into `klass`.
std::string UndoLabelMap(const std::string& klass, const v1::Settings& settings) {
  LabelIndex renamed;
  for (const auto& [from, to] : settings.label_map()) renamed.Add(from);
  for (const auto& [from, to] : settings.label_map()) {
    if (to == klass && renamed.Find({.text = klass})) return from;
  }
  return klass;
}

}  // namespace

VersionJob::VersionJob(Call& call, v1::TrainResponse& response)
    : call_(call),
      response_(response),
      ticket_(call.backend.trainings),
      memory_(call.backend.budgets.memory),
      scratch_(call.backend.budgets.scratch),
      validation_(call.monitor) {}

absl::Status VersionJob::AddRows(const v1::Rows& rows, const v1::Rows& validation, TrainingSet& set) {
  Table table;
  if (const absl::Status read = ReadLabelledRows(validation, validation_.rows(), table); !read.ok())
    return InValidationRows(read);
  if (table.rows > 0) RETURN_IF_ERROR(validation_.Add(table));
  RETURN_IF_ERROR(ReadLabelledRows(rows, call_.monitor.rows(), table));
  return AddTable(std::move(table), set);
}

absl::Status VersionJob::AddRecorded(const v1::Settings& settings, const Version* parent, TrainingSet& set) {
  const uint64_t before = call_.monitor.rows();
  const DecisionFilter filter{.name = options.name, .which = DecisionFilter::Which::kWithOutcome};
  RETURN_IF_ERROR(call_.backend.registry.store().decisions().ForEachPage(
      filter, [&](std::span<const StoredDecision> page) {
        recorded_until_ = page.back().time;
        std::vector<v1::Decision> decisions(page.size());
        for (size_t i = 0; i < page.size(); ++i) {
          RETURN_IF_ERROR(DecodeDecision(page[i], decisions[i]));
          for (std::string& label : *decisions[i].mutable_outcome()->mutable_labels())
            label = UndoLabelMap(label, settings);
        }
        return ForEachTable(decisions, [&](Table& table, std::span<const size_t> /*positions*/) {
          // The rows that callers score have no weight field.
          table.weights.assign(table.rows, 1);
          if (parent != nullptr && table.has_vectors())
            table.feature_names.assign_range(parent->model.encoder->stored().vectors().names());
          return AddTable(std::move(table), set);
        });
      }));
  if (call_.monitor.rows() > before) return absl::OkStatus();
  return Error(absl::StatusCode::kFailedPrecondition, "none of the recorded decisions of {} has an outcome",
               options.name);
}

void VersionJob::NoteRecorded(const v1::TrainingInfo& parent, v1::TrainingInfo& training) const {
  using google::protobuf::util::TimeUtil;
  const int64_t until = std::max(recorded_until_, TimeUtil::TimestampToMicroseconds(parent.recorded_until()));
  if (until > 0) *training.mutable_recorded_until() = TimeUtil::MicrosecondsToTimestamp(until);
}

absl::Status VersionJob::AddTable(Table table, TrainingSet& set) {
  call_.monitor.AddRows(table.rows);
  RETURN_IF_ERROR(set.Add(std::move(table)));
  row_bytes_ = set.spool().bytes() + validation_.bytes();
  return scratch_.Resize(row_bytes_, "receiving these rows");
}

absl::Status VersionJob::AwaitTurn(const v1::Settings& settings, size_t parent_bytes) {
  if (options.promotion == v1::IF_BETTER && validation_.rows() == 0)
    return Invalid("promotion if better needs rows to compare on; give them with `validation`");
  options.score_validation = [this, settings](const Model& model) {
    return ScoreValidation(model, settings, validation_, call_.backend.trainers);
  };
  call_.monitor.Start("waiting");
  // Network settings or an encoder can make a training of few rows as long as any.
  const bool is_small =
      row_bytes_ < (settings.encoder().empty() ? 4 * limits::kMegabyte : limits::kMegabyte / 16) &&
      (parent_bytes > 0 || (IsAutomatic(settings) && settings.encoder().empty()));
  RETURN_IF_ERROR(ticket_.AwaitTurn(is_small));
  // Text takes the most: about seven times its size. An update also copies, stores and compares its parent.
  return call_.backend.AwaitMemory(4 * limits::kMegabyte + 7 * row_bytes_ + 3 * parent_bytes, memory_);
}

absl::Status VersionJob::StartStoring() {
  call_.monitor.Start("storing");
  return call_.is_connected() ? absl::OkStatus() : CallerGone();
}

absl::Status VersionJob::Finish() const {
  LogStored(call_, response_);
  if (call_.backend.metrics != nullptr && call_.monitor.rows() > 0)
    call_.backend.metrics->CountTraining(call_.monitor.rows(), response_.info().training().seconds());
  return absl::OkStatus();
}

void LogStored(const Call& call, const v1::TrainResponse& response) {
  call.LogChange(fmt::format("stored {}@{}, {}", response.info().model(), response.version(),
                             response.live() ? "live" : "held back"));
}

}  // namespace scorenet::service
