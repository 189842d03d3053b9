#include "server/service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include "server/base/machine.h"
#include "server/service/backend.h"

namespace scorenet {
namespace {

constexpr size_t kCodes = 17;
constexpr size_t kDriftModels = 200;

// What is read at the moment of a scrape.
class Gauges : public prometheus::Collectable {
 public:
  explicit Gauges(const Backend& backend) : backend_(backend) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    prometheus::Registry gauges;
    const auto family = [&](const char* name, const char* help) -> auto& {
      return prometheus::BuildGauge().Name(name).Help(help).Register(gauges);
    };
    const auto set = [&](const char* name, const char* help, size_t value) {
      family(name, help).Add({}).Set(static_cast<double>(value));
    };
    const size_t running = backend_.trainings.running();
    set("scorenet_trainings_running", "Trainings that are computing.", running);
    set("scorenet_trainings_queued", "Trainings that are receiving rows or waiting for their turn.",
        std::max(backend_.trainings.open(), running) - running);
    set("scorenet_predictions_queued", "Large predictions that are waiting for a worker.",
        backend_.scorers.waiting() + backend_.short_transformers.waiting() +
            backend_.long_transformers.waiting());
    set("scorenet_resident_memory_bytes", "The memory that the process holds.", ResidentBytes());
    set("scorenet_reserved_memory_bytes", "The memory that models, requests and jobs have reserved.",
        backend_.budgets.memory.used());
    set("scorenet_model_memory_bytes", "The part of the reserved memory that models take.",
        backend_.budgets.models.used());
    set("scorenet_database_up", "1 if the last poll reached the database.",
        backend_.registry.reaches_store() ? 1 : 0);
    set("scorenet_unshadowed_rows",
        "Recorded rows that a shadow failed on or had no time for, since the start.",
        backend_.recorder.unshadowed_rows());
    const std::vector<VersionHandle> live = backend_.registry.LiveVersions();
    set("scorenet_live_models", "Models that have a live version in memory.", live.size());
    AddDrift(
        live,
        family("scorenet_drift_psi",
               "The stability index of this replica's recent traffic: of the score, and of the worst field."),
        family("scorenet_drift_rows", "The scored rows that scorenet_drift_psi is computed from."));
    return gauges.Collect();
  }

 private:
  void AddDrift(const std::vector<VersionHandle>& live, prometheus::Family<prometheus::Gauge>& psi,
                prometheus::Family<prometheus::Gauge>& rows) const {
    size_t shown = 0;
    for (const VersionHandle& version : live) {
      const std::optional<v1::Drift> drift = backend_.registry.drift().LocalDrift(*version);
      if (!drift) continue;
      if (++shown > kDriftModels) return;
      double worst = 0;
      for (const v1::FieldDrift& field : drift->fields()) worst = std::max(worst, field.psi());
      const std::string& name = version->info.model();
      psi.Add({{"model", name}, {"of", "score"}}).Set(drift->score().psi());
      psi.Add({{"model", name}, {"of", "worst_field"}}).Set(worst);
      rows.Add({{"model", name}}).Set(static_cast<double>(drift->rows()));
    }
  }

  const Backend& backend_;
};

class PrometheusMetrics : public Metrics {
 public:
  explicit PrometheusMetrics(const Backend& backend) : gauges_(backend) {
    auto& latency = prometheus::BuildHistogram()
                        .Name("scorenet_call_seconds")
                        .Help("From a call's start to its answer.")
                        .Register(*registry_);
    const prometheus::Histogram::BucketBoundaries bounds = {1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01,
                                                            0.03, 0.1,  0.3,  1,    3,    10,   100};
    for (Method method = 0; method < kMethods.size(); ++method) {
      latencies_[method] = &latency.Add({{"method", std::string(kMethods[method].name)}}, bounds);
    }
  }

  std::string Text() const override {
    const prometheus::TextSerializer serializer;
    return serializer.Serialize(registry_->Collect()) + serializer.Serialize(gauges_.Collect());
  }

  void CountCall(Method method, absl::StatusCode code, double seconds) override {
    // Looking a counter up costs ten times as much as adding to it.
    std::atomic<prometheus::Counter*>& counter = counters_[method][static_cast<size_t>(code) % kCodes];
    if (counter == nullptr)
      counter = &calls_.Add(
          {{"method", std::string(kMethods[method].name)}, {"code", absl::StatusCodeToString(code)}});
    counter.load()->Increment();
    if (code == absl::StatusCode::kResourceExhausted) shed_.Increment();
    latencies_[method]->Observe(seconds);
  }

  void CountRows(size_t rows, size_t warnings) override {
    scored_rows_.Increment(static_cast<double>(rows));
    if (warnings > 0) warnings_.Increment(static_cast<double>(warnings));
  }

  void CountTraining(size_t rows, double seconds) override {
    trainings_.Increment();
    trained_rows_.Increment(static_cast<double>(rows));
    training_seconds_.Increment(seconds);
  }

 private:
  prometheus::Family<prometheus::Counter>& Family(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(*registry_);
  }

  std::shared_ptr<prometheus::Registry> registry_ = std::make_shared<prometheus::Registry>();
  Gauges gauges_;
  prometheus::Family<prometheus::Counter>& calls_ = Family("scorenet_calls_total", "Calls that have ended.");
  prometheus::Counter& shed_ =
      Family("scorenet_shed_total", "Calls that were refused for overload or a limit.").Add({});
  prometheus::Counter& scored_rows_ = Family("scorenet_scored_rows_total", "Rows that were scored.").Add({});
  prometheus::Counter& warnings_ = Family("scorenet_warnings_total", "Warnings about scored rows.").Add({});
  prometheus::Counter& trainings_ =
      Family("scorenet_trainings_total", "Trainings and updates that made a version.").Add({});
  prometheus::Counter& trained_rows_ =
      Family("scorenet_trained_rows_total", "Rows in the trainings and updates that made a version.").Add({});
  prometheus::Counter& training_seconds_ =
      Family("scorenet_training_seconds_total",
             "Time spent in the trainings and updates that made a version.")
          .Add({});
  std::array<std::array<std::atomic<prometheus::Counter*>, kCodes>, kMethods.size()> counters_{};
  std::array<prometheus::Histogram*, kMethods.size()> latencies_{};
};

}  // namespace

std::unique_ptr<Metrics> Metrics::Create(const Backend& backend) {
  return std::make_unique<PrometheusMetrics>(backend);
}

}  // namespace scorenet
