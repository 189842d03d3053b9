#include "support/samples.h"

#include "support/outcome.h"

namespace scorenet {
namespace {

Record RecordOf(const synthetic::Cells& columns, const synthetic::Cells& cells) {
  Record record;
  for (size_t i = 0; i < columns.size(); ++i) record.emplace_back(columns[i], cells[i]);
  return record;
}

}  // namespace

std::vector<Record> LoanRecords(size_t rows, uint64_t seed, bool downturn) {
  Dice dice(seed);
  std::vector<Record> records;
  records.reserve(rows);
  for (size_t row = 0; row < rows; ++row)
    records.push_back(RecordOf(synthetic::LoanColumns(), synthetic::Loan(row, dice, downturn)));
  return records;
}

Rows Loans(size_t rows, uint64_t seed, bool downturn) { return RowsOf(LoanRecords(rows, seed, downturn)); }

TrainOptions LabelledBy(const std::string& field) {
  TrainOptions options;
  options.settings.set_label(field);
  return options;
}

TrainOptions LoanOptions() {
  TrainOptions options = LabelledBy("status");
  options.settings.set_positive("bad");
  return options;
}

Rows Reviews(size_t rows, uint64_t seed) {
  Dice dice(seed);
  Rows reviews;
  for (size_t row = 0; row < rows; ++row)
    reviews.AddRecord(RecordOf(synthetic::ReviewColumns(), synthetic::Review(row, dice)));
  return reviews;
}

Rows Points(size_t rows, uint64_t seed, const std::function<std::string(float, float)>& label) {
  Dice dice(seed);
  Rows points;
  for (size_t row = 0; row < rows; ++row) {
    const auto x = static_cast<float>(dice.Normal());
    const auto y = static_cast<float>(dice.Normal());
    points.AddDense({x, y}).Label(label(x, y));
  }
  return points;
}

Rows Halves(size_t rows, uint64_t seed) {
  return Points(rows, seed, [](float x, float y) { return x + y > 0 ? "up" : "down"; });
}

TrainOptions Quickly(uint64_t seed) {
  TrainOptions options;
  options.settings.mutable_hidden()->add_units(4);
  options.settings.set_epochs(3);
  options.settings.set_seed(seed);
  return options;
}

Rows RowsOf(const std::vector<Record>& records) {
  Rows rows;
  for (const Record& record : records) rows.AddRecord(record);
  return rows;
}

Record With(Record record, const std::string& field, Value value) {
  std::erase_if(record, [&](const auto& cell) { return cell.first == field; });
  record.emplace_back(field, std::move(value));
  return record;
}

const std::string& TextOf(const Record& record, const std::string& field) {
  return *std::ranges::find(record, field, &Record::value_type::first)->second.text();
}

std::vector<float> ProbabilitiesOf(const absl::StatusOr<Predictions>& predictions) {
  Must(predictions.status());
  return {predictions->response().probabilities().begin(), predictions->response().probabilities().end()};
}

const v1::FieldInfo& FieldOf(const v1::VersionInfo& info, const std::string& name) {
  for (const v1::FieldInfo& field : info.fields()) {
    if (field.name() == name) return field;
  }
  throw std::runtime_error("no field " + name);
}

}  // namespace scorenet
