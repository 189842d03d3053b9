#include "encoder_folder.h"

#include <filesystem>
#include <fstream>

#include "wire/encoder_files.h"

namespace scorenet {

std::string NameOfFolder(const std::string& folder) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(folder + "/.", ignored).filename();
}

Connection::Source<v1::TrainRequest> EncoderRequests(const std::string& folder) {
  constexpr std::streamsize kPieceBytes = 1 << 20;
  return [folder, next = size_t{0},
          offset = std::streamoff{0}](v1::TrainRequest& request) mutable -> absl::StatusOr<bool> {
    for (; !folder.empty() && next < kEncoderFileNames.size(); ++next, offset = 0) {
      const std::filesystem::path path = std::filesystem::path(folder) / kEncoderFileNames[next];
      std::error_code error;
      // The server says which of the other files it cannot do without.
      if (next > 0 && !std::filesystem::exists(path, error)) continue;
      std::ifstream file(path, std::ios::binary);
      std::string piece(kPieceBytes, '\0');
      file.seekg(offset).read(piece.data(), kPieceBytes);
      if (!file.is_open() || file.bad()) return absl::InvalidArgumentError("cannot read " + path.string());
      if (file.gcount() == 0 && offset > 0) continue;
      piece.resize(file.gcount());
      offset += kPieceBytes;
      request.mutable_encoder_file()->set_name(std::string(kEncoderFileNames[next]));
      request.mutable_encoder_file()->set_data(std::move(piece));
      return true;
    }
    return false;
  };
}

}  // namespace scorenet
