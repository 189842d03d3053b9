#pragma once

#include <chrono>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "scorenet/v1/rows.pb.h"

namespace scorenet {

// Open-ended keys with amounts, such as spending by shop.
using Bag = std::map<std::string, double>;

// One cell of a record. The default, or nullptr, is a missing value.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a record is written as {{"income", 52000}, {"home", "rent"}}.
  Value(std::nullptr_t /*missing*/ = nullptr) {}
  Value(std::string text) : value_(std::move(text)) {}
  Value(const char* text) : value_(text) {}
  Value(bool flag) : value_(flag ? "true" : "false") {}
  Value(double number) : value_(number) {}
  Value(float number);
  template <std::integral Integer>
  Value(Integer number) : value_(static_cast<double>(number)) {
    // A double would confuse a longer one with its neighbours.
    if (std::cmp_greater(+number, INT64_MAX)) {
      value_ = std::to_string(number);
    } else if (std::cmp_greater(+number, 1LL << 53) || std::cmp_less(+number, -(1LL << 53))) {
      value_.emplace<v1::Cell>().set_integer(static_cast<int64_t>(number));
    }
  }
  Value(const Bag& bag);
  Value(std::nullopt_t /*missing*/) {}
  template <typename T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}
  // An instant, to the second.
  template <typename Duration>
  Value(std::chrono::sys_time<Duration> time) {
    value_.emplace<v1::Cell>().mutable_time()->set_seconds(
        std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count());
  }
  // A calendar day, which has no time zone.
  Value(std::chrono::year_month_day day);
  // Any other type: a list or a nested object.
  Value(v1::Cell cell) : value_(std::move(cell)) {}
  // NOLINTEND(google-explicit-constructor)

  const double* number() const { return std::get_if<double>(&value_); }
  const std::string* text() const { return std::get_if<std::string>(&value_); }
  const v1::Cell* cell() const { return std::get_if<v1::Cell>(&value_); }

 private:
  std::variant<std::monostate, double, std::string, v1::Cell> value_;
};

// Field names with their values, in any order.
using Record = std::vector<std::pair<std::string, Value>>;

// Rows in memory, packed as they will be sent and cut into messages of about a megabyte. Use one form of
// row throughout. The server checks them, so nothing here fails.
class Rows {
 public:
  Rows& AddDense(std::span<const float> values);
  Rows& AddDense(std::initializer_list<float> values) { return AddDense(std::span(values)); }
  // Indices count from 0. With no values, each is 1.
  Rows& AddSparse(std::span<const uint32_t> indices, std::span<const float> values = {});
  Rows& AddRecord(const Record& record);

  // These describe the row that was added last.
  Rows& Label(std::string label);
  Rows& Labels(const std::vector<std::string>& labels);
  Rows& Weight(double weight);
  // For a model that records its decisions, if the row has no field with its id.
  Rows& Id(std::string id);
  Rows& Line(uint64_t line);

  // These describe all vectors, and come before the first.
  Rows& SetWidth(uint32_t width);
  Rows& SetFeatureNames(const std::vector<std::string>& names);

  size_t size() const { return rows_; }
  const std::vector<v1::Rows>& messages() const { return messages_; }

  // For a caller that streams: whether the next row would start a new message, and that message.
  bool HasFullMessage() const;
  v1::Rows TakeMessage();

 private:
  v1::Rows& MessageFor(size_t row_bytes, bool must_be_new = false);
  v1::Column& ColumnFor(const std::string& name, size_t position, v1::Rows& message);

  v1::Rows shared_;
  std::vector<v1::Rows> messages_;
  size_t rows_ = 0;
  // Of the last message.
  size_t message_rows_ = 0;
  size_t message_bytes_ = 0;
  std::unordered_map<std::string, int> columns_;
};

// Rows that need not fit in memory, such as a file's. It is read from one thread, but not the caller's.
class RowStream {
 public:
  // The most that a message should hold.
  static constexpr size_t kMessageRows = 2048;
  static constexpr size_t kMessageBytes = 1 << 20;

  virtual ~RowStream() = default;

  // Fills an empty message with the next rows, or returns false at the end. An error cancels the call.
  virtual absl::StatusOr<bool> Next(v1::Rows& rows) = 0;

  // Starts again, for a retry, or returns false if it cannot.
  virtual bool Rewind() { return false; }
};

// Streams Rows, which must outlive it.
class RowsInMemory : public RowStream {
 public:
  explicit RowsInMemory(const Rows& rows) : rows_(rows) {}

  absl::StatusOr<bool> Next(v1::Rows& rows) override;
  bool Rewind() override;

 private:
  const Rows& rows_;
  size_t next_ = 0;
};

}  // namespace scorenet
