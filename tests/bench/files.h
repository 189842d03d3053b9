#pragma once

#include <fstream>
#include <sstream>

#include "scorenet/v1/scorenet.pb.h"

namespace scorenet::bench {

inline std::string Slurp(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline v1::PredictRequest ReadRequest(const std::string& path) {
  v1::PredictRequest request;
  if (!request.ParseFromString(Slurp(path))) throw std::runtime_error(path + " is no PredictRequest");
  return request;
}

template <typename Status>
void Check(const Status& status) {
  if (!status.ok()) throw std::runtime_error("a measured call failed");
}

}  // namespace scorenet::bench
