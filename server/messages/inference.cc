#include "server/messages/inference.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "server/base/limits.h"
#include "server/messages/predictions.h"
#include "wire/prediction_json.h"

namespace scorenet {
namespace {

constexpr size_t kWarningsShown = 10;

class Outputs {
 public:
  Outputs(const v1::PredictResponse& scored, bool raw, inference::ModelInferResponse& response)
      : scored_(scored),
        probabilities_(scored.probabilities().data(), scored.probabilities_size()),
        classes_(scored.classes_size()),
        raw_(raw),
        response_(response) {}

  absl::Status Add(std::string_view name) {
    if (std::ranges::contains(response_.outputs(), name, &inference::InferTensor::name))
      return Invalid("the output {} is asked for twice", Quoted(name));
    const size_t rows = probabilities_.size() / classes_;
    if (name == "predict_proba") {
      Start(name, "FP32", {rows, classes_});
      AddFloats(probabilities_);
    } else if (name == "predict") {
      Start(name, "BYTES", {rows});
      for (size_t row = 0; row < rows && text_bytes_ <= limits::kAnswerBytes; ++row)
        AddLabel(static_cast<int>(row));
    } else if (name == "classes") {
      Start(name, "BYTES", {classes_});
      for (const std::string& klass : scored_.classes()) AddText(klass);
    } else if (name == "version") {
      Start(name, "BYTES", {rows});
      for (size_t row = 0; row < rows; ++row)
        AddText(std::to_string(VersionOfRow(scored_, static_cast<int>(row))));
    } else {
      return Invalid("there is no output {}; there are predict_proba, predict, classes and version",
                     Quoted(name));
    }
    return text_bytes_ <= limits::kAnswerBytes ? absl::OkStatus() : AnswerTooLarge();
  }

  // One output for each column of a frame, as a codec that takes each output for a column needs.
  absl::Status AddColumns() {
    RETURN_IF_ERROR(Add("predict"));
    const size_t rows = probabilities_.size() / classes_;
    std::vector<float> column(rows);
    for (size_t k = 0; k < classes_; ++k) {
      for (size_t row = 0; row < rows; ++row) column[row] = probabilities_[row * classes_ + k];
      Start("p_" + scored_.classes(static_cast<int>(k)), "FP32", {rows});
      AddFloats(column);
    }
    return absl::OkStatus();
  }

 private:
  void AddFloats(std::span<const float> values) {
    if (!raw_) return contents_->mutable_fp32_contents()->Add(values.begin(), values.end());
    bytes_->assign(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  }

  void Start(std::string_view name, const char* datatype, std::initializer_list<size_t> shape) {
    inference::InferTensor& tensor = *response_.add_outputs();
    tensor.set_name(name.data(), name.size());
    tensor.set_datatype(datatype);
    for (const size_t size : shape) tensor.add_shape(static_cast<int64_t>(size));
    raw_ ? static_cast<void>(bytes_ = response_.add_raw_output_contents())
         : static_cast<void>(contents_ = tensor.mutable_contents());
  }

  void AddText(const std::string& text) {
    const auto length = static_cast<uint32_t>(text.size());
    text_bytes_ += sizeof(length) + length;
    if (!raw_) return contents_->add_bytes_contents(text);
    bytes_->append(reinterpret_cast<const char*>(&length), sizeof(length)).append(text);
  }

  // A multi-label row's classes are joined by "|".
  void AddLabel(int row) {
    if (scored_.label_sets().empty())
      return AddText(scored_.classes(static_cast<int>(scored_.label_numbers(row))));
    AddText(fmt::format("{}", fmt::join(scored_.label_sets(row).labels(), "|")));
  }

  const v1::PredictResponse& scored_;
  std::span<const float> probabilities_;
  size_t classes_;
  bool raw_;
  inference::ModelInferResponse& response_;
  // Of the output that is being written.
  std::string* bytes_ = nullptr;
  inference::InferTensorContents* contents_ = nullptr;
  size_t text_bytes_ = 0;
};

void AddWarnings(const Table& table, const google::protobuf::RepeatedPtrField<v1::Warning>& warnings,
                 inference::ModelInferResponse& response) {
  if (warnings.empty()) return;
  std::string text;
  for (const v1::Warning& warning : warnings | std::views::take(kWarningsShown)) {
    text +=
        fmt::format("{}{}: {}\n", table.Where(warning.row()),
                    warning.field().empty() ? "" : ", field " + Quoted(warning.field()), warning.message());
  }
  (*response.mutable_parameters())["warning_count"].set_int64_param(warnings.size());
  (*response.mutable_parameters())["warnings"].set_string_param(text);
}

constexpr int64_t kAnySize = -1;

void DescribeTensor(const std::string& name, const char* datatype, std::initializer_list<int64_t> shape,
                    inference::ModelMetadataResponse::TensorMetadata& tensor) {
  tensor.set_name(name);
  tensor.set_datatype(datatype);
  tensor.mutable_shape()->Add(shape.begin(), shape.end());
}

}  // namespace

void DescribeTensors(const Model& model, inference::ModelMetadataResponse& response) {
  response.set_platform("scorenet");
  const int64_t width = model.encoder->stored().vectors().width();
  if (model.encoder->stored().has_vectors())
    DescribeTensor("input", "FP32", {kAnySize, width != 0 ? width : kAnySize}, *response.add_inputs());
  for (const stored::Field& field : model.encoder->stored().fields()) {
    DescribeTensor(field.name(),
                   field.type() == v1::NUMBER    ? "FP64"
                   : field.type() == v1::BOOLEAN ? "BOOL"
                                                 : "BYTES",
                   {kAnySize}, *response.add_inputs());
  }
  const auto classes = static_cast<int64_t>(model.classes.names.size());
  DescribeTensor("predict_proba", "FP32", {kAnySize, classes}, *response.add_outputs());
  DescribeTensor("predict", "BYTES", {kAnySize}, *response.add_outputs());
  DescribeTensor("classes", "BYTES", {classes}, *response.add_outputs());
}

absl::Status WriteOutputs(const inference::ModelInferRequest& request, const Table& table,
                          const v1::PredictResponse& scored, inference::ModelInferResponse& response) {
  response.set_model_version(std::to_string(scored.version()));
  if (!request.id().empty()) response.set_id(request.id());
  AddWarnings(table, scored.warnings(), response);
  Outputs outputs(scored, !request.raw_input_contents().empty(), response);
  for (const auto& wanted : request.outputs()) RETURN_IF_ERROR(outputs.Add(wanted.name()));
  if (!request.outputs().empty()) return absl::OkStatus();
  // MLServer's pandas codec marks its requests so.
  const auto content_type = request.parameters().find("content_type");
  if (content_type != request.parameters().end() && content_type->second.string_param() == "pd") {
    RETURN_IF_ERROR(outputs.AddColumns());
  } else {
    for (const char* name : {"predict_proba", "predict", "classes"}) RETURN_IF_ERROR(outputs.Add(name));
  }
  return scored.row_versions().empty() ? absl::OkStatus() : outputs.Add("version");
}

}  // namespace scorenet
