#pragma once

#include "scorenet/stored/model.pb.h"
#include "server/base/thread_pool.h"
#include "server/table/binding.h"
#include "server/text/term_counter.h"

namespace scorenet {

// Whether the field needs a TermFitter.
inline bool HasTerms(const stored::Field& field) {
  return field.type() == v1::TEXT || field.type() == v1::BAG;
}

// Builds or extends the vocabulary of a text or bag field.
class TermFitter {
 public:
  // The field has `bytes` of cells in `rows` rows. It must outlive this.
  TermFitter(stored::Field& field, size_t rows, size_t bytes);

  // Whether `bytes` of text is so little that richer terms are worth their time.
  static bool WantsRichTerms(size_t bytes);

  void Add(const Table& table, FieldCells column, ThreadPool& workers);

  // Whether the bag has nearly the same keys in every row, and so is really a nested record.
  bool HasFixedKeys() const;
  // Allocates inputs for the terms that the field lacks. Their IDF is computed against `all_rows` rows.
  void Finish(size_t all_rows, size_t max_wide, stored::Encoder& encoder);

 private:
  struct Shard {
    std::vector<uint64_t> keys;
    double squares = 0;
  };
  void Find(const Cell& cell, Shard& shard) const;

  stored::Field& field_;
  // Only every stride_-th row is counted, which bounds the work for a huge field.
  size_t stride_;
  TermCounter counter_;
  std::vector<Shard> shards_;
  size_t rows_ = 0;
  double squares_ = 0;
};

}  // namespace scorenet
