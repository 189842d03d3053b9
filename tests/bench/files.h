#pragma once

#include <chrono>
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

template <typename Step>
double Seconds(const Step& step) {
  const auto start = std::chrono::steady_clock::now();
  step();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <typename Status>
void Check(const Status& status) {
  if (!status.ok()) throw std::runtime_error("a measured call failed");
}

}  // namespace scorenet::bench
