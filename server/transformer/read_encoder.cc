#include "server/transformer/read_encoder.h"

#include "server/subwords/json_file.h"
#include "server/subwords/read_subwords.h"
#include "server/transformer/pretrained.h"
#include "server/transformer/safetensors.h"
#include "server/transformer/tensor.h"

namespace scorenet {
namespace {

using FloatList = google::protobuf::RepeatedField<float>;

std::string_view FileOrEmpty(const EncoderFiles& files, const std::string& name) {
  const auto found = files.find(name);
  return found != files.end() ? std::string_view(found->second) : std::string_view();
}

absl::Status ReadConfig(const nlohmann::json& config, stored::Pretrained& encoder, size_t& blocks) {
  if (const std::string type = config.value("model_type", "bert"); type != "bert")
    return Invalid("the encoder's architecture is {}; only BERT is supported, as in intfloat/e5-small-v2",
                   Quoted(type));
  for (const auto& [key, supported] :
       {std::pair{"hidden_act", "gelu"}, {"position_embedding_type", "absolute"}}) {
    if (const std::string value = config.value(key, supported); value != supported)
      return Invalid("the encoder's {} is {}; only {} is supported", key, Quoted(value), supported);
  }
  if (config.value("is_decoder", false)) return Invalid("the encoder's config.json describes a decoder");
  // Clamped so that products of sizes cannot overflow. What is too large still fails later checks.
  const auto size_of = [&](const char* key) {
    return std::min<uint64_t>(config.at(key).get_ref<const uint64_t&>(), 1 << 20);
  };
  encoder.set_hidden(size_of("hidden_size"));
  encoder.set_inner(size_of("intermediate_size"));
  encoder.set_heads(size_of("num_attention_heads"));
  encoder.set_epsilon(static_cast<float>(std::clamp(config.value("layer_norm_eps", 1e-12), 1e-20, 1.0)));
  encoder.mutable_subwords()->set_max_tokens(std::min(size_of("max_position_embeddings"), limits::kTokens));
  blocks = size_of("num_hidden_layers");
  if (std::min({encoder.hidden(), encoder.inner(), encoder.subwords().max_tokens()}) > 0)
    return absl::OkStatus();
  return Invalid("the encoder's config.json has a size of 0");
}

std::vector<float> ValuesOf(const stored::Tensor& tensor) {
  std::vector<float> values(SizeOf(tensor));
  ReadValues(tensor, 0, values);
  return values;
}

absl::Status AddVector(const Safetensors& file, const std::string& name, size_t size, FloatList& list) {
  ASSIGN_OR_RETURN(const stored::Tensor tensor, file.Read(name, size));
  for (const float value : ValuesOf(tensor)) list.Add(value);
  return absl::OkStatus();
}

absl::Status ReadNorm(const Safetensors& file, const std::string& owner, size_t size,
                      stored::LayerNorm& norm) {
  RETURN_IF_ERROR(AddVector(file, owner + ".LayerNorm.weight", size, *norm.mutable_gains()));
  return AddVector(file, owner + ".LayerNorm.bias", size, *norm.mutable_shifts());
}

// Adds the next linear layer, which stacks the outputs of those that are named.
absl::Status AddLinear(const Safetensors& file, const std::vector<std::string>& names,
                       stored::Pretrained& encoder) {
  const auto [outputs, inputs] = ShapeOfLinear(encoder, encoder.linears_size());
  stored::Linear& linear = *encoder.add_linears();
  for (const std::string& name : names) {
    RETURN_IF_ERROR(AddVector(file, name + ".bias", outputs / names.size(), *linear.mutable_bias()));
    ASSIGN_OR_RETURN(const stored::Tensor weights,
                     file.Read(name + ".weight", outputs / names.size(), inputs));
    if (!linear.has_weights()) linear.mutable_weights()->set_type(weights.type());
    AppendValues(ValuesOf(weights), *linear.mutable_weights());
  }
  return absl::OkStatus();
}

absl::Status ReadEmbeddings(const Safetensors& file, stored::Pretrained& encoder) {
  const size_t hidden = encoder.hidden();
  ASSIGN_OR_RETURN(*encoder.mutable_words(),
                   file.Read("embeddings.word_embeddings.weight", encoder.subwords().pieces_size(), hidden));
  ASSIGN_OR_RETURN(const stored::Tensor positions, file.Read("embeddings.position_embeddings.weight",
                                                             encoder.subwords().max_tokens(), hidden));
  ASSIGN_OR_RETURN(const stored::Tensor types,
                   file.Read("embeddings.token_type_embeddings.weight", 1, hidden));
  const std::vector<float> first_type = ValuesOf(types);
  for (const float value : ValuesOf(positions))
    encoder.add_positions(value + first_type[encoder.positions_size() % hidden]);
  return ReadNorm(file, "embeddings", hidden, *encoder.mutable_norm());
}

absl::Status AddBlock(const Safetensors& file, const std::string& block, stored::Pretrained& encoder) {
  const std::string self = block + "attention.self.";
  RETURN_IF_ERROR(AddLinear(file, {self + "query", self + "key", self + "value"}, encoder));
  for (const char* name : {"attention.output.dense", "intermediate.dense", "output.dense"})
    RETURN_IF_ERROR(AddLinear(file, {block + name}, encoder));
  for (const char* name : {"attention.output", "output"})
    RETURN_IF_ERROR(ReadNorm(file, block + name, encoder.hidden(), *encoder.add_norms()));
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<stored::Pretrained> ReadEncoder(const EncoderFiles& files) {
  if (!files.contains("config.json")) return Invalid("the encoder has no config.json");
  stored::Pretrained encoder;
  size_t blocks = 0;
  RETURN_IF_ERROR(ReadJsonFile("config.json", files.at("config.json"), [&](const nlohmann::json& config) {
    return ReadConfig(config, encoder, blocks);
  }));

  if (files.contains("tokenizer.json")) {
    RETURN_IF_ERROR(ReadTokenizerJson(files.at("tokenizer.json"), FileOrEmpty(files, "tokenizer_config.json"),
                                      *encoder.mutable_subwords()));
  } else if (files.contains("vocab.txt")) {
    RETURN_IF_ERROR(ReadVocabularyText(files.at("vocab.txt"), FileOrEmpty(files, "tokenizer_config.json"),
                                       *encoder.mutable_subwords()));
  } else {
    return Invalid("the encoder has neither tokenizer.json nor vocab.txt");
  }

  if (!files.contains("model.safetensors"))
    return Invalid(
        "the encoder has no model.safetensors; transformers' save_pretrained writes one from "
        "pytorch_model.bin");
  ASSIGN_OR_RETURN(const Safetensors weights, Safetensors::Parse(files.at("model.safetensors")));
  // A file could list the same bytes for many tensors, so its size is checked before any are copied.
  const double per_block = 4.0 * encoder.hidden() + 2.0 * encoder.inner();
  const double needed =
      2.0 * encoder.hidden() * (encoder.subwords().pieces_size() + static_cast<double>(blocks) * per_block);
  if (needed > static_cast<double>(files.at("model.safetensors").size()))
    return Invalid(
        "the encoder's model.safetensors is too small for the model that its config.json describes");
  RETURN_IF_ERROR(ReadEmbeddings(weights, encoder));
  for (size_t i = 0; i < blocks; ++i)
    RETURN_IF_ERROR(AddBlock(weights, fmt::format("encoder.layer.{}.", i), encoder));
  if (!IsConsistent(encoder))
    return Invalid(
        "the encoder is damaged: a weight is not finite, or its sizes are not those of a BERT model");
  return encoder;
}

void HalveWeights(stored::Pretrained& encoder) {
  Halve(*encoder.mutable_words());
  for (stored::Linear& linear : *encoder.mutable_linears()) Halve(*linear.mutable_weights());
}

}  // namespace scorenet
