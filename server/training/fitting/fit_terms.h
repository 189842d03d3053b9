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

// Learns the terms of a text or bag field, or more of them.
class TermFitter {
 public:
  // The field has `bytes` of cells in `rows` rows. It must outlive this.
  TermFitter(stored::Field& field, size_t rows, size_t bytes);

  // Whether `bytes` of text is so little that richer terms are worth their time.
  static bool WantsRichTerms(size_t bytes);

  void Add(const Table& table, FieldCells column, ThreadPool& workers);

  // Whether it is a bag that is really a nested record.
  bool HasFixedKeys() const;
  // Gives inputs to the terms that the field lacks. Their rarity is judged as if among `all_rows` rows.
  void Finish(size_t all_rows, size_t max_wide, stored::Encoder& encoder);

 private:
  struct Shard {
    std::vector<uint64_t> keys;
    double squares = 0;
  };
  void Find(const Cell& cell, Shard& shard) const;

  stored::Field& field_;
  // Of a huge field only every so many rows are read.
  size_t stride_;
  TermCounter counter_;
  std::vector<Shard> shards_;
  size_t rows_ = 0;
  double squares_ = 0;
};

}  // namespace scorenet
