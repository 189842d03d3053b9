#include "server/model/serialize.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "server/base/background.h"
#include "server/base/limits.h"
#include "server/model/migrate.h"

namespace scorenet {
namespace {

using Floats = google::protobuf::RepeatedField<float>;

absl::Status Damaged(std::string_view part) {
  return Error(absl::StatusCode::kDataLoss, "its {} inconsistent", part);
}

void Save(const Matrix& matrix, Floats& floats) {
  floats.Reserve(static_cast<int>(matrix.rows() * matrix.cols()));
  if (matrix.cols() == matrix.stride()) return floats.Add(matrix.data(), matrix.data(matrix.rows()));
  for (size_t row = 0; row < matrix.rows(); ++row)
    floats.Add(matrix.data(row), matrix.data(row) + matrix.cols());
}

void Save(const Layer& layer, stored::Layer& saved) {
  Save(layer.dense, *saved.mutable_dense());
  Save(layer.sparse, *saved.mutable_sparse());
  Save(layer.bias, *saved.mutable_bias());
}

bool Load(const Floats& floats, size_t rows, size_t cols, Matrix& matrix) {
  if (static_cast<size_t>(floats.size()) != rows * cols) return false;
  matrix.Reserve(rows, cols);
  matrix.Resize(0, cols);
  // In pieces that stay in cache.
  const size_t step = 1 + 16'384 / cols;
  for (size_t first = 0; first < rows; first += step) {
    matrix.Resize(std::min(rows, first + step), cols);
    if (!AllFinite({floats.data() + first * cols, floats.data() + matrix.rows() * cols})) return false;
    for (size_t row = first; row < matrix.rows(); ++row)
      std::copy_n(floats.data() + row * cols, cols, matrix.data(row));
    GiveWay();
  }
  return true;
}

bool Load(const stored::Layer& saved, size_t dense, size_t sparse, Layer& layer) {
  const size_t units = saved.bias_size();
  return units > 0 && units <= limits::kUnits && Load(saved.dense(), dense, units, layer.dense) &&
         Load(saved.sparse(), sparse, units, layer.sparse) && Load(saved.bias(), 1, units, layer.bias);
}

bool Load(const stored::Network& saved, const InputLayout& inputs, size_t outputs, Network& network) {
  network.activation = FromMessage(saved.activation());
  if (saved.layers().empty() || static_cast<size_t>(saved.layers_size()) > limits::kLayers + 1) return false;
  for (const stored::Layer& layer : saved.layers()) {
    const bool is_first = network.layers.empty();
    const size_t dense = is_first ? inputs.dense : network.outputs();
    if (!Load(layer, dense, is_first ? inputs.sparse : 0, network.layers.emplace_back())) return false;
  }
  if (network.outputs() != outputs) return false;
  return !saved.has_linear() ||
         (network.layers.size() > 1 && Load(saved.linear(), inputs.dense, inputs.sparse, network.linear) &&
          network.linear.units() == outputs);
}

absl::StatusOr<Ensemble> LoadEnsemble(const stored::Model& saved, const InputLayout& inputs, size_t outputs) {
  Ensemble ensemble{.calibration = {{saved.slopes().begin(), saved.slopes().end()},
                                    {saved.shifts().begin(), saved.shifts().end()}}};
  const auto& [slopes, shifts] = ensemble.calibration;
  if (slopes.size() != outputs || shifts.size() != outputs || !AllFinite(slopes) || !AllFinite(shifts) ||
      std::ranges::min(slopes) <= 0) {
    return Damaged("calibration is");
  }
  if (saved.members().empty() || static_cast<size_t>(saved.members_size()) > limits::kMembers)
    return Damaged("members are");
  for (const stored::Network& member : saved.members()) {
    if (!Load(member, inputs, outputs, ensemble.members.emplace_back())) return Damaged("weights are");
  }
  if (!Load(saved.wide(), inputs.wide, outputs, ensemble.wide)) return Damaged("wide weights are");
  return ensemble;
}

bool IsConsistent(const Classes& classes, const stored::Decision& decision) {
  const size_t count = classes.names.size();
  return count >= (classes.multi_label ? 1 : 2) && count <= limits::kClasses && decision.positive() < count &&
         (classes.multi_label || !decision.has_threshold() || decision.has_positive()) &&
         decision.threshold() >= 0 && decision.threshold() <= 1 &&
         (!decision.has_scorecard() || (classes.task() == Task::kBinary && decision.has_positive() &&
                                        decision.scorecard().base_odds() > 0));
}

bool IsConsistent(const stored::Statistics& statistics, const Model& model) {
  const auto fits = [](const Floats& floats, size_t size, float least) {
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
         fits(statistics.stiffness(), inputs + layout.wide, 0) &&
         fits(statistics.curvatures(), model.ensemble->outputs(), 0) &&
         fits(statistics.rates(), model.ensemble->outputs(), 0) &&
         std::isfinite(statistics.skill() + statistics.skill_error() + statistics.contradicted()) &&
         statistics.watched_class() < model.classes.names.size() && statistics.score_cuts_size() < 10 &&
         static_cast<size_t>(statistics.bin_counts_size()) ==
             (1 + BinnedFields(model.encoder->stored())) * Bin::kCount;
}

}  // namespace

v1::Activation ToMessage(Activation activation) {
  return activation == Activation::kSigmoid ? v1::SIGMOID
         : activation == Activation::kTanh  ? v1::TANH
                                            : v1::RELU;
}

Activation FromMessage(v1::Activation activation) {
  return activation == v1::SIGMOID ? Activation::kSigmoid
         : activation == v1::TANH  ? Activation::kTanh
                                   : Activation::kRelu;
}

std::string Serialize(const Model& model) {
  stored::Model saved;
  saved.set_format(kModelFormat);
  saved.mutable_classes()->Add(model.classes.names.begin(), model.classes.names.end());
  saved.set_multi_label(model.classes.multi_label);
  *saved.mutable_encoder() = model.encoder->stored();
  for (const Network& network : model.ensemble->members) {
    stored::Network& member = *saved.add_members();
    member.set_activation(ToMessage(network.activation));
    for (const Layer& layer : network.layers) Save(layer, *member.add_layers());
    if (network.has_linear_path()) Save(network.linear, *member.mutable_linear());
  }
  Save(model.ensemble->wide, *saved.mutable_wide());
  const auto& [slopes, shifts] = model.ensemble->calibration;
  saved.mutable_slopes()->Add(slopes.begin(), slopes.end());
  saved.mutable_shifts()->Add(shifts.begin(), shifts.end());
  *saved.mutable_decision() = model.decision;
  *saved.mutable_statistics() = model.statistics;
  return saved.SerializeAsString();
}

absl::StatusOr<Model> Deserialize(std::string_view bytes) {
  GiveWay();
  stored::Model saved;
  if (bytes.size() > limits::kModelBytes ||
      !saved.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return absl::DataLossError("it does not parse");
  }
  RETURN_IF_ERROR(MigrateModel(saved));
  Model model{.classes = {{saved.classes().begin(), saved.classes().end()}, saved.multi_label()},
              .decision = saved.decision(),
              .statistics = std::move(*saved.mutable_statistics())};
  if (!IsConsistent(model.classes, model.decision)) return Damaged("classes are");

  const size_t outputs = model.classes.task() == Task::kBinary ? 1 : model.classes.names.size();
  // The weights come first: they show that the encoder's counts of inputs are real, before it allocates by
  // them.
  stored::Encoder& encoder = *saved.mutable_encoder();
  ASSIGN_OR_RETURN(Ensemble ensemble,
                   LoadEnsemble(saved, {encoder.dense(), encoder.sparse(), encoder.wide()}, outputs));
  ASSIGN_OR_RETURN(model.encoder, Encoder::Create(std::move(encoder)));
  model.ensemble = std::make_shared<const Ensemble>(std::move(ensemble));
  if (!IsConsistent(model.statistics, model)) return Damaged("statistics are");
  return model;
}

}  // namespace scorenet
