#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace scorenet {

// A BERT encoder with random weights, in the files that Hugging Face would publish. By default no size is a
// multiple of a SIMD vector.
struct TinyBert {
  struct Shape {
    size_t hidden = 24;
    size_t heads = 3;
    size_t inner = 40;
    size_t blocks = 3;
    size_t positions = 96;
  };
  struct Weights {
    std::vector<size_t> shape;
    std::vector<float> values;
  };

  TinyBert() : TinyBert(Shape()) {}
  explicit TinyBert(Shape sizes) : shape(sizes) {
    for (char c = 'a'; c <= 'z'; ++c) vocabulary.insert(vocabulary.end(), {{c}, {'#', '#', c}});
    Add("embeddings.word_embeddings.weight", {vocabulary.size(), shape.hidden}, 1);
    Add("embeddings.position_embeddings.weight", {shape.positions, shape.hidden}, 0.3F);
    Add("embeddings.token_type_embeddings.weight", {2, shape.hidden}, 0.3F);
    AddNorm("embeddings");
    for (size_t i = 0; i < shape.blocks; ++i) {
      const std::string block = fmt::format("encoder.layer.{}.", i);
      for (const char* name : {"self.query", "self.key", "self.value", "output.dense"})
        AddLinear(block + "attention." + name, shape.hidden, shape.hidden);
      AddLinear(block + "intermediate.dense", shape.inner, shape.hidden);
      AddLinear(block + "output.dense", shape.hidden, shape.inner);
      AddNorm(block + "attention.output");
      AddNorm(block + "output");
    }
  }

  std::map<std::string, std::string> Files() const {
    std::vector<std::string> listings;
    std::string data;
    for (const auto& [name, tensor] : weights) {
      const size_t begin = data.size();
      data.append(reinterpret_cast<const char*>(tensor.values.data()), tensor.values.size() * sizeof(float));
      listings.push_back(fmt::format(R"("{}":{{"dtype":"F32","shape":[{}],"data_offsets":[{},{}]}})", name,
                                     fmt::join(tensor.shape, ","), begin, data.size()));
    }
    const std::string header = fmt::format("{{{}}}", fmt::join(listings, ","));
    const uint64_t header_bytes = header.size();
    return {
        {"config.json",
         fmt::format(
             R"({{"model_type":"bert","hidden_size":{},"num_attention_heads":{},"intermediate_size":{},)"
             R"("num_hidden_layers":{},"max_position_embeddings":{}}})",
             shape.hidden, shape.heads, shape.inner, shape.blocks, shape.positions)},
        {"vocab.txt", fmt::format("{}\n", fmt::join(vocabulary, "\n"))},
        {"model.safetensors",
         std::string(reinterpret_cast<const char*>(&header_bytes), sizeof(header_bytes)) + header + data}};
  }

  Shape shape;
  std::vector<std::string> vocabulary = {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "the",   "is", "was", "not",
                                         "and",   "great", "good",  "bad",   "awful", ",",  "."};
  std::map<std::string, Weights> weights;

 private:
  void Add(const std::string& name, const std::vector<size_t>& sizes, float spread, float mean = 0) {
    Weights& tensor =
        weights[name] = {sizes, std::vector<float>(sizes[0] * (sizes.size() == 2 ? sizes[1] : 1))};
    for (float& value : tensor.values)
      value = mean + spread * (static_cast<float>(random_() % 20'001) / 10'000 - 1);
  }
  void AddLinear(const std::string& name, size_t outputs, size_t inputs) {
    Add(name + ".weight", {outputs, inputs}, 1.5F / std::sqrt(static_cast<float>(inputs)));
    Add(name + ".bias", {outputs}, 0.1F);
  }
  void AddNorm(const std::string& owner) {
    Add(owner + ".LayerNorm.weight", {shape.hidden}, 0.2F, 1);
    Add(owner + ".LayerNorm.bias", {shape.hidden}, 0.1F);
  }

  std::minstd_rand random_;
};

}  // namespace scorenet
