#include "server/model/network_part.h"

#include "server/base/limits.h"
#include "server/model/stored_weights.h"
#include "server/network/pass.h"

namespace scorenet {
namespace {

v1::Activation ToMessage(Activation activation) {
  return activation == Activation::kSigmoid ? v1::SIGMOID
         : activation == Activation::kTanh  ? v1::TANH
                                            : v1::RELU;
}

bool LoadNetwork(const stored::Network& saved, const InputLayout& inputs, size_t outputs, Network& network) {
  network.activation = FromMessage(saved.activation());
  if (saved.layers().empty() || static_cast<size_t>(saved.layers_size()) > limits::kLayers + 1) return false;
  for (const stored::Layer& layer : saved.layers()) {
    const bool is_first = network.layers.empty();
    const size_t dense = is_first ? inputs.dense : network.outputs();
    if (!LoadLayer(layer, dense, is_first ? inputs.sparse : 0, network.layers.emplace_back())) return false;
  }
  if (network.outputs() != outputs) return false;
  return !saved.has_linear() || (network.layers.size() > 1 &&
                                 LoadLayer(saved.linear(), inputs.dense, inputs.sparse, network.linear) &&
                                 network.linear.units() == outputs);
}

// The members' direct paths are linear, so their sum is attributed once.
class NetworkAttribution {
 public:
  NetworkAttribution(const std::vector<Network>& members, const ReferenceRow& reference)
      : share_(1 / static_cast<float>(members.size())) {
    for (const Network& network : members) {
      if (const Layer* direct = network.DirectPath(); direct != nullptr && direct_sum_.units() == 0) {
        direct_sum_ = *direct;
      } else if (direct != nullptr) {
        Blend(1, 1, direct->dense, direct_sum_.dense);
        Blend(1, 1, direct->sparse, direct_sum_.sparse);
      }
      if (network.layers.size() > 1) hidden_.emplace_back(network, reference);
    }
    if (direct_sum_.units() != 0) direct_.emplace(direct_sum_, reference);
  }

  void AddEffectsOf(const EncodedRows& inputs, const Matrix& logit_weights, InputEffects& effects) const {
    thread_local Matrix weights;
    weights.SetZero(logit_weights.rows(), logit_weights.cols());
    Blend(0, share_, logit_weights, weights);
    if (direct_) direct_->AddEffectsOf(inputs, weights, effects);
    for (const DeepLift& member : hidden_) member.AddEffectsOf(inputs, weights, effects);
  }

 private:
  float share_;
  Layer direct_sum_;
  std::optional<InputLayerAttribution> direct_;
  std::vector<DeepLift> hidden_;
};

}  // namespace

Activation FromMessage(v1::Activation activation) {
  return activation == v1::SIGMOID ? Activation::kSigmoid
         : activation == v1::TANH  ? Activation::kTanh
                                   : Activation::kRelu;
}

absl::StatusOr<PartHandle> NetworkPart::Load(const stored::Model& saved, const InputLayout& inputs,
                                             size_t outputs) {
  std::vector<Network> members;
  bool is_valid = !saved.members().empty() && static_cast<size_t>(saved.members_size()) <= limits::kMembers;
  for (const stored::Network& member : saved.members())
    is_valid = is_valid && LoadNetwork(member, inputs, outputs, members.emplace_back());
  if (!is_valid) return absl::DataLossError("its networks are inconsistent");
  return std::make_shared<NetworkPart>(std::move(members));
}

void NetworkPart::AddLogits(const EncodedRows& inputs, Matrix& logits) const {
  thread_local NetworkPass pass;
  thread_local Matrix sum;
  std::swap(sum, pass.Forward(members_.front(), inputs));
  for (size_t i = 1; i < members_.size(); ++i) Blend(1, 1, pass.Forward(members_[i], inputs), sum);
  Blend(1, 1 / static_cast<float>(members_.size()), sum, logits);
}

Part::Attribution NetworkPart::MakeAttribution(const ReferenceRow& reference) const {
  return std::bind_front(&NetworkAttribution::AddEffectsOf,
                         std::make_shared<NetworkAttribution>(members_, reference));
}

PartHandle NetworkPart::WithInputs(const InputGrowth& growth) const {
  std::vector<Network> members = members_;
  for (Network& member : members) {
    growth.Apply(member.layers.front().sparse);
    if (member.has_linear_path()) growth.Apply(member.linear.sparse);
  }
  return std::make_shared<NetworkPart>(std::move(members));
}

size_t NetworkPart::WorkPerRow() const {
  size_t work = members_.front().linear.dense.size() * members_.size();
  for (const Layer& layer : members_.front().layers) work += layer.dense.size() * members_.size();
  return work;
}

size_t NetworkPart::Bytes() const {
  size_t floats = 0;
  for (const Network& member : members_)
    ForEachMatrix([&](const Matrix& matrix) { floats += matrix.size(); }, member);
  return floats * sizeof(float);
}

void NetworkPart::Describe(v1::TrainingInfo& info) const {
  const std::vector<Layer>& layers = members_.front().layers;
  for (size_t i = 0; i + 1 < layers.size(); ++i) info.add_hidden(layers[i].units());
  info.set_members(members_.size());
  for (const Network& member : members_) {
    ForEachMatrix(
        [&](const Matrix& matrix) { info.set_parameters(info.parameters() + matrix.rows() * matrix.cols()); },
        member);
  }
}

void NetworkPart::Save(stored::Model& saved) const {
  for (const Network& network : members_) {
    stored::Network& member = *saved.add_members();
    member.set_activation(ToMessage(network.activation));
    for (const Layer& layer : network.layers) SaveLayer(layer, *member.add_layers());
    if (network.has_linear_path()) SaveLayer(network.linear, *member.mutable_linear());
  }
}

}  // namespace scorenet
