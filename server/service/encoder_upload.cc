#include "server/service/encoder_upload.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "server/base/limits.h"
#include "server/model/transformer_part.h"
#include "wire/encoder_files.h"

namespace scorenet {

absl::Status EncoderUpload::Add(const v1::EncoderFile& piece) {
  if (piece.name().empty() && piece.data().empty()) return absl::OkStatus();
  if (!std::ranges::contains(kEncoderFileNames, piece.name()))
    return Invalid("an encoder's files are {}, not {}", fmt::join(kEncoderFileNames, ", "),
                   Quoted(piece.name()));
  bytes_ += piece.data().size();
  if (bytes_ > limits::kEncoderBytes)
    return Exhausted("an encoder's files may take at most {} MB", limits::kEncoderBytes / limits::kMegabyte);
  // They are held twice while they grow, and again while they are read.
  RETURN_IF_ERROR(memory_.Resize(2 * bytes_, "receiving this encoder"));
  files_[piece.name()] += piece.data();
  return absl::OkStatus();
}

absl::StatusOr<PretrainedHandle> EncoderUpload::Finish(const v1::Settings& settings, const Version* parent) {
  if (settings.encoder().empty()) {
    if (!files_.empty() || settings.frozen())
      return Invalid("{} needs `settings.encoder`",
                     settings.frozen() ? "`settings.frozen`" : "an encoder's file");
    return nullptr;
  }
  if (files_.empty()) {
    const auto inherited = parent != nullptr ? parent->model.ensemble.Find<TransformerPart>() : nullptr;
    if (inherited != nullptr && parent->info.settings().encoder() == settings.encoder())
      return inherited->pretrained();
    return Invalid("the files of the encoder {} were not sent, and the live version does not have it",
                   Quoted(settings.encoder()));
  }
  // Parsed JSON takes up to 50 times its size, and ReadEncoder bounds the number of its values.
  const size_t text_bytes =
      bytes_ - (files_.contains("model.safetensors") ? files_["model.safetensors"].size() : 0);
  RETURN_IF_ERROR(memory_.Resize(2 * bytes_ + std::min(50 * text_bytes, 256 * limits::kMegabyte),
                                 "reading this encoder"));
  ASSIGN_OR_RETURN(stored::Pretrained encoder, ReadEncoder(std::exchange(files_, {})));
  HalveWeights(encoder);
  // The new version also has a copy on its way to the store.
  memory_.Force(2 * encoder.SpaceUsedLong());
  return std::make_shared<const Pretrained>(std::move(encoder));
}

}  // namespace scorenet
