// Implements FitVectors of fit_encoder.h.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "server/base/hash.h"
#include "server/kernels/sort.h"
#include "server/text/vocabulary.h"
#include "server/training/fitting/element_counts.h"
#include "server/training/fitting/fit_encoder.h"
#include "server/training/fitting/fit_field.h"
#include "server/training/fitting/fit_terms.h"

namespace scorenet {
namespace {

// With more sparse elements than this, vectors are treated like text: only the commonest feed the hidden
// layers, and all are wide inputs.
constexpr size_t kMaxDeepElements = 1'024;
constexpr size_t kSampledValues = 2'000'000;

// Fills in the width and names, and returns a sample of the dense elements: [elements][rows].
absl::StatusOr<std::vector<std::vector<float>>> Sample(const Spool& spool, stored::Vectors& vectors) {
  const auto& elements = vectors.dense_elements();
  const Vocabulary positions(std::vector<uint64_t>(elements.begin(), elements.end()));
  std::vector<std::vector<float>> sample(elements.size());
  const size_t stride =
      1 + spool.rows() / std::clamp<size_t>(kSampledValues / (sample.size() + 1), 200, 4'000);
  size_t seen = 0;
  std::vector<Entry> storage;
  RETURN_IF_ERROR(spool.ForEach([&](const Table& table) {
    vectors.set_width(std::max(vectors.width(), table.width));
    vectors.set_numbered_from_one(table.numbered_from_one);
    if (vectors.names().empty())
      vectors.mutable_names()->Add(table.feature_names.begin(), table.feature_names.end());
    for (size_t row = 0; row < table.rows && !sample.empty(); ++row) {
      if (Combine(1, seen++) % stride != 0) continue;
      for (std::vector<float>& values : sample) values.push_back(0);
      for (const Entry& entry : table.NonZeros(row, storage)) {
        if (const Entry* position = positions.Find(entry.index)) sample[position->index].back() = entry.value;
      }
    }
    return absl::OkStatus();
  }));
  return sample;
}

float ToFloat(double value) { return static_cast<float>(std::clamp<double>(value, -FLT_MAX, FLT_MAX)); }

void AddScaling(const ElementCounts& element, double rows, std::vector<float>& sample,
                stored::Vectors& vectors) {
  const double low = element.count < rows ? std::min(0.0F, element.min) : element.min;
  const double high = element.count < rows ? std::max(0.0F, element.max) : element.max;
  double centre = element.sum / rows;
  double spread = std::sqrt(std::max(0.0, element.squares / rows - centre * centre));
  Sort(sample);
  const auto tenth = [&](size_t tenths) -> double {
    return sample.empty() ? 0 : sample[sample.size() * tenths / 10];
  };
  // In a normal distribution, the 10th and 90th percentiles are 2.56 standard deviations apart.
  const double robust_spread = (tenth(9) - tenth(1)) / 2.56;
  if (vectors.squash() && robust_spread > 0 && robust_spread < spread / 1.5) {
    centre = tenth(5);
    spread = robust_spread;
  }
  // With a large mean, E[x^2] - E[x]^2 loses a small variance to rounding.
  if (spread < 1e-6 * std::abs(centre)) spread = (high - low) / 4;
  vectors.add_shifts(ToFloat(centre));
  vectors.add_scales(high > low ? ToFloat(1 / spread) : 0);
  vectors.add_lows(ToFloat(low - (high - low)));
  vectors.add_highs(ToFloat(high + (high - low)));
}

void AddSparse(std::vector<ElementCounts> elements, double rows, size_t max_wide, stored::Encoder& encoder) {
  stored::Vectors& vectors = *encoder.mutable_vectors();
  std::ranges::stable_sort(elements, std::greater(), &ElementCounts::count);
  const bool has_wide = max_wide > 0 && elements.size() > kMaxDeepElements;
  // A model that must stay linear cannot scale each row to unit length, so one factor scales the average row.
  const bool is_linear = has_wide && !vectors.squash();
  double squares = 0;
  for (const ElementCounts& element : elements)
    squares += element.count / rows * std::pow(Idf(element.count, rows), 2);
  for (size_t i = 0; i < elements.size(); ++i) {
    const ElementCounts& element = elements[i];
    const float scale = Idf(element.count, rows) *
                        (is_linear ? SparseScale(element) / static_cast<float>(std::sqrt(squares)) : 1);
    if (has_wide && i < max_wide)
      AddTerm(element.index, NewWideInputs(1, encoder), scale, *vectors.mutable_wide());
    if (!has_wide || (i < kMaxDeepElements && !is_linear))
      AddTerm(element.index, NewSparseInputs(1, encoder), SparseScale(element), *vectors.mutable_sparse());
  }
}

}  // namespace

absl::StatusOr<FittedEncoder> FitVectors(const Spool& spool, const FitOptions& options) {
  ASSIGN_OR_RETURN(const std::vector<ElementCounts> elements, CountElements(spool));
  if (elements.empty()) return Invalid("every element of every row is 0, so there is nothing to learn from");
  const auto rows = static_cast<double>(spool.rows());
  double non_zeros = 0;
  for (const ElementCounts& element : elements) non_zeros += element.count;
  // A dense input costs about a quarter of what a sparse one does.
  const bool all_dense = 4 * non_zeros >= rows * static_cast<double>(elements.size());

  FittedEncoder fitted;
  stored::Vectors& vectors = *fitted.encoder.mutable_vectors();
  vectors.set_squash(options.squash);
  vectors.set_extent(uint64_t{elements.back().index} + 1);
  vectors.set_exact_extent(true);
  std::vector<ElementCounts> dense;
  std::vector<ElementCounts> sparse;
  for (const ElementCounts& element : elements)
    (all_dense || 2.0 * element.count >= rows ? dense : sparse).push_back(element);
  for (const ElementCounts& element : dense) vectors.add_dense_elements(element.index);
  fitted.encoder.set_dense(dense.size());
  ASSIGN_OR_RETURN(std::vector<std::vector<float>> sample, Sample(spool, vectors));
  for (size_t i = 0; i < dense.size(); ++i) AddScaling(dense[i], rows, sample[i], vectors);
  AddSparse(std::move(sparse), rows, options.max_wide, fitted.encoder);
  if (!options.word_vectors.keys().empty())
    fitted.warnings.emplace_back("the word vectors were not used, as the rows are not text");
  return fitted;
}

}  // namespace scorenet
