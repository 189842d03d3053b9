#include "server/table/spool.h"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <system_error>
#include <type_traits>

#include "server/base/background.h"
#include "server/base/limits.h"
#include "server/base/temp_file.h"

namespace scorenet {
namespace {

// Serialises or deserialises a table; Transfer lists the members once for both. The file never outlives the
// process, so values are written as raw memory.
template <bool kWrites>
class Archive {
 public:
  template <typename T>
  using Ref = std::conditional_t<kWrites, const T&, T&>;

  explicit Archive(FILE* file) : file_(file) {}

  bool Transfer(Ref<Table> table) {
    All(table.form, table.rows, table.width, table.dense, table.sparse, table.feature_names,
        table.numbered_from_one, table.columns, table.labels, table.weights, table.first_row, table.positions,
        table.lines);
    return ok_;
  }

 private:
  template <typename... Values>
  void All(Values&... values) {
    (One(values), ...);
  }

  template <typename Value>
  void One(Value& value) {
    using T = std::remove_const_t<Value>;
    if constexpr (std::is_same_v<T, Column>) {
      All(value.name, value.key, value.format, value.numbers, value.bytes, value.ends, value.kinds);
    } else if constexpr (std::is_same_v<T, SparseRows>) {
      value.VisitStorage([this](auto&... arrays) { this->All(arrays...); });
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      Raw(&value, 1);
    } else {
      size_t size = value.size();
      Raw(&size, 1);
      if constexpr (!kWrites) value.resize(ok_ ? size : 0);
      if constexpr (std::is_trivially_copyable_v<typename T::value_type>) {
        Raw(value.data(), value.size());
      } else {
        for (auto& element : value) One(element);
      }
    }
  }

  template <typename T>
  void Raw(T* values, size_t count) {
    if (!ok_ || count == 0) return;
    if constexpr (kWrites) {
      ok_ = std::fwrite(values, sizeof(T), count, file_) == count;
    } else {
      ok_ = std::fread(values, sizeof(T), count, file_) == count;
    }
  }

  FILE* file_;
  bool ok_ = true;
};

absl::Status FileError() {
  return Exhausted("the server cannot keep the rows in its temporary folder (TMPDIR): {}",
                   std::generic_category().message(errno));
}

}  // namespace

absl::Status Spool::Add(const Table& table) {
  if (file_ == nullptr) {
    TempFile unlinked;
    RETURN_IF_ERROR(unlinked.Create());
    file_.reset(std::fopen(unlinked.path().c_str(), "w+be"));
  }
  if (file_ == nullptr || !Archive<true>(file_.get()).Transfer(table) || std::fflush(file_.get()) != 0)
    return FileError();
  ++tables_;
  rows_ += table.rows;
  bytes_ = std::ftell(file_.get());
  if (rows_ > limits::kTrainingRows)
    return Exhausted("a training takes at most {} rows", limits::kTrainingRows);
  return absl::OkStatus();
}

absl::Status Spool::ForEach(const std::function<absl::Status(const Table&)>& visit) const {
  if (tables_ > 0 && std::fseek(file_.get(), 0, SEEK_SET) != 0) return FileError();
  Table table;
  size_t position = 0;
  auto dropped = dropped_.begin();
  for (size_t i = 0; i < tables_; ++i) {
    RETURN_IF_ERROR(monitor_.Check());
    if (!Archive<false>(file_.get()).Transfer(table)) return FileError();
    Yield();
    const size_t first = std::exchange(position, position + table.rows);
    if (dropped != dropped_.end() && *dropped < position) {
      std::vector<uint32_t> kept;
      for (uint32_t row = 0; row < table.rows; ++row)
        dropped != dropped_.end() && *dropped == first + row ? static_cast<void>(++dropped)
                                                             : kept.push_back(row);
      table = table.Select(kept);
    }
    if (table.rows > 0) RETURN_IF_ERROR(visit(table));
  }
  return absl::OkStatus();
}

absl::Status Spool::ForEach(
    const FieldBinder& binder,
    const std::function<void(const Table&, std::span<const FieldCells>)>& visit) const {
  std::vector<FieldCells> columns;
  return ForEach([&](const Table& table) {
    RETURN_IF_ERROR(binder.Bind(table, columns));
    visit(table, columns);
    return absl::OkStatus();
  });
}

}  // namespace scorenet
