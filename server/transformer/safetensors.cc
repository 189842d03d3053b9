#include "server/transformer/safetensors.h"

#include <absl/strings/str_replace.h>

#include <cstring>

#include "server/subwords/json_file.h"

namespace scorenet {

absl::StatusOr<Safetensors> Safetensors::Parse(std::string_view file) {
  uint64_t header_bytes = 0;
  if (file.size() >= sizeof(header_bytes)) std::memcpy(&header_bytes, file.data(), sizeof(header_bytes));
  if (file.starts_with("version https://git-lfs"))
    return Invalid("the encoder's model.safetensors is only a Git LFS pointer; fetch it with `git lfs pull`");
  if (header_bytes == 0 || header_bytes > limits::kMegabyte ||
      header_bytes > file.size() - sizeof(header_bytes))
    return Invalid("the encoder's model.safetensors is damaged, or is not a safetensors file");
  const std::string_view header = file.substr(sizeof(header_bytes), header_bytes);
  const std::string_view data = file.substr(sizeof(header_bytes) + header_bytes);
  Safetensors parsed;
  RETURN_IF_ERROR(ReadJsonFile("model.safetensors", header, [&](const nlohmann::json& root) {
    // Converting a negative or fractional number to a size would be undefined.
    const auto size_of = [](const nlohmann::json& value) { return value.get_ref<const uint64_t&>(); };
    for (const auto& entry : root.items()) {
      if (entry.key() == "__metadata__") continue;
      const size_t begin = size_of(entry.value().at("data_offsets").at(0));
      const size_t end = size_of(entry.value().at("data_offsets").at(1));
      if (begin > end || end > data.size())
        return Invalid("the encoder's model.safetensors is cut short: it lacks {}", Quoted(entry.key()));
      Listing listing{entry.value().at("dtype").get<std::string>(), {}, data.substr(begin, end - begin)};
      for (const nlohmann::json& size : entry.value().at("shape")) listing.shape.push_back(size_of(size));
      const std::string name = entry.key().substr(entry.key().starts_with("bert.") ? 5 : 0);
      parsed.tensors_[absl::StrReplaceAll(name, {{".gamma", ".weight"}, {".beta", ".bias"}})] =
          std::move(listing);
    }
    return absl::OkStatus();
  }));
  return parsed;
}

absl::StatusOr<stored::Tensor> Safetensors::Read(const std::string& name, size_t rows, size_t cols) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) return Invalid("the encoder's model.safetensors has no {}", name);
  const auto& [type, shape, bytes] = found->second;
  if (type != "F32" && type != "F16" && type != "BF16")
    return Invalid("the encoder's {} has the type {}; only F32, F16 and BF16 are supported", name,
                   Quoted(type));
  const size_t needed = rows * std::max<size_t>(cols, 1) * (type == "F32" ? 4 : 2);
  const bool fits =
      cols == 0 ? shape == std::vector{rows} : shape.size() == 2 && shape[0] >= rows && shape[1] == cols;
  if (!fits || needed > bytes.size())
    return Invalid("the shape of the encoder's {} does not agree with its config.json and its vocabulary",
                   name);
  stored::Tensor tensor;
  tensor.set_type(type == "F32"   ? stored::Tensor::FLOAT32
                  : type == "F16" ? stored::Tensor::FLOAT16
                                  : stored::Tensor::BFLOAT16);
  tensor.set_values(bytes.data(), needed);
  return tensor;
}

}  // namespace scorenet
