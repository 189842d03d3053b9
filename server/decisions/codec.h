#pragma once

#include "scorenet/v1/scorenet.pb.h"
#include "server/model/model.h"
#include "server/store/decision_log.h"

// Converts between scored rows and stored decisions. Each stored part is a v1::Decision with only some fields
// set.
namespace scorenet {

// One for each row of the table. The answer has explanations.
absl::StatusOr<std::vector<StoredDecision>> EncodeDecisions(const Table& table, std::vector<std::string> ids,
                                                            int64_t time, const v1::PredictResponse& answer);

// What a model's probabilities for one row come to. It leaves the version to the caller.
void SetVerdict(const Model& model, std::span<const float> probabilities, v1::Verdict& verdict);

// The bytes of StoredDecision's `shadow` and `outcome`.
std::string EncodeShadow(const v1::Verdict& verdict);
std::string EncodeOutcome(const Classes& classes, const Targets& targets, size_t row);

// Replaces the message with as much as was read. DATA_LOSS if the bytes are damaged.
absl::Status DecodeDecision(const StoredDecision& stored, v1::Decision& decision);

// Puts the decisions' rows back into tables, one for each set of fields, with any outcomes as labels.
// `visit` also gets the position of each row's decision.
absl::Status ForEachTable(std::span<const v1::Decision> decisions,
                          const std::function<absl::Status(Table&, std::span<const size_t>)>& visit);

}  // namespace scorenet
