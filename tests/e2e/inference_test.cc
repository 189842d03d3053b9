#include "inference/inference.grpc.pb.h"
#include "support/raw_rpc.h"
#include "support/samples.h"
#include "support/test_server.h"

namespace scorenet {
namespace {

class Inference : public testing::Test {
 protected:
  void SetUp() override { Must(server->Train("m", Halves())); }

  absl::StatusOr<inference::ModelInferResponse> Infer(const std::string& request) {
    return Call(server.address(), &inference::GRPCInferenceService::Stub::ModelInfer,
                "model_name: 'm' " + request);
  }

  TestServer server;
};

TEST_F(Inference, TypedAndRawTensorsGiveTheNativeProbabilities) {
  const std::vector<float> native = ProbabilitiesOf(server->Predict("m", Rows().AddDense({1, -2})));
  const auto typed = Must(Infer(
      "id: '7' inputs { name: 'x' datatype: 'INT64' shape: [1, 2] contents { int64_contents: [1, -2] } }"));
  EXPECT_EQ(typed.id(), "7");
  EXPECT_THAT(typed.outputs(0).contents().fp32_contents(), testing::ElementsAreArray(native));
  EXPECT_EQ(typed.outputs(1).contents().bytes_contents(0), "down");
  const auto raw = Must(Infer(
      R"(inputs { datatype: 'FP16' shape: [1, 2] } outputs { name: 'predict_proba' } raw_input_contents: '\x00\x3c\x00\xc0')"));
  EXPECT_THAT(raw.raw_output_contents(),
              testing::ElementsAre(std::string(reinterpret_cast<const char*>(native.data()), 8)));
}

TEST_F(Inference, TensorsThatDoNotMatchTheirShapeAreRefused) {
  EXPECT_THAT(Infer("inputs { datatype: 'FP32' shape: [100000000, 2] } raw_input_contents: '12345678'"),
              IsRefused("has 2 elements"));
  EXPECT_THAT(Infer("inputs { datatype: 'FP32' shape: [1, 2] } raw_input_contents: '1234567'"),
              IsRefused("inside an element"));
  EXPECT_THAT(Infer("inputs { datatype: 'FP32' shape: [-1, 2] }"), IsRefused("shape"));
  EXPECT_THAT(Infer("inputs { datatype: 'BYTES' shape: [1, 2] }"), IsRefused("numbers were expected"));
  EXPECT_THAT(Infer("model_version: '9'"), FailsWith(Code::kNotFound, "no version 9"));
}

}  // namespace
}  // namespace scorenet
