#include <Eigen/Core>
#include <bit>
#include <charconv>
#include <cstring>

#include "server/base/limits.h"
#include "server/messages/inference.h"
#include "server/messages/rows.h"

namespace scorenet {
namespace {

static_assert(std::endian::native == std::endian::little, "raw tensors are little-endian");

// An input tensor whose elements are either raw or typed.
class Tensor {
 public:
  Tensor(const inference::ModelInferRequest& request, int index)
      : message_(request.inputs(index)),
        raw_(request.raw_input_contents().empty() ||
                     (message_.has_contents() && request.raw_input_contents(index).empty())
                 ? nullptr
                 : &request.raw_input_contents(index)) {}

  // Checks that it is a list or a matrix, and notes its size.
  absl::Status ReadShape() {
    const auto& shape = message_.shape();
    const auto fits = [](int64_t size) {
      return size >= 0 && static_cast<size_t>(size) <= limits::kMessageBytes;
    };
    if (shape.empty() || shape.size() > 2 || !std::all_of(shape.begin(), shape.end(), fits))
      return Problem("must have the shape [rows] or [rows, width]");
    rows = shape[0];
    width = shape.size() == 2 ? shape[1] : 1;
    return absl::OkStatus();
  }

  const std::string& datatype() const { return message_.datatype(); }
  bool is_text() const { return message_.datatype() == "BYTES"; }

  // Calls `take` with each element, in its own type, once their number is known to match the shape.
  template <typename Take>
  absl::Status ForEachNumber(const Take& take) const {
    const std::string& type = message_.datatype();
    const inference::InferTensorContents& typed = message_.contents();
    if (type == "FP32") return Each<float>(typed.fp32_contents(), take);
    if (type == "FP64") return Each<double>(typed.fp64_contents(), take);
    if (type == "FP16") return Each<Eigen::half, float>(typed.fp32_contents(), take);
    if (type == "INT64") return Each<int64_t>(typed.int64_contents(), take);
    if (type == "INT32") return Each<int32_t, int64_t>(typed.int_contents(), take);
    if (type == "INT16") return Each<int16_t, int64_t>(typed.int_contents(), take);
    if (type == "INT8") return Each<int8_t, int64_t>(typed.int_contents(), take);
    if (type == "UINT64") return Each<uint64_t>(typed.uint64_contents(), take);
    if (type == "UINT32") return Each<uint32_t, uint64_t>(typed.uint_contents(), take);
    if (type == "UINT16") return Each<uint16_t, uint64_t>(typed.uint_contents(), take);
    if (type == "UINT8") return Each<uint8_t, uint64_t>(typed.uint_contents(), take);
    if (type == "BOOL") return Each<uint8_t, uint64_t>(typed.bool_contents(), take);
    return Problem(fmt::format("has the datatype {}, where numbers were expected", Quoted(type)));
  }

  absl::Status ReadText(Column& column) const {
    if (raw_ == nullptr) {
      for (const std::string& text : message_.contents().bytes_contents()) column.Add({.text = text});
      return CheckCount(column.size());
    }
    std::string_view rest = *raw_;
    for (uint32_t length = 0; rest.size() >= sizeof(length); rest.remove_prefix(sizeof(length) + length)) {
      std::memcpy(&length, rest.data(), sizeof(length));
      if (length > rest.size() - sizeof(length)) break;
      column.Add({.text = rest.substr(sizeof(length), length)});
    }
    return rest.empty() ? CheckCount(column.size()) : Problem("has raw contents that end inside an element");
  }

  absl::Status Problem(std::string_view problem) const {
    return Invalid("tensor {} {}", Quoted(message_.name()), problem);
  }

  size_t rows = 0;
  size_t width = 0;

 private:
  absl::Status CheckCount(size_t count) const {
    if (count > limits::kCellsInMessage)
      return Exhausted("a message may have {} cells", limits::kCellsInMessage);
    return count == rows * width
               ? absl::OkStatus()
               : Problem(fmt::format("has {} elements, but its shape has {}", count, rows * width));
  }

  template <typename Raw, typename As = Raw, typename Typed, typename Take>
  absl::Status Each(const Typed& typed, const Take& take) const {
    if (raw_ != nullptr && raw_->size() % sizeof(Raw) != 0)
      return Problem("has raw contents that end inside an element");
    RETURN_IF_ERROR(CheckCount(raw_ != nullptr ? raw_->size() / sizeof(Raw) : typed.size()));
    if (raw_ == nullptr) {
      for (const auto element : typed) take(static_cast<As>(element));
      return absl::OkStatus();
    }
    for (const char *at = raw_->data(), *end = at + raw_->size(); at != end; at += sizeof(Raw)) {
      Raw element{};
      std::memcpy(static_cast<void*>(&element), at, sizeof(Raw));
      take(static_cast<As>(element));
    }
    return absl::OkStatus();
  }

  const inference::InferTensor& message_;
  const std::string* raw_;
};

absl::Status ReadVectors(Tensor tensor, Table& table) {
  RETURN_IF_ERROR(tensor.ReadShape());
  if (tensor.width == 0) return tensor.Problem("has a width of 0");
  table.rows = tensor.rows;
  table.width = tensor.width;
  float* next = nullptr;
  RETURN_IF_ERROR(tensor.ForEachNumber([&](auto value) {
    if (next == nullptr) {
      table.dense.resize(table.rows * table.width);
      next = table.dense.data();
    }
    *next++ = static_cast<float>(value);
  }));
  return CheckDense(table);
}

void AddNumber(double value, Column& column) { column.Add(Cell::Number(value)); }
void AddNumber(int64_t value, Column& column) { column.Add(Cell::Integer(value)); }

void AddNumber(uint64_t value, Column& column) {
  value <= INT64_MAX ? AddNumber(static_cast<int64_t>(value), column)
                     : column.Add({.text = std::to_string(value)});
}

// As the shortest decimal that rounds to it, so that 0.1F is the 0.1 of a file.
void AddNumber(float value, Column& column) {
  std::array<char, 32> digits{};
  double wide = value;
  std::from_chars(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr,
                  wide);
  AddNumber(wide, column);
}

absl::Status ReadField(Tensor tensor, bool is_first, Table& table, Column& column) {
  RETURN_IF_ERROR(tensor.ReadShape());
  if (is_first) table.rows = tensor.rows;
  if (tensor.width != 1 || tensor.rows != table.rows) {
    return tensor.Problem(fmt::format(
        "must have the shape [{0}] or [{0}, 1]: the model takes one tensor for each field", table.rows));
  }
  if (tensor.is_text()) return tensor.ReadText(column);
  if (tensor.datatype() == "FP32") column.exact_below = 0x1p24;
  if (tensor.datatype() == "FP16") column.exact_below = 0x1p11;
  return tensor.ForEachNumber([&](auto value) { AddNumber(value, column); });
}

}  // namespace

absl::Status ReadTensors(const inference::ModelInferRequest& request, bool as_vectors, Table& table) {
  const size_t count = request.inputs_size();
  if (!request.raw_input_contents().empty() &&
      static_cast<size_t>(request.raw_input_contents_size()) != count) {
    return Invalid("there are {} tensors and {} raw contents", count, request.raw_input_contents_size());
  }
  if (count > limits::kFields) return Exhausted("rows may have {} fields, not {}", limits::kFields, count);
  table.Reset(as_vectors ? Table::Form::kDense : Table::Form::kRecords);
  table.columns.resize(as_vectors ? 0 : count);
  if (as_vectors)
    return count == 1 ? ReadVectors({request, 0}, table)
                      : Invalid("the model takes one tensor [rows, width], not {} tensors", count);
  for (int i = 0; i < request.inputs_size(); ++i) {
    table.columns[i].Reset(request.inputs(i).name());
    RETURN_IF_ERROR(ReadField({request, i}, i == 0, table, table.columns[i]));
    if (table.rows * count > limits::kCellsInMessage)
      return Exhausted("a message may have {} cells", limits::kCellsInMessage);
  }
  return CheckColumns(table);
}

}  // namespace scorenet
