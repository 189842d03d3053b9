#include "server/grpc/predict_stream.h"

#include <list>
#include <mutex>

#include "server/base/cancellation.h"
#include "server/base/limits.h"
#include "server/base/status.h"
#include "server/grpc/raw_messages.h"
#include "server/messages/rows.h"
#include "server/service/call.h"
#include "server/service/predict.h"
#include "wire/recycle.h"

namespace scorenet {
namespace {

// Backpressure: a stream stops reading ahead once its requests and responses take this much.
constexpr size_t kHeldBytes = 8 * limits::kMegabyte;

// Messages up to this size are reused. Columns never shrink, so all is freed after eight times this many
// bytes.
constexpr size_t kReusedBytes = 2 * limits::kMegabyte;
// Parsing a matrix is one copy, so a queue's thread may parse a larger message of those.
constexpr size_t kSmallMatrixBytes = 2 * limits::kMegabyte;

// One request and its answer. Later requests use its storage again.
struct Exchange {
  absl::Status Parse(size_t max_bytes) {
    RETURN_IF_ERROR(Inflate(bytes, max_bytes));
    request_bytes = bytes.Length();
    if (request_bytes > limits::kSmallMessageBytes)
      RETURN_IF_ERROR(memory->Resize(kParsedSizeFactor * request_bytes, "this request"));
    RETURN_IF_ERROR(ParseInto(bytes, request));
    rows = CountRows(request.rows());
    return absl::OkStatus();
  }

  absl::Status Answer(Backend& backend, const service::Route& route, PendingDecisions& decisions,
                      uint64_t rows_before) {
    response.Clear();
    RETURN_IF_ERROR(service::Predict(backend, route, request, response, decisions, rows_before));
    RETURN_IF_ERROR(SerializeInto(response, bytes));
    const size_t size = request_bytes + bytes.Length();
    is_large = is_large || size > limits::kSmallMessageBytes;
    memory->Force(size > limits::kSmallMessageBytes ? size : 0);
    Recycle(request);
    passed_bytes += size;
    if (size > kReusedBytes || passed_bytes > 8 * kReusedBytes) {
      passed_bytes = 0;
      v1::PredictRequest().Swap(&request);
      v1::PredictResponse().Swap(&response);
    }
    return absl::OkStatus();
  }

  // An estimate of the response's size, before scoring.
  size_t AnswerBytes(const Model& model) const {
    return rows * model.classes.names.size() * sizeof(float) + (request.explain() ? 32 * request_bytes : 0);
  }

  // The request, and then the response.
  grpc::ByteBuffer bytes;
  v1::PredictRequest request;
  v1::PredictResponse response;
  size_t request_bytes = 0;
  size_t passed_bytes = 0;
  // Whether it has ever held much, and so may still.
  bool is_large = false;
  // While it is in use.
  std::optional<Reservation> memory;
  size_t rows = 0;
  // The stream's mutex guards these.
  size_t held_bytes = 0;
  std::optional<absl::Status> outcome;
};

// The storage of large exchanges is shared among all streams, so that an idle stream holds none. Thread-safe.
class SharedSpares {
 public:
  // Moves one to the front of `list`, if there is any.
  static void TakeOne(std::list<Exchange>& list) {
    const std::lock_guard lock(mutex_);
    if (!spares_->empty()) list.splice(list.begin(), *spares_, spares_->begin());
  }

  static void GiveFirst(std::list<Exchange>& list) {
    if (const std::lock_guard lock(mutex_); spares_->size() < 6)
      return spares_->splice(spares_->begin(), list, list.begin());
    list.pop_front();
  }

 private:
  static inline std::mutex mutex_;
  // Never destroyed, as gRPC is gone by the time that statics are.
  static inline auto* const spares_ = new std::list<Exchange>;
};

// Requests are parsed one at a time, which fixes each one's version and row numbers, then scored concurrently
// while the next is read, and answered in order. Pending tasks and operations keep it alive.
class PredictStream : public std::enable_shared_from_this<PredictStream> {
 public:
  PredictStream(CallQueues& queues, grpc::ServerCompletionQueue& queue, Transport& transport, int position)
      : queues_(queues), queue_(queue), transport_(transport), position_(position) {}

  ~PredictStream() {
    if (idle_timer_) --backend_.prediction_streams;
    // Freeing parsed messages can take milliseconds, which a queue's thread does not have.
    for (Exchange& exchange : exchanges_) exchange.bytes.Clear();
    spare_.splice(spare_.end(), exchanges_);
    if (!spare_.empty())
      backend_.scorers.Schedule([freed = std::make_shared<std::list<Exchange>>(std::move(spare_))] {});
  }
  PredictStream(const PredictStream&) = delete;
  PredictStream& operator=(const PredictStream&) = delete;

  void Await() {
    context_.AsyncNotifyWhenDone(done_.Start(*this));
    transport_.service.Await(position_, context_, stream_, queue_, arrival_.Start(*this));
  }

 private:
  using Operation = QueuedOperation<PredictStream>;

  void OnArrived(bool ok) {
    if (!ok) return done_.Abandon();
    AwaitPredictStream(queues_, queue_, transport_, position_);
    idle_timer_.emplace(transport_.watchdog, context_);
    const bool has_room = backend_.prediction_streams++ < limits::kPredictionStreams;
    absl::Status admitted = BeginCall(context_, call_);
    if (!has_room)
      admitted.Update(Exhausted("the server has {} prediction streams open; try again later",
                                limits::kPredictionStreams));
    const std::lock_guard lock(mutex_);
    admitted.ok() ? Advance() : Finish(admitted);
  }

  void OnRead(bool ok) {
    std::unique_lock lock(mutex_);
    read_state_ = ok && !is_finished_ ? ReadState::kOpening : ReadState::kOver;
    if (read_state_ == ReadState::kOver) return Advance();
    if (incoming_.Length() > limits::kSmallMessageBytes) SharedSpares::TakeOne(spare_);
    if (spare_.empty()) spare_.emplace_back();
    exchanges_.splice(exchanges_.end(), spare_, spare_.begin());
    Exchange& exchange = exchanges_.back();
    exchange.outcome.reset();
    exchange.bytes.Swap(&incoming_);
    const size_t bytes = exchange.held_bytes = exchange.bytes.Length();
    const absl::Status reserved = exchange.memory.emplace(backend_.budgets.memory)
                                      .Resize(bytes > limits::kSmallMessageBytes ? bytes : 0, "this request");
    if (!reserved.ok()) exchange.outcome = reserved;
    Advance();
    lock.unlock();
    if (!reserved.ok()) return;
    // Matrices parse quickly, and a stream's requests usually have the same form as the one before.
    const bool is_quick = bytes <= (has_matrices_ ? kSmallMatrixBytes : limits::kSmallMessageBytes) &&
                          !IsCompressed(exchange.bytes);
    RunOn(is_quick ? nullptr : &backend_.scorers, nullptr, exchange, &PredictStream::Open);
  }

  // A failed stage ends its exchange. It runs inline if `pool` is null or is `present`, the current thread's.
  using Stage = absl::Status (PredictStream::*)(Exchange&, ThreadPool* present);
  void RunOn(ThreadPool* pool, ThreadPool* present, Exchange& exchange, Stage stage) {
    if (pool != nullptr && pool != present) {
      return pool->Schedule(
          [self = shared_from_this(), pool, &exchange, stage] { self->RunOn(pool, pool, exchange, stage); });
    }
    const absl::Status status = CatchExceptions([&] { return (this->*stage)(exchange, present); });
    if (!status.ok()) End(exchange, status);
  }

  absl::Status Open(Exchange& exchange, ThreadPool* present) {
    RETURN_IF_ERROR(exchange.Parse(backend_.budgets.max_message_bytes));
    const v1::PredictRequest& request = exchange.request;
    has_matrices_ = !request.rows().matrix().empty();
    // A request with no model keeps the version of the one before.
    route_ = request.model().empty() && route_.version != nullptr
                 ? service::RouteAfter(backend_, route_, request)
                 : service::RouteOf(backend_, request);
    ThreadPool* pool = route_.pool;
    // A few rows can still hold much text.
    if (pool == nullptr && !has_matrices_ && exchange.request_bytes > limits::kSmallMessageBytes)
      pool = &backend_.scorers;
    RunOn(pool, present, exchange, &PredictStream::Score);
    return absl::OkStatus();
  }

  absl::Status Score(Exchange& exchange, ThreadPool* present) {
    if (route_.version == nullptr) {
      RETURN_IF_ERROR(service::Reroute(backend_, route_));
      RunOn(route_.pool, present, exchange, &PredictStream::Score);
      return absl::OkStatus();
    }
    const service::Route route = route_;
    const uint64_t rows_before = std::exchange(rows_, rows_ + exchange.rows);
    {
      const std::lock_guard lock(mutex_);
      exchange.held_bytes += exchange.AnswerBytes(route.version->model);
      read_state_ = ReadState::kIdle;
      Advance();
    }
    const CancellationScope scope([this] { return is_done_ ? CallerGone() : absl::OkStatus(); });
    PendingDecisions decisions;
    RETURN_IF_ERROR(exchange.Answer(backend_, route, decisions, rows_before));
    if (decisions.batch.decisions.empty()) {
      End(exchange, absl::OkStatus());
    } else {
      backend_.recorder.Submit(std::move(decisions),
                               [self = shared_from_this(), &exchange](const absl::Status& stored) {
                                 self->End(exchange, stored);
                               });
    }
    return absl::OkStatus();
  }

  void End(Exchange& exchange, const absl::Status& outcome) {
    const std::lock_guard lock(mutex_);
    exchange.outcome = outcome;
    exchange.held_bytes = exchange.bytes.Length();
    Advance();
  }

  void OnWritten(bool ok) {
    const std::lock_guard lock(mutex_);
    is_writing_ = false;
    exchanges_.front().bytes.Clear();
    exchanges_.front().memory.reset();
    exchanges_.front().is_large ? SharedSpares::GiveFirst(exchanges_)
                                : spare_.splice(spare_.begin(), exchanges_, exchanges_.begin());
    ok ? Advance() : Finish(CallerGone());
  }

  void OnFinished(bool /*ok*/) {}
  void OnDone(bool /*ok*/) { is_done_ = true; }

  // Advance, MayReadAhead and Finish need the mutex. Advance starts any read or write that can start.
  void Advance() {
    if (is_finished_) return;
    if (exchanges_.empty() && read_state_ == ReadState::kOver) return Finish(absl::OkStatus());
    if (!exchanges_.empty() && !is_writing_) {
      const std::optional<absl::Status>& outcome = exchanges_.front().outcome;
      if (outcome && !outcome->ok()) return Finish(*outcome);
      is_writing_ = outcome.has_value();
      if (is_writing_) stream_.Write(exchanges_.front().bytes, write_.Start(*this));
    }
    if (read_state_ == ReadState::kIdle && MayReadAhead()) {
      read_state_ = ReadState::kReading;
      stream_.Read(&incoming_, read_.Start(*this));
    }
    idle_timer_->SetWaiting(is_writing_ || exchanges_.empty());
  }

  bool MayReadAhead() const {
    size_t bytes = 0;
    for (const Exchange& exchange : exchanges_) bytes += exchange.held_bytes;
    return exchanges_.size() <= backend_.scorers.size() + 1 && bytes < kHeldBytes;
  }

  void Finish(const absl::Status& status) {
    is_finished_ = true;
    idle_timer_->SetWaiting(true);
    stream_.Finish(EndCall(call_, status), finish_.Start(*this));
  }

  CallQueues& queues_;
  grpc::ServerCompletionQueue& queue_;
  Transport& transport_;
  Backend& backend_ = transport_.backend;
  int position_;
  // Declared first, so destroyed last: the queues do not stop while an Operation exists.
  Operation arrival_{queues_, &PredictStream::OnArrived};
  Operation read_{queues_, &PredictStream::OnRead};
  Operation write_{queues_, &PredictStream::OnWritten};
  Operation finish_{queues_, &PredictStream::OnFinished};
  Operation done_{queues_, &PredictStream::OnDone};
  // Set when the call has ended, also if its caller has gone.
  std::atomic<bool> is_done_ = false;
  grpc::ServerContext context_;
  AsyncStream stream_{&context_};
  Call call_{backend_, MethodNamed("PredictStream")};
  // Set when the call arrives.
  std::optional<IdleWatchdog::IdleTimer> idle_timer_;
  grpc::ByteBuffer incoming_;

  // Only the request that is being opened touches these.
  service::Route route_;
  uint64_t rows_ = 0;
  bool has_matrices_ = false;

  std::mutex mutex_;
  enum class ReadState { kIdle, kReading, kOpening, kOver } read_state_ = ReadState::kIdle;
  bool is_writing_ = false;
  bool is_finished_ = false;
  // Those that are not yet answered, in order.
  std::list<Exchange> exchanges_;
  std::list<Exchange> spare_;
};

}  // namespace

void AwaitPredictStream(CallQueues& queues, grpc::ServerCompletionQueue& queue, Transport& transport,
                        int position) {
  std::make_shared<PredictStream>(queues, queue, transport, position)->Await();
}

}  // namespace scorenet
