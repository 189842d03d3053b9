#pragma once

#include <functional>

#include "scorenet/v1/scorenet.pb.h"
#include "server/base/background.h"
#include "server/service/call.h"

namespace scorenet::service {

// A call's requests, whether it is unary or streamed.
template <typename Request>
struct RequestStream {
  // The next request, valid until the one after it, or null at the end.
  std::function<absl::StatusOr<const Request*>()> read;

  absl::StatusOr<const Request*> Next() const {
    Yield();
    return read();
  }

  absl::StatusOr<const Request*> First() const {
    ASSIGN_OR_RETURN(const Request* request, read());
    if (request == nullptr) return Invalid("the stream has no messages");
    return request;
  }
};

// The long calls. Each takes a place in the training queue; run it on a background thread.
absl::Status Train(Call& call, const RequestStream<v1::TrainRequest>& requests, v1::TrainResponse& response);
absl::Status Update(Call& call, const RequestStream<v1::UpdateRequest>& requests,
                    v1::TrainResponse& response);
absl::Status Evaluate(Call& call, const RequestStream<v1::EvaluateRequest>& requests,
                      v1::EvaluateResponse& response);
absl::Status ImportModel(Call& call, const RequestStream<v1::ImportModelRequest>& requests,
                         v1::TrainResponse& response);
// `write` returns false once the caller has gone.
absl::Status ExportModel(Call& call, const v1::ExportModelRequest& request,
                         const std::function<bool(const v1::ModelBytes&)>& write);
absl::Status Backup(Call& call, const v1::BackupRequest& request,
                    const std::function<bool(const v1::ModelBytes&)>& write);

}  // namespace scorenet::service
