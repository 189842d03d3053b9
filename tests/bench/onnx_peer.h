#pragma once

#include <dlfcn.h>

#define ORT_API_MANUAL_INIT
#include <onnxruntime_cxx_api.h>

#include <span>

namespace scorenet::bench {

// ONNX Runtime on one thread, from a library that is loaded at run time. The graph takes "x" and gives "p".
class OnnxPeer {
 public:
  OnnxPeer(const char* library, const char* graph) {
    void* handle = dlopen(library, RTLD_NOW);
    if (handle == nullptr) throw std::runtime_error(std::string("cannot load ") + library);
    Ort::InitApi(reinterpret_cast<decltype(&OrtGetApiBase)>(dlsym(handle, "OrtGetApiBase"))()->GetApi(
        ORT_API_VERSION));
    environment_ = Ort::Env(ORT_LOGGING_LEVEL_ERROR);
    Ort::SessionOptions options;
    options.SetIntraOpNumThreads(1).SetInterOpNumThreads(1).SetGraphOptimizationLevel(ORT_ENABLE_ALL);
    session_ = Ort::Session(environment_, graph, options);
    memory_ = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
    classes_ = session_.GetOutputTypeInfo(0).GetTensorTypeAndShapeInfo().GetShape()[1];
  }

  int64_t classes() const { return classes_; }

  // A view, which a caller may keep for many runs.
  Ort::Value Tensor(const float* values, int64_t rows, int64_t width) const {
    const std::array shape = {rows, width};
    return Ort::Value::CreateTensor(memory_, const_cast<float*>(values), rows * width, shape.data(),
                                    shape.size());
  }

  void Run(const Ort::Value& input, Ort::Value& output) {
    const char* input_name = "x";
    const char* output_name = "p";
    session_.Run(Ort::RunOptions(nullptr), &input_name, &input, 1, &output_name, &output, 1);
  }

 private:
  Ort::Env environment_{nullptr};
  Ort::Session session_{nullptr};
  Ort::MemoryInfo memory_{nullptr};
  int64_t classes_ = 0;
};

}  // namespace scorenet::bench
