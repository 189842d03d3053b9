#include "server/model/migrate.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "server/encoding/bins.h"

namespace scorenet {
namespace {

// Format 1 kept neither the number of rows nor the skill, but its other aggregates imply both.
void MigrateFromFormat1(stored::Statistics& statistics) {
  const auto& counts = statistics.bin_counts();
  constexpr auto kSeries = static_cast<int>(Bin::kCount);
  for (int first = 0; first + kSeries <= counts.size(); first += kSeries) {
    const auto series = counts.begin() + first;
    statistics.set_rows(std::max(statistics.rows(), std::accumulate(series, series + kSeries, uint64_t{0})));
  }
  // Use the Brier skill score, which for calibrated probabilities is close to the log-loss skill score.
  const double left = std::accumulate(statistics.curvatures().begin(), statistics.curvatures().end(), 0.0);
  double variance = 0;
  for (const double rate : statistics.rates()) variance += rate * (1 - rate);
  statistics.set_skill(variance > left && left >= 0 ? static_cast<float>(1 - left / variance) : 0);
}

}  // namespace

absl::Status MigrateModel(stored::Model& model) {
  if (model.format() > kModelFormat) {
    return Error(absl::StatusCode::kDataLoss,
                 "it has format {}, and this release reads up to {}; run a later release", model.format(),
                 kModelFormat);
  }
  if (model.format() >= 2) return absl::OkStatus();
  MigrateFromFormat1(*model.mutable_statistics());
  for (stored::Field& field : *model.mutable_encoder()->mutable_fields()) {
    const bool has_whole_knots =
        std::ranges::all_of(field.knots(), [](double knot) { return knot == std::trunc(knot); });
    if (field.type() == v1::NUMBER) field.mutable_reading()->set_whole_numbers(has_whole_knots);
  }
  return absl::OkStatus();
}

void MigrateRecord(v1::VersionInfo& info) {
  // Format 1 recorded a leak only as a warning.
  for (const std::string& warning : info.warnings()) {
    const size_t end = warning.rfind(" alone gives the label away");
    if (end == std::string::npos) continue;
    for (v1::FieldInfo& field : *info.mutable_fields()) {
      if (warning.compare(0, end, "field " + Quoted(field.name())) == 0) field.set_leaks_label(true);
    }
  }
}

}  // namespace scorenet
