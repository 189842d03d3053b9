#pragma once

namespace scorenet {

// Sets the process-wide choices that make gRPC faster. Call it before any thread starts.
void TuneGrpc();

}  // namespace scorenet
