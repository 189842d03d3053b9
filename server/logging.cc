#include "logging.h"

#include <grpcpp/grpcpp.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#if GRPC_CPP_VERSION_MINOR < 65
#include <grpc/support/log.h>
#else
#include <absl/log/globals.h>
#include <absl/log/initialize.h>
#include <absl/log/log_sink_registry.h>
#endif

namespace scorenet {
namespace {

class JsonMessage : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm& /*time*/,
              spdlog::memory_buf_t& line) override {
    const std::string text = nlohmann::json(std::string_view{message.payload.data(), message.payload.size()})
                                 .dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    line.append(text.data(), text.data() + text.size());
  }
  std::unique_ptr<custom_flag_formatter> clone() const override { return std::make_unique<JsonMessage>(); }
};

// gRPC's own lines go to the same log. It has logged through Abseil since 1.65.
#if GRPC_CPP_VERSION_MINOR < 65
void CaptureGrpcLog() {
  gpr_set_log_function([](gpr_log_func_args* line) { spdlog::warn("gRPC: {}", line->message); });
}
#else
struct GrpcLogSink : absl::LogSink {
  void Send(const absl::LogEntry& line) override {
    if (line.log_severity() >= absl::LogSeverity::kWarning) spdlog::warn("gRPC: {}", line.text_message());
  }
};

void CaptureGrpcLog() {
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(new GrpcLogSink);
}
#endif

}  // namespace

void StartLogging(bool as_json) {
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<JsonMessage>('*').set_pattern(
      as_json ? R"({"time":"%Y-%m-%dT%T.%eZ","level":"%l","message":%*})" : "%Y-%m-%dT%T.%eZ %l %v");
  spdlog::set_default_logger(spdlog::stderr_logger_mt("scorenet"));
  spdlog::set_formatter(std::move(formatter));
  CaptureGrpcLog();
}

}  // namespace scorenet
