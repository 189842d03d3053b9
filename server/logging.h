#pragma once

namespace scorenet {

// Sends the log to standard error, as plain lines or as one JSON object a line.
void StartLogging(bool as_json);

}  // namespace scorenet
