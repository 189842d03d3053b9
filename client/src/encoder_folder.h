#pragma once

#include <string>

#include "scorenet/connection.h"

namespace scorenet {

// The folder's last name.
std::string NameOfFolder(const std::string& folder);

// Requests that carry the files of the encoder in the folder, piece by piece. With no folder there are none.
Connection::Source<v1::TrainRequest> EncoderRequests(const std::string& folder);

}  // namespace scorenet
