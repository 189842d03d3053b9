#include "server/trees/predictor.h"

#include <algorithm>
#include <numeric>

#include "server/kernels/elementwise.h"

namespace scorenet {
namespace {

uint32_t OrderedBits(float value) {
  // Adding 0 turns -0 into 0.
  const auto bits = std::bit_cast<uint32_t>(value + 0.0F);
  return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}

bool AreFinite(const google::protobuf::RepeatedField<float>& values) {
  return AllFinite({values.data(), static_cast<size_t>(values.size())});
}

// The depth of the tree whose nodes start at `first`, or over kMaxTreeDepth if they are no such tree.
uint32_t DepthOf(const stored::Forest& forest, size_t first, size_t size) {
  std::vector<uint32_t> depths(size);
  for (size_t node = 0; node < size; ++node) {
    const size_t left = forest.lefts(static_cast<int>(first + node));
    if (left == 0) continue;
    if (left <= node || left + 1 >= size || depths[left] + depths[left + 1] != 0) return kMaxTreeDepth + 1;
    depths[left] = depths[left + 1] = depths[node] + 1;
  }
  return size == 0 ? kMaxTreeDepth + 1 : std::ranges::max(depths);
}

bool HasConsistentColumns(const stored::Forest& forest, const InputLayout& inputs, size_t sources) {
  const size_t direct = forest.sources_size();
  const auto is_table = [direct](const stored::CodeTable& table) {
    return table.column() < direct && table.width() > 0 && AreFinite(table.values()) &&
           static_cast<size_t>(table.values_size()) == (table.keys_size() + size_t{1}) * table.width();
  };
  const size_t mapped = forest.reads_dense() ? 0 : inputs.sparse;
  return (!forest.reads_dense() || direct <= inputs.dense) &&
         static_cast<size_t>(forest.input_columns_size()) == mapped &&
         static_cast<size_t>(forest.input_values_size()) == mapped && AreFinite(forest.input_values()) &&
         std::ranges::all_of(forest.sources(), [sources](uint32_t source) { return source < sources; }) &&
         std::ranges::all_of(forest.input_columns(),
                             [direct](uint32_t column) { return column <= direct; }) &&
         std::ranges::all_of(forest.tables(), is_table) && forest.ratios_size() % 2 == 0 &&
         std::ranges::all_of(forest.ratios(), [&](uint32_t column) {
           return column + static_cast<size_t>(forest.ratios_size() / 2) < direct;
         });
}

}  // namespace

bool IsConsistent(const stored::Forest& forest, const InputLayout& inputs, size_t sources, size_t outputs) {
  size_t columns = forest.sources_size();
  for (const stored::CodeTable& table : forest.tables()) columns += table.width();
  const size_t nodes = std::accumulate(forest.sizes().begin(), forest.sizes().end(), size_t{0});
  constexpr size_t kMaxColumns = 100'000;
  if (columns > kMaxColumns || !HasConsistentColumns(forest, inputs, sources) ||
      nodes != static_cast<size_t>(forest.lefts_size()) || forest.features_size() != forest.lefts_size() ||
      forest.thresholds_size() != forest.lefts_size() ||
      nodes * outputs != static_cast<size_t>(forest.values_size()) || !AreFinite(forest.values()) ||
      !AreFinite(forest.thresholds()) || !std::ranges::all_of(forest.features(), [columns](uint32_t feature) {
        return feature < 2 * columns;
      })) {
    return false;
  }
  size_t first = 0;
  return std::ranges::all_of(forest.sizes(), [&](uint32_t size) {
    return DepthOf(forest, std::exchange(first, first + size), size) <= kMaxTreeDepth;
  });
}

TreePredictor::TreePredictor(const stored::Forest& forest, size_t outputs)
    : reader_(forest), values_(forest.values().data()), outputs_(outputs) {
  tests_.reserve(forest.lefts_size());
  lefts_.reserve(forest.lefts_size());
  for (const uint32_t size : forest.sizes()) {
    const auto root = static_cast<uint32_t>(lefts_.size());
    if (groups_.empty() || groups_.back().trees == kAbreast) groups_.emplace_back();
    Group& group = groups_.back();
    group.roots[group.trees++] = root;
    group.depth = std::max(group.depth, DepthOf(forest, root, size));
    for (auto i = static_cast<int>(root); i < static_cast<int>(root + size); ++i) {
      const bool is_leaf = forest.lefts(i) == 0;
      tests_.push_back({is_leaf ? UINT32_MAX : OrderedBits(forest.thresholds(i)), forest.features(i)});
      lefts_.push_back(is_leaf ? i : root + forest.lefts(i));
    }
  }
  for (const Group& group : groups_) steps_ += kAbreast * group.depth;
}

void TreePredictor::ReadFeatures(const EncodedRows& inputs, size_t row, uint32_t* features) const {
  thread_local std::vector<float> values;
  values.resize(reader_.columns());
  reader_.Read(inputs.dense[row], inputs.sparse[row], values.data());
  for (const float value : values) {
    *features++ = std::isnan(value) ? 0 : OrderedBits(value);
    *features++ = std::isnan(value) ? UINT32_MAX : OrderedBits(value);
  }
}

void TreePredictor::AddLogits(const EncodedRows& inputs, Matrix& logits) const {
  const size_t width = 2 * reader_.columns();
  thread_local std::vector<uint32_t> storage;
  storage.resize(inputs.rows() * width);
  uint32_t* const features = storage.data();
  for (size_t row = 0; row < inputs.rows(); ++row) ReadFeatures(inputs, row, features + row * width);
  // A group's nodes stay in cache for the whole batch.
  for (const Group& group : groups_) {
    for (size_t row = 0; row < inputs.rows(); ++row) {
      const std::array<uint32_t, kAbreast> leaves = Walk(group, features + row * width);
      float* const own = logits.data(row);
      for (size_t tree = 0; tree < group.trees; ++tree) {
        const float* const values = values_ + leaves[tree] * outputs_;
        if (outputs_ == 1) {
          *own += *values;
        } else {
          std::transform(own, own + outputs_, values, own, std::plus());
        }
      }
    }
  }
}

// Not inlined, so that its loop has the registers to itself.
[[gnu::noinline]] auto TreePredictor::Walk(const Group& group, const uint32_t* features) const
    -> std::array<uint32_t, kAbreast> {
  std::array<uint32_t, kAbreast> at = group.roots;
  for (uint32_t steps = group.depth; steps > 0; --steps) {
#pragma GCC unroll 8
    for (uint32_t& node : at) node = Next(node, features);
  }
  return at;
}

void TreePredictor::AddMeanLogits(std::span<float> logits) const {
  for (const Group& group : groups_) {
    for (size_t tree = 0; tree < group.trees; ++tree) {
      for (size_t k = 0; k < outputs_; ++k) logits[k] += values_[group.roots[tree] * outputs_ + k];
    }
  }
}

void TreePredictor::AddEffects(const EncodedRows& inputs, const Matrix& logit_weights,
                               Matrix& effects) const {
  thread_local std::vector<uint32_t> features;
  features.resize(2 * reader_.columns());
  // By feature, with a sum for each of the trees abreast, so that no addition waits for another's.
  thread_local std::vector<std::array<float, kAbreast>> sums;
  const auto walk = [&](const uint32_t* own, const auto& value_of) {
    for (const Group& group : groups_) {
      std::array<uint32_t, kAbreast> at = group.roots;
      std::array<float, kAbreast> values;
      std::ranges::transform(at, values.begin(), value_of);
      for (uint32_t step = 0; step < group.depth; ++step) {
        for (size_t tree = 0; tree < group.trees; ++tree) {
          const uint32_t feature = tests_[at[tree]].feature;
          at[tree] = Next(at[tree], own);
          const float value = value_of(at[tree]);
          sums[feature][tree] += value - std::exchange(values[tree], value);
        }
      }
    }
  };
  for (size_t row = 0; row < inputs.rows(); ++row) {
    ReadFeatures(inputs, row, features.data());
    sums.assign(features.size(), {});
    const float* const weights = logit_weights.data(row);
    if (outputs_ == 1) {
      walk(features.data(), [weight = *weights, this](uint32_t node) { return weight * values_[node]; });
    } else {
      walk(features.data(), [&](uint32_t node) {
        return std::transform_reduce(weights, weights + outputs_, values_ + node * outputs_, 0.0F);
      });
    }
    for (size_t feature = 0; feature < sums.size(); ++feature) {
      const float half = std::reduce(sums[feature].begin(), sums[feature].end()) / 2;
      for (const uint32_t source : reader_.SourcesOf(feature / 2)) effects.data(row)[source] += half;
    }
  }
}

}  // namespace scorenet
