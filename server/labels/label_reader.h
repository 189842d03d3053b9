#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/labels/class_resolver.h"
#include "server/table/binding.h"

namespace scorenet {

struct LabelledRows {
  Classes classes;
  Targets targets;
  size_t unlabelled_rows = 0;
  // Indices into the rows that Read returned whose label turned out to mean missing. `targets` omits them.
  std::vector<uint32_t> missing_label_rows;
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

// Reads the labels and weights of a stream of tables, as the settings say.
class LabelReader {
 public:
  // Accepts only `classes`. If that is empty, they come from the settings, or else from the rows.
  LabelReader(const v1::Settings& settings, const Classes& classes);

  // Takes in the table's labels and returns the rows that have one and a weight above 0.
  absl::StatusOr<std::vector<uint32_t>> Read(const Table& table);

  // Finds the fields that hold labels or weights.
  const FieldBinder& binder() const { return binder_; }

  // The labels of all rows that Read returned. It fails if multi-label flags would exceed `memory_bytes`.
  absl::StatusOr<LabelledRows> Finish(size_t memory_bytes = SIZE_MAX);

 private:
  absl::Status CheckLabelField(const Table& table, FieldCells labels);
  // Each appends the row's classes to ids_, and returns whether it has a label.
  absl::StatusOr<bool> ReadFlags(const Table& table, size_t row, std::span<const FieldCells> columns);
  absl::StatusOr<bool> ReadCell(const Cell& cell);
  absl::StatusOr<bool> ReadList(const Cell& cell);
  absl::StatusOr<bool> AddLabel(const Cell& cell, bool is_only_label = false);
  absl::StatusOr<float> ReadWeight(const Table& table, size_t row, std::span<const FieldCells> columns) const;
  bool SpellsList(const Cell& cell) const;
  void AddNotes(LabelledRows& labelled) const;

  v1::Settings settings_;
  // The label's field or the yes/no fields, and then the weight's.
  FieldBinder binder_;
  ClassResolver resolver_;
  bool task_is_fixed_;
  bool is_multi_label_;
  bool has_seen_label_field_ = false;
  // The classes of all rows, end to end.
  std::vector<uint32_t> ids_;
  std::vector<uint32_t> counts_;
  std::vector<float> weights_;
  size_t unlabelled_rows_ = 0;
  size_t weightless_rows_ = 0;
};

}  // namespace scorenet
