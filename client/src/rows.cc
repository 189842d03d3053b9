#include "scorenet/rows.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "wire/columns.h"

namespace scorenet {
namespace {

void AddValue(const Value& value, v1::Column& column) {
  if (value.text() != nullptr) return columns::AddText(*value.text(), column);
  if (value.cell() != nullptr) return columns::AddCell(column).CopyFrom(*value.cell());
  columns::AddNumber(value.number() != nullptr ? *value.number() : NAN, column);
}

size_t BytesOf(const Value& value) {
  if (value.cell() != nullptr) return value.cell()->ByteSizeLong();
  return value.text() != nullptr ? value.text()->size() : 0;
}

}  // namespace

// Through its shortest spelling, so that 0.1F is the 0.1 of a file.
Value::Value(float number) : value_(static_cast<double>(number)) {
  std::array<char, 32> text{};
  std::from_chars(text.data(), std::to_chars(text.data(), text.data() + text.size(), number).ptr,
                  std::get<double>(value_));
}

Value::Value(std::chrono::year_month_day day)
    : value_(absl::StrCat(absl::Dec(int{day.year()}, absl::kZeroPad4), "-",
                          absl::Dec(unsigned{day.month()}, absl::kZeroPad2), "-",
                          absl::Dec(unsigned{day.day()}, absl::kZeroPad2))) {}

Value::Value(const Bag& bag) {
  auto& members = *value_.emplace<v1::Cell>().mutable_object()->mutable_members();
  for (const auto& [key, amount] : bag) members[key].set_number(amount);
}

bool Rows::HasFullMessage() const {
  return message_rows_ >= RowStream::kMessageRows || message_bytes_ >= RowStream::kMessageBytes;
}

v1::Rows Rows::TakeMessage() {
  v1::Rows message = std::move(messages_.back());
  messages_.clear();
  rows_ = message_rows_ = message_bytes_ = 0;
  return message;
}

v1::Rows& Rows::MessageFor(size_t row_bytes, bool must_be_new) {
  if (messages_.empty() || must_be_new || HasFullMessage()) {
    messages_.push_back(shared_);
    message_rows_ = message_bytes_ = 0;
    columns_.clear();
  }
  ++rows_;
  ++message_rows_;
  message_bytes_ += row_bytes;
  v1::Rows& message = messages_.back();
  if (!message.weights().empty()) message.add_weights(1);
  return message;
}

Rows& Rows::AddDense(std::span<const float> values) {
  // A row of another width starts a message of its own, for the server to refuse by its number.
  v1::Rows& message =
      MessageFor(values.size_bytes(), !messages_.empty() && messages_.back().width() != values.size());
  message.set_width(values.size());
  message.mutable_matrix()->Add(values.begin(), values.end());
  if (values.empty()) message.add_dense();
  return *this;
}

Rows& Rows::AddSparse(std::span<const uint32_t> indices, std::span<const float> values) {
  v1::SparseRow& row = *MessageFor(indices.size_bytes() + values.size_bytes()).add_sparse();
  row.mutable_indices()->Add(indices.begin(), indices.end());
  row.mutable_values()->Add(values.begin(), values.end());
  return *this;
}

v1::Column& Rows::ColumnFor(const std::string& name, size_t position, v1::Rows& message) {
  int index = static_cast<int>(position);
  if (index >= message.columns_size() || message.columns(index).name() != name) {
    // The first record's names are only listed once a second one differs from it.
    for (int i = static_cast<int>(columns_.size()); i < message.columns_size() && message_rows_ > 1; ++i) {
      columns_.try_emplace(absl::AsciiStrToLower(message.columns(i).name()), i);
    }
    const auto found = message_rows_ > 1 ? columns_.find(absl::AsciiStrToLower(name)) : columns_.end();
    index = found != columns_.end() ? found->second : message.columns_size();
  }
  // A name that the record repeats gets a second column, for the server to refuse.
  if (index < message.columns_size() && columns::Size(message.columns(index)) < message_rows_)
    return *message.mutable_columns(index);
  v1::Column& column = *message.add_columns();
  column.set_name(name);
  columns::MarkAbsentUntil(message_rows_ - 1, column);
  return column;
}

Rows& Rows::AddRecord(const Record& record) {
  size_t bytes = 0;
  for (const auto& [name, value] : record) bytes += sizeof(double) + BytesOf(value);
  v1::Rows& message = MessageFor(bytes);
  // Even a record with no fields needs a column to count in.
  if (record.empty() && message.columns().empty()) message.add_columns();
  for (size_t i = 0; i < record.size(); ++i)
    AddValue(record[i].second, ColumnFor(record[i].first, i, message));
  for (v1::Column& column : *message.mutable_columns()) columns::MarkAbsentUntil(message_rows_, column);
  return *this;
}

Rows& Rows::Label(std::string label) {
  messages_.at(messages_.size() - 1).add_labels(std::move(label));
  return *this;
}

Rows& Rows::Labels(const std::vector<std::string>& labels) {
  messages_.at(messages_.size() - 1).add_label_sets()->mutable_labels()->Add(labels.begin(), labels.end());
  return *this;
}

Rows& Rows::Weight(double weight) {
  auto& weights = *messages_.at(messages_.size() - 1).mutable_weights();
  while (static_cast<size_t>(weights.size()) < message_rows_) weights.Add(1);
  weights[weights.size() - 1] = weight;
  return *this;
}

Rows& Rows::Id(std::string id) {
  messages_.at(messages_.size() - 1).add_ids(std::move(id));
  return *this;
}

Rows& Rows::Line(uint64_t line) {
  messages_.at(messages_.size() - 1).add_lines(line);
  return *this;
}

Rows& Rows::SetWidth(uint32_t width) {
  shared_.set_width(width);
  return *this;
}

Rows& Rows::SetFeatureNames(const std::vector<std::string>& names) {
  shared_.mutable_feature_names()->Assign(names.begin(), names.end());
  return *this;
}

absl::StatusOr<bool> RowsInMemory::Next(v1::Rows& rows) {
  if (next_ == rows_.messages().size()) return false;
  rows = rows_.messages()[next_++];
  return true;
}

bool RowsInMemory::Rewind() {
  next_ = 0;
  return true;
}

}  // namespace scorenet
