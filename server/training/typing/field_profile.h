#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "scorenet/stored/model.pb.h"
#include "server/table/binding.h"
#include "server/training/typing/value_sample.h"

namespace scorenet {

struct Level {
  uint64_t key = 0;
  size_t count = 0;
  // Empty for a rare level of a field that has very many.
  std::string name;

  // A cell that only one row has may be personal, so it is never stored or shown.
  bool MayBeNamed() const { return count > 1 && !name.empty(); }
};

// What one pass has found in a field: enough to choose its type and fit its encoder. With a declared type
// it gathers only what that type needs.
struct FieldProfile {
  static constexpr size_t kMaxLevels = 500'000;

  std::string name;
  v1::FieldType declared = v1::INFERRED;
  stored::Reading reading;
  // The declared special values, with their counts.
  std::vector<Level> specials;
  // A unit that may accompany the numbers, such as "sqft".
  std::string unit_word;
  bool is_constrained = false;

  size_t rows = 0;
  // Cells that are missing whatever the type: blank, absent, or a missing-value marker (`marks`) such as NA.
  size_t missing = 0;
  size_t blanks = 0;
  size_t absent = 0;
  std::map<std::string, size_t, std::less<>> marks;
  // Cells such as "-" and "none", which are missing only among numbers.
  size_t dashes = 0;
  size_t python_nulls = 0;

  ValueSample numbers;
  std::map<std::string_view, size_t> units;
  // Non-zero numbers from -1 to 1 that have no unit.
  size_t bare_fractions = 0;
  // Numbers such as 00501.
  size_t zero_padded = 0;
  // Whether the sender had no evidence for its decimal point.
  bool has_unconfirmed_point = false;

  // The rest describes the cells that are neither numbers nor counted in `missing`.
  size_t others = 0;
  ValueSample days;
  // The times of day of those dates, and how many of them have a zone.
  ValueSample hours;
  size_t zoned = 0;
  std::bitset<100> short_years;
  // As the sender stated it, if any date depended on it.
  CellFormat::DateOrder date_order = CellFormat::DateOrder::kUnstated;
  // Times of day without a date.
  ValueSample times;
  // Counts of cells such as "850 sqft", by unit word; only the first few words.
  std::map<std::string, size_t> quantities;
  size_t booleans = 0;
  size_t bags = 0;
  // Lists with non-integer numbers, which cannot be a bag's keys.
  size_t number_lists = 0;
  double mean_words = 0;
  size_t bytes = 0;
  absl::flat_hash_map<uint64_t, Level> levels;
  // By the key of a level, another spelling that was joined with it; only the first few.
  std::map<uint64_t, std::string> joined;

  // The first few cells that fail to parse as a type, such as `row 3: "about 5k"`. For errors only; never
  // stored.
  struct UnparsedCells {
    std::vector<std::string> examples;
    // Ambiguous cells, which need a format hint, and the error message for the first.
    size_t unclear = 0;
    std::string advice;
  };
  UnparsedCells not_numbers;
  UnparsedCells not_dates;
  UnparsedCells not_times;

  void Add(const Table& table, FieldCells column);

  // The cells that are missing in a field of this type.
  size_t MissingAs(v1::FieldType type) const;
  // The parsed values of a number, date or time field.
  const ValueSample& ValuesAs(v1::FieldType type) const {
    return type == v1::DATE ? days : type == v1::TIME ? times : numbers;
  }
  size_t CountQuantities() const;
  // By falling count.
  std::vector<Level> SortedLevels() const;
};

}  // namespace scorenet
