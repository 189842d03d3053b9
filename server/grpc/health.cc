#include "server/grpc/health.h"

#include "server/grpc/raw_messages.h"
#include "server/grpc/sync_methods.h"

namespace scorenet {
namespace {

using HealthResponse = grpc::health::v1::HealthCheckResponse;

// Health checks are unauthenticated, so only small requests are parsed.
bool AsksOfThisServer(grpc::ByteBuffer& bytes) {
  grpc::health::v1::HealthCheckRequest request;
  return bytes.Length() <= 1024 && Inflate(bytes, 1024).ok() && ParseInto(bytes, request).ok() &&
         (request.service().empty() || request.service() == kScorenetService ||
          request.service() == kInferenceService);
}

}  // namespace

// The method indices in the Health service.
enum class HealthMethod { kCheck, kWatch };

// On the wire, a Check is a Watch that ends after one answer. The service's mutex guards it.
class HealthService::Watch : public std::enable_shared_from_this<Watch> {
 public:
  Watch(HealthService& service, CallQueues& queues, grpc::ServerCompletionQueue& queue, HealthMethod method)
      : service_(service), queues_(queues), queue_(queue), method_(method) {}

  void Await() {
    context_.AsyncNotifyWhenDone(done_.Start(*this));
    service_.RequestAsyncServerStreaming(static_cast<int>(method_), &context_, &request_, &writer_, &queue_,
                                         &queue_, arrival_.Start(*this));
  }

  void Answer() {
    if (is_writing_) return;
    is_writing_ = true;
    HealthResponse response;
    response.set_status(!is_known_             ? HealthResponse::SERVICE_UNKNOWN
                        : service_.is_serving_ ? HealthResponse::SERVING
                                               : HealthResponse::NOT_SERVING);
    if (method_ == HealthMethod::kWatch && service_.is_serving_)
      return writer_.Write(response, write_.Start(*this));
    service_.watches_.erase(this);
    writer_.WriteAndFinish(response, {}, grpc::Status::OK, finish_.Start(*this));
  }

 private:
  void OnArrived(bool ok) {
    // gRPC never delivers the done tag of a call that did not start.
    if (!ok) return done_.Proceed(false);
    std::make_shared<Watch>(service_, queues_, queue_, method_)->Await();
    is_known_ = AsksOfThisServer(request_);
    if (!is_known_ && method_ == HealthMethod::kCheck)
      return writer_.Finish({grpc::StatusCode::NOT_FOUND, "there is no such service"}, finish_.Start(*this));
    const std::lock_guard lock(service_.mutex_);
    if (is_done_) return;
    service_.watches_.insert(this);
    Answer();
  }

  void OnWritten(bool ok) {
    const std::lock_guard lock(service_.mutex_);
    is_writing_ = false;
    if (ok && !is_done_ && !service_.is_serving_) Answer();
  }

  void OnFinished(bool /*ok*/) {}

  void OnDone(bool /*ok*/) {
    const std::lock_guard lock(service_.mutex_);
    is_done_ = true;
    service_.watches_.erase(this);
  }

  HealthService& service_;
  CallQueues& queues_;
  grpc::ServerCompletionQueue& queue_;
  HealthMethod method_;
  QueuedOperation<Watch> arrival_{queues_, &Watch::OnArrived};
  QueuedOperation<Watch> write_{queues_, &Watch::OnWritten};
  QueuedOperation<Watch> finish_{queues_, &Watch::OnFinished};
  QueuedOperation<Watch> done_{queues_, &Watch::OnDone};
  grpc::ServerContext context_;
  grpc::ByteBuffer request_;
  grpc::ServerAsyncWriter<HealthResponse> writer_{&context_};
  bool is_known_ = false;
  bool is_writing_ = false;
  bool is_done_ = false;
};

void HealthService::Await(CallQueues& queues, grpc::ServerCompletionQueue& queue) {
  for (const HealthMethod method : {HealthMethod::kCheck, HealthMethod::kWatch})
    std::make_shared<Watch>(*this, queues, queue, method)->Await();
}

void HealthService::TurnOff() {
  const std::lock_guard lock(mutex_);
  is_serving_ = false;
  for (Watch* watch : std::exchange(watches_, {})) watch->Answer();
}

}  // namespace scorenet
