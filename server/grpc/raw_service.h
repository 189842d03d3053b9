#pragma once

#include <grpcpp/grpcpp.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/method_handler.h>

#include <deque>

namespace scorenet {

using SyncStream = grpc::ServerReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;
using AsyncStream = grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

// Binds methods by their paths, such as "/scorenet.v1.Scorenet/Train". On the wire every kind of call is a
// stream, and each is served as one, so that nothing is read from a caller before it is admitted.
class RawService final : public grpc::Service {
 public:
  // The handler has a thread to itself, and may block.
  void AddSync(std::string path, std::function<grpc::Status(grpc::ServerContext&, SyncStream&)> handler) {
    const auto call = [handler = std::move(handler)](RawService* /*self*/, grpc::ServerContext* context,
                                                     SyncStream* stream) {
      return handler(*context, *stream);
    };
    Add(std::move(path),
        new grpc::internal::BidiStreamingHandler<RawService, grpc::ByteBuffer, grpc::ByteBuffer>(call, this));
  }

  // Returns the method's position, for Await.
  int AddAsync(std::string path) {
    const int position = Add(std::move(path), nullptr);
    MarkMethodRaw(position);
    return position;
  }

  // `tag` comes out of the queue when a call has arrived.
  void Await(int position, grpc::ServerContext& context, AsyncStream& stream,
             grpc::ServerCompletionQueue& queue, void* tag) {
    RequestAsyncBidiStreaming(position, &context, &stream, &queue, &queue, tag);
  }

 private:
  int Add(std::string path, grpc::internal::MethodHandler* handler) {
    AddMethod(new grpc::internal::RpcServiceMethod(paths_.emplace_back(std::move(path)).c_str(),
                                                   grpc::internal::RpcMethod::BIDI_STREAMING, handler));
    return static_cast<int>(paths_.size()) - 1;
  }

  std::deque<std::string> paths_;
};

}  // namespace scorenet
