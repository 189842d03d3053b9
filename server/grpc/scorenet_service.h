#pragma once

#include "scorenet/v1/scorenet.grpc.pb.h"
#include "server/grpc/serve.h"
#include "server/grpc/watched_stream.h"
#include "server/service/catalog.h"
#include "server/service/jobs.h"

namespace scorenet {

// Binds scorenet.v1.Scorenet to the service. These calls are synchronous and may block; the predictions are
// served from the completion queues.
class ScorenetService final : public v1::Scorenet::WithRawMethod_Predict<
                                  v1::Scorenet::WithRawMethod_PredictStream<v1::Scorenet::Service>> {
 public:
  using Context = grpc::ServerContext;

  ScorenetService(Backend& backend, IdleWatchdog& watchdog) : backend_(backend), watchdog_(watchdog) {}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define SCORENET_UNARY(name, Response)                                                                     \
  grpc::Status name(Context* context, const v1::name##Request* request, v1::Response* response) override { \
    return Serve(backend_, *context, MethodNamed(#name),                                                   \
                 [&](Call& call) { return service::name(call, *request, *response); });                    \
  }
#define SCORENET_UPLOAD(name, Response)                                                                      \
  grpc::Status name(Context* context, grpc::ServerReader<v1::name##Request>* reader, v1::Response* response) \
      override {                                                                                             \
    WatchedStream stream(watchdog_, *context, *reader);                                                      \
    v1::name##Request request;                                                                               \
    return ServeInBackground(backend_, *context, MethodNamed(#name), [&](Call& call) {                       \
      return service::name(call, {[&] { return stream.Read(request); }}, *response);                         \
    });                                                                                                      \
  }
#define SCORENET_TRAINING(name)                                                                             \
  grpc::Status name(Context* context, const v1::name##Request* request, v1::TrainResponse* response)        \
      override {                                                                                            \
    return ServeInBackground(backend_, *context, MethodNamed(#name), [&](Call& call) {                      \
      return service::name(call, {[&] { return std::exchange(request, nullptr); }}, *response);             \
    });                                                                                                     \
  }                                                                                                         \
  grpc::Status name##Stream(Context* context,                                                               \
                            grpc::ServerReaderWriter<v1::TrainEvent, v1::name##Request>* stream) override { \
    return ServeWithProgress(*context, MethodNamed(#name "Stream"), *stream, service::name);                \
  }
  // NOLINTEND(bugprone-macro-parentheses)

  SCORENET_TRAINING(Train)
  SCORENET_TRAINING(Update)
  SCORENET_UPLOAD(Evaluate, EvaluateResponse)
  SCORENET_UPLOAD(ImportModel, TrainResponse)
  SCORENET_UNARY(ListModels, ListModelsResponse)
  SCORENET_UNARY(GetModel, VersionInfo)
  SCORENET_UNARY(ListVersions, ListVersionsResponse)
  SCORENET_UNARY(GetDrift, Drift)
  SCORENET_UNARY(SetAlias, SetAliasResponse)
  SCORENET_UNARY(DeleteAlias, DeleteResponse)
  SCORENET_UNARY(SetThreshold, TrainResponse)
  SCORENET_UNARY(DeleteModel, DeleteResponse)
  SCORENET_UNARY(DeleteVersion, DeleteResponse)

  grpc::Status ExportModel(Context* context, const v1::ExportModelRequest* request,
                           grpc::ServerWriter<v1::ModelBytes>* writer) override {
    WatchedStream stream(watchdog_, *context, *writer);
    return Serve(backend_, *context, MethodNamed("ExportModel"), [&](Call& call) {
      return service::ExportModel(call, *request,
                                  [&](const v1::ModelBytes& piece) { return stream.Write(piece); });
    });
  }

 private:
  template <typename Request, typename Job>
  grpc::Status ServeWithProgress(Context& context, Method method,
                                 grpc::ServerReaderWriter<v1::TrainEvent, Request>& raw, const Job& job) {
    WatchedStream stream(watchdog_, context, raw);
    std::mutex writing;
    const auto write = [&](const v1::TrainEvent& event) {
      const std::lock_guard lock(writing);
      return stream.Write(event);
    };
    const auto send_progress = [&](const Call& call) {
      v1::TrainEvent event;
      event.mutable_progress()->set_stage(call.monitor.stage());
      event.mutable_progress()->set_rows(call.monitor.rows());
      event.mutable_progress()->set_fraction(call.monitor.fraction());
      return write(event);
    };
    Request request;
    v1::TrainEvent last;
    const auto work = [&](Call& call) {
      // A write fails once the call is cancelled, even if the context has not heard of it yet.
      call.is_connected = [&] { return send_progress(call) && !context.IsCancelled(); };
      return job(call, {[&] { return stream.Read(request); }}, *last.mutable_result());
    };
    grpc::Status status = ServeInBackground(backend_, context, method, work, send_progress);
    if (status.ok()) write(last);
    return status;
  }

  Backend& backend_;
  IdleWatchdog& watchdog_;
};

}  // namespace scorenet
