#pragma once

#include <cstddef>

// Every size that a caller controls. docs/operations.md lists them for users.
namespace scorenet::limits {

constexpr size_t kMegabyte = size_t{1} << 20;

constexpr size_t kMessageBytes = 128 * kMegabyte;
// A larger message is parsed on a pool and charged to the memory budget.
constexpr size_t kSmallMessageBytes = 32'768;
constexpr size_t kHttpHeadBytes = 32'768;
constexpr size_t kHttpConnections = 4'096;
constexpr size_t kJsonDepth = 32;
constexpr size_t kNameBytes = 64;
constexpr size_t kRequestIdBytes = 256;
constexpr size_t kModels = 100'000;
constexpr size_t kAliases = 100;
// Calls other than predictions each hold a thread.
constexpr size_t kBlockingCalls = 512;
constexpr size_t kPredictionStreams = 512;
// Large predictions that wait for a worker.
constexpr size_t kWaitingPredictions = 256;
constexpr size_t kFields = 10'000;
constexpr size_t kFieldNameBytes = 1'000;
constexpr size_t kCellBytes = kMegabyte;
// The packed size of a list or object cell.
constexpr size_t kNestedCellBytes = 4 * kMegabyte;
constexpr size_t kCellsInMessage = 32'000'000;
constexpr size_t kLabelBytes = 256;
constexpr size_t kClasses = 10'000;
constexpr size_t kGroups = 1'000;
constexpr size_t kEvaluatedProbabilities = 100'000'000;
// The encoded size of a response's probabilities, warnings and contributions.
constexpr size_t kAnswerBytes = 128 * kMegabyte;

constexpr size_t kWarnings = 1'000'000;
constexpr size_t kContributions = 4'000'000;
// Multiply-adds for one message: some seconds, during which it cannot be cancelled.
constexpr size_t kScoringWork = 500'000'000'000;
// In one message, for a model that has a transformer.
constexpr size_t kTransformerRows = 4'096;
constexpr size_t kDriftHours = 744;
constexpr size_t kIdBytes = 256;
constexpr size_t kNoteBytes = 4'096;
// A recorded row, with its answer and its explanation.
constexpr size_t kDecisionBytes = 2 * kMegabyte;
constexpr size_t kUncertainDecisions = 10'000;
constexpr size_t kKeepDays = 36'600;

constexpr size_t kRunningTrainings = 2;
constexpr size_t kOpenTrainings = 32;
constexpr size_t kTrainingRows = 1'000'000'000;
constexpr size_t kWordVectorLength = 4'096;
// All of an encoder's files together, and each of them that is text.
constexpr size_t kEncoderBytes = 1'536 * kMegabyte;
constexpr size_t kEncoderTextBytes = 64 * kMegabyte;
constexpr size_t kSubwords = 600'000;
// What a transformer reads of a row. Longer texts cost more than they add.
constexpr size_t kTokens = 256;
constexpr size_t kLayers = 64;
constexpr size_t kUnits = 65'536;
constexpr size_t kMembers = 32;
constexpr size_t kEpochs = 100'000;
constexpr size_t kBatchRows = 65'536;
// Protocol Buffers stop at 2 GB.
constexpr size_t kModelBytes = 1'536 * kMegabyte;

}  // namespace scorenet::limits
