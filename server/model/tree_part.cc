#include "server/model/tree_part.h"

namespace scorenet {

absl::StatusOr<PartHandle> TreePart::Load(const stored::Model& saved, const InputLayout& inputs,
                                          size_t outputs) {
  if (!saved.has_forest()) return nullptr;
  const size_t sources = saved.encoder().has_vectors() ? inputs.dense : saved.encoder().fields_size();
  if (!IsConsistent(saved.forest(), inputs, sources, outputs))
    return absl::DataLossError("its trees are inconsistent");
  return std::make_shared<TreePart>(saved.forest(), outputs);
}

Part::Attribution TreePart::MakeAttribution(const ReferenceRow& /*reference*/) const {
  return [this](const EncodedRows& inputs, const Matrix& logit_weights, InputEffects& effects) {
    predictor_.AddEffects(inputs, logit_weights, effects.sources);
  };
}

PartHandle TreePart::WithInputs(const InputGrowth& growth) const {
  stored::Forest forest = forest_;
  if (!forest.reads_dense()) {
    auto& columns = *forest.mutable_input_columns();
    auto& values = *forest.mutable_input_values();
    for (size_t input = columns.size(); input < growth.layout.sparse; ++input) {
      columns.Add(0);
      values.Add(0);
    }
    for (const auto& [input, old] : growth.copies) {
      columns[static_cast<int>(input)] = columns[static_cast<int>(old)];
      values[static_cast<int>(input)] = values[static_cast<int>(old)];
    }
  }
  return std::make_shared<TreePart>(std::move(forest), outputs_);
}

void TreePart::Describe(v1::TrainingInfo& info) const {
  info.set_trees(forest_.sizes_size());
  info.set_parameters(info.parameters() + std::ranges::count(forest_.lefts(), 0) * outputs_);
}

}  // namespace scorenet
