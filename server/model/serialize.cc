#include "server/model/serialize.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "server/base/background.h"
#include "server/base/limits.h"
#include "server/model/linear_part.h"
#include "server/model/migrate.h"
#include "server/model/network_part.h"
#include "server/model/stored_weights.h"
#include "server/model/transformer_part.h"
#include "server/model/tree_part.h"

namespace scorenet {
namespace {

absl::Status Inconsistent(std::string_view part) {
  return Error(absl::StatusCode::kDataLoss, "its {} inconsistent", part);
}

absl::StatusOr<Ensemble> LoadEnsemble(const stored::Model& saved, const InputLayout& inputs, size_t outputs) {
  Ensemble ensemble{.calibration = {{saved.slopes().begin(), saved.slopes().end()},
                                    {saved.shifts().begin(), saved.shifts().end()}}};
  const auto& [slopes, shifts] = ensemble.calibration;
  if (slopes.size() != outputs || shifts.size() != outputs || !AllFinite(slopes) || !AllFinite(shifts) ||
      std::ranges::min(slopes) <= 0) {
    return Inconsistent("calibration is");
  }
  for (const auto load : {&NetworkPart::Load, &LinearPart::Load, &TreePart::Load}) {
    ASSIGN_OR_RETURN(PartHandle part, load(saved, inputs, outputs));
    if (part != nullptr) ensemble.Put(std::move(part));
  }
  return ensemble;
}

bool IsConsistent(const Classes& classes, const stored::Decision& decision) {
  const size_t count = classes.names.size();
  return count >= (classes.multi_label ? 1 : 2) && count <= limits::kClasses && decision.positive() < count &&
         (classes.multi_label || !decision.has_threshold() || decision.has_positive()) &&
         (decision.class_thresholds().empty() ||
          (classes.multi_label && static_cast<size_t>(decision.class_thresholds_size()) == count)) &&
         std::ranges::all_of(
             decision.class_thresholds(), [](float value) { return value >= 0 && value <= 1; }) &&
         decision.threshold() >= 0 && decision.threshold() <= 1 &&
         (!decision.has_scorecard() || (classes.task() == Task::kBinary && decision.has_positive() &&
                                        decision.scorecard().base_odds() > 0));
}

bool IsConsistent(const stored::Statistics& statistics, const Model& model) {
  const auto fits = [](const StoredFloats& floats, size_t size, float least) {
    return static_cast<size_t>(floats.size()) == size && AllFinite({floats.data(), size}) &&
           std::ranges::all_of(floats, [least](float value) { return value >= least; });
  };
  const InputLayout& layout = model.encoder->layout();
  const size_t inputs = size_t{layout.dense} + layout.sparse;
  for (const stored::Floats& thresholds : statistics.recall_thresholds()) {
    if (!std::ranges::all_of(thresholds.values(), [](float value) { return value >= 0 && value <= 1; }))
      return false;
  }
  return fits(statistics.means(), inputs, -FLT_MAX) &&
         fits(statistics.precisions(), inputs + layout.wide, 0) &&
         fits(statistics.curvatures(), model.ensemble.outputs(), 0) &&
         fits(statistics.rates(), model.ensemble.outputs(), 0) &&
         std::isfinite(statistics.skill() + statistics.skill_error() + statistics.contradicted()) &&
         statistics.watched_class() < model.classes.names.size() && statistics.score_cuts_size() < 10 &&
         static_cast<size_t>(statistics.bin_counts_size()) ==
             (1 + BinnedFields(model.encoder->stored())) * Bin::kCount;
}

// The model with its `pretrained` field first, and with no copy made of that.
std::string SerializeWith(const stored::Pretrained& pretrained, const stored::Model& rest) {
  constexpr uint32_t kLengthDelimited = 2;
  std::string bytes;
  const size_t size = pretrained.ByteSizeLong();
  bytes.reserve(size + rest.ByteSizeLong() + 16);
  {
    google::protobuf::io::StringOutputStream stream(&bytes);
    google::protobuf::io::CodedOutputStream output(&stream);
    output.WriteTag(stored::Model::kPretrainedFieldNumber << 3 | kLengthDelimited);
    output.WriteVarint64(size);
    pretrained.SerializeWithCachedSizes(&output);
    rest.SerializeWithCachedSizes(&output);
  }
  return bytes;
}

}  // namespace

std::string Serialize(const Model& model) {
  stored::Model saved;
  saved.set_format(kModelFormat);
  saved.mutable_classes()->Add(model.classes.names.begin(), model.classes.names.end());
  saved.set_multi_label(model.classes.multi_label);
  *saved.mutable_encoder() = model.encoder->stored();
  for (const PartHandle& part : model.ensemble.parts) part->Save(saved);
  const auto& [slopes, shifts] = model.ensemble.calibration;
  saved.mutable_slopes()->Add(slopes.begin(), slopes.end());
  saved.mutable_shifts()->Add(shifts.begin(), shifts.end());
  *saved.mutable_decision() = model.decision;
  *saved.mutable_statistics() = model.statistics;
  const auto transformer = model.ensemble.Find<TransformerPart>();
  return transformer != nullptr ? SerializeWith(transformer->pretrained()->stored(), saved)
                                : saved.SerializeAsString();
}

absl::StatusOr<Model> Deserialize(std::string_view bytes) {
  Yield();
  stored::Model saved;
  if (bytes.size() > limits::kModelBytes ||
      !saved.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return absl::DataLossError("it does not parse");
  }
  RETURN_IF_ERROR(MigrateModel(saved));
  Model model{.classes = {{saved.classes().begin(), saved.classes().end()}, saved.multi_label()},
              .decision = saved.decision(),
              .statistics = std::move(*saved.mutable_statistics())};
  if (!IsConsistent(model.classes, model.decision)) return Inconsistent("classes are");

  const size_t outputs = model.classes.task() == Task::kBinary ? 1 : model.classes.names.size();
  // Load the weights first: they validate the encoder's input counts before those size any allocation.
  stored::Encoder& encoder = *saved.mutable_encoder();
  ASSIGN_OR_RETURN(model.ensemble,
                   LoadEnsemble(saved, {encoder.dense(), encoder.sparse(), encoder.wide()}, outputs));
  ASSIGN_OR_RETURN(const auto transformer, TransformerPart::Load(saved, outputs));
  if (transformer != nullptr) model.ensemble.Put(transformer);
  ASSIGN_OR_RETURN(model.encoder,
                   Encoder::Create(std::move(encoder),
                                   SubwordsOf(transformer != nullptr ? transformer->pretrained() : nullptr)));
  if (!IsConsistent(model.statistics, model)) return Inconsistent("statistics are");
  return model;
}

}  // namespace scorenet
