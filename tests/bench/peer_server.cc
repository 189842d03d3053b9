// What the server is compared with: a PredictStream that does nothing, and a plain synchronous ModelInfer
// that calls ONNX Runtime. usage: scorenet-bench-peer ONNX_RUNTIME GRAPH. It prints its port.

#include <grpcpp/grpcpp.h>

#include <iostream>

#include "inference/inference.grpc.pb.h"
#include "onnx_peer.h"
#include "scorenet/v1/scorenet.grpc.pb.h"
#include "server/base/machine.h"
#include "server/grpc/settings.h"

namespace scorenet::bench {
namespace {

class EmptyStream : public v1::Scorenet::Service {
  grpc::Status PredictStream(
      grpc::ServerContext* /*context*/,
      grpc::ServerReaderWriter<v1::PredictResponse, v1::PredictRequest>* stream) override {
    for (v1::PredictRequest request; stream->Read(&request);) stream->Write({});
    return grpc::Status::OK;
  }
};

class OnnxService : public inference::GRPCInferenceService::Service {
 public:
  explicit OnnxService(OnnxPeer& peer) : peer_(peer) {}

  grpc::Status ModelInfer(grpc::ServerContext* /*context*/, const inference::ModelInferRequest* request,
                          inference::ModelInferResponse* response) override {
    const auto& shape = request->inputs(0).shape();
    inference::InferTensor& tensor = *response->add_outputs();
    tensor.set_name("predict_proba");
    tensor.set_datatype("FP32");
    tensor.add_shape(shape[0]);
    tensor.add_shape(peer_.classes());
    std::string& bytes = *response->add_raw_output_contents();
    bytes.resize(shape[0] * peer_.classes() * sizeof(float));
    Ort::Value output = peer_.Tensor(reinterpret_cast<float*>(bytes.data()), shape[0], peer_.classes());
    peer_.Run(peer_.Tensor(reinterpret_cast<const float*>(request->raw_input_contents(0).data()), shape[0],
                           shape[1]),
              output);
    return grpc::Status::OK;
  }

 private:
  OnnxPeer& peer_;
};

}  // namespace
}  // namespace scorenet::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (argc != 3) return 1;
  scorenet::TuneGrpc();
  scorenet::bench::OnnxPeer peer(argv[1], argv[2]);
  scorenet::bench::EmptyStream empty;
  scorenet::bench::OnnxService onnx(peer);
  int port = 0;
  grpc::ServerBuilder builder;
  scorenet::ConfigureGrpc({scorenet::ReadMachine().memory_bytes, 0}, std::chrono::minutes(1), builder);
  const auto server = builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                          .RegisterService(&empty)
                          .RegisterService(&onnx)
                          .BuildAndStart();
  std::cout << port << '\n' << std::flush;
  server->Wait();
}
