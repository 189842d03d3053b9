#pragma once

// Keeps training threads from delaying predictions.
namespace scorenet {

// Lowers the priority of this thread and those that it starts. Without root this cannot be undone.
void MoveToBackground();

// On a background thread, lets a waiting thread have the core; elsewhere it does nothing. Priority alone sets
// only shares: once Linux has picked a background thread, a prediction can wait behind it until the next
// tick, 4 ms later. So long work calls this every 100 microseconds or so. More often is harmless.
void Yield();

}  // namespace scorenet
