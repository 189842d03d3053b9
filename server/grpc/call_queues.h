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
  class Operation {
   public:
    explicit Operation(CallQueues& queues) : queues_(queues) { ++queues_.operations_; }
    virtual ~Operation() { --queues_.operations_; }
    Operation(const Operation&) = delete;
    Operation& operator=(const Operation&) = delete;

    // It may delete the call.
    virtual void Proceed(bool ok) = 0;

   protected:
    CallQueues& queues() const { return queues_; }

    // Has Proceed called again once the other calls that are ready have reached the step too. Calls that are
    // scored one after another find their code and weights in the cache, and answers that are sent one after
    // another wake their client once. False if this thread is not a queue's.
    enum class Step { kScore, kSend };
    bool AwaitRound(Step step);

   private:
    CallQueues& queues_;
  };

  CallQueues(grpc::ServerBuilder& builder, size_t threads);
  ~CallQueues() { Stop(); }

  // Call it after the server starts. `listen` posts the calls that await a request on a queue.
  void Start(const std::function<void(grpc::ServerCompletionQueue&)>& listen);

  // Call it after the server has shut down.
  void Stop();

 private:
  std::vector<std::unique_ptr<grpc::ServerCompletionQueue>> queues_;
  std::atomic<size_t> operations_ = 0;
  bool stopped_ = false;
  std::vector<std::jthread> threads_;
};

// One of several operations of a call, which it keeps alive while it is pending.
template <typename Owner>
class QueuedOperation final : public CallQueues::Operation {
 public:
  QueuedOperation(CallQueues& queues, void (Owner::*then)(bool ok)) : Operation(queues), then_(then) {}

  // Returns the tag.
  Operation* Start(Owner& owner) {
    owner_ = owner.shared_from_this();
    return this;
  }
  // For a tag that will never come back.
  void Abandon() { owner_.reset(); }
  void Proceed(bool ok) override { (*std::exchange(owner_, nullptr).*then_)(ok); }

 private:
  void (Owner::*then_)(bool ok);
  std::shared_ptr<Owner> owner_;
};

}  // namespace scorenet
