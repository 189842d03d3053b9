#include "server/decisions/codec.h"

#include <map>
#include <random>

#include "server/base/limits.h"
#include "server/messages/rows.h"
#include "server/messages/typed_cells.h"
#include "server/model/decision.h"
#include "wire/prediction_json.h"

namespace scorenet {
namespace {

// They start at random, so that replicas which decide in the same microsecond differ.
int64_t TakeSerials(size_t count) {
  static std::atomic<int64_t> next = [] {
    std::random_device random;
    return std::uniform_int_distribution<int64_t>(1, int64_t{1} << 46)(random);
  }();
  return next.fetch_add(static_cast<int64_t>(count));
}

// All of a row's message but its values.
void SetLayout(const Table& table, v1::Rows& rows) {
  rows.set_width(table.width);
  rows.set_numbered_from_one(table.numbered_from_one);
  if (table.form == Table::Form::kSparse) rows.add_sparse();
  if (table.has_vectors()) return;
  for (const Column& column : table.columns) {
    v1::Column& message = *rows.add_columns();
    message.set_name(column.name);
    message.add_cells();
    if (column.format.decimal == CellFormat::Decimal::kPoint &&
        column.format.date_order == CellFormat::DateOrder::kUnstated)
      continue;
    message.mutable_format()->set_decimal(static_cast<v1::CellFormat::Decimal>(column.format.decimal));
    message.mutable_format()->set_date_order(
        static_cast<v1::CellFormat::DateOrder>(column.format.date_order));
  }
}

void SetValues(const Table& table, size_t row, v1::Rows& rows) {
  if (table.form == Table::Form::kDense)
    return rows.mutable_matrix()->Assign(table.dense_row(row).begin(), table.dense_row(row).end());
  if (table.form == Table::Form::kSparse) {
    v1::SparseRow& sparse = *rows.mutable_sparse(0);
    sparse.Clear();
    for (const Entry& entry : table.sparse[row]) {
      sparse.add_indices(entry.index);
      sparse.add_values(entry.value);
    }
  }
  for (int i = 0; i < rows.columns_size(); ++i) {
    const Cell cell = table.columns[i][row];
    v1::Column& column = *rows.mutable_columns(i);
    FromCell(cell, *column.mutable_cells(0));
    column.clear_absent_rows();
    if (cell.is_absent()) column.add_absent_rows(0);
  }
}

void CopyVerdict(const v1::PredictResponse& answer, int row, v1::Verdict& verdict) {
  const auto position = [&](const std::string& label) {
    return std::ranges::find(answer.classes(), label) - answer.classes().begin();
  };
  const auto first = answer.probabilities().begin() + row * answer.classes_size();
  verdict.Clear();
  verdict.set_version(VersionOfRow(answer, row));
  verdict.mutable_probabilities()->Add(first, first + answer.classes_size());
  if (!answer.label_numbers().empty()) verdict.add_labels(answer.label_numbers(row));
  if (!answer.labels().empty()) verdict.add_labels(position(answer.labels(row)));
  for (int i = 0; !answer.label_sets().empty() && i < answer.label_sets(row).labels_size(); ++i)
    verdict.add_labels(position(answer.label_sets(row).labels(i)));
  if (!answer.points().empty()) verdict.set_points(answer.points(row));
}

bool FitsClasses(const v1::Decision& decision, const v1::Verdict& verdict) {
  return verdict.probabilities_size() == decision.classes_size() && decision.classes_size() > 0 &&
         (decision.multi_label() || verdict.labels_size() == 1) &&
         std::ranges::all_of(verdict.labels(),
                             [&](uint32_t label) { return std::cmp_less(label, decision.classes_size()); });
}

// Equal for rows that can share a table.
std::string LayoutKey(const v1::Rows& row) {
  std::string key = fmt::format("{} {} {}", row.width(), row.sparse_size(), row.numbered_from_one());
  for (const v1::Column& column : row.columns()) {
    const std::array<int, 3> traits = {static_cast<int>(column.name().size()), column.format().decimal(),
                                       column.format().date_order()};
    key.append(reinterpret_cast<const char*>(traits.data()), sizeof(traits)).append(column.name());
  }
  return key;
}

// `rows` has `count` rows of the same layout.
void AppendRow(const v1::Decision& decision, size_t count, v1::Rows& rows) {
  const v1::Rows& row = decision.row();
  if (count == 0 || row.columns().empty()) {
    rows.MergeFrom(row);
  } else {
    for (int i = 0; i < row.columns_size(); ++i) {
      *rows.mutable_columns(i)->add_cells() = row.columns(i).cells(0);
      if (!row.columns(i).absent_rows().empty()) rows.mutable_columns(i)->add_absent_rows(count);
    }
  }
  decision.multi_label()
      ? void(*rows.add_label_sets() = decision.outcome())
      : rows.add_labels(decision.outcome().labels().empty() ? "" : decision.outcome().labels(0));
}

}  // namespace

absl::StatusOr<std::vector<StoredDecision>> EncodeDecisions(const Table& table, std::vector<std::string> ids,
                                                            int64_t time, const v1::PredictResponse& answer) {
  // Cleared messages keep their storage.
  thread_local v1::Decision verdict;
  thread_local v1::Decision detail;
  verdict.mutable_classes()->CopyFrom(answer.classes());
  verdict.set_multi_label(!answer.label_sets().empty());
  detail.mutable_row()->Clear();
  SetLayout(table, *detail.mutable_row());
  std::vector<StoredDecision> decisions(table.rows);
  const int64_t first_serial = TakeSerials(table.rows);
  for (int row = 0; std::cmp_less(row, table.rows); ++row) {
    CopyVerdict(answer, row, *verdict.mutable_verdict());
    SetValues(table, row, *detail.mutable_row());
    detail.mutable_explanation()->CopyFrom(answer.explanations(row));
    detail.clear_warnings();
    for (std::string& warning : WarningsOfRow(answer, row)) detail.add_warnings(std::move(warning));
    StoredDecision& decision = decisions[row] = {.time = time,
                                                 .serial = first_serial + row,
                                                 .id = std::move(ids[row]),
                                                 .version = verdict.verdict().version(),
                                                 .verdict = verdict.SerializeAsString(),
                                                 .detail = detail.SerializeAsString()};
    if (decision.verdict.size() + decision.detail.size() > limits::kDecisionBytes) {
      v1::Decision().Swap(&detail);
      return Exhausted("{}: a recorded row may take {} MB with its explanation", table.Where(row),
                       limits::kDecisionBytes / limits::kMegabyte);
    }
  }
  return decisions;
}

void SetVerdict(const Model& model, std::span<const float> probabilities, v1::Verdict& verdict) {
  verdict.Clear();
  verdict.mutable_probabilities()->Add(probabilities.begin(), probabilities.end());
  if (!model.classes.multi_label) verdict.add_labels(ChooseClass(model.decision, probabilities));
  for (size_t k = 0; model.classes.multi_label && k < probabilities.size(); ++k) {
    if (IsChosen(model.decision, k, probabilities[k])) verdict.add_labels(k);
  }
  if (model.decision.has_scorecard()) verdict.set_points(PointsOf(model.decision, probabilities));
}

std::string EncodeShadow(const v1::Verdict& verdict) {
  v1::Decision part;
  *part.mutable_shadow() = verdict;
  return part.SerializeAsString();
}

std::string EncodeOutcome(const Classes& classes, const Targets& targets, size_t row) {
  v1::Decision part;
  v1::LabelSet& outcome = *part.mutable_outcome();
  for (size_t k = 0; k < classes.names.size(); ++k) {
    if (targets.HasClass(row, k)) outcome.add_labels(classes.names[k]);
  }
  return part.SerializeAsString();
}

absl::Status DecodeDecision(const StoredDecision& stored, v1::Decision& decision) {
  const bool is_whole = decision.ParseFromString(stored.verdict) && decision.MergeFromString(stored.detail) &&
                        decision.MergeFromString(stored.shadow) && decision.MergeFromString(stored.outcome) &&
                        FitsClasses(decision, decision.verdict()) &&
                        (!decision.has_shadow() || FitsClasses(decision, decision.shadow())) &&
                        std::ranges::all_of(decision.row().columns(), [](const v1::Column& column) {
                          return column.cells_size() == 1;
                        });
  if (!is_whole)
    return Error(absl::StatusCode::kDataLoss, "a decision of the id {} is damaged", Quoted(stored.id));
  decision.set_id(stored.id);
  decision.mutable_time()->set_seconds(stored.time / 1'000'000);
  decision.mutable_time()->set_nanos(static_cast<int32_t>(stored.time % 1'000'000 * 1'000));
  return absl::OkStatus();
}

absl::Status ForEachTable(std::span<const v1::Decision> decisions,
                          const std::function<absl::Status(Table&, std::span<const size_t>)>& visit) {
  std::map<std::string, std::pair<v1::Rows, std::vector<size_t>>> by_layout;
  for (size_t i = 0; i < decisions.size(); ++i) {
    auto& [rows, positions] =
        by_layout[LayoutKey(decisions[i].row()) + (decisions[i].multi_label() ? "+" : "-")];
    AppendRow(decisions[i], positions.size(), rows);
    positions.push_back(i);
  }
  for (const auto& [key, part] : by_layout) {
    Table table;
    RETURN_IF_ERROR(ReadLabelledRows(part.first, 0, table));
    if (const absl::Status status = visit(table, part.second); !status.ok()) {
      return absl::IsInvalidArgument(status)
                 ? Invalid("among the decisions from the id {} on, {}",
                           Quoted(decisions[part.second[0]].id()), MessageOf(status))
                 : status;
    }
  }
  return absl::OkStatus();
}

}  // namespace scorenet
