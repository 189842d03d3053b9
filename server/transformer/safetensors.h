#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "scorenet/stored/transformer.pb.h"
#include "server/base/status.h"

namespace scorenet {

// The tensors in a BERT model's safetensors file, which must outlive this.
class Safetensors {
 public:
  static absl::StatusOr<Safetensors> Parse(std::string_view file);

  // The first `rows` rows of a matrix or, if `cols` is 0, a vector of that length. Names are those of
  // transformers' BertModel; a file may also have "bert." before them, and "gamma" and "beta" for LayerNorm's
  // weight and bias.
  absl::StatusOr<stored::Tensor> Read(const std::string& name, size_t rows, size_t cols = 0) const;

 private:
  struct Listing {
    std::string type;
    std::vector<size_t> shape;
    std::string_view bytes;
  };
  std::map<std::string, Listing> tensors_;
};

}  // namespace scorenet
