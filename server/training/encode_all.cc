#include "server/training/encode_all.h"

#include "server/base/hash.h"
#include "server/base/limits.h"
#include "server/base/machine.h"
#include "server/kernels/denormals.h"

namespace scorenet {
namespace {

constexpr size_t kShardRows = 256;
constexpr size_t kBinnedVectors = 10'000;

struct Shard {
  EncodedRows rows;
  EncodingNotes notes;
  std::vector<uint64_t> hashes;
  absl::Status status;
};

// Reserves for all rows by extrapolating from `example`: growth by doubling would copy them repeatedly and
// briefly hold them twice. Reserved pages cost nothing until they are touched.
void ReserveFromSample(const EncodedRows& example, size_t rows, size_t memory_bytes, EncodedDataset& all) {
  const auto entries = [&](const SparseRows& sparse) {
    return std::min(2 * sparse.entries().size() * (rows / example.rows() + 1), memory_bytes / sizeof(Entry));
  };
  all.dense.Reserve(std::min(rows, memory_bytes / sizeof(float) / (example.dense.stride() + 1)),
                    example.dense.cols());
  all.sparse.Reserve(entries(example.sparse));
  all.wide.Reserve(entries(example.wide));
}

}  // namespace

uint64_t HashInputs(const EncodedRows& rows, size_t row) {
  const uint64_t hash = HashValues(rows.wide[row], HashValues(rows.sparse[row], HashValues(rows.dense[row])));
  return rows.tokens.rows() > 0 ? HashValues(rows.tokens[row], hash) : hash;
}

size_t EncodedTrainingSet::bytes() const {
  // Each row also has its offsets, label, weight and place in each member's order.
  constexpr size_t kRowBytes = 64;
  return inputs.dense.size() * sizeof(float) + inputs.sparse.entries().size_bytes() + inputs.wide.bytes() +
         inputs.tokens.entries().size_bytes() + bins.size() + inputs.rows() * kRowBytes;
}

absl::StatusOr<EncodedTrainingSet> EncodeAll(const Encoder& encoder, const Spool& spool,
                                             const Resources& resources) {
  const size_t memory_bytes = resources.memory_bytes / 3 * 2;
  EncodedTrainingSet set;
  if (encoder.layout().wide > PackedRows::kMaxWidth)
    return Exhausted("the text fields have over {} n-grams together; ignore some of them",
                     PackedRows::kMaxWidth);
  if (spool.rows() * Matrix::StrideFor(encoder.layout().dense) * sizeof(float) > memory_bytes) {
    return Exhausted(
        "{} rows of {} inputs do not fit the {} MB that the server allows a training's rows; train on fewer, "
        "or give it more memory",
        spool.rows(), encoder.layout().dense, memory_bytes / limits::kMegabyte);
  }
  // Fitting the encoder has left memory free that the rows' large arrays would not reuse.
  if (spool.rows() > 100'000) ReleaseFreeMemory();
  set.hashes.reserve(spool.rows());
  std::vector<FieldCells> columns;
  std::vector<Shard> shards(resources.workers.size());
  for (Shard& shard : shards) shard.notes.binned_vector_stride = 1 + spool.rows() / kBinnedVectors;
  RETURN_IF_ERROR(spool.ForEach([&](const Table& table) -> absl::Status {
    RETURN_IF_ERROR(encoder.Bind(table, columns));
    for (size_t first = 0; first < table.rows; first += shards.size() * kShardRows) {
      const size_t rows = std::min(table.rows - first, shards.size() * kShardRows);
      const size_t used = std::min(rows, shards.size());
      resources.workers.ForEach(used, [&](size_t i) {
        const FlushDenormals flush;
        const RowRange range = PartOf(rows, i, used);
        shards[i].notes.bins.clear();
        shards[i].notes.warnings.clear();
        shards[i].status = encoder.Encode(table, columns, {first + range.begin, first + range.end},
                                          shards[i].rows, shards[i].notes);
        shards[i].hashes.resize(shards[i].status.ok() ? range.size() : 0);
        for (size_t row = 0; row < shards[i].hashes.size(); ++row)
          shards[i].hashes[row] = HashInputs(shards[i].rows, row);
      });
      for (const Shard& shard : std::span(shards).first(used)) {
        RETURN_IF_ERROR(shard.status);
        if (set.inputs.rows() == 0) ReserveFromSample(shard.rows, spool.rows(), memory_bytes, set.inputs);
        shard.rows.AppendTo(set.inputs);
        set.hashes.insert(set.hashes.end(), shard.hashes.begin(), shard.hashes.end());
        set.warnings.Add(shard.notes.warnings);
        set.bins.insert(set.bins.end(), shard.notes.bins.begin(), shard.notes.bins.end());
      }
      if (set.bytes() > memory_bytes) {
        return Exhausted(
            "the first {} of {} rows fill the {} MB that the server allows a training's rows; train on "
            "fewer, or give it more memory",
            set.inputs.rows(), spool.rows(), memory_bytes / limits::kMegabyte);
      }
    }
    resources.monitor.Report(static_cast<double>(set.inputs.rows()) / static_cast<double>(spool.rows()));
    return absl::OkStatus();
  }));
  return set;
}

}  // namespace scorenet
