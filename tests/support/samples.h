#pragma once

#include <functional>

#include "scorenet/client.h"
#include "synthetic.h"

// Synthetic rows, and short ways to train on them.
namespace scorenet {

using synthetic::Dice;

// Each is labelled by its field "status", "bad" or "good".
std::vector<Record> LoanRecords(size_t rows, uint64_t seed, bool downturn = false);
Rows Loans(size_t rows, uint64_t seed, bool downturn = false);
TrainOptions LoanOptions();

// Each is labelled by its field "sentiment".
Rows Reviews(size_t rows, uint64_t seed);
TrainOptions LabelledBy(const std::string& field);

// Points around the origin in two dimensions, with the class that `label` gives them.
Rows Points(size_t rows, uint64_t seed, const std::function<std::string(float, float)>& label);
// "up" and "down", split by a line.
Rows Halves(size_t rows = 100, uint64_t seed = 1);
// One small network for a few epochs.
TrainOptions Quickly(uint64_t seed = 0);

Rows RowsOf(const std::vector<Record>& records);
Record With(Record record, const std::string& field, Value value);
const std::string& TextOf(const Record& record, const std::string& field);

std::vector<float> ProbabilitiesOf(const absl::StatusOr<Predictions>& predictions);
const v1::FieldInfo& FieldOf(const v1::VersionInfo& info, const std::string& name);

}  // namespace scorenet
