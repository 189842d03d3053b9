#pragma once

#include <vector>

#include "server/base/status.h"
#include "server/model/part.h"

namespace scorenet {

// Networks whose logits are averaged.
class NetworkPart final : public Part {
 public:
  explicit NetworkPart(std::vector<Network> members) : members_(std::move(members)) {}
  // DATA_LOSS unless the model has networks of this many inputs and outputs.
  static absl::StatusOr<PartHandle> Load(const stored::Model& saved, const InputLayout& inputs,
                                         size_t outputs);

  // The starting point for further training.
  const std::vector<Network>& members() const { return members_; }

  PartKind kind() const override { return PartKind::kNetworks; }
  void AddLogits(const EncodedRows& inputs, Matrix& logits) const override;
  Attribution MakeAttribution(const ReferenceRow& reference) const override;
  PartHandle WithInputs(const InputGrowth& growth) const override;
  size_t WorkPerRow() const override;
  size_t Bytes() const override;
  void Describe(v1::TrainingInfo& info) const override;
  void Save(stored::Model& saved) const override;

 private:
  std::vector<Network> members_;
};

Activation FromMessage(v1::Activation activation);

}  // namespace scorenet
