#include "server/training/fitting/fit_terms.h"

#include "server/base/limits.h"
#include "server/encoding/keys.h"
#include "server/encoding/reading.h"
#include "server/text/ngrams.h"
#include "server/text/vocabulary.h"
#include "server/training/fitting/fit_field.h"

namespace scorenet {
namespace {

constexpr size_t kCountedBytes = 64 * limits::kMegabyte;
// Each of these has a whole row of first-layer weights.
constexpr size_t kMaxSparseTerms = 100'000;
// With fewer rows, most words that matter occur once.
constexpr size_t kRowsToDropSingletons = 1'000;
// A fixed size keeps the sums the same at any thread count.
constexpr size_t kPartRows = 128;

}  // namespace

TermFitter::TermFitter(stored::Field& field, size_t rows, size_t bytes)
    : field_(field),
      stride_(1 + bytes / kCountedBytes),
      counter_(bytes / stride_, rows < kRowsToDropSingletons && bytes < limits::kMegabyte) {}

bool TermFitter::WantsRichTerms(size_t bytes) { return bytes < 8 * limits::kMegabyte; }

void TermFitter::Find(const Cell& cell, Shard& shard) const {
  if (IsMissingOrNull(cell, field_.reading())) return;
  if (field_.type() == v1::TEXT) {
    thread_local Tokenizer tokenizer;
    thread_local TermFinder finder;
    std::string storage;
    const std::span<const uint64_t> keys =
        finder.Distinct(tokenizer.Split(Spelling(cell, storage)), field_.rich());
    shard.keys.insert(shard.keys.end(), keys.begin(), keys.end());
  } else if (const auto items = ParseBag(cell)) {
    for (const KeyedAmount& item : KeyedAmounts(*items, MatchingOf(field_.reading()))) {
      shard.keys.push_back(item.key);
      shard.squares += SignedLog1p(item.amount) * SignedLog1p(item.amount);
    }
  }
}

void TermFitter::Add(const Table& table, FieldCells column, ThreadPool& workers) {
  const size_t rows = (table.rows + stride_ - 1) / stride_;
  rows_ += rows;
  shards_.resize(4 * workers.size());
  for (size_t first = 0; first < rows; first += shards_.size() * kPartRows) {
    workers.ForEach(shards_.size(), [&](size_t i) {
      shards_[i].keys.clear();
      const size_t begin = first + i * kPartRows;
      for (size_t row = begin; row < std::min(rows, begin + kPartRows); ++row)
        Find(column[row * stride_], shards_[i]);
    });
    for (Shard& shard : shards_) {
      counter_.Add(shard.keys);
      squares_ += std::exchange(shard.squares, 0);
    }
  }
}

bool TermFitter::HasFixedKeys() const {
  if (field_.type() != v1::BAG) return false;
  const std::vector<TermCount> counts = counter_.Counts();
  return !counts.empty() && std::ranges::all_of(counts, [this](const TermCount& key) {
    return size_t{10} * key.count >= 9 * rows_;
  });
}

void TermFitter::Finish(size_t all_rows, size_t max_wide, stored::Encoder& encoder) {
  stored::Terms& terms = *field_.mutable_terms();
  std::vector<TermCount> counts = counter_.Counts();
  if (!terms.keys().empty()) {
    const Vocabulary known(terms);
    std::erase_if(counts, [&](const TermCount& term) { return known.Find(term.key) != nullptr; });
  }
  KeepMostFrequent(field_.wide() ? max_wide : kMaxSparseTerms, counts);
  uint32_t input =
      field_.wide() ? NewWideInputs(counts.size(), encoder) : NewSparseInputs(counts.size(), encoder);
  // One factor scales the average bag to an L2 norm of 2, about that of a few ordinary fields together.
  const float bag_scale =
      !terms.values().empty()
          ? terms.values(0)
          : static_cast<float>(2 / std::sqrt(std::max(1e-6, squares_ / static_cast<double>(rows_))));
  const double counted_rows = static_cast<double>(all_rows) / static_cast<double>(stride_);
  for (const TermCount& term : counts) {
    const float value =
        field_.type() == v1::TEXT ? WeightOf(KindOf(term.key)) * Idf(term.count, counted_rows) : bag_scale;
    AddTerm(term.key, input++, value, terms);
  }
}

}  // namespace scorenet
