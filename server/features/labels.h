#pragma once

#include <absl/container/flat_hash_set.h>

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
  std::vector<std::string> warnings;
};

// Reads the labels and weights of a stream of tables, as the settings say.
class LabelReader {
 public:
  // Refuses any class but these. With none it learns them from the rows, unless the settings list them.
  LabelReader(const v1::Settings& settings, const Classes& classes);

  // Takes in the table's labels and returns the rows that have one and a weight above 0.
  absl::StatusOr<std::vector<uint32_t>> Read(const Table& table);

  // Whether the field holds labels or weights.
  bool Reads(const Column& column) const;

  size_t unlabelled_rows() const { return unlabelled_rows_; }

  // For all the rows that Read returned. Their flags may take `memory_bytes`.
  absl::StatusOr<Labelled> Finish(size_t memory_bytes = SIZE_MAX);

 private:
  absl::StatusOr<std::vector<const Column*>> LabelColumns(const Table& table) const;
  // Each appends the row's classes to ids_, and returns whether it has a label.
  absl::StatusOr<bool> ReadFlags(const Table& table, size_t row, std::span<const Column* const> columns);
  absl::StatusOr<bool> ReadCell(const Cell& cell, const CellFormat& format);
  absl::StatusOr<bool> AddLabel(const Cell& cell, const CellFormat& format);
  void Declare(std::string_view name);
  std::vector<uint32_t> SortClasses();
  std::vector<std::string> Warnings() const;

  v1::Settings settings_;
  absl::flat_hash_map<std::string, std::string> renames_;
  absl::flat_hash_set<std::string> renamed_;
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
