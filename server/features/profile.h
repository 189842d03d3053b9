#pragma once

#include <cmath>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "scorenet/v1/settings.pb.h"
#include "server/base/random.h"
#include "server/table/cell.h"

namespace scorenet {

// A fair sample of bounded size from a stream of values, with their exact range.
class ValueSample {
 public:
  void Add(double value);

  size_t count() const { return count_; }
  double min() const { return min_; }
  double max() const { return max_; }
  bool all_integers() const { return all_integers_; }

  struct Run {
    double value;
    size_t count;
  };
  // The sample's distinct values, ascending. Call it after the last Add.
  const std::vector<Run>& runs() const;
  size_t sampled() const { return values_.size(); }

 private:
  mutable std::vector<double> values_;
  mutable std::vector<Run> runs_;
  size_t count_ = 0;
  double min_ = HUGE_VAL;
  double max_ = -HUGE_VAL;
  bool all_integers_ = true;
  Random random_{0};
};

struct Level {
  uint64_t key = 0;
  size_t count = 0;
  // Empty for a rare level of a field that has very many.
  std::string name;
};

// What one pass has found in a field: enough to choose its type and fit its encoder. With a declared type
// it gathers only what that type needs.
struct Profile {
  static constexpr size_t kMaxLevels = 500'000;

  std::string name;
  v1::FieldType declared = v1::INFERRED;
  // The declared special values, with their counts.
  std::vector<Level> specials;

  // A word that may stand beside the numbers.
  std::string unit_word;
  bool is_constrained = false;

  size_t rows = 0;
  size_t missing = 0;
  ValueSample numbers;
  std::map<std::string_view, size_t> units;
  // Numbers such as 00501.
  size_t zero_padded = 0;
  // Cells such as "-" and "none", which are missing values only among numbers.
  size_t dashes = 0;

  // The rest describes the cells that are not numbers.
  size_t others = 0;
  ValueSample days;
  // Those that are a number with the first such cell's word.
  size_t quantities = 0;
  std::string quantity_unit;
  size_t booleans = 0;
  size_t bags = 0;
  double mean_words = 0;
  size_t bytes = 0;
  absl::flat_hash_map<uint64_t, Level> levels;

  // The first few cells that fail as one type, such as `row 3: "about 5k"`.
  struct Misfits {
    std::vector<std::string> examples;
    // Cells that are of the type but cannot be read without a hint, and what the first one needs.
    size_t unclear = 0;
    std::string advice;
  };
  Misfits not_numbers;
  Misfits not_dates;

  void Add(const Table& table, const Column& column);

  // By falling count.
  std::vector<Level> SortedLevels() const;
};

}  // namespace scorenet
