#include "server/training/memory_checks.h"

#include "server/base/limits.h"

namespace scorenet {
namespace {

// What is left of the memory for the networks.
absl::StatusOr<size_t> SpareMemory(const EncodedTrainingSet& set, const InputLayout& layout, size_t outputs,
                                   const Resources& resources) {
  const size_t fits = layout.wide == 0 ? 0 : std::min<size_t>(resources.workers.size() + 1, 6);
  const size_t floats =
      (4 * fits * layout.wide + (5 + 2 * fits) * set.inputs.rows()) * Matrix::StrideFor(outputs);
  const size_t used = set.bytes() + floats * sizeof(float);
  if (used <= resources.memory_bytes) return resources.memory_bytes - used;
  return Exhausted("{} rows with {} outputs need {} MB, and the server allows a training {} MB",
                   set.inputs.rows(), outputs, used / limits::kMegabyte,
                   resources.memory_bytes / limits::kMegabyte);
}

}  // namespace

// Each wide input has a weight for each output, in four matrices for each fit that is under way.
size_t MaxWideInputs(size_t outputs) {
  return std::min<size_t>(2'000'000, 32'000'000 / Matrix::StrideFor(outputs));
}

absl::Status CheckMemory(const Hyperparameters& parameters, const EncodedTrainingSet& set,
                         const InputLayout& layout, size_t outputs, const Resources& resources) {
  ASSIGN_OR_RETURN(const size_t memory_bytes, SpareMemory(set, layout, outputs, resources));
  // The weights, their gradient, two moments, the average, the best average and a transposed copy.
  constexpr double kCopies = 7;
  const double bytes_per_float = sizeof(float) * static_cast<double>(parameters.members * parameters.starts);
  const double stored = CountFloats(parameters.architecture, layout, outputs) * bytes_per_float;
  auto units = static_cast<double>(layout.dense + outputs);
  for (const uint32_t layer : parameters.architecture.hidden) units += static_cast<double>(Padded(layer));
  const double needed =
      kCopies * stored + 2 * units * static_cast<double>(parameters.batch_rows) * bytes_per_float;
  if (needed <= static_cast<double>(memory_bytes) && stored <= limits::kModelBytes / 2.0) {
    const size_t total = resources.memory_bytes - memory_bytes + static_cast<size_t>(needed);
    Reservation* const reservation = resources.reservation;
    return reservation == nullptr || total <= reservation->bytes()
               ? absl::OkStatus()
               : reservation->Resize(total, "this training");
  }
  return Exhausted(
      "the network is too large: it has {:.0f} MB of weights (the limit is {}) and needs {:.0f} MB to train "
      "(the server allows {}); use fewer units or members, or smaller batches",
      stored / limits::kMegabyte, limits::kModelBytes / 2 / limits::kMegabyte, needed / limits::kMegabyte,
      memory_bytes / limits::kMegabyte);
}

}  // namespace scorenet
