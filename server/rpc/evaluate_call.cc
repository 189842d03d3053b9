#include "server/rpc/evaluate_call.h"

#include "server/analysis/evaluator.h"
#include "server/rpc/tables.h"

namespace scorenet {

absl::Status HandleEvaluate(Backend& backend, const Incoming<v1::EvaluateRequest>& incoming,
                            v1::EvaluateResponse& response) {
  const v1::EvaluateRequest* message = incoming.next();
  if (message == nullptr) return Invalid("the stream has no messages");
  ASSIGN_OR_RETURN(const ModelRef ref, ModelRef::Parse(message->model()));
  ASSIGN_OR_RETURN(const VersionHandle version, backend.registry.Resolve(ref));
  v1::Settings settings = version->info.settings();
  if (!message->label().empty()) {
    settings.set_label(message->label());
    settings.clear_label_fields();
  }
  Evaluator evaluator(version->model, settings, message->group_by(), backend.trainers);
  Table table;
  for (uint64_t rows = 0; message != nullptr; message = incoming.next(), rows += table.rows) {
    RETURN_IF_ERROR(ReadLabelledRows(message->rows(), rows, table));
    RETURN_IF_ERROR(evaluator.Add(table));
  }
  ASSIGN_OR_RETURN(const Assessment assessment, evaluator.Finish());
  response.set_version(version->number());
  *response.mutable_evaluation() = assessment.Evaluate(version->model);
  return absl::OkStatus();
}

}  // namespace scorenet
