#pragma once

#include <grpcpp/server_builder.h>
#include <grpcpp/support/async_unary_call.h>
#include <grpcpp/support/byte_buffer.h>

#include <atomic>
#include <functional>
#include <memory>
#include <thread>
#include <utility>
#include <vector>

namespace scorenet {

// Completion queues with a thread each, for the calls that must be fast. The synchronous API would
// hand each call from one thread to another, and the callback API stalls after idleness.
class CallQueues {
 public:
  // The tag of a pending operation. The queues do not stop while one exists.
  class Call {
   public:
    explicit Call(CallQueues& queues) : queues_(queues) { ++queues_.calls_; }
    virtual ~Call() { --queues_.calls_; }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    // It may delete the call.
    virtual void Proceed(bool ok) = 0;

   protected:
    CallQueues& queues() const { return queues_; }

   private:
    CallQueues& queues_;
  };

  CallQueues(grpc::ServerBuilder& builder, size_t threads);
  ~CallQueues() { Stop(); }

  // Once the server has started. `listen` makes calls that wait for a request on a queue.
  void Start(const std::function<void(grpc::ServerCompletionQueue&)>& listen);

  // Once the server has been shut down.
  void Stop();

 private:
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues_;
  std::atomic<size_t> calls_ = 0;
  bool stopped_ = false;
  std::vector<std::jthread> threads_;
};

// One of several operations of a call, which it keeps alive while it is pending.
template <typename Owner>
class QueuedOperation final : public CallQueues::Call {
 public:
  QueuedOperation(CallQueues& queues, void (Owner::*then)(bool ok)) : Call(queues), then_(then) {}

  // Returns the tag.
  Call* Start(Owner& owner) {
    owner_ = owner.shared_from_this();
    return this;
  }
  void Proceed(bool ok) override { (*std::exchange(owner_, nullptr).*then_)(ok); }

 private:
  void (Owner::*then_)(bool ok);
  std::shared_ptr<Owner> owner_;
};

}  // namespace scorenet
