// The Client's calls about history, policies and recorded decisions.

#include "calls.h"

namespace scorenet {

absl::StatusOr<std::vector<v1::Change>> Client::ListHistory(const std::string& name) const {
  return AllPages(*connection_, &Connection::ListHistory, About<v1::ListHistoryRequest>(name),
                  &v1::ListHistoryResponse::changes);
}

absl::StatusOr<v1::Policy> Client::GetPolicy(const std::string& name) const {
  return connection_->GetPolicy(About<v1::GetPolicyRequest>(name));
}

absl::StatusOr<v1::Policy> Client::SetRecording(v1::SetRecordingRequest request) const {
  return connection_->SetRecording(WithNoteIn(std::move(request), note_));
}

absl::StatusOr<v1::Policy> Client::SetSplit(v1::SetSplitRequest request) const {
  return connection_->SetSplit(WithNoteIn(std::move(request), note_));
}

absl::Status Client::ListDecisions(const std::string& model, const DecisionQuery& query,
                                   const std::function<absl::Status(const v1::Decision&)>& sink) const {
  auto request = About<v1::ListDecisionsRequest>(model);
  if (query.id) request.set_id(*query.id);
  request.set_uncertain(query.uncertain);
  bool has_begun = false;
  const auto take = [&](const v1::Decisions& page) {
    has_begun = true;
    absl::Status status;
    for (int i = 0; i < page.decisions_size() && status.ok(); ++i) status = sink(page.decisions(i));
    return status;
  };
  return Retry(
      max_attempts_, [&] { return connection_->ListDecisions(request, take); }, [&] { return !has_begun; });
}

absl::StatusOr<v1::AddOutcomesResponse> Client::AddOutcomes(const std::string& name, const Rows& rows,
                                                            const OutcomeOptions& options) const {
  RowsInMemory stream(rows);
  return AddOutcomes(name, stream, options);
}

absl::StatusOr<v1::AddOutcomesResponse> Client::AddOutcomes(const std::string& name, RowStream& rows,
                                                            const OutcomeOptions& options) const {
  auto first = WithNoteIn(About<v1::AddOutcomesRequest>(name), note_);
  first.set_id_field(options.id_field);
  first.set_label(options.label);
  first.mutable_label_map()->insert(options.label_map.begin(), options.label_map.end());
  return Retry(
      max_attempts_, [&] { return connection_->AddOutcomes(RowRequests(first, rows)); },
      [&] { return rows.Rewind(); });
}

absl::StatusOr<v1::ForgetResponse> Client::Forget(const std::string& name, const std::string& id) const {
  auto request = WithNoteIn(About<v1::ForgetRequest>(name), note_);
  request.set_id(id);
  return connection_->Forget(request);
}

}  // namespace scorenet
