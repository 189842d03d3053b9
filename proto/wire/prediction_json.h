#pragma once

#include <string>
#include <vector>

#include "scorenet/v1/scorenet.pb.h"

// One row of a PredictResponse, as users read it.
namespace scorenet {

// Each as "FIELD: MESSAGE".
std::vector<std::string> WarningsOfRow(const v1::PredictResponse& response, int row);

inline uint32_t VersionOfRow(const v1::PredictResponse& response, int row) {
  return response.row_versions().empty() ? response.version() : response.row_versions(row);
}

// Such as "unseen".
std::string KindOf(const v1::Reason& reason);

// Such as "home = boat (unseen): +0.31", or "R01 Income is too low: +1.42".
std::string ReasonText(const v1::Reason& reason);

// Writes the rows of a response, which must outlive it and must spell its labels out.
class PredictionJson {
 public:
  explicit PredictionJson(const v1::PredictResponse& response);

  // Appends the members of the row's object, without its braces.
  void AppendMembers(int row, std::string& out) const;

 private:
  const v1::PredictResponse& response_;
  // What goes before each class's probability, escaped once for all the rows.
  std::vector<std::string> keys_;
};

}  // namespace scorenet
