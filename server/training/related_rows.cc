#include "server/training/related_rows.h"

#include <algorithm>
#include <cmath>

#include "server/kernels/denormals.h"
#include "server/network/pass.h"
#include "server/training/equal_rows.h"
#include "server/training/fitting/group_field.h"
#include "wire/counted.h"

namespace scorenet {
namespace {

// Frequency counts expand to at most this many rows, or input values. Beyond that, rows keep weights over 1.
constexpr double kMaxCountedRows = 50'000;
constexpr double kMaxCountedInputs = 1'000'000;

absl::StatusOr<std::vector<uint64_t>> HashValidationRows(const TrainingJob& job, const Model& model) {
  const FlushDenormals flush;
  LabelReader labels(job.settings, model.classes);
  std::vector<uint64_t> hashes;
  EncodedRows block;
  const absl::Status status = job.validation.ForEach([&](const Table& all) {
    ASSIGN_OR_RETURN(const std::vector<uint32_t> kept, labels.Read(all));
    const Table table = all.Select(kept);
    std::vector<FieldCells> columns;
    RETURN_IF_ERROR(model.encoder->Bind(table, columns));
    for (size_t begin = 0; begin < table.rows; begin += kBlockRows) {
      EncodingNotes notes;
      RETURN_IF_ERROR(model.encoder->Encode(table, columns, {begin, std::min(begin + kBlockRows, table.rows)},
                                            block, notes));
      for (size_t row = 0; row < block.rows(); ++row) hashes.push_back(HashInputs(block, row));
    }
    return absl::OkStatus();
  });
  if (!status.ok()) return InValidationRows(status);
  return hashes;
}

// What is to become of each row.
class RowPlan {
 public:
  // A row's group is a hash, or 0 for none.
  RowPlan(Targets& targets, std::vector<uint64_t> groups)
      : targets_(targets), times_(targets.rows(), 1), groups_(std::move(groups)) {
    groups_.resize(targets.rows());
  }

  // Returns how many were still there.
  size_t Drop(std::span<const uint32_t> rows) {
    size_t dropped = 0;
    for (const uint32_t row : rows) dropped += std::exchange(times_[row], 0) != 0 ? 1 : 0;
    return dropped;
  }

  // Merges copies into one row per label, summing weights, all in one group. Returns how many rows it drops.
  size_t Merge(const EqualRows& copies, uint64_t hash) {
    const std::vector<uint32_t>& rows = copies.rows;
    std::vector<float>& weights = targets_.weights;
    const float share =
        std::min(1.0F, static_cast<float>(copies.max_counted) / static_cast<float>(rows.size()));
    const uint64_t group = groups_[rows[0]] != 0 ? groups_[rows[0]] : hash;
    absl::flat_hash_map<uint64_t, uint32_t> kept;
    for (const uint32_t row : rows) {
      const auto [first, is_new] = kept.try_emplace(targets_.LabelHash(row), row);
      if (is_new) continue;
      weights[first->second] += weights[row];
      times_[row] = 0;
    }
    for (const auto& [label, row] : kept) {
      weights[row] *= share;
      if (kept.size() > 1) groups_[row] = group;
    }
    return rows.size() - kept.size();
  }

  // Repeats each row ceil(weight * share) times, and splits its weight among the repeats.
  void Expand(std::span<const uint32_t> rows, double share) {
    for (const uint32_t row : rows) {
      times_[row] = static_cast<uint32_t>(std::ceil(targets_.weights[row] * share));
      targets_.weights[row] /= static_cast<float>(times_[row]);
    }
  }

  // Returns the targets as they were.
  Targets Apply(size_t binned_fields, EncodedTrainingSet& set) {
    std::vector<uint32_t> kept;
    // Positions among the kept rows.
    std::vector<uint32_t> repeated;
    for (uint32_t row = 0; row < times_.size(); ++row) {
      if (times_[row] == 0) continue;
      repeated.insert(repeated.end(), times_[row] - 1, kept.size());
      kept.push_back(row);
    }
    if (kept.size() < times_.size()) set.inputs.Keep(kept);
    EncodedRows more;
    more.SelectAllInputs(set.inputs, repeated);
    more.AppendTo(set.inputs);
    for (const uint32_t position : repeated) kept.push_back(kept[position]);

    Targets arranged{.task = targets_.task, .classes = targets_.classes, .groups = NumberGroups(kept)};
    std::vector<uint8_t> bins;
    for (const uint32_t row : kept) {
      arranged.Append(targets_, row);
      const std::span own = std::span(set.bins).subspan(row * binned_fields, binned_fields);
      bins.append_range(own);
    }
    // The bins of vectors are of a sample, and stay as they are.
    if (binned_fields > 0) set.bins = std::move(bins);
    return std::exchange(targets_, std::move(arranged));
  }

 private:
  std::vector<uint32_t> NumberGroups(std::span<const uint32_t> rows) const {
    absl::flat_hash_map<uint64_t, uint32_t> numbers;
    std::vector<uint32_t> groups;
    uint32_t count = 0;
    for (const uint32_t row : rows) {
      groups.push_back(groups_[row] == 0 ? count : numbers.try_emplace(groups_[row], count).first->second);
      count += groups.back() == count ? 1 : 0;
    }
    return count < rows.size() ? groups : std::vector<uint32_t>();
  }

  Targets& targets_;
  std::vector<uint32_t> times_;
  std::vector<uint64_t> groups_;
};

double ShareOfCounts(std::span<const EqualRows> sets, const EncodedTrainingSet& set, const Targets& targets) {
  double counted = 0;
  for (const EqualRows& equal : sets) {
    for (const uint32_t row : equal.rows)
      counted += equal.cause == EqualRows::Cause::kCounts ? targets.weights[row] : 0;
  }
  const size_t per_row = (set.inputs.dense.size() + set.inputs.sparse.entries().size()) / targets.rows();
  const auto inputs = static_cast<double>(1 + per_row);
  return std::min(1.0, std::min(kMaxCountedRows, kMaxCountedInputs / inputs) / std::max(counted, 1.0));
}

// Only a warning: probabilities follow the class rates as sent, since only the caller knows the true ones.
void WarnOfOversampling(const Targets& sent, const Targets& distinct, const Classes& classes,
                        v1::VersionInfo& info) {
  const auto shares = [](const Targets& targets) {
    std::vector<double> by_class(targets.classes);
    for (const uint32_t label : targets.labels) by_class[label] += 1 / static_cast<double>(targets.rows());
    return by_class;
  };
  const std::vector<double> with_copies = shares(sent);
  const std::vector<double> without = shares(distinct);
  for (size_t k = 0; k < without.size(); ++k) {
    if (with_copies[k] * (1 - without[k]) <= 1.5 * without[k] * (1 - with_copies[k]) ||
        with_copies[k] < without[k] + 0.03)
      continue;
    return info.add_warnings(fmt::format(
        "copies make class {} {:.0f}% of the rows, and it is {:.0f}% of the distinct ones; the probabilities "
        "are for the first rate. If it was oversampled, send each row once and use `settings.class_weights`",
        Quoted(classes.names[k]), 100 * with_copies[k], 100 * without[k]));
  }
}

// The rows whose group is also among the validation rows. If that is most of them, as when later months of
// the same customers validate, none is given, and a warning says what the metrics then mean.
absl::StatusOr<std::vector<uint32_t>> RowsOfValidationGroups(const TrainingJob& job, const std::string& field,
                                                             std::span<const uint64_t> groups,
                                                             v1::VersionInfo& info) {
  ASSIGN_OR_RETURN(std::vector<uint64_t> validated, ReadGroups(job.validation, field, /*is_declared=*/true));
  std::ranges::sort(validated);
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < groups.size(); ++row) {
    if (groups[row] != 0 && std::ranges::binary_search(validated, groups[row])) rows.push_back(row);
  }
  if (10 * rows.size() <= 7 * groups.size()) return rows;
  info.add_warnings(
      fmt::format("most rows share their {} with a validation row, so the validation metrics are for known "
                  "ones; new ones will do worse",
                  Quoted(field)));
  return std::vector<uint32_t>();
}

void AddNotes(bool has_counts, v1::VersionInfo& info) {
  const v1::TrainingInfo& training = info.training();
  if (training.repeated_rows() > 0) {
    info.add_notes(
        fmt::format("{} repeated another in every field that the model uses; such rows are held out together",
                    Counted(training.repeated_rows(), "row")));
  }
  if (training.validation_overlap() > 0) {
    info.add_notes(fmt::format("training left out {} found among the validation rows{}",
                               Counted(training.validation_overlap(), "row"),
                               training.group().empty() ? "" : " or in their groups"));
  }
  if (!training.group().empty()) {
    info.add_notes(
        fmt::format("rows with the same {} were held out together, so the metrics are for new ones; see "
                    "`settings.group`",
                    Quoted(training.group())));
  }
  if (has_counts) info.add_notes("the weights were taken as counts of rows");
}

}  // namespace

absl::Status ArrangeRelatedRows(const TrainingJob& job, const Model& model, const std::string& group_field,
                                EncodedTrainingSet& set, Targets& targets, v1::VersionInfo& info) {
  ASSIGN_OR_RETURN(const std::vector<uint64_t> validation, HashValidationRows(job, model));
  ASSIGN_OR_RETURN(std::vector<uint64_t> groups,
                   group_field.empty() ? std::vector<uint64_t>()
                                       : ReadGroups(job.rows.spool(), group_field, job.settings.has_group()));
  const std::vector<EqualRows> sets = FindEqualRows(set, targets, validation);
  const std::vector<uint64_t> hashes = std::exchange(set.hashes, {});
  const bool has_groups = std::ranges::any_of(groups, [](uint64_t group) { return group != 0; });
  v1::TrainingInfo& training = *info.mutable_training();
  training.set_group(has_groups ? group_field : "");
  if (sets.empty() && !has_groups) return absl::OkStatus();

  const double share = ShareOfCounts(sets, set, targets);
  ASSIGN_OR_RETURN(
      const std::vector<uint32_t> validated,
      has_groups ? RowsOfValidationGroups(job, group_field, groups, info) : std::vector<uint32_t>());
  if (has_groups && 10 * static_cast<size_t>(std::ranges::count(groups, 0)) > groups.size())
    info.add_warnings(
        fmt::format("many rows have no {}; if some of those belong together, the metrics are too good",
                    Quoted(group_field)));
  RowPlan plan(targets, std::move(groups));
  for (const EqualRows& equal : sets) {
    if (equal.is_in_validation) {
      training.set_validation_overlap(training.validation_overlap() + plan.Drop(equal.rows));
    } else if (equal.cause == EqualRows::Cause::kCopying) {
      training.set_repeated_rows(training.repeated_rows() + plan.Merge(equal, hashes[equal.rows[0]]));
    } else if (equal.cause == EqualRows::Cause::kCounts) {
      plan.Expand(equal.rows, share);
    }
  }
  training.set_validation_overlap(training.validation_overlap() + plan.Drop(validated));
  if (training.validation_overlap() + training.repeated_rows() == targets.rows())
    return Invalid("every row is also a validation row; validate on other rows, or on none");
  const Targets sent = plan.Apply(model.encoder->stored().fields_size(), set);
  const bool has_counts = std::ranges::contains(sets, EqualRows::Cause::kCounts, &EqualRows::cause);
  if (training.repeated_rows() > 0 && training.validation_overlap() == 0 && !has_counts)
    WarnOfOversampling(sent, targets, model.classes, info);
  if (!targets.groups.empty() && std::ranges::max(targets.groups) == 0) {
    if (has_groups && info.origin() == v1::VersionInfo::TRAINED)
      return Invalid("every row has the same {}, so none can be held out", Quoted(group_field));
    targets.groups.clear();
  }
  AddNotes(has_counts, info);
  return absl::OkStatus();
}

}  // namespace scorenet
