#include "server/training/boosting/tree_columns.h"

#include <numeric>

#include "absl/container/flat_hash_map.h"
#include "server/base/hash.h"
#include "server/encoding/field_inputs.h"
#include "server/trees/merge.h"

namespace scorenet {
namespace {

// With several outputs, a category of up to this many levels gets a column for each.
constexpr size_t kMaxOneHotLevels = 12;
constexpr int kMaxBagKeys = 64;
constexpr size_t kInnerFolds = 5;
// A level's mean is pulled towards that of all rows as by this many rows.
constexpr float kPriorRows = 5;

// Whether it is a number of many values, which floats can tell apart.
bool IsAmount(const stored::Field& field) {
  const auto is_blurred = [](double low, double high) {
    const double size = std::max(std::abs(low), std::abs(high));
    return size > 1e30 || high - low < std::max(1e-30, 1e-4 * size);
  };
  return field.type() == v1::NUMBER && field.knots_size() >= 6 &&
         std::ranges::adjacent_find(field.knots(), is_blurred) == field.knots().end();
}

class ColumnPlanner {
 public:
  ColumnPlanner(const stored::Encoder& encoder, size_t outputs, TreeColumns& columns)
      : outputs_(outputs), columns_(columns) {
    for (size_t input = 0; input < encoder.sparse(); ++input) {
      columns.forest.add_input_columns(0);
      columns.forest.add_input_values(0);
    }
  }

  void AddField(const stored::Field& field, uint32_t position) {
    if (field.type() == v1::TEXT || (!field.groups().empty() && field.groups(0).direction() != 0)) return;
    source_ = position;
    if (field.type() == v1::CATEGORY && (field.groups().empty() || !field.groups(0).ordered())) {
      std::vector<uint32_t> levels;
      for (const uint32_t input : field.terms().inputs()) levels.push_back(input);
      if (field.has_missing_input()) levels.push_back(field.missing_input());
      std::ranges::sort(levels);
      levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
      return AddCategory(levels);
    }
    ForEachGroup(field, [&](const stored::Group& group) {
      std::vector<uint32_t> inputs(group.size());
      std::ranges::iota(inputs, group.begin());
      // Months and weekdays have an order too.
      AddColumn(inputs, IsAmount(field) ? TreeColumns::Kind::kAmount : TreeColumns::Kind::kOrdered);
      for (int i = 0; i < field.knots_size() && IsAmount(field); ++i)
        columns_.forest.set_input_values(static_cast<int>(inputs[i]), static_cast<float>(field.knots(i)));
    });
    // A number's special values, and a bag's commonest keys.
    for (int i = 0; i < std::min(field.terms().inputs_size(), kMaxBagKeys) &&
                    (field.type() == v1::NUMBER || field.type() == v1::BAG);
         ++i)
      AddColumn(std::array{field.terms().inputs(i)}, TreeColumns::Kind::kOrdered);
  }

 private:
  void AddCategory(std::span<const uint32_t> levels) {
    if (levels.size() <= 2) return AddColumn(levels, TreeColumns::Kind::kOrdered);
    if (outputs_ == 1 || levels.size() > kMaxOneHotLevels)
      return AddColumn(levels, TreeColumns::Kind::kCategory);
    for (size_t i = 0; i < levels.size(); ++i) AddColumn(levels.subspan(i, 1), TreeColumns::Kind::kOrdered);
  }

  void AddColumn(std::span<const uint32_t> inputs, TreeColumns::Kind kind) {
    columns_.kinds.push_back(kind);
    columns_.forest.add_sources(source_);
    for (size_t i = 0; i < inputs.size(); ++i) {
      columns_.forest.set_input_columns(static_cast<int>(inputs[i]), columns_.kinds.size());
      columns_.forest.set_input_values(static_cast<int>(inputs[i]), static_cast<float>(i + 1));
    }
  }

  size_t outputs_;
  TreeColumns& columns_;
  uint32_t source_ = 0;
};

}  // namespace

TreeColumns ChooseTreeColumns(const stored::Encoder& encoder, size_t outputs) {
  TreeColumns columns;
  if (encoder.has_vectors()) {
    columns.forest.set_reads_dense(true);
    for (uint32_t i = 0; i < encoder.dense(); ++i) columns.forest.add_sources(i);
    columns.kinds.resize(encoder.dense(), TreeColumns::Kind::kOrdered);
    return columns;
  }
  ColumnPlanner planner(encoder, outputs, columns);
  for (int i = 0; i < encoder.fields_size(); ++i) planner.AddField(encoder.fields(i), i);
  return columns;
}

TreeColumns InheritTreeColumns(const stored::Encoder& encoder, const stored::Forest& forest) {
  TreeColumns columns{ColumnsOnly(forest),
                      {static_cast<size_t>(forest.sources_size()), TreeColumns::Kind::kOrdered}};
  for (const stored::CodeTable& table : forest.tables()) {
    if (!forest.reads_dense() &&
        encoder.fields(static_cast<int>(forest.sources(static_cast<int>(table.column())))).type() ==
            v1::CATEGORY)
      columns.kinds[table.column()] = TreeColumns::Kind::kCategory;
  }
  return columns;
}

bool BehavesLikeCode(const Matrix& values, size_t column, std::span<const float> residuals) {
  struct Sums {
    double residuals = 0;
    double squares = 0;
    size_t rows = 0;
  };
  // Beyond this many rows a value is common enough for splits to find it.
  constexpr size_t kMaxRows = 50;
  absl::flat_hash_map<uint64_t, uint32_t> positions;
  std::vector<Sums> sums;
  // Over pairs of rows with the same value: the sum of the products of their residuals, and its variance by
  // chance.
  double products = 0;
  double variance = 0;
  for (size_t row = 0; row < std::min<size_t>(values.rows(), 30'000); ++row) {
    const auto [position, is_new] = positions.try_emplace(CodeKey(values[row][column]), sums.size());
    Sums& own = is_new ? sums.emplace_back() : sums[position->second];
    if (++own.rows > kMaxRows) continue;
    products += residuals[row] * own.residuals;
    variance += residuals[row] * residuals[row] * own.squares;
    own.residuals += residuals[row];
    own.squares += residuals[row] * residuals[row];
  }
  return sums.size() > 32 && products > 4 * std::sqrt(variance);
}

size_t CodeTableWidth(const Targets& targets) { return 1 + std::min<size_t>(targets.outputs(), 8); }

stored::CodeTable FitCodeTable(const Matrix& values, size_t column, const Targets& targets,
                               std::span<const uint32_t> training, size_t first, Matrix& encoded) {
  const size_t width = CodeTableWidth(targets);
  stored::CodeTable table;
  table.set_column(column);
  table.set_width(width);
  absl::flat_hash_map<uint64_t, uint32_t> positions;
  for (const uint32_t row : training) {
    if (positions.try_emplace(CodeKey(values[row][column]), table.keys_size()).second)
      table.add_keys(values[row][column]);
  }
  const size_t other = table.keys_size();
  const auto level_of = [&](size_t row) -> size_t {
    const auto found = positions.find(CodeKey(values[row][column]));
    return found != positions.end() ? found->second : other;
  };
  const auto fold_of = [&](uint32_t row) {
    return (Combine(2, targets.groups.empty() ? row : targets.groups[row]) >> 32) % kInnerFolds;
  };

  // [levels, inner folds and then all of them, width]: the weight, and that with each outcome.
  std::vector<float> sums((other + 1) * (kInnerFolds + 1) * width);
  const auto sums_of = [&](size_t level, size_t fold) {
    return &sums[(level * (kInnerFolds + 1) + fold) * width];
  };
  std::vector<float> overall(width);
  for (const uint32_t row : training) {
    const size_t level = level_of(row);
    for (float* own : {sums_of(level, fold_of(row)), sums_of(level, kInnerFolds), overall.data()}) {
      for (size_t i = 0; i < width; ++i)
        own[i] += i == 0 || targets.HasOutput(row, i - 1) ? targets.weights[row] : 0;
    }
  }
  const auto encode = [&](size_t level, const float* left_out, float* out) {
    const float* all = sums_of(level, kInnerFolds);
    out[0] = all[0];
    for (size_t i = 1; i < width; ++i)
      out[i] =
          (all[i] - left_out[i] + kPriorRows * overall[i] / overall[0]) / (all[0] - left_out[0] + kPriorRows);
  };
  const float* const nothing = sums_of(other, 0);
  std::vector<float> entry(width);
  for (size_t level = 0; level <= other; ++level) {
    encode(level, nothing, entry.data());
    table.mutable_values()->Add(entry.begin(), entry.end());
  }
  for (size_t row = 0; row < values.rows(); ++row)
    std::copy_n(table.values().data() + level_of(row) * width, width, encoded.data(row) + first);
  for (const uint32_t row : training) {
    const size_t level = level_of(row);
    encode(level, sums_of(level, fold_of(row)), encoded.data(row) + first);
    encoded[row][first] -= targets.weights[row];
  }
  return table;
}

}  // namespace scorenet
