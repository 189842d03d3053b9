#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "scorenet/v1/settings.pb.h"
#include "server/network/targets.h"
#include "server/table/table.h"

namespace scorenet {

// A model's classes.
struct Classes {
  std::vector<std::string> names;
  bool multi_label = false;

  Task task() const {
    return multi_label ? Task::kMultilabel : names.size() == 2 ? Task::kBinary : Task::kMulticlass;
  }
  // The position of a class, however it is spelled. The error says that `role` is none of them.
  absl::StatusOr<uint32_t> Find(std::string_view name, std::string_view role) const;
  // Such as `"bad", "good"`, cut short.
  std::string List() const;
};

struct Labelled {
  Classes classes;
  Targets targets;
};

// Reads the labels and weights of a stream of tables, as the settings say.
class LabelReader {
 public:
  // Learns the classes from the rows, unless the settings list them.
  explicit LabelReader(const v1::Settings& settings);
  // Refuses any class but these.
  LabelReader(const v1::Settings& settings, const Classes& classes);

  // Takes in the table's labels and returns the rows that have one and a weight above 0.
  absl::StatusOr<std::vector<uint32_t>> Read(const Table& table);

  // Whether the field holds labels or weights.
  bool Reads(const Column& column) const;

  size_t unlabelled_rows() const { return unlabelled_rows_; }

  // For all the rows that Read returned.
  absl::StatusOr<Labelled> Finish();

 private:
  absl::StatusOr<std::vector<const Column*>> LabelColumns(const Table& table) const;
  // Each appends the row's classes to ids_, and returns whether it has a label.
  absl::StatusOr<bool> ReadFlags(const Table& table, size_t row, std::span<const Column* const> columns);
  absl::StatusOr<bool> ReadCell(const Cell& cell, const CellFormat& format);
  absl::StatusOr<bool> AddLabel(const Cell& cell, const CellFormat& format);
  void Declare(std::string_view name);
  std::vector<uint32_t> SortClasses();

  v1::Settings settings_;
  absl::flat_hash_map<std::string, std::string> renames_;
  Classes classes_;
  bool closed_ = false;
  bool task_is_fixed_ = false;
  absl::flat_hash_map<std::string, uint32_t> id_by_key_;
  std::string key_;
  // The classes of all rows, end to end.
  std::vector<uint32_t> ids_;
  std::vector<uint32_t> counts_;
  std::vector<float> weights_;
  size_t unlabelled_rows_ = 0;
};

}  // namespace scorenet
