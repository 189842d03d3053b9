#pragma once

#include "server/http/listener/connection.h"

namespace scorenet {

// For an error whose HTTP status does not follow from its code.
absl::Status WithHttpStatus(int status, absl::Status error);

// {"error": MESSAGE, "code": CODE}, with the status that suits it.
Reply ErrorReply(const absl::Status& error);

}  // namespace scorenet
